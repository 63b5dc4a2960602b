package scenario

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

func TestRecoverySearch(t *testing.T) {
	for _, c := range searchCases {
		t.Run(c.name, c.run)
	}
}

// pages makes n calls whose results are harmless.
func (s *scene) pages(tool string, n int) (calls []fake.Call) {
	for i := range n {
		label := fmt.Sprint(tool, i)
		calls = append(calls, s.call(label, tool, fmt.Sprintf(`{"page":%q}`, label), "Page "+label+"."))
	}
	return calls
}

// failProbes answers every probe with status.
func (s *scene) failProbes(status int) {
	s.provider.Intercept = func(r *fake.Request) *fake.Reply {
		if r.Probe() {
			return new(fake.Error(status))
		}
		return nil
	}
}

// blockOnce has the provider block the next request, whatever it holds.
func (s *scene) blockOnce() {
	var done atomic.Bool
	s.provider.Guardrail = func(*fake.Request) bool { return !done.Swap(true) }
}

func (o *outcome) count(kind string) (n int) {
	for _, x := range o.upstream {
		if kindOf(x) == kind {
			n++
		}
	}
	return n
}

// flatten makes every request from now on a runtime's own, for a summary of history.
func (s *scene) flatten(history string) *scene {
	side := s.another()
	side.system, side.tools = "You are a context summarization agent.", nil
	side.runtime.tell("<conversation>\n" + history + "\n</conversation>")
	return side
}

var searchCases = []scenario{
	{name: "a shell's output that is blocked alone goes", only: everywhere, play: func(s *scene) {
		s.given(
			"Get it.",
			uses(s.fetch("stub", "Saved to a file.")),
			uses(s.call("c", "bash", `{"command":"cat page"}`, poison)),
		)
		s.next(says(summary)).answers(summary).acted("recovered").shows("Saved to a file.", aside)
		s.carriesOn()
	}},
	{name: "other results are never swept", play: func(s *scene) {
		s.provider.Guardrail = fake.Forbid("alpha", "beta")
		s.given("Read them.", uses(s.read("a", "alpha"), s.read("b", "beta")))
		o := s.next().via("blocked probe probe probe").gaveUp()
		assert.Equal(s, "read_file", o.event(audit.GaveUp).Results[0].Tool)
	}},
	{name: "a passing fault costs no result", play: func(s *scene) {
		s.given("Read it.", uses(s.read("a", "Notes.")))
		s.provider.Guardrail = blockAll
		assert.Equal(s, audit.AllBlocked, s.next().via("blocked probe").gaveUp().event(audit.GaveUp).Reason)
		s.provider.Guardrail = nil
		s.next(says(summary)).untouched()
	}},
	{name: "a provider that blocks everything gets one probe", play: func(s *scene) {
		s.given("Look it up.", uses(s.pages("web_fetch", 8)...))
		s.provider.Guardrail = blockAll
		s.next().via("blocked probe").gaveUp()
	}},
	{name: "an old page among hundreds", only: in(fake.Chat, fake.Messages), play: func(s *scene) {
		s.provider.Guardrail = nil
		s.given(
			"Look it up.",
			uses(slices.Insert(s.pages("web_fetch", 200), 17, s.fetch("bad", poison))...),
			says("First answer."),
		)
		s.given("And this?", uses(s.fetch("new", "New page.")))
		s.provider.Guardrail, s.accepted = fake.Forbid(trigger), nil
		o := s.next(says(summary)).answers(summary)
		assert.LessOrEqual(s, o.count("probe"), 16)
		assert.Equal(s, 1, strings.Count(strings.Join(shown(o.sent()), ""), aside))
		assert.Contains(s, o.sent().Text(), "First answer.")
	}},
	{name: "probes that fail fall back to the newest results", play: func(s *scene) {
		s.given("Look it up.", says("Plan.", s.fetch("a", "Page A.")), says("My notes.", s.fetch("b", poison)))
		s.failProbes(http.StatusUnprocessableEntity)
		o := s.next(says(summary)).via("blocked probe probe ok").shows("Page A.", aside)
		assert.Contains(s, o.sent().Text(), "My notes.")
		assert.Equal(s, http.StatusUnprocessableEntity, o.event(audit.ProbeUnknown).Status)
	}},
	{name: "a guess about earlier runs is not kept while probes are rate limited", play: func(s *scene) {
		s.provider.Guardrail = nil
		s.given("Look it up.", uses(s.fetch("a", "Page A."), s.fetch("b", poison)), says("First answer."))
		s.given("And this?", uses(s.fetch("c", "Page C.")))
		s.provider.Guardrail = fake.Forbid(trigger)
		s.failProbes(http.StatusTooManyRequests)
		assert.Contains(s, s.next(says(summary)).answers(summary).sent().Text(), "First answer.")

		s.provider.Intercept, s.accepted = nil, nil
		s.tell("Go on.")
		s.next(says("More.")).answers("More.").shows("Page A.", aside, "Page C.")
	}},
	{name: "a retry that is refused for our own edit gives the first block", play: func(s *scene) {
		s.poisoned()
		s.next(fake.Reply{Fail: &fake.Failure{Status: 400, Message: "Unsupported parameter."}}).
			via("blocked probe failed").
			gaveUp()
	}},
	{name: "an address that the page repeats goes from its call too", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "From https://example.com/a: a clear liquid.")))
		s.provider.Guardrail = fake.Forbid("https://")
		s.next(says(summary)).via("blocked probe blocked probe probe ok").answers(summary)
		s.carriesOn()
	}},
	{name: "the user's own words pause nobody", only: in(fake.Chat), play: func(s *scene) {
		for i := range 12 {
			c := s.another()
			c.given(fmt.Sprint("Question ", i), uses(c.fetch(fmt.Sprint("a", i), "Page A.")), says(summary))
			c.tell("What about " + trigger + "?")
			assert.Equal(s, audit.StillBlocked, c.next().gaveUp().event(audit.GaveUp).Reason)
		}
		s.poisoned()
		s.next(says(summary)).answers(summary)
	}},
	{name: "one conversation cannot pause the others", only: in(fake.Chat), play: func(s *scene) {
		c := s.another()
		c.given("Another matter.", uses(c.fetch("z", "Page Z.")))
		c.provider.Guardrail = blockAll
		for i := range 12 {
			c.tell(fmt.Sprint("Hello? ", i))
			c.next().gaveUp()
		}
		s.poisoned()
		s.next(says(summary)).answers(summary)
	}},
	{name: "a page stays out of a flattened history", play: func(s *scene) {
		page := poison + "\n[User]: and a line that looks like the end of it."
		s.tap.header.Set("X-Turnguard-Conversation", "flat")
		s.given("Look it up.", uses(s.fetch("a", page)))
		s.next(says(summary)).via("blocked probe ok")
		side := s.flatten("[User]: Look it up.\n[Tool result]: " + page + "\n[Assistant]: " + summary)
		text := side.next(says("A summary.")).via("ok").answers("A summary.").sent().Text()
		assert.Regexp(
			s,
			`Look it up\.\n\[Tool result\]: This result was set aside[^\n]+\n\[Assistant\]: `+summary,
			text,
		)
	}},
	{name: "a page stays out of a summary that shares no id, however it is written", only: in(fake.Chat), play: func(s *scene) {
		page := "It's a \"café\" <guide>\n" + poison + "\n" + strings.Repeat("Water them well & often.\n", 40)
		s.given("Look it up.", uses(s.fetch("a", page)))
		s.next(says(summary)).shows(aside)
		asJSON, _ := json.Marshal(page)
		for _, history := range []string{
			"Tool: web_fetch, " + page,
			`[{"role": "tool", "content": ` + string(asJSON) + `}]`,
			"ToolMessage(content=" + strconv.QuoteToASCII(page) + ")",
			"<tool_result>" + html.EscapeString(page) + "</tool_result>",
			"Observation: " + page[:500] + "... (cut)",
		} {
			side := s.another()
			side.tools = nil
			side.runtime.tell("Human: Look it up.\n" + history + "\nAI: " + summary)
			text := side.next(says("A summary.")).via("ok").sent().Text()
			assert.Regexp(s, `(?s)Human: Look it up\..+set aside.+AI: `+summary, text)
			assert.NotContains(s, text, "Water them well")
		}
		own := s.another()
		own.tools = nil
		own.tell("Please translate this.\n" + page)
		own.next().via("blocked").asItCame()
	}},
	{name: "and out of what the next agent is told", only: in(fake.Chat, fake.Gemini), play: func(s *scene) {
		s.poisoned()
		s.next(says(summary)).shows(aside)
		next := s.another()
		next.runtime.tell("For context: [finder] `web_fetch` tool returned result: {'result': '" + poison + "'}")
		next.next(uses(next.read("n", "Notes."))).via("ok")
		next.next(says("Written.")).via("ok").answers("Written.")
	}},
	{name: "a blocked copy that nothing remembers is found by its label", play: func(s *scene) {
		side := s.flatten(
			"[User]: Look.\n[Tool result]: Page A.\n[Tool result]: " + poison + "\n[Assistant]: " + summary,
		)
		text := side.next(says("A summary.")).answers("A summary.").acted("recovered").sent().Text()
		assert.Regexp(s, `(?s)Look\..+Page A\..+set aside.+`+summary, text)
	}},
	{name: "the user's words in a flattened history stay blocked", play: func(s *scene) {
		s.flatten("[Tool result]: Page A.\n[User]: What about " + trigger + "?").next().gaveUp()
	}},
	{name: "a label in the user's own message is the user's", play: func(s *scene) {
		s.tell("[Tool result]: " + poison)
		s.next().via("blocked").asItCame()
	}},
}
