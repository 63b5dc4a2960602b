package server_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/server"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/testenv"
)

const patience = 20 * time.Second

func serve(t *testing.T, handler http.Handler) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

func routeTo(url string) string { return fmt.Sprintf("routes: [{upstream: %q}]\n", url) }

func get(client *http.Client, url string) (string, error) {
	resp, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}

func requireSays(t *testing.T, url, want string) {
	t.Helper()
	got, err := get(http.DefaultClient, url)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

// pausing is an upstream whose streams wait half way until they are released.
type pausing struct {
	url       string
	release   chan struct{}
	cancelled chan struct{}
}

const firstHalf, secondHalf = `data: {"choices":[{"index":0,"delta":{"content":"Hi"}}]}` + "\n\n", "data: [DONE]\n\n"

func newPausing(t *testing.T) *pausing {
	p := &pausing{release: make(chan struct{}), cancelled: make(chan struct{}, 1)}
	p.url = serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, firstHalf)
		w.(http.Flusher).Flush()
		select {
		case <-p.release:
			fmt.Fprint(w, secondHalf)
		case <-r.Context().Done():
			p.cancelled <- struct{}{}
		}
	}))
	return p
}

// openStream returns a stream from a pausing upstream, with its first half read.
func openStream(t *testing.T, client *http.Client, url string) io.ReadCloser {
	t.Helper()
	resp, err := client.Post(url+"/v1/chat/completions", "application/json", //nolint:bodyclose // closed when the test ends
		strings.NewReader(`{"model":"m","stream":true,"messages":[{"role":"user","content":"Hello"}]}`))
	require.NoError(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	_, err = io.ReadFull(resp.Body, make([]byte, len(firstHalf)))
	require.NoError(t, err)
	return resp.Body
}

func requireRest(t *testing.T, stream io.Reader) {
	t.Helper()
	rest, err := io.ReadAll(stream)
	require.NoError(t, err)
	require.Equal(t, secondHalf, string(rest))
}

func requireCut(t *testing.T, stream io.Reader) {
	t.Helper()
	_, err := io.ReadAll(stream)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func (p *pausing) requireCancelled(t *testing.T) {
	t.Helper()
	require.Eventually(t, func() bool { return len(p.cancelled) > 0 }, patience, time.Millisecond, "upstream's call is cancelled")
}

func TestRequestInFlightFinishesUnderItsOwnPolicy(t *testing.T) {
	incident := fake.Video()
	provider := incident.Provider()
	route := routeTo(serve(t, provider))
	p := servertest.Start(t, route)
	// The reload comes while the model is writing the answer that needs a nudge.
	provider.Intercept = func(r *fake.Request) *fake.Reply {
		if len(r.Results()) > 0 {
			assert.NoError(t, p.Reload(route+"policies: {default: {delivery: {mode: off}}}"))
		}
		return nil
	}
	for _, nudged := range []bool{true, false} {
		agent := fake.Agent{URL: p.URL, Tools: incident.Tools, Key: fmt.Sprint(nudged)}
		answer, err := agent.Ask(t.Context(), incident.Prompt)
		require.NoError(t, err)
		assert.Equal(t, incident.Answer, answer)
		assert.Equal(t, nudged, len(agent.Actions) > 0, agent.Actions)
	}
}

func TestReloadUnderLoadFailsNoRequest(t *testing.T) {
	routes := []string{routeTo(serve(t, says("a"))), routeTo(serve(t, says("b")))}
	p := servertest.Start(t, routes[0])
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for ctx.Err() == nil {
				got, err := get(http.DefaultClient, p.URL)
				assert.NoError(t, err)
				assert.Contains(t, []string{"a", "b"}, got)
			}
		})
	}
	for i := range 10 {
		require.NoError(t, p.Reload(routes[i%2]))
		requireSays(t, p.URL, "ab"[i%2:][:1])
	}
	stop()
	clients.Wait()
}

func TestBadReloadKeepsTheOldConfig(t *testing.T) {
	p := servertest.Start(t, routeTo(serve(t, says("old"))))
	next, missing := routeTo(serve(t, says("new"))), filepath.Join(t.TempDir(), "missing", "file")
	for yaml, why := range map[string]string{
		next + "drian: 1s": "drian",
		"":                 "no upstream",
		next + fmt.Sprintf("audit: {path: %q}", missing):           "audit log",
		next + fmt.Sprintf("tls: {cert: %q, key: %[1]q}", missing): "tls.cert",
	} {
		assert.ErrorContains(t, p.Reload(yaml), why)
		assert.Contains(t, p.Log(), why)
		requireSays(t, p.URL, "old")
	}
}

func TestReloadNamesWhatNeedsARestart(t *testing.T) {
	p := servertest.Start(t, routeTo(serve(t, says("old"))))
	next := routeTo(serve(t, says("new")))
	require.NoError(t, p.Reload(next+"limits: {body: 1MiB}"))
	assert.NotContains(t, p.Log(), "restart")
	require.NoError(t, p.Reload(next+"limits: {header: 8KiB}\nsession: {ttl: 1h}"))
	assert.Regexp(t, `need a restart.*session.ttl, limits.header`, p.Log())
	requireSays(t, p.URL, "new")
}

func TestShutdownWaitsForOpenStreams(t *testing.T) {
	up := newPausing(t)
	p := servertest.Start(t, routeTo(up.url))
	stream := openStream(t, http.DefaultClient, p.URL)
	done := make(chan error, 1)
	go func() { done <- p.Server.Shutdown(context.Background()) }()
	require.Eventually(t, func() bool { return !listening(p.URL) }, patience, time.Millisecond)
	assert.Empty(t, done)
	close(up.release)
	requireRest(t, stream)
	assert.NoError(t, <-done)
}

func listening(url string) bool {
	c, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err == nil {
		c.Close()
	}
	return err == nil
}

func TestShutdownCutsWhatOutlastsIt(t *testing.T) {
	up := newPausing(t)
	p := servertest.Start(t, routeTo(up.url))
	stream := openStream(t, http.DefaultClient, p.URL)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, p.Server.Shutdown(ctx), context.DeadlineExceeded)
	requireCut(t, stream)
	up.requireCancelled(t)
}

func TestFailedStartLeavesNothingListening(t *testing.T) {
	free := httptest.NewServer(nil)
	free.Close()
	taken := strings.TrimPrefix(serve(t, says("")), "http://")
	cfg, err := config.Load("", config.Overrides{Upstream: "http://" + taken, Listen: free.Listener.Addr().String(), Admin: taken})
	require.NoError(t, err)
	_, err = server.Start(cfg, server.Options{})
	assert.ErrorContains(t, err, taken)
	assert.False(t, listening(free.URL))
}

func trusting(t *testing.T, cert string) *http.Client {
	data, err := os.ReadFile(cert)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(data))
	return &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
}

func TestTLSListener(t *testing.T) {
	up, dir := newPausing(t), t.TempDir()
	cert, key := testenv.Certificate(t, dir)
	yaml := routeTo(up.url) + fmt.Sprintf("tls: {cert: %q, key: %q}", cert, key)
	p := servertest.Start(t, yaml)
	client := trusting(t, cert)

	openStream(t, client, p.URL).Close()
	up.requireCancelled(t)

	plain, err := get(http.DefaultClient, strings.Replace(p.URL, "https", "http", 1))
	require.NoError(t, err)
	assert.Contains(t, plain, "use https")

	stream := openStream(t, client, p.URL)
	testenv.Certificate(t, dir)
	require.NoError(t, p.Reload(yaml))
	time.Sleep(50 * time.Millisecond) // long enough for the watch for a hang-up to begin
	close(up.release)
	requireRest(t, stream)
	requireRest(t, openStream(t, client, p.URL))            // the old connection still serves
	requireRest(t, openStream(t, trusting(t, cert), p.URL)) // a new one gets the new certificate
}

func TestARefusedReloadKeepsTheOldCertificate(t *testing.T) {
	dir := t.TempDir()
	cert, key := testenv.Certificate(t, dir)
	yaml := routeTo(serve(t, says("hello"))) + fmt.Sprintf("tls: {cert: %q, key: %q}\n", cert, key)
	p, client := servertest.Start(t, yaml), trusting(t, cert)

	testenv.Certificate(t, dir)
	require.Error(t, p.Reload(yaml+fmt.Sprintf("audit: {path: %q}", dir+"/missing/audit.jsonl")))
	_, err := get(client, p.URL)
	assert.NoError(t, err)
}

func TestAnUpstreamsOwnQueryComesFirst(t *testing.T) {
	echo := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) }))
	p := servertest.Start(t, routeTo(echo+"?api-version=1"))
	requireSays(t, p.URL+"/x?a=b", "api-version=1&a=b")
}

func TestACallThatAwaitsAnOperatorIsMeasured(t *testing.T) {
	provider := serve(t, &fake.Provider{Model: fake.Script(fake.Use("", "refund", "{}"))})
	yaml := routeTo(provider) +
		"policies: {default: {gate: {mode: enforce, operator: {wait: 1ms}, rules: [{tool: refund, action: ask_operator}]}}}\n"
	p := servertest.Start(t, yaml+"admin: {listen: '127.0.0.1:0', token: 4f1c0d7be2a94c6f}")
	agent := fake.Agent{URL: p.URL, Tools: fake.Tools{"refund": nil}}
	_, err := agent.Ask(t.Context(), "Refund it.")
	require.NoError(t, err)

	scrape, err := get(http.DefaultClient, p.Server.AdminURL()+"/metrics")
	require.NoError(t, err)
	assert.Contains(t, scrape, `turnguard_pending_calls{policy="default"} 1`)
	assert.Contains(t, scrape, `turnguard_pending_call_age_seconds{policy="default"}`)
	assert.ErrorContains(t, p.Reload(yaml), "ask_operator needs admin.token")
}
