package proxy_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/policy/guard"
	"github.com/turnguard/turnguard/proxy"
)

// front serves provider, which lies under base, at /ai. It returns the URLs of both servers.
func front(t *testing.T, base string, provider http.Handler, options proxy.Options) (own, upstream string) {
	behind := httptest.NewServer(provider)
	t.Cleanup(behind.Close)
	target, err := url.Parse(behind.URL + base)
	require.NoError(t, err)
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := proxy.NewServer(ln, proxy.ServerOptions{})
	server.SetRoutes(proxy.Route{
		Prefix: "/ai", Upstream: target, Transport: proxy.NewTransport(proxy.NewUpstream(0, nil), options),
	})
	go func() { assert.NoError(t, server.Serve()) }()
	t.Cleanup(func() { assert.NoError(t, server.Shutdown(context.Background())) })
	return "http://" + ln.Addr().String(), behind.URL
}

func TestAServerWithNoOptionsGuards(t *testing.T) {
	incident := fake.Research()
	own, _ := front(t, "", incident.Provider(), proxy.Options{})
	agent := fake.Agent{URL: own + "/ai", Tools: incident.Tools}
	_, err := agent.Ask(t.Context(), incident.Prompt)
	require.NoError(t, err)
	assert.Contains(t, agent.Actions, "recovered")
}

// slowJudge finds something in each reply, once it is let go.
type slowJudge chan struct{}

func (slowJudge) Needs(*guard.View) guard.Need { return guard.MayAudit }

func (j slowJudge) Judge(ctx context.Context, _ *guard.View, reply *guard.Reply) guard.Decision {
	<-j
	return guard.Decision{Findings: []guard.Finding{{Rule: "seen", Message: fmt.Sprint(reply.Text, " ", ctx.Err())}}}
}

func TestAGuardInShadowDelaysNoReply(t *testing.T) {
	var found []string
	var mu sync.Mutex
	t.Cleanup(func() { // after the server has shut down
		assert.ElementsMatch(t, []string{"One. <nil>", "Two. <nil>", "Three. <nil>"}, found)
	})
	slow := make(slowJudge)
	defer close(slow)
	own, _ := front(t, "", &fake.Provider{Model: fake.Script(fake.Say("One."), fake.Say("Two."), fake.Say("Three."))},
		proxy.Options{Guards: []guard.Guard{{Name: "slow", Judge: slow, Shadow: true}}, Audit: func(e proxy.Event) {
			mu.Lock()
			defer mu.Unlock()
			found = append(found, e.Message)
		}})
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	for _, stream := range []bool{false, true, false} {
		resp, err := client.Post(own+"/ai/v1/chat/completions", "application/json", strings.NewReader(
			fmt.Sprintf(`{"model":"m","stream":%t,"messages":[{"role":"user","content":"Count."}]}`, stream)))
		require.NoError(t, err)
		_, err = io.ReadAll(resp.Body)
		resp.Body.Close()
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, resp.StatusCode)
	}
}

func TestARedirectWithinTheUpstreamStaysInTheProxy(t *testing.T) {
	own, upstream := front(t, "/base", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.Header.Get("To"))
		w.WriteHeader(http.StatusTemporaryRedirect)
	}), proxy.Options{})
	for to, want := range map[string]string{
		"UP/base/v2/a%2Fb?x=1":           "/ai/v2/a%2Fb?x=1",
		"/base/v2":                       "/ai/v2",
		"UP/basement":                    "UP/basement",
		"https://files.example/base/a.x": "https://files.example/base/a.x",
		"next":                           "next",
	} {
		req, err := http.NewRequest(http.MethodGet, own+"/ai/v1", nil)
		require.NoError(t, err)
		req.Header.Set("To", strings.Replace(to, "UP", upstream, 1))
		resp, err := http.DefaultTransport.RoundTrip(req)
		require.NoError(t, err)
		resp.Body.Close()
		assert.Equal(t, strings.Replace(want, "UP", upstream, 1), resp.Header.Get("Location"))
	}
}
