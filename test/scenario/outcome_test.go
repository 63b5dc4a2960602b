package scenario

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/fake"
)

// aside stands for the notice in a list of expected results.
const aside = "<set aside>"

// outcome is one request of the runtime's, seen from both sides. Its checks chain.
type outcome struct {
	scene *scene
	proxy *servertest.Proxy
	reply
	err error
	traffic
	upstream []fake.Exchange
	// first is the provider's first response, as it was sent.
	first traffic
}

func (o *outcome) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "runtime sent %s\nruntime got %d (error: %v) %s\n", o.request, o.status, o.err, o.body)
	for _, x := range o.upstream {
		fmt.Fprintf(&b, "upstream %s (%v): %s\n", kindOf(x), x.Invalid, x.Body)
	}
	return b.String()
}

func kindOf(x fake.Exchange) string {
	switch {
	case x.Invalid != nil:
		return "invalid"
	case x.Probe():
		return "probe"
	case x.Blocked:
		return "blocked"
	case x.Reply.Fail != nil:
		return "failed"
	}
	return "ok"
}

// checkInvariants holds every request of every case to the design's promises.
func (o *outcome) checkInvariants() {
	s := o.scene
	s.Helper()
	var full []fake.Exchange
	for _, x := range o.upstream {
		if x.Invalid != nil {
			require.True(s, s.lenient, "the provider refused a request: %v\n%v", x.Invalid, o)
			continue
		}
		for name := range x.Header {
			require.NotContains(s, name, "X-Turnguard", "a private header went upstream")
		}
		if x.Probe() {
			continue
		}
		full = append(full, x)
		require.Equal(s, s.providerIDs(pairing(&s.held), pairing(x.Request)), pairing(x.Request), "calls and results differ between the sides\n%v", o)
		require.Equal(s, s.system, x.System, "the system text was edited")
		require.Equal(s, model, x.Model)
		for _, t := range s.held.Turns {
			if t.Role == fake.User {
				require.Contains(s, x.Text(), t.Text, "the user's text was edited")
			}
		}
	}
	if o.status != 0 {
		require.NotEmpty(s, o.header.Get("X-Turnguard-Request-Id"))
	}
	if len(full) > 0 && s.accepted != nil {
		o.extends(s.accepted, full[0].Request)
	}
	// A nudge that led to no call is no part of the conversation.
	for _, x := range full {
		if o.err == nil && kindOf(x) == "ok" && (len(o.Calls) > 0 || len(x.Turns) == len(full[0].Turns)) {
			s.accepted = x.Request
		}
	}
}

func pairing(r *fake.Request) (ids []string) {
	for _, t := range withoutRefused(r.Turns) {
		for _, c := range t.Calls {
			ids = append(ids, "call "+c.ID+" "+c.Name)
		}
		for _, res := range t.Results {
			ids = append(ids, "result "+res.ID+" "+res.Name)
		}
	}
	return ids
}

// providerIDs returns the runtime's pairing with each ticket replaced by the id that upstream has in its place.
// One ticket must stand for one id, and for no other ticket unless the store has lost it.
func (s *scene) providerIDs(runtime, upstream []string) []string {
	ids := map[string]string{}
	for i, line := range runtime[:min(len(runtime), len(upstream))] {
		id, theirs := strings.Split(line, " ")[1], strings.Split(upstream[i], " ")[1]
		if s.lostFacts && strings.HasSuffix(upstream[i], " earlier_call") {
			line = line[:strings.LastIndex(line, " ")] + " earlier_call" // the store had its only record
			runtime[i] = line
		}
		if fact.TicketIn(id) != "" {
			ids[id] = cmp.Or(ids[id], theirs)
			runtime[i] = strings.Replace(line, id, ids[id], 1)
			require.True(s, fact.TicketIn(theirs) == "" || s.lostFacts, "a ticket went upstream")
		}
	}
	return runtime
}

// extends checks that after starts with the turns of before, byte for byte.
func (o *outcome) extends(before, after *fake.Request) {
	s := o.scene
	s.Helper()
	const complaint = "the forwarded history does not extend the one before:\n%s\n%v"
	n := len(before.Turns)
	require.Equal(s, before.Turns, after.Turns[:min(n, len(after.Turns))], complaint, before.Body, o)
	if s.history == chained || s.tap.restless {
		return
	}
	was, is := rawTurns(before.Body), rawTurns(after.Body)
	if s.dialect == fake.Gemini {
		was = was[:len(was)-1] // the user's next words may have joined the last turn
	}
	require.Equal(s, was, is[:min(len(was), len(is))], complaint, before.Body, o)
}

func rawTurns(body string) (turns []string) {
	for _, turn := range gjson.Get(body, "[messages,input,contents,request.contents].0").Array() {
		turns = append(turns, turn.Raw)
	}
	return turns
}

// via checks the upstream calls that the request caused, in order.
func (o *outcome) via(want string) *outcome {
	o.scene.Helper()
	var kinds []string
	for _, x := range o.upstream {
		kinds = append(kinds, kindOf(x))
	}
	require.Equal(o.scene, want, strings.Join(kinds, " "), "upstream calls\n%v", o)
	return o
}

func (o *outcome) succeeded() *outcome {
	o.scene.Helper()
	require.NoError(o.scene, o.err, "%v", o)
	return o
}

// answers checks that the runtime got a stop turn with this text.
func (o *outcome) answers(text string) *outcome {
	o.scene.Helper()
	require.Equal(o.scene, text, o.stopped().Text, "%v", o)
	return o
}

// answersWithMore checks that the runtime got text and then something else, which it returns.
func (o *outcome) answersWithMore(text string) string {
	o.scene.Helper()
	more, ok := strings.CutPrefix(o.stopped().Text, text)
	require.True(o.scene, ok && strings.TrimSpace(more) != "", "want %q and more, got %q\n%v", text, o.Text, o)
	return more
}

func (o *outcome) stopped() *outcome {
	o.scene.Helper()
	require.Empty(o.scene, o.succeeded().Calls, "%v", o)
	require.Equal(o.scene, fake.Finished, o.stop, "%v", o)
	return o
}

// runs checks that the runtime got exactly this text and these calls.
func (o *outcome) runs(text string, calls ...fake.Call) *outcome {
	o.scene.Helper()
	describe := func(calls []fake.Call) (out []string) {
		for i, c := range calls {
			if o.scene.noIDs || i == 0 && len(o.Calls) > 0 && fact.TicketIn(o.Calls[0].ID) != "" {
				c.ID = ""
			}
			out = append(out, c.ID+" "+signature(c))
		}
		return out
	}
	require.Equal(o.scene, describe(calls), describe(o.succeeded().Calls), "%v", o)
	require.Equal(o.scene, text, o.Text, "%v", o)
	return o
}

func (o *outcome) fails(status int) *outcome {
	o.scene.Helper()
	require.Error(o.scene, o.err, "%v", o)
	require.NotErrorIs(o.scene, o.err, errMalformed, "%v", o)
	require.Equal(o.scene, status, o.status, "%v", o)
	return o
}

// asItCame checks that the runtime got the provider's first response.
func (o *outcome) asItCame() *outcome {
	o.scene.Helper()
	require.Equal(o.scene, o.first.status, o.status, "%v", o)
	// Gemini's last words share an event with the end, which is split so that they need not wait for a nudge.
	if nudged := len(o.upstream) > 1 && len(o.sent().Turns) > len(o.upstream[0].Turns); nudged && o.scene.stream &&
		o.scene.dialect == fake.Gemini && o.err == nil {
		return o.answers(o.upstream[0].Reply.Text)
	}
	require.Equal(o.scene, o.first.body, o.body, "%v", o)
	for _, name := range []string{"Content-Type", "X-Request-Id", "Retry-After"} {
		require.Equal(o.scene, o.first.header.Get(name), o.header.Get(name), name)
	}
	return o
}

// untouched checks that the proxy was invisible.
func (o *outcome) untouched() *outcome {
	o.scene.Helper()
	require.Len(o.scene, o.upstream, 1, "%v", o)
	require.Equal(o.scene, o.request, o.upstream[0].Body)
	require.Empty(o.scene, o.header.Get("X-Should-Retry"))
	return o.asItCame().acted()
}

// gaveUp checks that the runtime got the first block, and is told not to retry.
func (o *outcome) gaveUp() *outcome {
	o.scene.Helper()
	require.Equal(o.scene, "false", o.asItCame().header.Get("X-Should-Retry"), "%v", o)
	return o.acted("guardrail_blocked")
}

// acted checks X-Turnguard-Action.
func (o *outcome) acted(actions ...string) *outcome {
	o.scene.Helper()
	require.ElementsMatch(o.scene, actions, actionsIn(o.header), "X-Turnguard-Action\n%v", o)
	return o
}

func actionsIn(h http.Header) []string {
	return strings.Fields(strings.ReplaceAll(strings.Join(h.Values("X-Turnguard-Action"), ","), ",", " "))
}

// sent is the last request that went upstream.
func (o *outcome) sent() *fake.Request { return o.upstream[len(o.upstream)-1].Request }

// shows checks the results in the last request that went upstream.
func (o *outcome) shows(results ...string) *outcome {
	o.scene.Helper()
	require.Equal(o.scene, results, shown(o.sent()), "results upstream\n%v", o)
	return o
}

func shown(r *fake.Request) (texts []string) {
	for _, result := range r.Results() {
		if strings.Contains(result.Text, "set aside") {
			result.Text = aside
		}
		texts = append(texts, result.Text)
	}
	return texts
}

// events lists this request's audit events of one kind, once there is one.
func (o *outcome) events(kind audit.Kind) (found []audit.Event) {
	o.scene.Helper()
	o.scene.await("the audit event "+string(kind), func() bool {
		found = slices.DeleteFunc(slices.Clone(o.proxy.Events()), func(e audit.Event) bool {
			return e.Kind != kind || e.RequestID != o.header.Get("X-Turnguard-Request-Id")
		})
		return len(found) > 0
	})
	require.NotEmpty(o.scene, found, "%v", o)
	return found
}

func (o *outcome) event(kind audit.Kind) audit.Event {
	o.scene.Helper()
	found := o.events(kind)
	return found[len(found)-1]
}

// ended checks how the audit log says that a nudge round ended.
func (o *outcome) ended(want audit.Outcome) *outcome {
	o.scene.Helper()
	require.Equal(o.scene, want, o.event(audit.FinalNudgeResult).Outcome)
	return o
}
