package loop

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
	"github.com/turnguard/turnguard/session"
)

// The rules of each guard are tested end to end in test/scenario. These tests
// need to reach under the sockets: to break a guard, or to cut a stream anywhere.

const (
	chatPath = "/v1/chat/completions"
	// made has a web result and an undelivered file, so every guard has work.
	made = `{"model":"m","stream":%t,"tools":[{"type":"function","function":{"name":"send_attachments"}}],"messages":[
		{"role":"user","content":"go"},
		{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"web_fetch","arguments":"{}"}},{"id":"b","function":{"name":"code_exec","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"page"},
		{"role":"tool","tool_call_id":"b","content":"{\"files_out\":[\"v.mp4\"]}"}]}`
	blocked = `{"error":{"code":"content_policy_violation","message":"Your request was flagged"}}`
	sends   = `{"id":"2","choices":[{"message":{"role":"assistant","content":"Sending.","tool_calls":[{"id":"c","function":{"name":"send_attachments","arguments":"{}"}}]},"finish_reason":"tool_calls"}]}`
)

func says(text string) string {
	return `{"id":"1","choices":[{"message":{"role":"assistant","content":"` + text + `"},"finish_reason":"stop"}]}`
}

func streamed(body string) string { return streamedAs(chat.Dialect{}, body) }

func streamedAs(d dialect.Dialect, body string) string {
	return string(sse.Join(d.Events(new(dialect.Request), rawjson.Lenient(body))))
}

type rig struct {
	Engine
	policy *policy.Policy
	events []audit.Event
	calls  int
	path   string
	// sent is the body of the last upstream call, if that was edited.
	sent string
	// read wraps each upstream body.
	read func(io.Reader) io.Reader
}

func newRig(t *testing.T, guards string) *rig {
	p, err := policy.Parse([]byte("{" + guards + "}"))
	require.NoError(t, err)
	r := &rig{policy: p, path: chatPath, read: func(r io.Reader) io.Reader { return r }}
	store := session.NewMemory(session.Options{TTL: time.Hour, MaxFacts: 100, MaxMemory: 1 << 20})
	r.Engine = Engine{Store: store, MaxEvent: 1 << 20, MaxHeld: 1 << 20, Audit: func(e audit.Event) { r.events = append(r.events, e) }}
	return r
}

// do returns what the runtime gets when upstream gives replies in order.
func (r *rig) do(t *testing.T, body string, replies ...string) string {
	resp := r.Do(t.Context(), &Request{
		Trip: new(trip.Trip), Path: r.path, Body: []byte(body), Header: func(string) string { return "" }, Done: func() {},
		Policy: func(trip.Caller) *policy.Policy { return r.policy },
		Send: func(_ context.Context, call Call) (*http.Response, error) {
			r.sent = string(call.Body)
			reply := replies[r.calls]
			r.calls++
			resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
			if reply == blocked {
				resp.StatusCode = http.StatusBadRequest
			} else if strings.HasPrefix(reply, "data:") || strings.HasPrefix(reply, "event:") {
				resp.Header.Set("Content-Type", "text/event-stream")
			}
			resp.Body = io.NopCloser(r.read(strings.NewReader(reply)))
			return resp, nil
		},
	})
	defer resp.Body.Close()
	out, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return string(out)
}

// afterCall is the request that brings the result of the call in reply.
func afterCall(request, reply string) string {
	message := gjson.Get(reply, "choices.0.message")
	return strings.TrimSuffix(request, "]}") + "," + message.Raw +
		`,{"role":"tool","tool_call_id":` + message.Get("tool_calls.0.id").Raw + `,"content":"sent"}]}`
}

func (r *rig) reasons() (reasons []audit.Reason) {
	for _, e := range r.events {
		if e.Kind == audit.Unguarded {
			reasons = append(reasons, e.Reason)
		}
	}
	return reasons
}

func TestAGuardThatPanicsCostsTheUserNothing(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for _, mode := range []string{"enforce", "shadow"} {
		for stream, answer := range map[bool]string{false: says("Done."), true: streamed(says("Done."))} {
			r := newRig(t, "delivery: {mode: "+mode+"}")
			r.breakDelivery()
			assert.Equal(t, answer, r.do(t, fmt.Sprintf(made, stream), answer))
			assert.Equal(t, []audit.Reason{audit.Panic}, r.reasons())
		}
	}
}

func TestAPanicInsideARoundStillGivesTheHeldAnswer(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	r, first := newRig(t, ""), fmt.Sprintf(made, false)
	replies := []string{says("The answer."), sends, says("As I said.")}
	second := afterCall(first, r.do(t, first, replies...))
	r.breakDelivery()
	assert.Equal(t, "The answer.", gjson.Get(r.do(t, second, replies...), "choices.0.message.content").Str)
	assert.Equal(t, []audit.Reason{audit.Panic}, r.reasons())
}

func TestAGateThatPanicsLetsNoCallOut(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for stream, call := range map[bool]string{false: sends, true: streamed(sends)} {
		r := newRig(t, "gate: {mode: enforce}")
		gate := r.guard("gate")
		gate.Guard = broken{gate.Guard.(guard.Judge)}
		got := r.do(t, fmt.Sprintf(made, stream), call)
		assert.NotContains(t, got, "send_attachments")
		assert.Contains(t, got, r.policy.Guards(nil, http.Header{}.Get).Unjudged)
	}
}

func TestAPausedTenantIsTriedAgainAndOnlyASuccessResetsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, n := newRig(t, "delivery: {mode: off}, recovery: {probe: none}"), 0
		// calls makes a new request, and counts its upstream calls.
		calls := func(replies ...string) int {
			n, r.calls = n+1, 0
			r.do(t, strings.Replace(fmt.Sprintf(made, false), "page", fmt.Sprint("page ", n), 1), replies...)
			return r.calls
		}
		for range conversation.PauseAfter {
			require.Equal(t, 2, calls(blocked, blocked))
		}
		assert.Equal(t, 1, calls(blocked), "paused")
		time.Sleep(conversation.PauseTrial + time.Second)
		assert.Equal(t, 2, calls(blocked, blocked), "one trial")
		assert.Equal(t, 1, calls(blocked), "paused again")
		time.Sleep(conversation.PauseTrial + time.Second)
		assert.Equal(t, 2, calls(blocked, says("Through.")))
		assert.Equal(t, 2, calls(blocked, blocked), "no longer paused")
	})
}

func TestAlternativesAreRecoveredButNeverNudged(t *testing.T) {
	two := strings.Replace(says("Done."), "}]}", `},{"index":1,"message":{"content":"Done too."},"finish_reason":"stop"}]}`, 1)
	r := newRig(t, "recovery: {probe: none}")
	assert.Equal(t, two, r.do(t, strings.Replace(fmt.Sprintf(made, false), "{", `{"n":2,`, 1), blocked, two))
	assert.Equal(t, 2, r.calls)
}

type chunked struct {
	io.Reader
	*rand.Rand
}

func (c chunked) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), 1+c.IntN(40))]) }

var anyTicket = regexp.MustCompile(`tg[13][a-z0-9]+`)

func TestWhereChunksAreCutDoesNotMatter(t *testing.T) {
	for name, c := range map[string]struct {
		guards, shows string
		replies       []string
	}{
		"recovered, then nudged": {"recovery: {probe: none}", "send_attachments", []string{"data: " + blocked + "\n\n", streamed(says("Done.")), streamed(sends)}},
		"annotated":              {"delivery: {mode: off}", `\n\nP.S.`, []string{streamed(says("Done."))}},
	} {
		play := func(r *rig) string {
			r.Guards = []guard.Entry{{Mode: guard.Enforce, Guard: &scripted{[]guard.Decision{{Append: "P.S."}}}}}
			return anyTicket.ReplaceAllString(r.do(t, fmt.Sprintf(made, true), c.replies...), "TICKET")
		}
		want := play(newRig(t, c.guards))
		require.Contains(t, want, c.shows, name)
		for seed := range uint64(50) {
			r := newRig(t, c.guards)
			r.read = func(body io.Reader) io.Reader { return chunked{body, rand.New(rand.NewPCG(seed, 0))} }
			require.Equal(t, want, play(r), "%s, seed %d", name, seed)
		}
	}
}

func TestWhatCannotBeGuardedGoesThroughAndIsCounted(t *testing.T) {
	long := says(strings.Repeat("word ", 2000))
	for name, c := range map[string]struct {
		body, reply string
		limit       func(*Engine)
		want        audit.Reason
	}{
		"not JSON":            {body: `{"messages":[`, want: audit.UnreadableRequest},
		"no history":          {body: `{"messages":"hi"}`, want: audit.UnreadableRequest},
		"too deep":            {body: strings.Repeat("[", 1<<20), want: audit.TooDeep},
		"too many turns":      {body: `{"messages":[` + strings.Repeat("{},", 50000) + `{}]}`, want: audit.UnreadableRequest},
		"two histories":       {body: `{"messages":[],"mess\u0061ges":[]}`, want: audit.DuplicateKeys},
		"folded keys":         {body: `{"messages":[],"meſſages":[]}`, want: audit.DuplicateKeys},
		"two contents":        {body: `{"messages":[{"role":"tool","content":"a","Content":"b"}]}`, want: audit.DuplicateKeys},
		"two texts":           {body: `{"messages":[{"role":"tool","content":[{"text":"a","text":"b"}]}]}`, want: audit.DuplicateKeys},
		"a garbled reply":     {body: fmt.Sprintf(made, false), reply: "<html>", want: audit.UnreadableReply},
		"a long reply":        {body: fmt.Sprintf(made, false), reply: long, limit: func(e *Engine) { e.MaxHeld = 2000 }, want: audit.ReplyTooLarge},
		"a long held stream":  {body: fmt.Sprintf(made, true), reply: streamed(long), limit: func(e *Engine) { e.MaxHeld = 2000 }, want: audit.ReplyTooLarge},
		"endless blank lines": {body: fmt.Sprintf(made, true), reply: "data: {}\n\n" + strings.Repeat("\n", 1<<16), want: audit.ReplyTooLarge},
		"a long event":        {body: fmt.Sprintf(made, true), reply: streamed(long), limit: func(e *Engine) { e.MaxEvent = 2000 }, want: audit.ReplyTooLarge},
		"no room to buffer":   {body: fmt.Sprintf(made, true), reply: streamed(long), limit: func(e *Engine) { e.Reserve = func(n int) bool { return n <= 0 } }, want: audit.BufferFull},
	} {
		r, reply := newRig(t, ""), cmp.Or(c.reply, says("Done."))
		if c.limit != nil {
			c.limit(&r.Engine)
		}
		assert.Equal(t, reply, r.do(t, c.body, reply), name)
		assert.Equal(t, []audit.Reason{c.want}, r.reasons(), name)
	}
}

// broken is a guard that panics at every reply that it would act on.
type broken struct{ inner guard.Judge }

func (b broken) Needs(r *guard.Request) guard.Need { return b.inner.Needs(r) }

func (broken) Judge(_ context.Context, _ *guard.Request, reply *guard.Reply) guard.Decision {
	if reply.Kind != guard.Other {
		panic("a fault")
	}
	return guard.Decision{}
}

// breakDelivery leaves the guard as it is for those that ask how a round must go.
func (r *rig) breakDelivery() {
	e := r.guard("delivery")
	e.Guard = struct {
		broken
		guard.RoundKeeper
	}{broken{e.Guard.(guard.Judge)}, e.Guard.(guard.RoundKeeper)}
}

func (r *rig) guard(name string) *guard.Entry {
	guards := r.policy.Guards(nil, http.Header{}.Get).Guards
	return &guards[slices.IndexFunc(guards, func(e guard.Entry) bool { return e.Name == name })]
}
