package scenario

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

func TestRepair(t *testing.T) {
	for _, c := range repairCases {
		t.Run(c.name, c.run)
	}
}

const unfinished = "This call did not finish, and its effect is unknown."

// places says where things are in each dialect's body, after twoCalls.
var places = map[fake.Dialect]struct{ secondResult, firstArguments, userParts, brokenImage string }{
	fake.Chat: {
		"messages.4",
		"messages.2.tool_calls.0.function.arguments",
		"messages.1.content",
		`[{"type":"text","text":"Look it up."},{"type":"image_url","image_url":{"url":"data:image/png;base64,PGh0bWw+"}}]`,
	},
	fake.Messages: {
		"messages.2.content.1",
		"messages.1.content.0.input",
		"messages.0.content",
		`[{"type":"text","text":"Look it up."},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"PGh0bWw+"}}]`,
	},
	fake.Responses: {
		"input.4",
		"input.1.arguments",
		"input.0.content",
		`[{"type":"input_text","text":"Look it up."},{"type":"input_image","image_url":"data:image/png;base64,PGh0bWw+"}]`,
	},
	fake.Converse: {
		"messages.2.content.1", "messages.1.content.0.toolUse.input", "messages.0.content",
		`[{"text":"Look it up."},{"image":{"format":"png","source":{"bytes":"PGh0bWw+"}}}]`,
	},
	fake.Ollama: {"messages.4", "messages.2.tool_calls.0.function.arguments", "messages.1.images", `["PGh0bWw+"]`},
	fake.Interactions: {
		"input.5", "input.2.arguments", "input.0.content",
		`[{"type":"text","text":"Look it up."},{"type":"image","mime_type":"image/png","data":"PGh0bWw+"}]`,
	},
	fake.Gemini: {
		"contents.2.parts.1", "contents.1.parts.0.functionCall.args", "contents.0.parts",
		`[{"text":"Look it up."},{"inlineData":{"mimeType":"image/png","data":"PGh0bWw+"}}]`,
	},
}

// twoCalls plays a run up to a request with two results, which the case then damages.
func (s *scene) twoCalls(first string) {
	s.Helper()
	s.given("Look it up.", uses(s.fetch("a", first), s.read("b", "Notes.")))
	s.lenient, s.accepted = true, nil
}

// lose takes the value at path out of every request from now on.
func (s *scene) lose(path string) {
	s.tap.edits = append(s.tap.edits, func(body string) string {
		body, err := sjson.Delete(body, path)
		require.NoError(s, err)
		return body
	})
}

func (o *outcome) repaired(defect string) *outcome {
	o.scene.Helper()
	event := o.answers(summary).acted("repaired").event(audit.Repaired)
	assert.Equal(o.scene, []string{"repair", "enforce", defect}, []string{event.Guard, event.Mode, event.Defect})
	return o
}

var repairCases = []scenario{
	{name: "a call with no result", play: func(s *scene) {
		s.twoCalls("Page A.")
		s.lose(places[s.dialect].secondResult)
		s.next(thinking(says(summary))).via("invalid ok").repaired("missing_result").shows("Page A.", unfinished)
		s.carriesOn().shows("Page A.", unfinished)
	}},
	{name: "arguments that are no object", play: func(s *scene) {
		s.twoCalls("Page A.")
		s.set(places[s.dialect].firstArguments, `"{\"url\":"`)
		o := s.next(thinking(says(summary))).via("invalid ok").repaired("bad_arguments")
		assert.Equal(s, "{}", o.sent().Calls()[0].Args)
		s.carriesOn()
	}},
	{name: "a broken image in a history with no call", play: func(s *scene) {
		s.provider.Rules, s.lenient = []fake.Rule{fake.ValidFiles(2000)}, true
		s.set(places[s.dialect].userParts, places[s.dialect].brokenImage)
		s.tell("Look it up.")
		o := s.next(thinking(says(summary))).via("invalid ok").repaired("broken_media")
		assert.Contains(s, o.sent().Turns[0].Text, "was removed here")
		s.carriesOn()
	}},
	{name: "one huge result", only: everywhere, play: func(s *scene) {
		s.provider.Rules = []fake.Rule{fake.Window(50 << 10)}
		s.twoCalls("START " + strings.Repeat("filler ", 10_000) + "END")
		cut := s.next(thinking(says(summary))).via("invalid ok").repaired("oversized_result").sent().Results()[0].Text
		assert.Regexp(s, `(?s)^START .+its middle was removed.+ END$`, cut)
		assert.InDelta(s, 32<<10, len(cut), 100)
		s.carriesOn()
	}},
	{name: "a provider that wants reasoning back gets it with every call", only: in(fake.Chat), play: func(s *scene) {
		s.provider.Rules = []fake.Rule{fake.ReasoningBack}
		s.twoCalls("Page A.")
		s.next(uses(s.fetch("c", "Page C."))).via("invalid ok").acted("repaired")
		s.next(says(summary)).via("ok").answers(summary)
	}},
	{name: "a recovery that takes needed reasoning is mended too", only: in(fake.Responses), play: func(s *scene) {
		s.provider.Guardrail = nil
		s.given(
			"Look it up.",
			thinking(uses(s.fetch("a", poison))),
			thinking(says("It says "+trigger+".", s.fetch("b", "Page B."))),
		)
		s.provider.Guardrail, s.provider.Rules, s.lenient = fake.Forbid(trigger), []fake.Rule{reasoningItems}, true
		s.next(says(summary)).
			via("blocked probe probe blocked probe probe invalid ok").
			answers(summary).
			acted("recovered", "repaired")
		s.carriesOn()
	}},
	{name: "a repaired history that is blocked recovers", play: func(s *scene) {
		s.twoCalls(poison)
		s.lose(places[s.dialect].secondResult)
		s.next(says(summary)).
			via("invalid blocked probe ok").
			answers(summary).
			acted("repaired", "recovered").
			shows(aside, unfinished)
		s.carriesOn()
	}},
	{
		name: "an error inside a stream",
		only: func(m mode) bool { return streamed(m) && m.dialect != fake.Gemini },
		play: func(s *scene) {
			s.twoCalls("")
			failure := &fake.Failure{
				At:      fake.Content,
				Code:    "invalid_request_error",
				Message: "content must not be empty",
			}
			s.next(fake.Reply{Text: "Never.", Fail: failure}, says(summary)).
				via("failed ok").
				answers(summary).
				acted("repaired").
				shows("[empty]", "Notes.")
		},
	},
	{name: "a repair that does not help gives the first error, and is not remembered", play: func(s *scene) {
		s.twoCalls("")
		refusal := fake.Error(http.StatusBadRequest)
		o := s.next(refusal, refusal, refusal).asItCame().acted()
		failed := o.events(audit.RepairFailed)
		assert.Len(s, failed, len(o.upstream)-1)
		assert.Contains(s, failed[len(failed)-1].Defect, "empty_")
		s.next(says(summary)).untouched()
	}},
	{name: "a passing error costs nothing", play: func(s *scene) {
		page := strings.Repeat("filler ", 20_000)
		s.twoCalls(page)
		s.next(fake.Error(http.StatusBadRequest), says(summary)).via("failed ok").repaired("passing_error").shows(page, "Notes.")
		s.carriesOn().shows(page, "Notes.")
	}},
	{name: "a stop that the provider refuses still ends the reply", only: in(fake.Chat), play: func(s *scene) {
		s.provider.Rules, s.lenient = []fake.Rule{noStop}, true
		s.set("stop", `["\nObservation:"]`)
		for _, via := range []string{"invalid ok", "ok"} {
			s.tell("Look it up.")
			s.next(says("Action: look\nObservation: made up")).via(via).answers("Action: look")
		}
	}},
	{name: "a call to a stand-in never reaches the runtime", only: in(fake.Converse, fake.Messages), play: func(s *scene) {
		s.twoCalls("Page A.")
		s.lose("tools")
		s.lose("toolConfig")
		assert.Empty(s, s.next(says(summary, s.fetch("c", "Page C."))).via("invalid ok").repaired("parameter").Calls)
		s.tell("More.")
		s.next(uses(s.fetch("d", "Page D."))).via("ok").fails(http.StatusBadGateway)
	}},
	{name: "a history that is simply long is passed on", play: func(s *scene) {
		s.twoCalls("")
		s.provider.Rules = []fake.Rule{fake.Window(100)}
		s.next().untouched().fails(http.StatusBadRequest)
	}},
	{name: "other failures are passed on", play: func(s *scene) {
		s.twoCalls("")
		for _, failure := range []*fake.Failure{
			{Status: 500, Message: "content must not be empty"},
			{Status: 400, Message: "Unsupported parameter: 'temperature'"},
			{Status: 400, Message: "Stopped by the house policy"},
		} {
			s.next(fake.Reply{Fail: failure}).untouched().fails(failure.Status)
		}
	}},
	{name: "shadow only audits", policy: "repair: {mode: shadow}", play: func(s *scene) {
		s.twoCalls("Page A.")
		s.lose(places[s.dialect].secondResult)
		event := s.next().untouched().fails(http.StatusBadRequest).event(audit.Repaired)
		assert.Equal(s, []string{"shadow", "missing_result"}, []string{event.Mode, event.Defect})
	}},
	{name: "switched off, it still replays", later: "repair: {mode: off}", play: func(s *scene) {
		s.twoCalls("Page A.")
		s.lose(places[s.dialect].secondResult)
		s.next(says(summary)).via("invalid ok")
		s.switchPolicy()
		s.carriesOn()
	}},
	{name: "another replica replays it", redis: true, play: func(s *scene) {
		s.twoCalls("Page A.")
		s.lose(places[s.dialect].secondResult)
		s.next(says(summary)).via("invalid ok")
		s.proxy = s.replica()
		s.carriesOn()
	}},
}

// reasoningItems wants a reasoning item for each call of a Responses history, but not of a probe.
func reasoningItems(r *fake.Request) error {
	if !r.Probe() && strings.Count(r.Body, `"type":"reasoning"`) < len(r.Calls()) {
		return errors.New("the reasoning_text in the thinking mode must be passed back to the API")
	}
	return nil
}

func noStop(r *fake.Request) error {
	if strings.Contains(r.Body, `"stop"`) {
		return errors.New("unsupported parameter: 'stop' is not supported with this model")
	}
	return nil
}
