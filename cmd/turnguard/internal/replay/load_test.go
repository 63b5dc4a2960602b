package replay

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/server"
	"github.com/turnguard/turnguard/internal/testenv"
)

func options(c *config.Config) Options {
	return Options{Config: c, UpstreamListen: "127.0.0.1:0", FullSpeed: true, Concurrency: 4, Copies: 1, Timeout: time.Minute}
}

func load(t *testing.T, exchanges []*recording.Exchange, o Options) *Report {
	t.Helper()
	report, err := Load(t.Context(), exchanges, o)
	require.NoError(t, err)
	return report
}

// targetOptions picks an address for the built-in upstream, and returns its URL too.
func targetOptions(t *testing.T) (Options, *url.URL) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	o := options(nil)
	o.UpstreamListen = listener.Addr().String()
	return o, &url.URL{Scheme: "http", Host: o.UpstreamListen}
}

func TestEveryCopyOfTheSampleIsGuarded(t *testing.T) {
	exchanges := read(t, samplePath)
	for name, rate := range map[string]float64{"fixed concurrency": 0, "fixed rate": 500} {
		o := options(withPolicy(t, ""))
		o.Copies, o.Rate = 3, rate
		r := load(t, exchanges, o)
		assert.True(t, r.Passed, r)
		assert.Equal(t, 3*len(exchanges), r.Proxy.Requests, name)
		assert.Equal(t, map[string]int{"recovered": 3, "nudged": 3, "answer_restored": 3}, r.Actions, name)
		assert.Equal(t, 6, r.Rerun, name)
		assert.Zero(t, r.UnrecordedCalls, name)
	}
}

func TestOtherPoliciesGiveRightRepliesToo(t *testing.T) {
	for _, settings := range []string{
		"recovery: {mode: off}, delivery: {mode: off}",
		"recovery: {notice: Gone., probe: none}, claims: {mode: enforce}",
		"claims: {mode: enforce, action: block}",
	} {
		r := load(t, read(t, samplePath), options(withPolicy(t, settings)))
		assert.True(t, r.Passed, "%s\n%s", settings, r)
	}
}

func TestSharedData(t *testing.T) {
	for _, name := range []string{"data/exchanges.jsonl", "data/bedrock.jsonl", "data/conversations.jsonl"} {
		exchanges := read(t, testenv.Shared(t, name))
		r := load(t, exchanges, options(withPolicy(t, "claims: {mode: enforce}")))
		assert.True(t, r.Passed, r)
		assert.Equal(t, len(exchanges), r.Proxy.Requests)
	}
}

func TestPacingIsKept(t *testing.T) {
	exchanges := read(t, samplePath)
	last := exchanges[len(exchanges)-1]
	o := options(withPolicy(t, ""))
	o.FullSpeed = false
	r := load(t, []*recording.Exchange{last}, o)
	assert.GreaterOrEqual(t, r.Direct.FirstByte.P50, millis(last.Received().Chunks[0].At.Duration()))
	assert.GreaterOrEqual(t, r.Direct.Latency.P50, millis(recordedTime(last)))
}

func TestRecordedFailuresAreRightReplies(t *testing.T) {
	exchanges := read(t, samplePath)
	n := len(exchanges)
	exchanges[n-1].Calls[0].Reply = recording.Reply{Cut: true}
	exchanges[n-2].Calls[0].Reply = recording.Reply{Status: http.StatusTooManyRequests, Body: recording.Body("\xff")}
	cut := &exchanges[n-3].Calls[0].Reply
	cut.Body, cut.Chunks, cut.Cut = cut.Body[:len(cut.Body)/2], nil, true
	r := load(t, exchanges[n-3:], options(withPolicy(t, "")))
	assert.True(t, r.Passed, r)
}

func TestOwnProxyTouchesNothingInTheConfig(t *testing.T) {
	var connections atomic.Int64
	outside := httptest.NewUnstartedServer(nil)
	outside.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	outside.Start()
	defer outside.Close()
	dir, addr := t.TempDir(), outside.Listener.Addr().String()
	c, err := config.Parse(dir+"/c.yaml", fmt.Appendf(nil, `{listen: %q, session: {redis: "redis://%[1]s"},
  audit: {path: audit.jsonl}, routes: [{prefix: /openai, upstream: "http://%[1]s", record: {path: traffic.jsonl}}]}`,
		addr), config.Overrides{})
	require.NoError(t, err)

	r := load(t, read(t, samplePath), options(c))
	assert.True(t, r.Passed, r)
	assert.Equal(t, 1, r.Actions["answer_restored"])
	assert.Zero(t, connections.Load())
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestRunningProxy(t *testing.T) {
	o, upstream := targetOptions(t)
	s, err := server.Start(parse(t, fmt.Sprintf("routes: [{prefix: /a, upstream: %q}]", upstream)), server.Options{})
	require.NoError(t, err)
	defer func() { assert.NoError(t, s.Shutdown(t.Context())) }()
	o.Target, o.Route = s.URL(), "/a"
	for range 2 { // the second run must not meet the first one's facts
		r := load(t, read(t, samplePath), o)
		assert.True(t, r.Passed, r)
		assert.Equal(t, map[string]int{"recovered": 1, "nudged": 1, "answer_restored": 1}, r.Actions)
	}
}

func TestNothingIsSentToAProxyThatLeadsElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
	}))
	defer elsewhere.Close()
	o, upstream := targetOptions(t)
	o.Target = elsewhere.URL
	_, err := Load(t.Context(), read(t, samplePath), o)
	assert.ErrorContains(t, err, "turnguard serve --upstream "+upstream.String())
}

func TestFaultyProxiesAreCaught(t *testing.T) {
	for want, fault := range map[string]func(*http.Response, []byte) []byte{
		"status 503 in place of 200": func(r *http.Response, body []byte) []byte {
			r.StatusCode = http.StatusServiceUnavailable
			return body
		},
		"the reply was changed, though no guard acted": func(_ *http.Response, body []byte) []byte { return append(body, '\n') },
		"the reply is malformed": func(r *http.Response, body []byte) []byte {
			r.Header.Set("X-Turnguard-Action", "nudged")
			return body[:len(body)/2]
		},
	} {
		o, upstream := targetOptions(t)
		proxy := httputil.NewSingleHostReverseProxy(upstream)
		proxy.ModifyResponse = func(r *http.Response) error {
			body, err := io.ReadAll(r.Body)
			r.Header.Del("Content-Length")
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(fault(r, body))), -1
			return err
		}
		target := httptest.NewServer(proxy)
		o.Target = target.URL
		exchanges := read(t, samplePath)
		exchanges = append(exchanges[:1], exchanges[len(exchanges)-4:]...)
		r := load(t, exchanges, o)
		target.Close()
		assert.False(t, r.Passed, want)
		require.Len(t, r.Proxy.Problems, 1, r)
		assert.Equal(t, want, r.Proxy.Problems[0].What)
		assert.Equal(t, len(exchanges), r.Proxy.Errors, want)
		assert.Zero(t, r.Direct.Errors, want)
	}
}

func TestLostAnswerIsCaught(t *testing.T) {
	for _, e := range read(t, samplePath) {
		if len(e.Actions) == 1 && e.Actions[0] == "answer_restored" {
			assert.NotEmpty(t, check(e, &observed{Reply: *e.FirstReply(), actions: e.Actions, guarded: true}))
			return
		}
	}
	t.Fatal("the sample restores no answer")
}

func TestStreamsMayGainANoticeOrKeepAlives(t *testing.T) {
	exchanges := read(t, samplePath)
	for _, e := range exchanges[len(exchanges)-4:] {
		got := &observed{Reply: *e.Received()}
		got.Body = append(recording.Body("\n\n"), got.Body...)
		assert.NotEmpty(t, check(e, got))
		got.slow = true
		assert.Empty(t, check(e, got))
	}
	const claim = `{"messages":[{"role":"user","content":"Fix it."},` +
		`{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"bash","arguments":"{\"command\":\"go test\"}"}}]},` +
		`{"role":"tool","tool_call_id":"c","content":"FAIL\nExit code: 1"}],"stream":true}`
	e := exchanges[len(exchanges)-4]
	e.Request.Body, e.Calls[0].Reply.Chunks = recording.Body(claim), nil
	e.Calls[0].Reply.Body = recording.Body(`data: {"choices":[{"index":0,"delta":{"content":"All tests pass."}}]}` + "\n\n" +
		`data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n")
	r := load(t, []*recording.Exchange{e}, options(withPolicy(t, "claims: {mode: enforce}")))
	assert.True(t, r.Passed, r)
	assert.Equal(t, map[string]int{"claim_flagged": 1}, r.Actions)
}

func TestAddedTimeComparesLikeWithLike(t *testing.T) {
	quick, slow := &recording.Exchange{}, &recording.Exchange{}
	var direct, proxied []sample
	for i := range 1000 {
		s := sample{exchange: quick, latency: time.Second, ended: 10 * time.Second}
		if i%2 == 1 {
			s.exchange, s.latency = slow, time.Minute
		}
		direct = append(direct, s)
		s.latency += time.Duration(i+1) * time.Millisecond
		proxied = append(proxied, s)
	}
	test := &loadTest{upstream: &upstream{}}
	test.Thresholds = Thresholds{AddedP50: 500 * time.Millisecond, AddedP99: 989 * time.Millisecond, Throughput: 100}
	r := test.report(direct, proxied, nil)
	assert.Equal(t, []Check{
		{"max-errors", 0, 0, true}, {"max-added-p50", 500, 500, true}, {"max-added-p99", 989, 990, false}, {"min-throughput", 100, 100, true},
	}, r.Checks)
	assert.InDelta(t, 999, r.Added.Latency.P999, 0)
	assert.False(t, r.Passed)
}

func TestPageIsSelfContainedAndEscaped(t *testing.T) {
	samples := []sample{{exchange: &recording.Exchange{Source: "<script>"}, ended: time.Second, problem: "wrong"}}
	var page strings.Builder
	require.NoError(t, (&loadTest{upstream: &upstream{}}).report(samples, samples, nil).WriteHTML(&page))
	assert.Contains(t, page.String(), "first at &lt;script&gt;")
	assert.Equal(t, 6, strings.Count(page.String(), "<svg"))
	assert.NotRegexp(t, `<script|src=|href=|url\(|NaN|ZgotmplZ`, page.String())
}
