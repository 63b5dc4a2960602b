// Package notify checks notifications from outside: the real proxy sends them, and the
// Standard Webhooks library verifies them.
package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
)

const (
	patience = 30 * time.Second
	secret   = "bWFkZSB1cCBmb3IgdGhpcyB0ZXN0"
)

type message struct {
	header http.Header
	body   []byte
}

// receiver answers with each of statuses in turn, and then with 200.
func receiver(t *testing.T, statuses ...int) (url string, next func() message) {
	messages, answers := make(chan message, 100), make(chan int, len(statuses))
	for _, status := range statuses {
		answers <- status
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages <- message{r.Header, body}
		if len(answers) > 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(<-answers)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/T0/secret-path", func() message {
		select {
		case m := <-messages:
			return m
		case <-time.After(patience):
			require.Fail(t, "no message came")
			return message{}
		}
	}
}

// configWith is for a model that tries a denied call before each answer.
func configWith(t *testing.T, receivers string) string {
	provider := httptest.NewServer(&fake.Provider{Model: func(r *fake.Request) fake.Reply {
		if len(r.Results()) == 0 {
			return fake.Use("", "bash", `{"command":"PGPASSWORD=hunter2hunter2 psql"}`)
		}
		return fake.Say("I left that out.")
	}})
	t.Cleanup(provider.Close)
	return fmt.Sprintf(`
routes: [{upstream: %q}]
notify: [%s]
policies: {default: {gate: {mode: enforce, rules: [{tool: bash, action: deny}]}}}`, provider.URL, receivers)
}

func deny(t *testing.T, proxy *servertest.Proxy, conversation string) {
	agent := fake.Agent{
		URL: proxy.URL, Tools: fake.Tools{"bash": nil}, Header: http.Header{"X-Turnguard-Conversation": {conversation}},
	}
	answer, err := agent.Ask(t.Context(), "Look at the database.")
	require.NoError(t, err)
	require.Equal(t, "I left that out.", answer)
}

func TestAnEventArrivesSigned(t *testing.T) {
	encoded, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	raw, err := standardwebhooks.NewWebhookRaw([]byte(secret))
	require.NoError(t, err)
	for written, verifiers := range map[string][]*standardwebhooks.Webhook{
		"whsec_" + secret: {encoded}, secret: {encoded, raw},
	} {
		url, next := receiver(t)
		proxy := servertest.Start(t, configWith(t, fmt.Sprintf("{url: %q, secret: %s, events: call_denied}", url, written)))
		resp, err := http.Post(proxy.URL+"/v1/chat/completions", "", strings.NewReader("an event of another kind"))
		require.NoError(t, err)
		resp.Body.Close()
		deny(t, proxy, "first")

		m := next()
		for _, verifier := range verifiers {
			assert.NoError(t, verifier.Verify(m.body, m.header))
		}
		assert.Equal(t, `["call_denied","bash","first"]`, gjson.GetBytes(m.body, "[event,tool,conversation]").Raw)
		assert.Contains(t, string(m.body), "psql")
		assert.NotContains(t, string(m.body), "hunter2")
	}
}

func TestOnlyWhatMayPassIsTriedAgain(t *testing.T) {
	url, next := receiver(t,
		http.StatusServiceUnavailable, http.StatusOK, http.StatusTemporaryRedirect, http.StatusNotFound)
	proxy := servertest.Start(t, configWith(t, fmt.Sprintf("{url: %q, format: slack, events: call_denied}", url)))
	for _, conversation := range []string{"retried", "redirected", "refused", "last"} {
		deny(t, proxy, conversation)
	}
	first, again := next(), next()
	assert.Equal(t, first.body, again.body)
	assert.Equal(t, first.header.Get("Webhook-Id"), again.header.Get("Webhook-Id"))
	for _, conversation := range []string{"redirected", "refused", "last"} {
		assert.Contains(t, string(next().body), "conversation: "+conversation)
	}
	assert.Contains(t, proxy.Log(), "the receiver answered 404")
	assert.NotContains(t, proxy.Log(), "secret-path")
}

func TestASilentReceiverHoldsNothingUp(t *testing.T) {
	silent := httptest.NewUnstartedServer(nil)
	defer silent.Close()
	url, next := receiver(t)
	yaml := configWith(t, fmt.Sprintf("{url: 'http://%s'}, {url: %q, events: call_denied}", silent.Listener.Addr(), url))
	proxy := servertest.Start(t, yaml)
	for i := range 20 {
		deny(t, proxy, fmt.Sprint("c", i))
		assert.Equal(t, fmt.Sprint("c", i), gjson.GetBytes(next().body, "conversation").Str)
	}

	moved, nextMoved := receiver(t)
	require.NoError(t, proxy.Reload(strings.Replace(yaml, url, moved, 1)))
	deny(t, proxy, "after")
	assert.Equal(t, "after", gjson.GetBytes(nextMoved().body, "conversation").Str)
}
