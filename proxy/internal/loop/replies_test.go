package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/testenv"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
)

// These tests of the replies guard need a clock that they can run forward, or bytes that no fake would send.

const (
	mending  = "replies: {mode: enforce, stall: 5m}"
	question = `{"model":"m","stream":true,"messages":[{"role":"user","content":"go"}],
		"tools":[{"type":"function","function":{"name":"read"}}]}`
	streamEnd = `data: {"id":"1","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

func deltaOf(delta string) string {
	return `data: {"id":"1","choices":[{"index":0,"delta":` + delta + "}]}\n\n"
}

// source writes one upstream stream. Its context ends when turnguard hangs up.
type source func(ctx context.Context, w io.Writer)

func sending(stream string) source {
	return func(_ context.Context, w io.Writer) { _, _ = io.WriteString(w, stream) }
}

// dribbling sends start, and then more every ten seconds for ever.
func dribbling(start, more string) source {
	return func(ctx context.Context, w io.Writer) {
		for text := start; ctx.Err() == nil; text = more {
			_, _ = io.WriteString(w, text)
			select {
			case <-ctx.Done():
			case <-time.After(10 * time.Second):
			}
		}
	}
}

func (r *rig) exchange(t *testing.T, path, body string, send func(context.Context) *http.Response) string {
	path, query, _ := strings.Cut(path, "?")
	r.calls, r.events = 0, nil
	resp := r.Do(t.Context(), &Request{
		Trip: new(trip.Trip), Path: path, Query: query, Body: []byte(body), Done: func() {},
		Header: func(string) string { return "" }, Policy: func(trip.Caller) *policy.Policy { return r.policy },
		Send: func(ctx context.Context, _ Call) (*http.Response, error) {
			defer func() { r.calls++ }()
			return send(ctx), nil
		},
	})
	defer resp.Body.Close()
	out, _ := io.ReadAll(resp.Body)
	return string(out)
}

func (r *rig) streams(t *testing.T, sources ...source) string {
	out := r.exchange(t, chatPath, question, func(ctx context.Context) *http.Response {
		body, w := io.Pipe()
		write := sources[r.calls]
		context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
		go func() {
			write(ctx, w)
			w.CloseWithError(ctx.Err())
		}()
		header := http.Header{"Content-Type": {"text/event-stream"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: body}
	})
	assert.Len(t, sources, r.calls, "upstream calls")
	return out
}

func (r *rig) defects() (defects []string) {
	for _, e := range r.events {
		if e.Kind == audit.ReplyMended {
			defects = append(defects, e.Defect)
		}
	}
	return defects
}

func TestStreamsThatFail(t *testing.T) {
	var (
		hello, good = deltaOf(`{"content":"Hello"}`), sending(deltaOf(`{"content":"Good."}`) + streamEnd)
		halfCall    = deltaOf(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"{\"half"}}]}`)
		comment     = ": keepalive\n\n"
		again       = strings.Repeat(deltaOf(`{"content":"I will look once more. "}`), 20)
		finished    = hello + strings.TrimSuffix(streamEnd, "data: [DONE]\n\n")
		overload    = `data: {"error":{"message":"Overloaded","code":503}}` + "\n\n"
		stuck, busy = dribbling(again, again), sending(overload)
		dead        = dribbling("", comment)
	)
	for name, c := range map[string]struct {
		sources    []source
		defects    string
		has, lacks string
	}{
		"a stall behind comments": {[]source{dribbling(halfCall, comment), good}, "stalled", "Good.", "half"},
		"a stall after text":      {[]source{dribbling(hello, comment)}, "stalled", "server_error", "[DONE]"},
		"two stalls":              {[]source{dead, dead}, "stalled stalled", "stalled", "[DONE]"},
		"a whole reply left open": {[]source{dribbling(finished, "")}, "", "stop", "error"},
		"a cut call":              {[]source{sending(halfCall), good}, "cut", "Good.", "half"},
		"an empty stream":         {[]source{sending(""), good}, "cut", "Good.", "error"},
		"cut text":                {[]source{sending(hello)}, "cut", "server_error", "[DONE]"},
		"no finish reason":        {[]source{sending(deltaOf(`{"content":"All done."}`))}, "", "All done.", "error"},
		"an overload":             {[]source{busy, good}, "cut", "Good.", "error"},
		"an overload that lasts":  {[]source{busy, busy, busy}, "cut cut", overload, "turnguard"},
		"an overload after text":  {[]source{sending(hello + overload)}, "", overload, "turnguard"},
		"repetition":              {[]source{stuck, good}, "repetition", "Good.", "stopped"},
		"repetition, twice": {
			[]source{stuck, sending(strings.Repeat(again, 9)), good}, "repetition repetition", "Good.", "error",
		},
		"repetition, and no more": {[]source{stuck, sending(streamEnd)}, "repetition", "was stopped", "error"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, mending)
				out := r.streams(t, c.sources...)
				assert.Contains(t, out, c.has)
				assert.NotContains(t, out, c.lacks)
				assert.Equal(t, c.defects, strings.Join(r.defects(), " "))
				assert.Less(t, strings.Count(out, "once more"), 150)
			})
		})
	}
}

func TestASlowStreamIsNoStall(t *testing.T) {
	for policy, c := range map[string]struct {
		gap     time.Duration
		defects []string
	}{
		mending:                {4 * time.Minute, nil},
		"replies: {stall: 5m}": {6 * time.Minute, []string{"stalled"}}, // shadow only reports it
	} {
		synctest.Test(t, func(t *testing.T) {
			r, word := newRig(t, policy), deltaOf(`{"content":"a"}`)
			out := r.streams(t, func(_ context.Context, w io.Writer) {
				for _, event := range []string{word, word, word, streamEnd} {
					_, _ = io.WriteString(w, event)
					time.Sleep(c.gap)
				}
			})
			assert.Equal(t, word+word+word+streamEnd, out)
			assert.Equal(t, c.defects, r.defects())
			time.Sleep(c.gap)
		})
	}
}

func TestAStreamThatFailsInACallIsRetriedBehindTheGate(t *testing.T) {
	half := deltaOf(`{"tool_calls":[{"index":0,"id":"a","function":{"name":"read","arguments":"{\"half"}}]}`)
	good := deltaOf(`{"content":"Good."}`) + streamEnd
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, mending+", gate: {mode: enforce}")
		assert.Contains(t, r.streams(t, dribbling(half, ""), sending(half), sending(good)), good)
		assert.NotContains(t, r.streams(t, sending(half), sending(half), sending(half)), "half")
	})
}

func TestCallsThatShareAnIndexGetTheirOwn(t *testing.T) {
	call := func(id string) string {
		return deltaOf(`{"tool_calls":[{"index":0,"id":"` + id + `","function":{"name":"read","arguments":"{}"}}]}`)
	}
	out := newRig(t, mending).streams(t, sending(call("a")+call("b")+streamEnd))
	assert.Regexp(t, `(?s)"index":0,"id":"a".*"index":1,"id":"b"`, out)
	assert.Equal(t, 2, strings.Count(out, "arguments"))
}

// reallyFaulty are the recorded exchanges with a 200 whose reply the guard is right to act on.
var reallyFaulty = map[string]string{
	"exchanges:454": "schema",        // a parameter under the wrong name
	"exchanges:555": "schema",        // an argument for a tool that allows none
	"exchanges:558": "schema",        // the same
	"exchanges:606": "bad_arguments", // a call with no "arguments" at all
}

func TestRecordedRepliesPassAsTheyCame(t *testing.T) {
	r, acted, passed := newRig(t, mending+", repair: {mode: off}, recovery: {mode: off}"), map[string]string{}, 0
	r.MaxEvent, r.MaxHeld = 16<<20, 32<<20
	for _, name := range []string{"exchanges", "bedrock"} {
		data, err := os.ReadFile(testenv.Shared(t, "data/"+name+".jsonl"))
		require.NoError(t, err)
		for i, line := range strings.Split(strings.TrimSpace(string(data)), "\n") {
			var x struct {
				Path, Request, Response string
				Status                  int
				ContentType             string `json:"content_type"`
				Binary                  []byte `json:"response_base64"`
			}
			require.NoError(t, json.Unmarshal([]byte(line), &x))
			if path, _, _ := strings.Cut(x.Path, "?"); x.Status != http.StatusOK || !Handles(path) {
				continue
			}
			want := x.Response + string(x.Binary)
			got := r.exchange(t, x.Path, x.Request, func(context.Context) *http.Response {
				header := http.Header{"Content-Type": {x.ContentType}}
				return &http.Response{StatusCode: x.Status, Header: header, Body: io.NopCloser(strings.NewReader(want))}
			})
			if got == want && r.calls == 1 && len(r.defects()) == 0 {
				passed++
			} else {
				acted[fmt.Sprint(name, ":", i+1)] = append(r.defects(), "changed")[0]
			}
		}
	}
	assert.Equal(t, reallyFaulty, acted)
	t.Logf("%d pass byte for byte in one call", passed)
}
