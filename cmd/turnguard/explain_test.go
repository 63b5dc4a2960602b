package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
)

// operate runs a command, and returns what it printed and its exit code.
func operate(args ...string) (string, int) {
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	err := root.Execute()
	if err == nil {
		return out.String(), 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return out.String() + err.Error(), exit.code
	}
	return out.String() + err.Error(), exitUsage
}

func TestExplainAndForgetOnAnotherReplica(t *testing.T) {
	incident, redis := fake.Research(), redistest.Start(t)
	upstream := httptest.NewServer(incident.Provider())
	defer upstream.Close()
	yaml := fmt.Sprintf("admin: {listen: '127.0.0.1:0', token: s3cret}\nsession: {redis: %q, timeout: 10s}\nroutes: [{prefix: /, upstream: %q}]", redis.URL, upstream.URL)
	file := filepath.Join(t.TempDir(), "turnguard.yaml")
	require.NoError(t, os.WriteFile(file, []byte(yaml), 0o600))
	first, second := servertest.Start(t, yaml), servertest.Start(t, yaml)
	agent := fake.Agent{URL: first.URL, Tools: incident.Tools, Header: http.Header{"X-Turnguard-Conversation": {"c1"}}}
	_, err := agent.Ask(t.Context(), incident.Prompt)
	require.NoError(t, err)
	first.Stop()
	id, admin := first.Events()[0].RequestID, second.Server.AdminURL()

	t.Setenv("TURNGUARD_ADMIN_TOKEN", "")
	out, code := operate("explain", id, "--admin", admin)
	assert.Equal(t, exitUsage, code)
	assert.Contains(t, out, "token is missing or wrong")

	t.Setenv("TURNGUARD_ADMIN_TOKEN", "s3cret")
	text, code := operate("explain", id+"\r", "--admin", admin)
	require.Zero(t, code, text)
	for _, want := range []string{"The provider blocked", "web_search", "got through at step 2", "A notice in its place", "upstream ids", "10 extra calls"} {
		assert.Contains(t, text, want)
	}
	for _, args := range [][]string{{"c1", "--redis", redis.URL}, {id, "--config", file}} {
		out, _ = operate(append([]string{"explain"}, args...)...)
		assert.Equal(t, text, out, args)
	}
	var report explain.Report
	out, _ = operate("explain", id, "--admin", admin, "--json")
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	assert.Positive(t, report.Conversations[0].ExtraTokens)

	out, code = operate("forget", "c1", "--admin", admin)
	assert.Zero(t, code)
	assert.Contains(t, out, "Forgot conversation c1")
	out, code = operate("explain", id, "--redis", redis.URL)
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, out, "on record for "+id)

	agent.URL = second.URL
	_, err = agent.Ask(t.Context(), "Are you sure?")
	require.NoError(t, err)
	assert.Equal(t, []string{"recovered", "recovered"}, agent.Actions, "with its edits forgotten, the conversation is recovered afresh")
}

func TestHealthExitCodes(t *testing.T) {
	upstream := httptest.NewServer(&fake.Provider{})
	defer upstream.Close()
	p := servertest.Start(t, fmt.Sprintf("admin: {listen: '127.0.0.1:0', token: s3cret}\nroutes: [{prefix: /, upstream: %q}]", upstream.URL))
	addr := strings.TrimPrefix(p.Server.AdminURL(), "http://127.0.0.1")
	out, code := operate("health", "--admin", addr)
	assert.Zero(t, code, out)

	p.Stop()
	out, code = operate("health", "--admin", addr)
	assert.Equal(t, exitFailed, code)
	assert.Contains(t, out, "no admin listener answers")
}
