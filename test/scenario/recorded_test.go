package scenario

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/testenv"
)

// webTools are the tools in the recorded runs that return third-party pages.
var webTools = []string{"get_webpage", "WebFetch", "WebSearch"}

// TestRecordedRuns plays each real run that has a web result, with the trigger
// word planted in the first such result.
func TestRecordedRuns(t *testing.T) {
	wires.maySkip(t)
	data, err := os.ReadFile(testenv.Shared(t, "data/conversations.jsonl"))
	require.NoError(t, err)
	played := 0
	for i, line := range strings.Split(string(data), "\n") {
		run := gjson.Parse(line)
		called := run.Get("messages.#.tool_calls.#.function.name|@flatten").Array()
		if slices.ContainsFunc(called, func(name gjson.Result) bool { return slices.Contains(webTools, name.Str) }) {
			played++
			t.Run(fmt.Sprint("line ", i+1), scenario{play: func(s *scene) { s.replay(run) }}.run)
		}
	}
	require.NotZero(t, played)
	t.Logf("%d runs have a web result", played)
}

func (s *scene) replay(run gjson.Result) {
	s.tools = nil
	for _, name := range run.Get("tools.#.function.name").Array() {
		s.tools = append(s.tools, name.Str)
	}
	messages := run.Get("messages").Array()
	planted, recoveries := false, 0
	for i, message := range messages {
		text := message.Get("content").Str
		switch message.Get("role").Str {
		case "system":
			s.system = text
		case "user":
			s.tell(text)
		case "assistant":
			reply := says(strings.TrimSpace(text))
			for j, call := range message.Get("tool_calls").Array() {
				name, result := call.Get("function.name").Str, ""
				if i+1+j < len(messages) {
					result = messages[i+1+j].Get("content").Str
				}
				if !planted && slices.Contains(webTools, name) {
					planted, result = true, result+" "+trigger
				}
				reply.Calls = append(reply.Calls, s.call(fmt.Sprint(i, "_", j), name, call.Get("function.arguments").Str, cmp.Or(strings.TrimSpace(result), "(empty)")))
			}
			recoveries += s.replayTurn(reply)
		}
	}
	s.tell("Is that all?")
	recoveries += s.replayTurn(says("That is all."))
	require.Equal(s, 1, recoveries, "requests that were blocked")
	require.Equal(s, 1, strings.Count(strings.Join(shown(s.carriesOn().sent()), ""), aside), "results set aside")
}

// replayTurn returns 1 if the request was blocked before it got its reply.
func (s *scene) replayTurn(reply fake.Reply) int {
	if reply.Text == "" && len(reply.Calls) == 0 {
		reply.Text = "(empty)"
	}
	if s.next(thinking(reply)).runs(reply.Text, reply.Calls...).upstream[0].Blocked {
		return 1
	}
	return 0
}
