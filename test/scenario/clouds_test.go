package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

func TestClouds(t *testing.T) {
	for _, c := range cloudCases {
		t.Run(c.name, c.run)
	}
}

func onInvoke(m mode) bool       { return m.envelope == inInvoke }
func onBedrock(m mode) bool      { return onInvoke(m) || m.dialect == fake.Converse }
func bedrockStreams(m mode) bool { return onBedrock(m) && m.stream }

// selectGuardrail has every request from now on name a guardrail of Bedrock's. Trace is "enabled" or "disabled".
func (s *scene) selectGuardrail(trace string) {
	if s.dialect == fake.Converse {
		s.set("guardrailConfig", fmt.Sprintf(`{"guardrailIdentifier":"gr1","guardrailVersion":"1","trace":%q}`, trace))
		return
	}
	s.tap.header.Set(fake.GuardrailHeader, "gr1")
	s.tap.header.Set(fake.TraceHeader, strings.ToUpper(trace))
}

// eitherTrace plays a case with a guardrail whose trace the runtime asks for, and with one whose trace it does not.
func eitherTrace(play func(*scene)) func(*scene) {
	return func(s *scene) {
		for _, trace := range []string{"enabled", "disabled"} {
			c := s.stranger()
			c.selectGuardrail(trace)
			play(c)
		}
	}
}

// quoted plays a run up to the request in which the model has copied a page into its own words.
func (s *scene) quoted() {
	s.Helper()
	s.provider.Guardrail = nil
	s.given("Look it up.", uses(s.fetch("a", poison)), says("It is about "+trigger+".", s.read("b", "Notes.")))
	s.provider.Guardrail = fake.Forbid(trigger)
}

func masked(text string, calls ...fake.Call) fake.Reply {
	return fake.Reply{Text: text, Calls: calls, Intervention: fake.Masked}
}

// blockedAgain makes the request that turns a guess into a stored edit. Converse's guardrail
// passes every page, so no probe can show which one the model has copied.
func (s *scene) blockedAgain() {
	s.Helper()
	s.tell("Go on.")
	s.accepted = nil
	s.next(says("More.")).answers("More.").acted("recovered")
}

var cloudCases = []scenario{
	{name: "a guardrail's 200 is recovered from", only: onInvoke, play: eitherTrace(func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		o := s.next(says(summary)).via("blocked probe probe ok").answers(summary).shows(aside, "Page B.").acted("recovered")
		assert.NotContains(s, o.body, "Sorry")
		s.carriesOn()
	})},
	{name: "Converse passes a page and blocks the model's copy", only: in(fake.Converse), play: eitherTrace(func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison)), says("It is about "+trigger+".", s.read("b", "Notes.")))
		o := s.next(says(summary)).answers(summary).acted("recovered")
		assert.True(s, o.upstream[0].Blocked)
		assert.NotContains(s, o.sent().Body, trigger, "the model could copy the page again")
		assert.Contains(s, shown(o.sent()), "Notes.")
		assert.NotContains(s, o.body, "Sorry")
		s.blockedAgain()
		s.carriesOn()
	})},
	{name: "with no way out the operator's message arrives", only: onBedrock, play: eitherTrace(func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		s.provider.Guardrail = blockAll
		s.next().gaveUp().answers(fake.OperatorMessage)
	})},
	{name: "a block in a nudge never replaces the answer", only: onBedrock, play: eitherTrace(func(s *scene) {
		s.nudged(sentOK)
		s.provider.Guardrail = blockAll
		s.next().answers(done)
	})},
	{name: "masking is never retried", only: onBedrock, play: eitherTrace(func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		s.next(masked("Write to {EMAIL}.")).untouched().answers("Write to {EMAIL}.")
		s.carriesOn()
	})},
	{name: "a block on the output is never retried", only: onBedrock, play: eitherTrace(func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		s.next(fake.Reply{Text: fake.OperatorMessage, Intervention: fake.OutputBlocked}).via("ok").asItCame()
	})},
	{name: "the calls of a masked reply are judged", policy: "gate: {mode: enforce, repeats: 2}", only: onBedrock, play: eitherTrace(func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		s.provider.Model = func(r *fake.Request) fake.Reply {
			if strings.Contains(r.Last().Results[0].Text, "Page A.") {
				return masked("Asking {EMAIL}.", fake.Call{Name: "web_fetch", Args: `{"url":"https://example.com/a"}`})
			}
			return says(summary)
		}
		s.execute = fake.Returns("Page A.")
		for range 3 {
			if len(s.step().succeeded().Calls) == 0 {
				return
			}
		}
		s.Error("the loop was not broken")
	})},

	{name: "no trace is asked for on the runtime's behalf", only: onBedrock, play: func(s *scene) {
		s.selectGuardrail("disabled")
		s.quoted()
		o := s.next(masked(summary)).answers(summary).acted("recovered")
		for _, x := range o.upstream {
			trace := gjson.Get(x.Body, "guardrailConfig.trace").Str + x.Header.Get(fake.TraceHeader)
			assert.Equal(s, "disabled", strings.ToLower(trace))
		}
		assert.NotContains(s, o.body, fake.Unmasked)
	}},
	{name: "a trace reaches the runtime that asked and never the log", only: onBedrock, play: func(s *scene) {
		s.selectGuardrail("enabled")
		s.quoted()
		o := s.next(masked(summary)).answers(summary)
		assert.Contains(s, o.body, fake.Unmasked)
		if s.dialect == fake.Converse {
			s.blockedAgain()
		}
		s.tell("And then?")
		s.next(fake.Reply{Text: fake.OperatorMessage, Intervention: fake.OutputBlocked}).asItCame()
		o.event(audit.GuardBlock)
		events, err := json.Marshal(s.proxy.Events())
		require.NoError(s, err)
		assert.NotContains(s, string(events), fake.Unmasked)
	}},

	{name: "text is not delayed where no guardrail is selected", only: bedrockStreams, play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", "Page A.")), s.live(says(summary), "Here is"))
	}},
	{name: "nor where there is nothing to set aside", only: bedrockStreams, play: func(s *scene) {
		s.selectGuardrail("enabled")
		s.given("Hello.", s.live(says(summary), "Here is"))
	}},
	{name: "text that may be the operator's waits, and longer text does not", only: bedrockStreams, play: func(s *scene) {
		s.selectGuardrail("enabled")
		s.given("Look it up.", uses(s.fetch("a", "Page A.")))
		s.next(s.withheld(says(summary), "Here is")).untouched()
		s.given("More.", uses(s.fetch("c", "Page C.")), s.live(says(strings.Repeat(summary+" ", 20)), "Here is"))
	}},

	{name: "what cannot be read is counted", only: func(m mode) bool { return m.name == "converse" }, play: func(s *scene) {
		for path, body := range map[string]string{
			"/model/amazon.titan-text-express-v1/invoke":                `{"inputText":"Hello."}`,
			"/model/amazon.nova-pro-v1%3A0/invoke-with-response-stream": `{"messages":[{"role":"user","content":[{"text":"Hi."}]}]}`,
			"/api/generate": `{"model":"m","prompt":"Hello."}`,
			"/v1/projects/p/locations/l/publishers/mistralai/models/m:rawPredict": `{"messages":[{"role":"user","content":"Hi."}]}`,
		} {
			s.served.next = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"text":"Hi."}`) })
			o := &outcome{scene: s, proxy: s.proxy, traffic: s.sideCall(path, body)}
			assert.JSONEq(s, `{"text":"Hi."}`, o.body, path)
			assert.Equal(s, audit.UnknownAPI, o.event(audit.Unguarded).Reason, path)
		}
	}},
	{name: "an oversized frame goes out unread", only: bedrockStreams, play: func(s *scene) {
		s.stranded()
		huge := strings.Repeat("x", oversized)
		o := s.next(says(huge)).succeeded()
		assert.True(s, o.Text == huge && o.body == o.first.body && len(o.upstream) == 1, "the reply was changed")
		assert.Equal(s, audit.ReplyTooLarge, o.event(audit.Unguarded).Reason)
	}, limits: "event: 64KiB"},
}

const oversized = 100 << 10
