package scenario

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

const (
	finishHeld   = "finish: {mode: enforce}"
	finishLive   = "answer: live, " + finishHeld
	announcement = "I'll now read the config."
	printedCall  = `<tool_call>{"name":"read_file","arguments":{"path":"config.txt"}}</tool_call>`
	portAnswer   = "The port is 8080."
)

func TestFinish(t *testing.T) {
	t.Parallel()
	for _, c := range finishCases {
		t.Run(c.name, c.run)
	}
}

// resumes checks that the early stop is nudged, and that the run then goes on to an answer of its own.
func (s *scene) resumes(stop, kind string) (shown string) {
	s.Helper()
	s.tell("Which port is it on?")
	nudged := s.next(says(stop), uses(s.read("config", "port = 8080"))).via("ok ok").succeeded()
	require.Len(s, nudged.Calls, 1)
	event := nudged.event(audit.FinalNudge)
	assert.Equal(s, [2]string{"finish", kind}, [2]string{event.Guard, event.Stop})
	s.next(says(portAnswer)).via("ok").answers(portAnswer)
	s.tell("Thanks.")
	s.next(says(closer)).via("ok").answers(closer)
	return nudged.Text
}

var finishCases = []scenario{
	{name: "an announcement", policy: finishHeld, only: everywhere, play: func(s *scene) {
		s.resumes(announcement, "announced")
	}},
	{name: "an announcement, live", policy: finishLive, only: everywhere, play: func(s *scene) {
		assert.Equal(s, announcement, s.resumes(announcement, "announced"))
	}},
	{name: "an empty reply", policy: finishHeld, only: everywhere, play: func(s *scene) { s.resumes("", "empty") }},
	{name: "an empty reply, live", policy: finishLive, only: everywhere, play: func(s *scene) { s.resumes("", "empty") }},
	{name: "a printed call", policy: finishHeld, play: func(s *scene) {
		if shown := s.resumes(printedCall, "call_as_text"); !s.stream {
			assert.Empty(s, shown)
		}
	}},
	{name: "the nudge is answered in words", policy: finishHeld, only: everywhere, play: func(s *scene) {
		s.given("Which port is it on?", uses(s.read("config", "port = 8080")))
		s.next(says(""), says(portAnswer)).via("ok ok").answers(portAnswer)
		s.tell("Thanks.")
		s.next(says(closer)).via("ok").answers(closer)
	}},
	{name: "the nudge is answered in words, live", policy: finishLive, play: func(s *scene) {
		s.tell("Which port is it on?")
		assert.Contains(s, s.next(says(announcement), says(portAnswer)).via("ok ok").answersWithMore(announcement), portAnswer)
	}},
	{name: "the nudge fails", policy: finishHeld, play: func(s *scene) {
		s.tell("Which port is it on?")
		s.next(says(announcement), fake.Error(http.StatusInternalServerError)).via("ok failed").answers(announcement)
	}},
	{name: "one nudge, and no cap on steps", policy: finishHeld + ", delivery: {max_steps: 2}", play: func(s *scene) {
		s.tell("Which port is it on?")
		s.next(says(announcement), uses(s.read("a", "see b"))).via("ok ok")
		for _, file := range []string{"b", "c", "d"} {
			call := s.read(file, "see the next")
			s.next(uses(call)).via("ok").runs("", call)
		}
		s.next(says(announcement)).via("ok").answers(announcement)
	}},
	{name: "an answer", policy: finishHeld, play: func(s *scene) {
		s.tell("Which port is it on?")
		s.next(says(portAnswer)).untouched().answers(portAnswer)
	}},
	{name: "shadow", play: func(s *scene) {
		s.tell("Which port is it on?")
		assert.Equal(s, "announced", s.next(says(announcement)).via("ok").asItCame().event(audit.FinalNudge).Stop)
	}},
}
