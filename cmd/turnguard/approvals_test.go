package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/admin"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
)

func TestAnOperatorDecidesOnAnotherReplica(t *testing.T) {
	const arguments = `{"amount":950,"password":"hunter2"}`
	upstream := httptest.NewServer(&fake.Provider{Model: func(r *fake.Request) fake.Reply {
		if all := r.Results(); len(all) > 0 && all[len(all)-1].Text == "ok" {
			return fake.Say("Done.")
		}
		return fake.Use("", "issue_refund", arguments)
	}})
	defer upstream.Close()
	redis := redistest.Start(t)
	yaml := fmt.Sprintf(`
admin: {listen: "127.0.0.1:0", token: writer, read_token: reader}
session: {redis: %q, timeout: 10s}
routes: [{upstream: %q}]
policies: {default: {gate: {mode: enforce, operator: {wait: 1ms}, rules: [{tool: issue_refund, action: ask_operator}]}}}
`, redis.URL, upstream.URL)
	first, second := servertest.Start(t, yaml), servertest.Start(t, yaml)
	run := func(token string, args ...string) (string, int) {
		return operate(append(args, "--admin", second.Server.AdminURL(), "--token", token)...)
	}
	refunds := 0
	agent := fake.Agent{URL: first.URL, Header: http.Header{"X-Turnguard-Conversation": {"c1"}}}
	agent.Tools = fake.Tools{"issue_refund": func(fake.Call) string { refunds++; return "ok" }}
	_, err := agent.Ask(t.Context(), "Refund me.")
	require.NoError(t, err)

	var queue admin.Approvals
	out, _ := run("reader", "approvals", "--json")
	require.NoError(t, json.Unmarshal([]byte(out), &queue), out)
	require.Len(t, queue.Approvals, 1)
	assert.JSONEq(t, `{"amount":950,"password":"***"}`, string(queue.Approvals[0].Arguments))
	assert.NotContains(t, out, "hunter2")
	id := queue.Approvals[0].ID

	for _, c := range []struct {
		token, args string
		code        int
		says        string
	}{
		{"reader", "approvals --exact", exitUsage, "needs admin.token"},
		{"writer", "approvals --exact", 0, "hunter2"},
		{"reader", "approve " + id, exitUsage, "changes nothing"},
		{"writer", "approve nonsense", exitFailed, "no approval has this id"},
		{"writer", "approve --by ann " + id, 0, "decided by ann"},
		{"writer", "deny " + id, exitFailed, "it is approved"},
		{"writer", "approvals", 0, "No call is"},
		{"reader", "explain " + id, 0, "Conversation c1"},
		{"writer", "forget --all --tenant suport", exitFailed, "a whole digest"},
	} {
		out, code := run(c.token, strings.Fields(c.args)...)
		assert.Equal(t, c.code, code, c.args)
		assert.Contains(t, out, c.says, c.args)
	}
	require.Zero(t, refunds)
	_, err = agent.Ask(t.Context(), "And now?")
	require.NoError(t, err)
	assert.Equal(t, 1, refunds)
	assert.Equal(t, "ann", second.Events()[0].By)

	first.Stop()
	second.Stop()
	out, code := operate("forget", "c1", "--redis", redis.URL)
	require.Zero(t, code, out)
	assert.NotRegexp(t, "hunter2|turnguard:conv:", redis.Dump())
}

func TestAReloadDuringTheWaitVoidsAnApprovalOnlyIfItChangesTheRule(t *testing.T) {
	for change, wantRefunds := range map[[2]string]int{
		{"ask_operator}", "deny}"}:                      0,
		{"name: big", "name: big, if: args.amount > 9"}: 0,
		{"wait: 1m", "wait: 2m"}:                        1,
	} {
		upstream := httptest.NewServer(&fake.Provider{
			Model: fake.Script(fake.Use("", "issue_refund", `{"amount":950}`), fake.Say("That is all.")),
		})
		t.Cleanup(upstream.Close)
		yaml := fmt.Sprintf(`
admin: {listen: "127.0.0.1:0", token: writer}
routes: [{upstream: %q}]
policies:
  default: {gate: {mode: enforce, operator: {wait: 1m}, rules: [{name: big, tool: issue_refund, action: ask_operator}]}}
`, upstream.URL)
		served, refunds, ended := servertest.Start(t, yaml), 0, make(chan error)
		agent := fake.Agent{URL: served.URL, Tools: fake.Tools{"issue_refund": func(fake.Call) string { refunds++; return "ok" }}}
		go func() {
			_, err := agent.Ask(t.Context(), "Refund me.")
			ended <- err
		}()
		require.Eventually(t, func() bool { return len(served.Events()) > 0 }, time.Minute, time.Millisecond)
		require.NoError(t, served.Reload(strings.Replace(yaml, change[0], change[1], 1)))
		out, code := operate("approve", served.Events()[0].Approval, "--admin", served.Server.AdminURL(), "--token", "writer")
		require.Zero(t, code, out)
		require.NoError(t, <-ended)
		assert.Equal(t, wantRefunds, refunds, change[1])
	}
}

func TestALaterApprovalIsFoundInWhatOnlyTheModelWasTold(t *testing.T) {
	for name, header := range map[string]http.Header{"in a chat": nil, "unattended": {"X-Turnguard-Addressed": {"false"}}} {
		provider := &fake.Provider{Model: func(r *fake.Request) fake.Reply {
			if len(r.Turns[len(r.Turns)-1].Results) > 0 {
				return fake.Say("So it stands.")
			}
			return fake.Use("", "issue_refund", `{"amount":950}`)
		}}
		upstream := httptest.NewServer(provider)
		defer upstream.Close()
		proxy := servertest.Start(t, fmt.Sprintf(`
admin: {listen: "127.0.0.1:0", token: writer}
routes: [{upstream: %q}]
policies: {default: {gate: {mode: enforce, operator: {wait: 0s}, rules: [{tool: issue_refund, action: ask_operator}]}}}
`, upstream.URL))
		refunds := 0
		agent := fake.Agent{URL: proxy.URL, Header: header}
		agent.Tools = fake.Tools{"issue_refund": func(fake.Call) string { refunds++; return "ok" }}
		_, err := agent.Ask(t.Context(), "Refund me.")
		require.NoError(t, err)
		out, code := operate("approve", proxy.Events()[0].Approval, "--admin", proxy.Server.AdminURL(), "--token", "writer")
		require.Zero(t, code, out)
		_, err = agent.Ask(t.Context(), "And now?")
		require.NoError(t, err)
		assert.Equal(t, 1, refunds, name)
		for _, x := range provider.Log() {
			assert.NotContains(t, x.Text(), "May I", "the user was asked nothing")
		}
	}
}
