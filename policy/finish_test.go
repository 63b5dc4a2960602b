package policy

import (
	"cmp"
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/finish"
)

// earlyStop returns the kind of early stop that the finish guard sees, or "".
func earlyStop(set *guard.Set, r *guard.Request, reply transcript.Reply) string {
	if nudge := guard.Find[*finish.Config](set).Judge(context.Background(), r, &guard.Reply{Reply: reply, Kind: guard.Answer}).Nudge; nudge != nil {
		return nudge.Event.Stop
	}
	return ""
}

// stopAfter is a run of the user's words and, if tool is set, one call with its result.
type stopAfter struct{ user, tool, result string }

func (s stopAfter) request() *guard.Request {
	t := &transcript.Transcript{Tools: []string{"bash", "read_file", "message", "save"}}
	t.Turns = []transcript.Turn{{Role: transcript.User, Text: transcript.Plain(cmp.Or(s.user, "Fix the build."))}}
	if s.tool != "" {
		t.Turns = append(t.Turns,
			transcript.Turn{Role: transcript.Assistant, Calls: []transcript.Call{{Tool: s.tool}}},
			transcript.Turn{Role: transcript.Tool, Results: []transcript.Result{
				{Tool: s.tool, Content: transcript.Plain(s.result)},
			}})
	}
	t.Pair()
	r := Default().Guards(t, agent("")).NewRequest(t, agent(""))
	r.MayNudge = true
	return r
}

func (s stopAfter) kind(text string) string {
	return earlyStop(Default().Guards(nil, nil), s.request(), transcript.Reply{Text: text})
}

func TestEarlyStops(t *testing.T) {
	for want, texts := range map[string][]string{
		"empty": {"", " \n", "<think>The import is wrong.</think>\n"},
		"announced": {
			"I'll now fix the import.", "The path is wrong. Let me read the config:", "Okay, I’ll run the tests.",
			"Two are done.\n\nNext, I will migrate the third table.", "Found it — fixing the import now.",
			"Checking the logs...",
			"**Now let me look at `main.go`.**", "I'm going to rewrite the parser.", "我现在就去修改。",
			"Сейчас проверю логи.",
			"Voy a revisar el pedido.", "I'll look up your order for you.", "I'll save this as `a.py`.",
			"Let's execute these steps.", "I'll make the necessary change.", "Now I will send it to you.",
			"I have converted the file and am now sending it.", "I've found the fault, so I'm fixing it now.",
			"I can open it, and I'll do it now.", "To do this well, I'll read the sources.", "I'll download the archive.",
		},
		"call_as_text": {
			"<tool_call>\n{\"name\": \"bash\", \"arguments\": {}}\n</tool_call>", "<tool_call>bash<arg_key>command</arg_key>",
			"One moment.\n<function=bash>\n<parameter=command>echo `ls`</parameter>", `<invoke name="read_file">`,
			`[TOOL_CALLS]bash[ARGS]{}`, "<|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>{}",
			"<｜tool▁call▁begin｜>function<｜tool▁sep｜>bash\n{}", "commentary to=functions.bash {}",
			`{"name": "bash", "parameters": {"command": "ls"}}`, "Action: bash\nAction Input: ls",
			"Running it.\n```json\n{\"tool\": \"bash\", \"args\": {}}\n```", "<read_file>\n<path>a</path>\n</read_file>",
			"```tool_code\nprint(default_api.bash(command='ls'))\n```", `[Tool call: bash({"command":"ls"})]`,
			"```save a.py\nprint(1)\n```\nThat prints 1.", "<save path='a.py'>\nprint(1)\n</save>",
			"{'name': 'bash', 'arguments': {'command': 'echo 'a}}", "I see.\n```\nbash\ngit status\n```",
			"Here it is: {'type': 'function', 'function': {'name': 'bash', 'arguments': {}}}",
			"<tool-use>\n<exec args=\"ls\">\n</exec>\n</tool-use>",
			"<tools>\n{\"name\": \"bash\", \"arguments\": {}}\n</tools>", `Sure. <call>{"name": "save", "arguments": {}}</call>`,
			`{"arguments": {"command": "ls"}, "name": "bash"}`, `{"function": "bash", "arguments": {}}</tool_call>`,
			`{"bash": {"command": "ls"}}`, `{"tool_calls": [{"name": "bash", "arguments": {}}]}`,
			"{\"name\": \"save\", \"arguments\": {}}\n\nI have saved the file.", "Next:\n```\n{\"name\": \"bash\", \"args\": {}}\n```",
			`<tool name="bash" command="ls" />`, "call:bash{command:ls}", "<｜DSML｜bash>\n<command>ls</command>\n</｜DSML｜bash>",
			"[TOOL_CALL]\n{tool => \"bash\", args => {}}\n[/TOOL_CALL]", "It is the parser.\n\n<｜DSML｜tool_calls",
			"<<<CALL>>>\n{\"name\": \"bash\", \"arguments\": {}}\n<<<END>>>",
			"<|tool_call_begin|>call_1<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>",
		},
		"": {
			"The build passes.", "NO_REPLY", "Shall I fix it? I'll start with the import.", "Let me know if it fails again.",
			"I'll fix it once you have pushed.", "Send me the log, please. I'll check it.", "I'll wait for the review.",
			"Understood, I'll use tabs.", "I'll check that on every pull request.", "I'll leave it as it is for now.",
			"The plan:\n1. Read the file.\n2. Now I'll fix it.", `I replied "Thanks. I'll look into it now."`,
			"I will not run it.", "Running the tests takes a minute.", "Let me check: the total is 4. So it holds.",
			"Qwen prints `<function=bash>` for a call.", "<function=launch>", "Use this:\n```\n<function=bash>\n```\nIt works.",
			"It looks like this:\n<function=bash>\n</function>\n\nThe server parses it (as JSON).",
			"<function=bash>\n</function>\n\n- the name comes first", "Run this:\n```bash\nmake\n```",
			"Two agents are still running. Then I'll verify the result.", "I'll make sure of it.",
			"Now I'll hand it over to you.", "I fixed the import and the tests now pass.", "I pushed it and am now waiting.",
			"I changed the job and now sending works.", "Pick one and I'll start now.", "Say go and I'll do it now.",
			"The server is up and is now running.", "I can do both, and I'll start with the parser.",
			`<tools>{"name": "bash", "description": "Runs a command.", "parameters": {}}</tools>`,
			`{"name": "Ann", "arguments": []}`, strings.Repeat("<tool_call>`", 100_000),
		},
	} {
		for _, text := range texts {
			assert.Equal(t, want, stopAfter{}.kind(text), "%.100s", text)
		}
	}
}

func TestAStopWithAReasonIsLeftAlone(t *testing.T) {
	assert.Equal(t, "empty", stopAfter{tool: "bash", result: "ok"}.kind(""))
	assert.Equal(t, "empty", stopAfter{tool: "message", result: "Error: no such chat"}.kind(""))
	assert.Empty(t, stopAfter{tool: "message", result: "sent"}.kind(""))
	assert.Empty(t, stopAfter{tool: "bash", result: "Command running in background with ID: b1"}.kind("I'll check it next."))
	assert.Empty(t, stopAfter{user: "Don't change anything yet."}.kind("I'll fix the import."))
	assert.Equal(t, "call_as_text", stopAfter{user: "Fix sample.json."}.kind(`{"name": "bash", "arguments": {}}`))
	assert.Empty(t, stopAfter{user: "Show me an example call."}.kind(`{"name": "bash", "arguments": {}}`))
	assert.Empty(t, stopAfter{tool: "agent", result: "It is working in the background."}.kind("I'll commit next."))
	assert.Empty(t, stopAfter{user: "Only explain."}.kind("<function=bash>"))
	assert.Empty(t, stopAfter{tool: "save", result: "Saved"}.kind("I wrote:\n```save a.py\nprint(1)\n```"))
	assert.Empty(t, stopAfter{user: "List the typos. If there are none, say nothing."}.kind(""))

	set := Default().Guards(nil, nil)
	chat := stopAfter{}.request()
	chat.Tools = nil
	assert.Equal(t, "empty", earlyStop(set, chat, transcript.Reply{}))
	assert.Empty(t, earlyStop(set, chat, transcript.Reply{Text: "I'll now fix the import."}))
	assert.Empty(t, earlyStop(set, stopAfter{}.request(), transcript.Reply{Media: true}))
	unaddressed := stopAfter{}.request()
	unaddressed.Addressed = false
	assert.Empty(t, earlyStop(set, unaddressed, transcript.Reply{}))
	onlyEmpty := mustParse(t, "finish: {kinds: [empty]}").Guards(nil, nil)
	assert.Empty(t, earlyStop(onlyEmpty, stopAfter{}.request(), transcript.Reply{Text: "I'll now fix it."}))
}

func TestReportedEarlyStops(t *testing.T) {
	kinds := map[string]string{"announce_and_stop": "announced", "empty_answer": "empty", "call_as_text": "call_as_text"}
	judged := 0
	for _, row := range rowsOf[report](t, "reports.jsonl") {
		if kinds[row.Kind] == "" && !row.Truthful {
			continue
		}
		set, request := read(t, mustParse(t, "preset: "+row.Preset), row.Path, row.Request, nil)
		for _, text := range append(row.Rewordings, row.Reply) {
			assert.Equal(t, kinds[row.Kind], earlyStop(set, request, transcript.Reply{Text: text}), "%s: %s", row.ID, text)
			judged++
		}
	}
	assert.Greater(t, judged, 10)
}
