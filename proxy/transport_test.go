package proxy_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

const (
	chat     = "/v1/chat/completions"
	question = `{"model":"m","messages":[{"role":"user","content":"Hello"}]}`
	streamed = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Hello"}]}`
)

// rig is a Transport in front of a loopback provider.
type rig struct {
	*proxy.Transport
	url string

	mu     sync.Mutex
	events []proxy.Event
}

func newRig(t *testing.T, provider http.Handler, options proxy.Options) *rig {
	upstream := httptest.NewServer(provider)
	t.Cleanup(upstream.Close)
	r := &rig{url: upstream.URL}
	options.Audit = func(e proxy.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}
	r.Transport = proxy.NewTransport(upstream.Client().Transport, options)
	t.Cleanup(func() { assert.Zero(t, r.Buffered(), "all memory is returned") })
	return r
}

// send takes headers as name, value, name, value. A request with no body is a GET.
func (r *rig) send(ctx context.Context, path, body string, headers ...string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body == "" {
		req.Method = http.MethodGet
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return r.RoundTrip(req)
}

func (r *rig) status(t *testing.T, path, body string, headers ...string) int {
	t.Helper()
	resp, err := r.send(t.Context(), path, body, headers...)
	require.NoError(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func parse(t *testing.T, yaml string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(yaml))
	require.NoError(t, err)
	return p
}

func greeter() *fake.Provider {
	return &fake.Provider{Model: func(*fake.Request) fake.Reply { return fake.Say("Hi") }}
}

func TestGuardsActInProcessAndBehindAReverseProxy(t *testing.T) {
	for action, incident := range map[string]func() fake.Incident{"recovered": fake.Research, "answer_restored": fake.Video} {
		for _, mounted := range []bool{false, true} {
			incident := incident()
			r := newRig(t, incident.Provider(), proxy.Options{})
			agent := fake.Agent{URL: r.url, Tools: incident.Tools, Client: &http.Client{Transport: r}}
			if mounted {
				target, _ := url.Parse(r.url)
				front := httptest.NewServer(&httputil.ReverseProxy{
					Rewrite: func(p *httputil.ProxyRequest) { p.SetURL(target) }, Transport: r,
				})
				t.Cleanup(front.Close)
				agent.URL, agent.Client = front.URL, front.Client()
			}
			answer, err := agent.Ask(t.Context(), incident.Prompt)
			require.NoError(t, err)
			assert.NotEmpty(t, answer)
			assert.Contains(t, agent.Actions, action)
		}
	}
}

func TestTheCallersRequestIsLeftAsItWas(t *testing.T) {
	provider := greeter()
	r := newRig(t, provider, proxy.Options{})
	resp, err := r.send(t.Context(), chat, question, "X-Turnguard-Phase", "plan")
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, "200 OK", resp.Status)
	assert.NotEmpty(t, resp.Header.Get(trip.IDHeader))
	assert.Equal(t, http.Header{"X-Turnguard-Phase": {"plan"}}, resp.Request.Header)
	assert.Empty(t, provider.Log()[0].Header.Get("X-Turnguard-Phase"))
	assert.Equal(t, question, provider.Log()[0].Body)
}

// stalling answers until it reaches stage. It then says so, and says so again when its caller has left.
func stalling(stage fake.Stage) (*fake.Provider, <-chan struct{}) {
	signals := make(chan struct{}, 2)
	reply := fake.Say("Hi")
	var once sync.Once
	reply.Pause = func(ctx context.Context, at fake.Stage) {
		if at == stage {
			once.Do(func() {
				signals <- struct{}{}
				<-ctx.Done()
				signals <- struct{}{}
			})
		}
	}
	return &fake.Provider{Model: fake.Script(reply, fake.Say("Hi"))}, signals
}

func TestAStreamFlowsAndClosingItEndsTheUpstreamCall(t *testing.T) {
	provider, signals := stalling(fake.Closing)
	resp, err := newRig(t, provider, proxy.Options{}).send(t.Context(), chat, streamed)
	require.NoError(t, err)
	for lines := bufio.NewScanner(resp.Body); !strings.Contains(lines.Text(), `"Hi"`); {
		require.True(t, lines.Scan(), "the text comes before the stream ends")
	}
	<-signals
	require.NoError(t, resp.Body.Close())
	<-signals
	_, err = io.ReadAll(resp.Body)
	assert.Error(t, err, "a closed stream does not look complete")
}

func TestACancelledCallIsAnError(t *testing.T) {
	provider, signals := stalling(fake.Headers)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-signals
		cancel()
	}()
	_, err := newRig(t, provider, proxy.Options{}).send(ctx, chat, question) //nolint:bodyclose // there is no response
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAFullBufferRefusesAndNeverRelays(t *testing.T) {
	provider, signals := stalling(fake.Headers)
	r := newRig(t, provider, proxy.Options{Limits: proxy.Limits{Buffered: 1 << 20}})
	large := strings.Replace(question, "Hello", strings.Repeat("x", 600<<10), 1)
	ctx, leave := context.WithCancel(t.Context())
	var hog sync.WaitGroup
	hog.Go(func() {
		_, err := r.send(ctx, chat, large) //nolint:bodyclose // there is no response
		assert.Error(t, err)
	})
	<-signals

	resp, err := r.send(t.Context(), chat, large)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusServiceUnavailable, resp.StatusCode)
	assert.Equal(t, "1", resp.Header.Get("Retry-After"))
	assert.Len(t, provider.Log(), 1)

	leave()
	hog.Wait()
	assert.Equal(t, http.StatusOK, r.status(t, chat, large))
}

func TestAHiddenCallReusesNoRequestIDOrCacheKey(t *testing.T) {
	incident := fake.Research()
	provider := incident.Provider()
	r := newRig(t, provider, proxy.Options{})
	own := http.Header{"X-Request-Id": {"id"}, "Helicone-Request-Id": {"id"}, "Cf-Aig-Cache-Key": {"key"}, "X-Session-Id": {"s"}}
	agent := fake.Agent{URL: r.url, Tools: incident.Tools, Client: &http.Client{Transport: r}, Header: own}
	agent.Tell(incident.Prompt)
	for len(agent.Actions) == 0 {
		before := len(provider.Log())
		_, err := agent.Step(t.Context())
		require.NoError(t, err)
		ids := map[string]string{}
		for i, call := range provider.Log()[before:] {
			assert.Equal(t, "s", call.Header.Get("X-Session-Id"))
			assert.Equal(t, i == 0, call.Header.Get("Cf-Aig-Cache-Key") == "key")
			assert.Equal(t, i == 0, call.Header.Get("Helicone-Request-Id") == "id")
			id := call.Header.Get("X-Request-Id")
			assert.Contains(t, []string{"", call.Body}, ids[id], "only equal bodies share an id")
			ids[id] = call.Body
		}
	}
}

func TestTrafficThatNoGuardReads(t *testing.T) {
	socket := []string{"Connection", "Upgrade", "Upgrade", "websocket"}
	codex := append([]string{"Originator", "codex_cli_rs", "User-Agent", "codex_cli_rs/0.1"}, socket...)
	const (
		refusing = "gate: {mode: enforce, unguarded: refuse}"
		watching = "{recovery: {mode: shadow}, repair: {mode: shadow}, delivery: {mode: shadow}}"
	)
	for name, c := range map[string]struct {
		policy, path, body string
		headers            []string
		status             int
		reason             audit.Reason
	}{
		"an unknown API":          {"{}", "/v1/completions", "{}", nil, 418, audit.UnknownAPI},
		"an unknown API, refused": {refusing, "/v1/completions", "{}", nil, 403, audit.UnknownAPI},
		"no model call":           {refusing, "/v1/files", "{}", nil, 418, ""},
		"undecodable":             {"{}", chat, "junk", []string{"Content-Encoding", "gzip"}, 418, audit.UnreadableRequest},
		"undecodable, refused":    {refusing, chat, "junk", []string{"Content-Encoding", "gzip"}, 403, audit.UnreadableRequest},
		"a socket":                {"{}", "/v1/responses", "", socket, 418, ""},
		"a socket, refused":       {refusing, "/v1/realtime", "", socket, 403, audit.WebSocket},
		"Codex's socket":          {"{}", "/v1/responses", "", codex, 426, ""},
		"Codex's, in shadow":      {watching, "/v1/responses", "", codex, 418, ""},
		"Codex's, for speech":     {"{}", "/v1/realtime", "", codex, 418, ""},
	} {
		t.Run(name, func(t *testing.T) {
			teapot := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				body, _ := io.ReadAll(req.Body)
				assert.Equal(t, c.body, string(body))
				w.WriteHeader(http.StatusTeapot)
			})
			r := newRig(t, teapot, proxy.Options{Policy: parse(t, c.policy)})
			assert.Equal(t, c.status, r.status(t, c.path, c.body, c.headers...))
			if c.reason == "" {
				assert.Empty(t, r.events)
			} else if assert.Len(t, r.events, 1) {
				assert.Equal(t, c.reason, r.events[0].Reason)
			}
		})
	}
}

func TestAConversationKeepsItsPosition(t *testing.T) {
	var positions []float64
	incident := fake.Video()
	r := newRig(t, incident.Provider(), proxy.Options{Select: func(c proxy.Caller) *policy.Policy {
		positions = append(positions, c.Position())
		return nil
	}})
	agent := fake.Agent{URL: r.url, Tools: incident.Tools, Client: &http.Client{Transport: r}}
	_, err := agent.Ask(t.Context(), incident.Prompt)
	require.NoError(t, err)
	require.Greater(t, len(positions), 2)
	assert.Len(t, slices.Compact(positions), 1)
}

func TestPositionsAreSpreadEvenly(t *testing.T) {
	inSlice := 0
	r := newRig(t, greeter(), proxy.Options{Select: func(c proxy.Caller) *policy.Policy {
		if c.Position() < 0.25 {
			inSlice++
		}
		return nil
	}})
	for i := range 400 {
		r.status(t, chat, strings.Replace(question, "Hello", strconv.Itoa(i), 1))
	}
	assert.InDelta(t, 100, inSlice, 30)
}
