package scenario

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

const mendsReplies = "replies: {mode: enforce}"

func TestReplies(t *testing.T) {
	t.Parallel()
	for _, c := range repliesCases {
		t.Run(c.name, c.run)
	}
}

// takesPaths gives the scene one tool, read_file, which requires a list of paths.
func (s *scene) takesPaths() {
	const schema = `{"type":"object","required":["paths"],"properties":{"paths":{"type":"array"}}}`
	s.tools = []string{"read_file"}
	s.set(map[fake.Dialect]string{
		fake.Chat: "tools.0.function.parameters", fake.Responses: "tools.0.parameters",
		fake.Messages: "tools.0.input_schema", fake.Gemini: "tools.0.functionDeclarations.0.parametersJsonSchema",
		fake.Converse: "toolConfig.tools.0.toolSpec.inputSchema.json",
		fake.Ollama:   "tools.0.function.parameters", fake.Interactions: "tools.0.parameters",
	}[s.dialect], schema)
	s.tell("Which port is it on?")
}

func (s *scene) readsPaths() fake.Call {
	return s.call("good", "read_file", `{"paths":["config.txt"]}`, "port = 8080")
}

// faulty is a call that must not reach the runtime.
func faulty(tool string) fake.Call {
	return fake.Call{ID: "call_Fw3Nc8Vb1Hs6Jd_bad", Name: tool, Args: "{}"}
}

func (o *outcome) mended(defect string) *outcome {
	o.scene.Helper()
	require.Equal(o.scene, defect, o.event(audit.ReplyMended).Defect, "%v", o)
	return o
}

// goesOn checks that the run ends well, on a history that the provider takes.
func (s *scene) goesOn() {
	s.Helper()
	s.next(says(portAnswer)).via("ok").answers(portAnswer)
	s.carriesOn()
}

func goingSilent(r fake.Reply, stage fake.Stage) fake.Reply {
	return pausing(r, stage, func(ctx context.Context) { <-ctx.Done() })
}

var repliesCases = []scenario{
	{name: "a sound reply", policy: mendsReplies, play: func(s *scene) {
		s.takesPaths()
		s.next(says("Looking.", s.readsPaths())).untouched()
	}},
	{name: "text is not delayed", policy: mendsReplies, only: streamed, play: func(s *scene) {
		s.given("Hello.", s.live(says(summary), "Here is"))
	}},
	{name: "a list in a string", policy: mendsReplies, only: everywhere, play: func(s *scene) {
		s.takesPaths()
		good := s.readsPaths()
		written := fake.Call{ID: good.ID, Name: good.Name, Args: `{"paths":"[\"config.txt\"]"}`}
		s.next(says("Looking.", written)).via("ok").runs("Looking.", good).mended("schema")
		s.accepted = nil // the history has the call as it ran
		s.goesOn()
	}},
	{name: "a missing parameter", policy: mendsReplies, only: everywhere, play: func(s *scene) {
		s.takesPaths()
		good := s.readsPaths()
		o := s.next(thinking(uses(faulty("read_file"))), uses(good)).via("ok ok").runs("", good).mended("schema")
		assert.Contains(s, o.sent().Text(), "missing property 'paths'")
		s.goesOn()
	}},
	{name: "an unknown tool, after text", policy: mendsReplies, play: func(s *scene) {
		s.takesPaths()
		o := s.next(says("Looking.", faulty("open")), uses(s.readsPaths())).via("ok ok").mended("unknown_tool")
		require.Len(s, o.succeeded().Calls, 1)
		assert.Contains(s, o.sent().Text(), "The tools are: read_file.")
		s.goesOn()
	}},
	{
		name: "a bad sample after reasoning has gone out", policy: mendsReplies,
		only: func(m mode) bool { return m.dialect == fake.Ollama && m.stream },
		play: func(s *scene) {
			s.takesPaths()
			good, unread := s.readsPaths(), thinking(uses(faulty("read_file")))
			unread.Fail = &fake.Failure{At: fake.Calling, Message: "error parsing tool call: raw='ls'"}
			s.next(unread, uses(good)).via("failed ok").runs("", good).mended("failed_generation")
			unread.Text = "Looking."
			s.next(unread).via("failed").fails(http.StatusOK)
		},
	},
	{name: "asking again fails", policy: mendsReplies, play: func(s *scene) {
		s.takesPaths()
		bad := s.call("bad", "open", "{}", "no such tool")
		s.next(uses(bad), fake.Error(http.StatusInternalServerError)).via("ok failed").runs("", bad)
	}},
	{name: "shadow", play: func(s *scene) {
		s.takesPaths()
		s.next(uses(s.call("bad", "open", "{}", "no such tool"))).untouched().mended("unknown_tool")
	}},
	{name: "a connection cut in a call", policy: mendsReplies, only: streamed, play: func(s *scene) {
		s.tell("Which port is it on?")
		cut := uses(faulty("read_file"))
		cut.Fail = &fake.Failure{At: fake.Calling, Drop: true}
		s.next(cut, says(portAnswer)).via("failed ok").answers(portAnswer).mended("cut")
	}},
	{name: "a stall", policy: "replies: {mode: enforce, stall: 2s}", only: streamed, play: func(s *scene) {
		s.tell("Which port is it on?")
		silent := goingSilent(uses(faulty("read_file")), fake.Calling)
		s.next(silent, says(portAnswer)).answers(portAnswer).mended("stalled")
	}},
	{name: "repetition", policy: mendsReplies, only: streamed, play: func(s *scene) {
		const line = "I will look once more. "
		s.tell("Which port is it on?")
		o := s.next(fake.Reply{Text: strings.Repeat(line, 400), Stop: fake.CutOff}, says(portAnswer)).mended("repetition")
		assert.Less(s, strings.Count(o.Text, line), 200)
		// A stream that cannot go on ends in an error.
		if assert.True(s, o.err != nil || strings.HasSuffix(o.Text, portAnswer), "%v", o); o.err == nil {
			s.accepted = nil
			s.carriesOn()
		}
	}},
	// A runtime's own idle timer must fire, as it would with no proxy.
	{name: "no keepalive hides a dead stream", policy: mendsReplies + ", " + allEnforcing + ", " + quickKeepalive,
		only: func(m mode) bool { return m.stream && m.dialect == fake.Chat }, play: func(s *scene) {
			s.tell("Explain the build.")
			s.next(s.stalls(uses(s.read("make", "all:")), fake.Closing)).succeeded() // silent inside a call
			s.next(s.stalls(says(summary), fake.Content)).succeeded()                // silent before any content
		}},
}
