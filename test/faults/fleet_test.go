package faults_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
)

const (
	// patience is far longer than anything takes, so that a busy machine fails no test.
	patience = 30 * time.Second
	// storeTimeout is four times the default, for the same reason.
	storeTimeout = time.Second
	// anyReplica is never dialled: a replica, as an http.RoundTripper, puts its own address there.
	anyReplica = "http://replica.invalid"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	within(t, patience, what, done)
}

func within(t *testing.T, limit time.Duration, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		require.Less(t, time.Since(start), limit, "waiting until %s", what)
	}
}

// endpoint sends every request to one address.
type endpoint struct {
	url       *url.URL
	transport *http.Transport
}

func newEndpoint(t *testing.T, address string) endpoint {
	u, err := url.Parse(address)
	require.NoError(t, err)
	e := endpoint{u, &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}
	t.Cleanup(e.transport.CloseIdleConnections)
	return e
}

func (e endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.URL.Host, req.Host = e.url.Host, e.url.Host
	return e.transport.RoundTrip(req)
}

// replica is one turnguard process.
type replica struct {
	*servertest.Running
	endpoint
	admin  string
	killed atomic.Bool
	// busy counts the fleet's requests in flight.
	busy sync.WaitGroup
}

// metric sums the samples whose lines start with prefix.
func (r *replica) metric(t *testing.T, prefix string) (sum float64) {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	resp, err := client.Get(r.admin + "/metrics")
	require.NoError(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			require.NoError(t, err)
			sum += value
		}
	}
	return sum
}

// fleet is replicas on one Redis, behind a balancer that sends each request to the next.
type fleet struct {
	t        *testing.T
	upstream *upstream
	config   string

	mu       sync.Mutex
	replicas []*replica
	turn     int
	slowest  time.Duration
}

// fleetConfig has a small max_memory, so that what a replica remembers reaches its bound early in a soak.
const fleetConfig = `
session: {redis: %q, ca_file: %q, timeout: %v, max_memory: 2MiB}
audit: {path: %q}
routes:
  - upstream: %q
    policy: held
    select:
      - {header: {X-Test-Live: "*"}, policy: live}
      - {header: {X-Test-Replay: "*"}, policy: replayed}
policies:
  held: {claims: {mode: enforce}, finish: {mode: enforce}, gate: {mode: enforce}}
  live: {extends: held, answer: live}
  # Some recorded requests were refused for their form, and their replies are all that the upstream has.
  replayed: {repair: {mode: shadow}}
`

func startFleet(t *testing.T, u *upstream, redisURL, caFile string) *fleet {
	f := &fleet{t: t, upstream: u, config: filepath.Join(t.TempDir(), "turnguard.yaml")}
	require.NoError(t, os.WriteFile(f.config, fmt.Appendf(nil, fleetConfig, redisURL, caFile, storeTimeout, os.DevNull, u.URL), 0o600))
	f.add()
	f.add()
	return f
}

func (f *fleet) add() *replica {
	child := servertest.Process(f.t, "--config", f.config, "--admin", "127.0.0.1:0")
	r := &replica{Running: child, admin: child.AwaitLog(f.t, `msg=admin url=(\S+)\s`)[1], endpoint: newEndpoint(f.t, child.URL)}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replicas = append(f.replicas, r)
	return r
}

func (f *fleet) all() []*replica {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.replicas)
}

func (f *fleet) remove(r *replica) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.replicas = slices.DeleteFunc(f.replicas, func(other *replica) bool { return other == r })
}

// kill ends a replica with its requests in flight.
func (f *fleet) kill(r *replica) {
	r.killed.Store(true)
	f.remove(r)
	r.Kill()
}

// RoundTrip retries, as an SDK would, but only what a killed replica lost: any other error is a fault.
func (f *fleet) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	for {
		f.mu.Lock()
		f.turn++
		r := f.replicas[f.turn%len(f.replicas)]
		r.busy.Add(1)
		f.mu.Unlock()

		start, attempt := time.Now(), req.Clone(req.Context())
		attempt.Body = io.NopCloser(bytes.NewReader(body))
		resp, err := whole(r.RoundTrip(attempt))
		r.busy.Done()

		f.mu.Lock()
		f.slowest = max(f.slowest, time.Since(start))
		f.mu.Unlock()
		if err == nil || !r.killed.Load() {
			return resp, err
		}
	}
}

// whole reads a response to its end, so that a cut one is an error.
func whole(resp *http.Response, err error) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}
