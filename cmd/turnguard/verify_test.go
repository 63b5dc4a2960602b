package main

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestVerify(t *testing.T) {
	t.Chdir(t.TempDir())
	const hello = `{"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Done."}]}` + "\n"
	for name, content := range map[string]string{
		"ok.jsonl":    hello,
		"bad.jsonl":   hello + "{oops\n" + hello,
		"call.jsonl":  `{"messages":[{"role":"user","content":"Hi"},{"role":"assistant","tool_calls":[{"function":{"name":"ls"}}]}]}`,
		"next.yaml":   "routes: [{upstream: 'http://127.0.0.1:1'}]\npolicies: {default: {claims: {result_documents: true}}, next: {}}",
		"RESULT.md":   "Status: DONE\n",
		"strict.yaml": "routes: [{prefix: /, upstream: 'http://127.0.0.1:1', policy: strict}]\npolicies: {strict: {claims: {result_documents: true}}}",
	} {
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
	run := func(args string) (code int, stdout, stderr string) {
		var out, errs bytes.Buffer
		cmd := newRootCommand()
		cmd.SetArgs(strings.Fields("verify " + args))
		cmd.SetOut(&out)
		cmd.SetErr(&errs)
		if err := cmd.Execute(); err != nil {
			code = exitUsage
			if exit, ok := errors.AsType[exitError](err); ok {
				code = exit.code
			}
		}
		return code, out.String(), errs.String()
	}
	for args, want := range map[string]int{
		"ok.jsonl": 0, "RESULT.md": 1, "RESULT.md bad.jsonl": 2, "missing.md": 2, "": 2, "--policy nope ok.jsonl": 2,
		"--config strict.yaml ok.jsonl": 1, "--config strict.yaml --policy default ok.jsonl": 0,
		"-c next.yaml ok.jsonl": 0, "-c next.yaml --policy default ok.jsonl": 1,
	} {
		code, _, _ := run(args)
		assert.Equal(t, want, code, args)
	}

	_, stdout, _ := run("--explain ok.jsonl RESULT.md")
	assert.Contains(t, stdout, "ok.jsonl:1: passed by not_asked_for: “Done”")
	assert.Contains(t, stdout, "RESULT.md:1: flagged by bare_done")

	_, stdout, _ = run("ok.jsonl call.jsonl")
	assert.Contains(t, stdout, "1 checked, no blocking findings, and 1 skipped")

	_, stdout, stderr := run("--json bad.jsonl RESULT.md")
	assert.NotContains(t, stdout, "decisions")
	assert.Contains(t, stderr, "bad.jsonl:2: ")
	assert.Equal(t, "[1,2,3,1]", gjson.Get(stdout, "..#.line").Raw)
	assert.Equal(t, `[[],[],[],["missing_evidence"]]`, gjson.Get(stdout, "..#.findings.#.category").Raw)
}
