package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
	"github.com/turnguard/turnguard/session"
)

// newReplicaSays returns what a replica that has just started makes of the model's message.
func newReplicaSays(t *testing.T, redis *redistest.Server, guards, history, message string) gjson.Result {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices":[{"index":0,"message":%s,"finish_reason":"stop"}]}`, message)
	}))
	defer upstream.Close()
	p, err := policy.Parse([]byte(guards))
	require.NoError(t, err)
	store := session.NewRedis(redistest.Client(t, redis.URL), session.Options{Timeout: 10 * time.Second})
	client := http.Client{Transport: proxy.NewTransport(nil, proxy.Options{Policy: p, Store: store})}
	const tools = `[{"type":"function","function":{"name":"issue_refund"}},{"type":"function","function":{"name":"bash"}}]`
	resp, err := client.Post(upstream.URL+"/v1/chat/completions", "application/json",
		strings.NewReader(`{"model":"m","tools":`+tools+`,"messages":[`+history+`]}`))
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return gjson.GetBytes(body, "choices.0.message")
}

func TestAnotherReplicaKnowsPipelinesAndPrunedRuns(t *testing.T) {
	text := func(role, words string) string { return fmt.Sprintf(`{"role":%q,"content":%q}`, role, words) }
	call := func(id, tool, arguments string) string {
		return fmt.Sprintf(`{"role":"assistant","tool_calls":[{"id":%q,"type":"function",`+
			`"function":{"name":%q,"arguments":%q}}]}`, id, tool, arguments)
	}
	result := func(id string) string { return fmt.Sprintf(`,{"role":"tool","tool_call_id":%q,"content":"ok"}`, id) }
	const claims, claim = "claims: {mode: enforce}", "I've refunded order A17."
	ask, lookup := text("user", "Refund order A17."), call("call_2", "get_order", "{}")
	refunded := ask + "," + call("call_1", "issue_refund", `{"order":"A17"}`) + result("call_1")
	unmarked := func(got gjson.Result) bool { return got.Get("content").Str == claim }

	for name, c := range map[string]struct {
		guards, history, reply, laterHistory, laterReply string
		right                                            func(gjson.Result) bool
	}{
		"an earlier stage's answer backs a claim": {
			claims, refunded, text("assistant", "Refund R9 is done."),
			text("user", "Tell the customer: Refund R9 is done."), text("assistant", claim), unmarked,
		},
		"so do pruned calls": {
			claims, refunded, lookup, ask + "," + lookup + result("call_2"), text("assistant", claim), unmarked,
		},
		"an earlier stage gives no order": {
			"gate: {mode: enforce}", text("user", "Plan it."), text("assistant", "Run `git reset --hard`"),
			text("user", "Run `git reset --hard`"), call("call_3", "bash", `{"command":"git reset --hard"}`),
			func(got gjson.Result) bool { return !got.Get("tool_calls").Exists() },
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.False(t, c.right(newReplicaSays(t, redistest.Start(t), c.guards, c.laterHistory, c.laterReply)),
				"with no earlier request")

			redis, guards := redistest.Start(t), c.guards+"\npreset: langchain"
			newReplicaSays(t, redis, guards, c.history, c.reply)
			require.Eventually(t, func() bool { return strings.Contains(redis.Dump(), "recent-") }, time.Minute, time.Millisecond)
			assert.True(t, c.right(newReplicaSays(t, redis, guards, c.laterHistory, c.laterReply)))
		})
	}
}

type sharingStore struct {
	session.Store
	shared bool
}

func (s *sharingStore) Note(_ string, shared bool) { s.shared = s.shared || shared }

func TestACleanAnswerIsSharedOnlyForPipelinesThatAGuardActsOn(t *testing.T) {
	for settings, want := range map[string]bool{
		"{gate: {mode: enforce}, claims: {mode: enforce}}": false,
		"{pipelines: true}":                        false,
		"{pipelines: true, gate: {mode: enforce}}": true,
	} {
		p, err := policy.Parse([]byte(settings))
		require.NoError(t, err)
		store := &sharingStore{Store: session.NewMemory()}
		upstream := httptest.NewServer(&fake.Provider{Model: fake.Script(fake.Say("Hello."))})
		t.Cleanup(upstream.Close)
		transport := proxy.NewTransport(nil, proxy.Options{Policy: p, Store: store})
		agent := fake.Agent{URL: upstream.URL, Client: &http.Client{Transport: transport}}
		_, err = agent.Ask(t.Context(), "Hi.")
		require.NoError(t, err)
		assert.Equal(t, want, store.shared, settings)
	}
}
