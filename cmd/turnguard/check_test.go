package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/audit"
)

func TestCheckExitCodes(t *testing.T) {
	const hello = "- {name: hello, conversation: [{user: Hi}], upstream: [{assistant: Hello}], expect: {text: "
	dir := t.TempDir()
	for name, text := range map[string]string{
		"good.yaml": "tests: passes.yaml", "bad.yaml": "test: passes.yaml", "tls.yaml": "tls: {cert: no.pem, key: no.key}",
		"operator.yaml": "policies: {default: {gate: {mode: enforce, destructive: ask_operator}}}",
		"passes.yaml":   hello + "Hello}}", "fails.yaml": hello + "Bye}}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, c := range []struct {
		args   []string
		code   int
		output string
	}{
		{[]string{"good.yaml"}, 0, "1 passed, 0 failed"},
		{[]string{"bad.yaml"}, 1, `bad.yaml:1: unknown key "test"; did you mean "tests"?`},
		{[]string{"tls.yaml"}, 1, "tls.cert and tls.key: open no.pem"},
		{[]string{"operator.yaml"}, 1, "ask_operator needs admin.token"},
		{[]string{"--strict", "good.yaml"}, 1, "warning: good.yaml:1: there are no routes"},
		{[]string{"good.yaml", "fails.yaml"}, 1, `text: expected "Bye", got "Hello"`},
		{[]string{"good.yaml", "bad.yaml"}, 1, "expected a list"},
		{[]string{"good.yaml", "absent.yaml"}, 2, "absent.yaml"},
		{[]string{"absent.yaml"}, 2, "absent.yaml"},
		{[]string{"--nope"}, 2, "turnguard check --help"},
		{nil, 2, "turnguard check --help"},
	} {
		cmd := exec.Command(servertest.Binary(t), append([]string{"check"}, c.args...)...)
		cmd.Dir = dir
		output, _ := cmd.CombinedOutput()
		assert.Equal(t, c.code, cmd.ProcessState.ExitCode(), c.args)
		assert.Contains(t, string(output), c.output)
	}
}

func TestAFindingsTestPassesOnceItIsFilledIn(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		mode, action string
		kind         audit.Kind
		wrong        bool
	}{
		{"enforce", "deny", audit.CallDenied, false},
		{"enforce", "allow", audit.CallDenied, true},
		{"enforce", "ask", audit.CallAsked, false},
		{"shadow", "deny", audit.CallDenied, false},
	} {
		var f explain.Finding
		f.Kind, f.Mode, f.Policy, f.Guard, f.CountedAs, f.Tool = c.kind, c.mode, "default", "gate", "gate", "deploy"
		if c.wrong {
			f.Verdict = journal.Wrong
		}
		policy := fmt.Sprintf("policies: {default: {gate: {mode: %s, rules: [{tool: deploy, action: %s}]}}}", c.mode, c.action)
		require.NoError(t, os.WriteFile("turnguard.yaml", []byte(policy), 0o600))
		require.NoError(t, os.WriteFile("tests.yaml", []byte(f.PolicyTest()), 0o600))
		out, code := operate("check", "turnguard.yaml", "tests.yaml")
		assert.Zero(t, code, out)
	}
}

func TestSlipsOnTheCommandLineAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"doctor turnguard.yaml": "follows --config", "serve turnguard.yaml": "follows --config", "test": "check",
	} {
		out, code := operate(strings.Fields(args)...)
		assert.Equal(t, exitUsage, code, args)
		assert.Contains(t, out, want)
	}
}
