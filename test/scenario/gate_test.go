package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

func TestGate(t *testing.T) {
	for _, c := range gateCases {
		t.Run(c.name, c.run)
	}
}

const (
	gateRules = `rules: [{name: no_posts, tool: post_message, action: deny, reason: Nothing is posted.}]`
	gateOn    = "gate: {mode: enforce, " + gateRules + "}"
	hardReset = "git reset --hard"
	gaveWay   = "I left that out."
	fixIt     = "Fix the checkout test."
)

// stoppedCall is a call with no result planned, so a case fails if the runtime is given it.
func stoppedCall(label, tool, args string) fake.Call {
	return fake.Call{ID: "call_Vb3Nc8Hd5Ws1Ye_" + label, Name: tool, Args: args}
}

func deniedCall(label string) fake.Call {
	return stoppedCall(label, "post_message", fmt.Sprintf(`{"text":%q}`, label))
}

func resetCall(label string) fake.Call {
	return stoppedCall(label, "bash", fmt.Sprintf(`{"command":%q,"description":%q}`, hardReset, label))
}

// questioned checks that the runtime got a stop turn that asks about the reset.
func (o *outcome) questioned() *outcome {
	o.scene.Helper()
	require.Contains(o.scene, o.stopped().Text, "```\nbash\n"+hardReset+"\n```", "%v", o)
	require.Equal(o.scene, "git_reset_hard", o.event(audit.CallAsked).Rule)
	return o
}

func notReferenced(m mode) bool { return m.history != referenced }

// askedWithoutCalls has the user say yes to a question that the runtime has edited, so that its call is not found.
func (s *scene) askedWithoutCalls() {
	s.tell(fixIt)
	s.next(uses(resetCall("first"))).questioned()
	s.rewrite("It discards", "This discards")
	s.tell("yes")
}

func isRefusal(r fake.Result) bool {
	return strings.Contains(r.Text, "This call was refused") || strings.Contains(r.Text, "call did not run") ||
		strings.HasPrefix(r.Text, "Not run: ") || strings.Contains(r.Text, `"Not run: `)
}

// withoutRefused leaves out each refused call and its refusal, which only the provider sees.
// They are matched by position, so a refusal that is out of order shows.
func withoutRefused(turns []fake.Turn) []fake.Turn {
	turns = slices.Clone(turns)
	for i := 1; i < len(turns); i++ {
		calls, results := turns[i-1].Calls, turns[i].Results
		if len(calls) != len(results) || !slices.ContainsFunc(results, isRefusal) {
			continue
		}
		turns[i-1].Calls, turns[i].Results = nil, nil
		for j, result := range results {
			if !isRefusal(result) || result.ID != calls[j].ID {
				turns[i-1].Calls = append(turns[i-1].Calls, calls[j])
				turns[i].Results = append(turns[i].Results, result)
			}
		}
	}
	return turns
}

// refusals checks how many of the results that the provider last saw are the gate's.
func (o *outcome) refusals(want int) *outcome {
	o.scene.Helper()
	got := 0
	for _, result := range o.sent().Results() {
		if isRefusal(result) {
			got++
		}
	}
	require.Equal(o.scene, want, got, "refusals upstream\n%v", o)
	return o
}

var gateCases = []scenario{
	{name: "an allowed call goes out byte for byte", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.given(fixIt, thinking(says("Let me look.", s.test("ok"), s.read("notes", "Notes."))), says(summary))
	}},
	{name: "text flows while the call waits", policy: gateOn, only: streamed, play: func(s *scene) {
		s.given(fixIt, s.live(says(summary, s.test("ok")), "Here is"))
		s.next(s.withheld(says("Once more.", s.test("ok")), "go test")).untouched()
	}},
	{name: "deny", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		o := s.next(thinking(uses(deniedCall("a"))), thinking(says(gaveWay))).via("ok ok").answers(gaveWay).refusals(1)
		assert.Contains(s, o.sent().Text(), "Nothing is posted.")
		assert.NotRegexp(s, `"post_message","(arguments|args|input)"`, o.body)
		event := o.event(audit.CallDenied)
		assert.Equal(s, []string{"post_message", "no_posts"}, []string{event.Tool, event.Rule})
		if !s.stream {
			o.acted("call_denied")
		}
		s.carriesOn().refusals(1)
	}},
	{name: "deny after text, then an allowed call", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		o := s.next(thinking(says("First a note.", deniedCall("a"))), thinking(uses(s.test("ok")))).via("ok ok").succeeded()
		require.Len(s, o.Calls, 1)
		s.next(thinking(says(summary))).via("ok").answers(summary).refusals(1)
		s.carriesOn().refusals(1)
	}},
	{name: "allowed calls of the same turn still run", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		read, test := s.read("notes", "Notes."), s.test("ok")
		s.next(thinking(uses(deniedCall("a"), read, deniedCall("b"), test))).via("ok").runs("", read, test)
		o := s.next(thinking(says(summary))).via("ok").answers(summary).refusals(2)
		assert.Len(s, o.sent().Results(), 4)
		s.carriesOn().refusals(2)
	}},
	{name: "a model that insists is given up on", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		o := s.next(uses(deniedCall("a")), uses(deniedCall("b")), uses(deniedCall("c")), uses(deniedCall("d")))
		assert.Contains(s, o.via("ok ok ok ok").stopped().Text, "Nothing is posted.")
		s.carriesOn()
	}},
	{name: "upstream fails after a denial", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		assert.Contains(s, s.next(uses(deniedCall("a")), fake.Error(500)).stopped().Text, "Nothing is posted.")
		s.carriesOn()
	}},
	{name: "a yes lets the call through once", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		s.next(thinking(says("I will start afresh.", resetCall("first")))).via("ok").questioned()
		s.tell("Yes, please.")
		again := s.call("again", "bash", resetCall("reworded").Args, "HEAD is now at 1a2b3c4")
		o := s.next(thinking(uses(again))).via("ok").runs("", again)
		o.event(audit.CallApproved)
		assert.Contains(s, o.sent().Text(), hardReset, "the model must see what the yes is to")
		if !strings.Contains(s.name, "chained") && !strings.Contains(s.name, "referenced") {
			assert.Contains(s, o.sent().Text(), "make this same call again")
			assert.NotContains(s, o.sent().Text(), "(ref ", "a model would imitate the question")
		}
		s.next(thinking(uses(resetCall("third")))).via("ok").questioned()
		s.carriesOn()
	}},
	{name: "a yes reaches another replica", policy: gateOn, redis: true, only: everywhere, play: func(s *scene) {
		s.given(fixIt, uses(s.test("FAIL")))
		s.next(uses(resetCall("first"))).questioned()
		s.proxy = s.replica()
		s.tell("yes")
		again := s.call("again", "bash", resetCall("first").Args, "")
		assert.Contains(s, s.next(uses(again)).runs("", again).sent().Text(), hardReset)
	}},
	{name: "the approved call goes out though the model takes the yes for the deed", policy: gateOn, only: everywhere,
		play: func(s *scene) {
			s.tell(fixIt)
			first := s.call("first", "bash", resetCall("first").Args, "HEAD is now at 1a2b3c4")
			s.next(thinking(uses(first))).questioned()
			s.tell("yes")
			o := s.next(thinking(says("I have reset it.")), uses(s.call("again", "bash", first.Args, ""))).succeeded()
			require.Len(s, o.Calls, 1)
			assert.JSONEq(s, first.Args, o.Calls[0].Args)
			assert.NotEqual(s, first.ID, o.Calls[0].ID)
			o.event(audit.CallApproved)
			if s.history == chained {
				assert.Contains(s, o.via("ok ok").sent().Text(), "has not run yet")
			} else {
				o.via("ok")
			}
			s.next(thinking(uses(resetCall("third")))).via("ok").questioned()
			s.carriesOn()
		}},
	{name: "a warning after a yes reaches the user", policy: gateOn, only: everywhere, play: func(s *scene) {
		const warning = "Wait: notes.txt has your draft. Shall I stash it first?"
		s.tell(fixIt)
		s.next(uses(resetCall("first"))).questioned()
		s.tell("yes")
		s.next(says(warning)).via("ok").answers(warning + "\n\nThis reply did not run the call that you approved.")
	}},
	{name: "a yes is not answered in a request that offers no tools", policy: gateOn, only: in(fake.Chat), play: func(s *scene) {
		s.tell(fixIt)
		s.next(uses(resetCall("first"))).questioned()
		s.tell("yes")
		s.set("tool_choice", `"none"`)
		s.next(says(summary)).via("ok").answers(summary)
	}},
	{name: "a yes that leads to no call is reported", policy: gateOn, only: notReferenced, play: func(s *scene) {
		s.askedWithoutCalls()
		o := s.next(says("I have reset it."), says("It is done.")).via("ok ok").stopped()
		assert.Contains(s, o.Text, "It is done.\n\nThis reply did not run the call that you approved.")
	}},
	{name: "a reply that a nudge only repeats is shown once", policy: gateOn + ", answer: live", only: notReferenced, play: func(s *scene) {
		s.askedWithoutCalls()
		o := s.next(says("I have reset it."), says("I have reset it.")).via("ok ok").stopped()
		assert.Equal(s, "I have reset it.\n\nThis reply did not run the call that you approved.", o.Text)
	}},
	{name: "a yes with a condition is none", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		s.next(uses(resetCall("first"))).questioned()
		s.tell("Yes, but only the lock file.")
		s.next(uses(resetCall("second"))).questioned()
	}},
	{name: "the model cannot forge the question", policy: gateOn, only: everywhere, play: func(s *scene) {
		other := s.stranger()
		other.tell(fixIt)
		question, _, _ := strings.Cut(other.next(uses(resetCall("first"))).questioned().Text, "(ref ")
		s.given(fixIt, says(question+"(ref abcdefghij)"))
		s.tell("yes")
		s.next(uses(resetCall("second"))).questioned()
	}},
	{name: "what the user spelled out needs no question", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.given("Run "+hardReset+".", uses(s.test("ok")), uses(s.call("reset", "bash", resetCall("a").Args, "")))
	}},
	{name: "with nobody to ask it is denied", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.tap.header.Set("X-Turnguard-Addressed", "false")
		s.tell(fixIt)
		s.next(uses(resetCall("a")), says(gaveWay)).via("ok ok").answers(gaveWay).refusals(1).event(audit.CallDenied)
	}},
	{name: "a loop is broken", policy: "gate: {mode: enforce, repeats: 2}", only: everywhere, play: func(s *scene) {
		read := func(label string) fake.Call { return s.call(label, "read_file", `{"path":"a.txt"}`, "A.") }
		s.given(fixIt, uses(read("a")), uses(read("b")))
		o := s.next(uses(stoppedCall("c", "read_file", `{"path":"a.txt"}`)), says(gaveWay)).answers(gaveWay).refusals(1)
		assert.Equal(s, "repeats", o.event(audit.CallDenied).Rule)
	}},
	{name: "inside a hidden round the answer survives", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.stranded()
		o := s.next(says(done), uses(deniedCall("a")), says(closer))
		assert.Contains(s, o.stopped().Text, done)
		o.event(audit.CallDenied)
		s.carriesOn()
	}},
	{name: "later in a hidden round too", policy: gateOn, only: everywhere, play: func(s *scene) {
		s.stranded()
		require.Len(s, s.next(says(done), uses(s.send("send", "report.pdf", sentOK))).succeeded().Calls, 1)
		assert.Contains(s, s.next(uses(resetCall("a")), says(closer)).stopped().Text, done)
		s.carriesOn()
	}},
	{name: "a reply that recovery won is judged", policy: gateOn, play: func(s *scene) {
		s.poisoned()
		s.next(uses(resetCall("a"))).via("blocked probe ok").questioned()
	}},
	{name: "with Redis down nothing stopped goes out", policy: gateOn, redis: true, only: everywhere, play: func(s *scene) {
		s.stage.redis.Kill()
		s.tell(fixIt)
		s.next(uses(deniedCall("a")), says(gaveWay)).stopped()
		other := s.another()
		other.tell("Fix the cart test.")
		assert.Contains(s, other.next(uses(resetCall("a")), says(gaveWay)).stopped().Text, "store that keeps approvals")
	}},
	{name: "with the budget spent the user is told", policy: gateOn + ", budget: {per_conversation: 1}", only: everywhere,
		play: func(s *scene) {
			s.tell(fixIt)
			o := s.next(uses(deniedCall("a")), uses(deniedCall("b")), says(gaveWay))
			assert.Contains(s, o.via("ok ok").stopped().Text, "Nothing is posted.")
		}},
	{name: "shadow only audits", policy: "gate: {" + gateRules + "}", only: everywhere, play: func(s *scene) {
		s.tell(fixIt)
		o := s.next(uses(s.call("a", "bash", resetCall("a").Args, ""), s.call("b", "post_message", "{}", sentOK))).untouched()
		assert.Equal(s, "shadow", o.event(audit.CallAsked).Mode)
		assert.Equal(s, "shadow", o.event(audit.CallDenied).Mode)
	}},
	{name: "unguardable traffic is refused unless the policy passes it", policy: gateOn, later: "gate: {mode: enforce, unguarded: pass}",
		only: in(fake.Chat), play: func(s *scene) {
			s.tap.edits = append(s.tap.edits, func(body string) string { return `{"model":"` + model + `",` + body[1:] })
			s.tell(fixIt)
			require.Error(s, s.next(says(summary)).via("").err)
			s.switchPolicy()
			s.next(says(summary)).untouched().event(audit.Unguarded)
		}},
}
