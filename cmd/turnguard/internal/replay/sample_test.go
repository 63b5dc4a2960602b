package replay

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/server"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/trip"
)

var update = flag.Bool("update", false, "record examples/sample.jsonl again")

const (
	samplePath = "../../../../examples/sample.jsonl"
	sampleKey  = "sk-sample-not-a-real-key"
)

func parse(t *testing.T, yaml string) *config.Config {
	t.Helper()
	c, err := config.Parse("test.yaml", []byte(yaml), config.Overrides{Listen: "127.0.0.1:0"})
	require.NoError(t, err)
	c.Audit.Path = os.DevNull
	return c
}

// withPolicy is a config with one route, whose policy has the given settings.
func withPolicy(t *testing.T, settings string) *config.Config {
	return parse(t, fmt.Sprintf("{routes: [{upstream: 'http://127.0.0.1:1', policy: p}], policies: {p: {%s}}}", settings))
}

func read(t *testing.T, path string) []*recording.Exchange {
	t.Helper()
	exchanges, err := recording.ReadFile(path, func(w string) { t.Error(w) })
	require.NoError(t, err)
	return exchanges
}

// paced gives a model's replies a little of a real one's slowness.
func paced(model fake.Model) fake.Model {
	return func(r *fake.Request) fake.Reply {
		reply := model(r)
		reply.Pause = func(_ context.Context, stage fake.Stage) {
			if stage == fake.Headers {
				time.Sleep(30 * time.Millisecond)
			}
			time.Sleep(2 * time.Millisecond)
		}
		return reply
	}
}

// through records to path what talk says to provider through a real proxy.
func through(t *testing.T, path string, provider *fake.Provider, talk func(url string)) {
	t.Helper()
	provider.Model = paced(provider.Model)
	upstream := httptest.NewServer(provider)
	defer upstream.Close()
	s, err := server.Start(parse(t, fmt.Sprintf("routes: [{upstream: %q, record: {path: %q}}]", upstream.URL, path)), server.Options{})
	require.NoError(t, err)
	talk(s.URL())
	require.NoError(t, s.Shutdown(t.Context()))
}

// recordSample records a recovery, a nudge, a false claim, and a stream in each dialect.
func recordSample(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "sample.jsonl")
	for _, incident := range []fake.Incident{fake.Research(), fake.Video(), fake.FalseClaim()} {
		through(t, path, incident.Provider(), func(url string) {
			agent := &fake.Agent{URL: url, Tools: incident.Tools, Key: sampleKey}
			answer, err := agent.Ask(t.Context(), incident.Prompt)
			require.NoError(t, err)
			require.Equal(t, incident.Answer, answer)
		})
	}
	provider := &fake.Provider{Model: func(*fake.Request) fake.Reply {
		return fake.Say("That depends on the load. Measure it with your own traffic first, and then decide.")
	}}
	through(t, path, provider, func(url string) {
		for _, r := range [][2]string{
			{"/v1/chat/completions", `{"model":"m","stream":true,"messages":[{"role":"user","content":"How many replicas do I need?"}]}`},
			{"/v1/messages", `{"model":"m","max_tokens":512,"stream":true,"messages":[{"role":"user","content":"Is one core enough?"}]}`},
			{"/v1/responses", `{"model":"m","stream":true,"store":false,"input":"Should the cache be larger?"}`},
			{"/v1beta/models/m:streamGenerateContent?alt=sse&key=" + sampleKey, `{"contents":[{"role":"user","parts":[{"text":"Is a queue worth it?"}]}]}`},
		} {
			req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+r[0], strings.NewReader(r[1]))
			require.NoError(t, err)
			req.Header = http.Header{"Content-Type": {"application/json"}, "X-Api-Key": {sampleKey}}
			resp, err := http.DefaultClient.Do(req)
			require.NoError(t, err)
			body, err := io.ReadAll(resp.Body)
			require.NoError(t, err)
			require.NoError(t, resp.Body.Close())
			require.Equal(t, http.StatusOK, resp.StatusCode, string(body))
		}
	})
	return path
}

func TestProxyRecordsHiddenRoundsAndTiming(t *testing.T) {
	path := recordSample(t)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NotContains(t, string(data), sampleKey)
	if *update {
		require.NoError(t, os.WriteFile(samplePath, data, 0o600))
	}

	exchanges := read(t, path)
	assert.Len(t, group(exchanges), 7)
	calls := map[trip.Purpose]int{}
	for _, e := range exchanges {
		for _, call := range e.Calls {
			calls[call.Purpose]++
		}
	}
	assert.Equal(t, map[trip.Purpose]int{trip.Forward: len(exchanges), trip.Probe: 8, trip.Retry: 2, trip.Nudge: 1}, calls)
	stream := exchanges[len(exchanges)-1].Received()
	assert.GreaterOrEqual(t, stream.Wait.Duration(), 30*time.Millisecond)
	assert.NotEmpty(t, stream.Chunks)
}
