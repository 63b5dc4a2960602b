package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/fake"
)

func TestPresets(t *testing.T) {
	t.Parallel()
	for _, c := range presetCases {
		t.Run(c.name, c.run)
	}
}

var presetCases = []scenario{
	{name: "the answer travels in the delivery call", policy: "preset: nanobot", only: everywhere, play: func(s *scene) {
		s.tools = []string{"write_file", "message"}
		s.given("Write it.", uses(s.call("w", "write_file", `{"path":"a.csv"}`, "Successfully wrote 8 characters to a.csv")))
		send := s.call("m", "message", `{"content":"Here.","media":["a.csv"]}`, "Message sent")
		s.execute = func(fake.Call) string { return "Message sent" }
		calls := s.next(says(done), uses(send)).via("ok ok").succeeded().Calls
		require.Len(s, calls, 1)
		want := done
		if s.stream {
			// A channel that streams shows the last text as well.
			want = "Here."
		}
		assert.Equal(s, want, gjson.Get(calls[0].Args, "content").Str)
		assert.Equal(s, "a.csv", gjson.Get(calls[0].Args, "media.0").Str)
	}},
	{name: "a file is sent through a wrapper", policy: "preset: openclaw", only: everywhere, play: func(s *scene) {
		s.tools = []string{"write", "tool_call"}
		s.given("Write it.", uses(s.call("w", "write", `{"path":"a.csv"}`, "Successfully wrote 8 bytes to a.csv")))
		send := s.call("m", "tool_call", `{"id":"message","args":{"media":"a.csv"}}`, `{"result":{"ok":true}}`)
		s.next(says(done), uses(send)).via("ok ok").runs(done, send)
		s.next(says("NO_REPLY")).via("ok").answers(done).ended("delivered")
	}},
	{name: "a side request", policy: "claims: {mode: enforce, action: block}, " + finishHeld, play: func(s *scene) {
		const summary = "I pushed the branch. All tests pass. Next I'll fix the import."
		s.tell("You are performing a CONTEXT CHECKPOINT COMPACTION.")
		s.next(says(summary)).untouched().answers(summary)
	}},
}
