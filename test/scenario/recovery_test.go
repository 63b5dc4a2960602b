package scenario

import (
	"fmt"
	"net/http"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

var recoveryCases = []scenario{
	{name: "one result is probed, and goes", only: everywhere, play: func(s *scene) {
		s.poisoned()
		o := s.next(thinking(says(summary))).via("blocked probe ok").answers(summary).shows(aside).acted("recovered")
		assert.Equal(s, audit.Recoverable, o.event(audit.GuardBlock).Outcome)
		assert.Equal(s, 1, o.event(audit.SetAside).Count)
		assert.Equal(s, "enforce", o.event(audit.Recovered).Mode)
		assert.Len(s, o.sent().Turns, 3, "a turn was added to the retry")
		assert.NotContains(s, o.sent().Body, o.upstream[0].Reply.Fail.Message+o.upstream[0].Reply.Fail.Body, "the block is quoted")
		assert.Equal(s, o.upstream[0].Turns[1], o.sent().Turns[1], "the turn before the result was edited")
		s.carriesOn().shows(aside)
	}},
	{name: "probes find the first of three parallel results", only: everywhere, play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B."), s.fetch("c", "Page C."), s.read("d", "Notes.")))
		s.next(says(summary)).via("blocked probe probe probe ok").answers(summary).shows(aside, "Page B.", "Page C.", "Notes.")
		s.carriesOn().shows(aside, "Page B.", "Page C.", "Notes.")
	}},
	{name: "each result blocked alone goes", only: everywhere, play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B."), s.fetch("c", "More "+trigger+".")))
		o := s.next(says(summary)).via("blocked probe probe probe ok").shows(aside, "Page B.", aside)
		assert.Equal(s, 2, o.event(audit.SetAside).Count)
	}},
	{name: "probes are minimal and keep the guardrail selectors", play: func(s *scene) {
		field := map[bool]string{false: "guardrails", true: "safetySettings"}[s.dialect == fake.Gemini]
		s.set(field, `["strict"]`)
		s.tap.header.Set("X-Portkey-Config", "strict")
		s.given("Look it up.", says("Two pages.", s.fetch("a", poison), s.fetch("b", "Page B.")))
		o := s.next(says(summary)).via("blocked probe probe ok")
		for _, x := range o.upstream {
			assert.Equal(s, `["strict"]`, gjson.Get(x.Body, "["+field+",request."+field+"].0").Raw)
			assert.Equal(s, "strict", x.Header.Get("X-Portkey-Config"))
		}
		var probed []string
		for _, probe := range o.upstream[1:3] {
			assert.Equal(s, s.stream, probe.Stream)
			assert.Equal(s, model, probe.Model)
			require.Len(s, probe.Calls(), 1)
			assert.Equal(s, "{}", probe.Calls()[0].Args)
			assert.NotContains(s, probe.Text(), "Two pages.")
			probed = append(probed, shown(probe.Request)...)
		}
		assert.ElementsMatch(s, []string{poison, "Page B."}, probed)
	}},
	{name: "max_probes takes the newest", policy: "recovery: {max_probes: 2}", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B."), s.fetch("c", "Page C."), s.fetch("d", "Page D.")))
		o := s.next(says(summary)).via("blocked probe probe ok").shows(aside, aside, "Page C.", "Page D.")
		assert.ElementsMatch(s, []string{"Page C.", "Page D."}, append(shown(o.upstream[1].Request), shown(o.upstream[2].Request)...))
	}},
	{name: "a probe that errs proves nothing", play: func(s *scene) {
		s.provider.Intercept = func(r *fake.Request) *fake.Reply {
			if r.Probe() && r.Results()[0].Text == "Page B." {
				return new(fake.Error(http.StatusInternalServerError))
			}
			return nil
		}
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		s.next(says(summary)).via("blocked probe probe probe ok").shows(aside, "Page B.")
	}},
	{name: "probe none takes the newest results", policy: "recovery: {probe: none}", only: everywhere, play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")), uses(s.fetch("b", "Page B."), s.fetch("c", poison)))
		s.next(says(summary)).via("blocked ok").answers(summary).shows("Page A.", aside, aside)
	}},
	{name: "content blocked alone is set aside when fetched again", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		s.next(thinking(uses(s.fetch("mirror", poison)))).via("blocked probe probe ok")
		s.next(thinking(says(summary))).via("ok").answers(summary).shows(aside, "Page B.", aside)
		s.carriesOn()
	}},
	{name: "a second page is recovered from later", only: everywhere, play: func(s *scene) {
		s.poisoned()
		s.next(thinking(uses(s.fetch("b", "More "+trigger+".")))).via("blocked probe ok")
		s.next(thinking(says(summary))).via("blocked probe ok").answers(summary).shows(aside, aside)
		s.carriesOn()
	}},
	{name: "results that fail only together", play: func(s *scene) {
		s.provider.Guardrail = fake.Forbid("alpha", "beta")
		s.given("Look it up.", says("First.", s.fetch("a", "alpha")), thinking(says("Second.", s.fetch("b", "beta"), s.read("c", "Notes."))))
		o := s.next(says(summary)).via("blocked probe probe probe probe probe ok").answers(summary).shows(aside, aside, "Notes.")
		assert.Equal(s, o.upstream[0].Turns[1], o.sent().Turns[1], "a turn before the first result was cleared")
		assert.Equal(s, 2, o.event(audit.SetAside).Count)
		s.carriesOn()
	}},
	{name: "the model's copies are cleared", play: func(s *scene) {
		s.provider.Guardrail = nil
		copied := says("It mentions "+trigger+".", s.call("b", "web_search", `{"query":"`+trigger+`"}`, "Page B."))
		copied.Thinking = "What is " + trigger + "?"
		s.given("Look it up.", uses(s.fetch("a", poison)), copied)
		s.provider.Guardrail = fake.Forbid(trigger)

		later := s.fetch("c", "Page C.")
		o := s.next(thinking(says("Trying another.", later))).via("blocked probe probe blocked probe probe ok").shows(aside, "Page B.")
		assert.Equal(s, "{}", o.sent().Calls()[1].Args)

		after := s.next(says(summary)).via("ok").shows(aside, "Page B.", "Page C.").sent().Turns[5]
		assert.Equal(s, "Trying another.", after.Text, "a turn written after the recovery was edited")
		assert.JSONEq(s, later.Args, after.Calls[0].Args)
		s.carriesOn()
	}},
	{name: "earlier runs keep their results", play: func(s *scene) {
		s.provider.Guardrail = fake.Forbid("alpha", "beta")
		s.given("Look it up.", uses(s.fetch("old", "Old page.")), says(summary))
		s.given("And this?", uses(s.fetch("a", "alpha"), s.fetch("b", "beta")))
		o := s.next(says("Nothing.")).via("blocked probe probe probe probe probe ok").shows("Old page.", aside, aside)
		assert.Contains(s, o.sent().Text(), summary)
	}},
	{name: "a run with no results looks to earlier ones", play: func(s *scene) {
		s.provider.Guardrail = fake.Forbid("alpha", "beta")
		s.given("Look it up.", uses(s.fetch("a", "alpha"), s.fetch("b", "Page B.")), thinking(says("So, beta.")))
		s.tell("Go on.")
		o := s.next(says(summary)).via("blocked probe probe probe probe probe probe probe ok").answers(summary).shows(aside, "Page B.")
		assert.NotEmpty(s, o.sent().Turns[3].Text, "an emptied turn needs a placeholder")
		s.carriesOn()
	}},
	{name: "only untrusted tools are touched", policy: "recovery: {untrusted_tools: [bash]}", play: func(s *scene) {
		s.given("Search the logs.", uses(s.fetch("a", "Page A."), s.call("b", "bash", `{"command":"grep z log"}`, poison)))
		s.next(says(summary)).via("blocked probe ok").shows("Page A.", aside)
	}},
	{name: "with other_results keep the block is passed on", policy: "recovery: {other_results: keep}", only: everywhere, play: func(s *scene) {
		s.given("Read my notes.", uses(s.read("notes", poison)))
		o := s.next().via("blocked").asItCame()
		assert.Equal(s, "read_file", o.event(audit.GuardBlock).Results[0].Tool)
	}},
	{name: "the user's words are never edited", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")), says(summary))
		s.tell("What about " + trigger + "?")
		s.next().via("blocked probe probe blocked blocked").gaveUp()
		s.next().via("blocked").asItCame()
	}},
	{name: "giving up passes on the first block and remembers no edit", only: everywhere, play: func(s *scene) {
		s.hopeless()
		o := s.next().via("blocked probe blocked").gaveUp()
		assert.Equal(s, audit.StillBlocked, o.event(audit.GaveUp).Reason)
		s.next().via("blocked").asItCame()
		s.provider.Guardrail = nil
		s.next(says(summary)).untouched().answers(summary)
	}},
	{name: "a notice that is itself blocked", play: func(s *scene) {
		s.provider.Guardrail = func(r *fake.Request) bool { return len(r.Results()) > 0 }
		s.poisoned()
		s.next().via("blocked probe blocked probe").gaveUp()
	}},
	{name: "give_up_reply", policy: "recovery: {give_up_reply: A filter stopped this.}", only: everywhere, play: func(s *scene) {
		s.hopeless()
		s.next().via("blocked probe blocked").answers("A filter stopped this.").acted("guardrail_blocked")
		s.provider.Guardrail = nil
		s.carriesOn()
	}},
	{name: "give_up_reply when nobody is waiting", policy: "recovery: {give_up_reply: A filter stopped this.}", play: func(s *scene) {
		s.tap.header.Set("X-Turnguard-Addressed", "false")
		s.hopeless()
		s.next().via("blocked probe blocked").gaveUp()
	}},
	{name: "a retry that fails otherwise is passed on", only: everywhere, play: func(s *scene) {
		s.poisoned()
		limited := fake.Error(http.StatusTooManyRequests)
		limited.Fail.Header = http.Header{"Retry-After": {"7"}}
		o := s.next(limited).via("blocked probe failed").fails(http.StatusTooManyRequests)
		assert.Equal(s, "7", o.header.Get("Retry-After"))
		assert.Empty(s, o.header.Get("X-Should-Retry"))
		s.next(says(summary)).via("blocked probe ok").answers(summary)
	}},
	{name: "one passing block costs no later request anything", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")), says("My analysis.", s.fetch("b", "Page B.")))
		s.blockOnce()
		s.next(says(summary)).answers(summary).acted("recovered").shows("Page A.", aside)
		s.accepted = nil
		s.tell("Go on.")
		assert.Contains(s, s.next(says("More.")).untouched().shows("Page A.", "Page B.").sent().Text(), "My analysis.")
	}},
	{name: "a block that no probe meets is stored when it comes again", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		s.provider.Guardrail = func(r *fake.Request) bool { return !r.Probe() && fake.Forbid("Page A.")(r) }
		for _, text := range []string{"First.", "Second."} {
			s.accepted = nil
			s.next(says(text)).answers(text).acted("recovered").shows(aside)
			s.tell("Go on.")
		}
		s.next(says("Third.")).via("ok").shows(aside)
	}},
	{name: "harmless pages stay where others are blocked together", only: in(fake.Chat), play: func(s *scene) {
		s.provider.Guardrail = fake.Forbid("alpha", "beta")
		s.given("Look it up.", uses(s.fetch("a", "alpha"), s.fetch("b", "Page B."), s.fetch("c", "beta"), s.fetch("d", "Page D.")))
		s.next(says(summary)).answers(summary).shows(aside, "Page B.", aside, "Page D.")
		s.carriesOn()
	}},
	{name: "one blocked answer goes alone", only: in(fake.Chat, fake.Messages), play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")), says(summary))
		for i := range 20 {
			s.given("Go on.", says(fmt.Sprintf("Answer %d.", i)))
		}
		s.given("Go on.", says("It is "+trigger+"."))
		s.tell("Really?")
		text := s.next(says("Yes.")).answers("Yes.").shows("Page A.").sent().Text()
		assert.Regexp(s, `(?s)Answer 0\..+Answer 19\.`, text)
		s.carriesOn()
	}},
	{name: "the user's blocked words are paid for once", only: in(fake.Chat), play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A."), s.read("b", "Notes.")), says(summary))
		s.tell("What about " + trigger + "?")
		s.next().gaveUp()
		s.tell("Hello?")
		s.next().via("blocked").gaveUp()
	}},
	{name: "a slow answer is waited for", policy: "budget: {timeout: 1ns}, recovery: {probe: none}", play: func(s *scene) {
		s.poisoned()
		s.next(says(summary)).via("blocked ok").answers(summary)
	}},
	{name: "ten failures in a row pause one tenant", play: func(s *scene) {
		fail := func(from, to int) {
			for i := from; i < to; i++ {
				c := s.another()
				c.given(fmt.Sprint("Question ", i), uses(c.fetch(fmt.Sprint("a", i), "Page A.")))
				c.provider.Guardrail = blockAll
				c.next().via("blocked probe blocked probe").gaveUp()
			}
		}
		fail(0, 9)
		success := s.another()
		success.given("Another matter.", uses(success.fetch("z", poison)))
		success.next(says(summary)).via("blocked probe ok")
		fail(9, 19)

		s.poisoned()
		assert.Equal(s, audit.Paused, s.next().via("blocked").asItCame().event(audit.GaveUp).Reason)
		other := s.stranger()
		other.poisoned()
		other.next(says(summary)).via("blocked probe ok").answers(summary)
	}},
}
