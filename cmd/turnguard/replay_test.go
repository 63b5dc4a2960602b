package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/replay"
)

func runReplay(args string, more ...string) (stdout string, code int, err error) {
	var out bytes.Buffer
	root := newRootCommand()
	root.SetArgs(append(strings.Fields("replay ../../examples/sample.jsonl "+args), more...))
	root.SetOut(&out)
	root.SetErr(io.Discard)
	if err = root.Execute(); err != nil {
		code = exitUsage
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		code = exit.code
	}
	return out.String(), code, err
}

func TestReplayReports(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	stdout, _, err := runReplay("--full-speed --copies 2 --json --html", page)
	require.NoError(t, err)
	var report replay.Report
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	assert.Equal(t, 2*report.Exchanges, report.Proxy.Requests)
	assert.Equal(t, 2, report.Actions["recovered"])
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Contains(t, string(html), "2 × recovered")
}

func TestReplayExitCodes(t *testing.T) {
	const candidate = "--candidate ../../examples/candidate.yaml"
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"", 0, "Latency p99.9"},
		{"--full-speed --min-throughput 1e12", exitFailed, "FAILED --min-throughput"},
		{candidate, 0, "treats differently: 3"},
		{candidate + " --fail-on-diff", exitFailed, "the candidate differs"},
		{candidate + " --rate 5", exitUsage, "--rate is for a load test"},
		{"--concurrency 0", exitUsage, "must be a positive number"},
		{"--target localhost:8787", exitUsage, "--target must be a URL"},
		{"missing.jsonl", exitUsage, "missing.jsonl"},
	} {
		said, code, err := runReplay(c.args)
		if err != nil {
			said += err.Error()
		}
		assert.Equal(t, c.code, code, c.args)
		assert.Contains(t, said, c.says)
	}
}

func TestTheHTMLReportOverwritesNothingElse(t *testing.T) {
	dir := t.TempDir()
	page, config := filepath.Join(dir, "report.html"), filepath.Join(dir, "turnguard.yaml")
	monday := filepath.Join(dir, "monday.jsonl")
	const unroutable = "routes: [{prefix: /a, upstream: 'http://127.0.0.1:1'}, {prefix: /b, upstream: 'http://127.0.0.1:1'}]"
	files := map[string]string{page: "the old report", config: unroutable, monday: `{"version":1}`}
	for path, text := range files {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	for html, problem := range map[string]string{
		page: "no route", config: "would overwrite", monday: "would overwrite", page + "2": "no route",
	} {
		_, _, err := runReplay("", "--config", config, "--html", html)
		require.ErrorContains(t, err, problem)
	}
	assert.NoFileExists(t, page+"2")
	for path, want := range files {
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestReplayWaitsForNoOperator(t *testing.T) {
	path := filepath.Join(t.TempDir(), "turnguard.yaml")
	const policy = `
routes: [{upstream: "http://provider.test"}]
policies: {default: {gate: {mode: enforce, operator: {wait: 1h}, rules: [{tool: "*", action: ask_operator}]}}}`
	require.NoError(t, os.WriteFile(path, []byte(policy), 0o600))
	for _, args := range []string{"--dry-run --config", "--full-speed --config"} {
		said, _, _ := runReplay(args, path)
		assert.Contains(t, said, "call_pending", args)
		assert.NotContains(t, said, "deadline", args)
	}
}
