package policy

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/replies"
)

// sample is a chat request with one tool, "act", and a reply with one call.
type sample struct{ schema, otherTool, user, tool, arguments, finish string }

func (s sample) read(t *testing.T) (*replies.Guard, *guard.Request, *guard.Reply) {
	tools := `{"type":"function","function":{"name":"act","parameters":` + cmp.Or(s.schema, "{}") + "}}"
	if s.otherTool != "" {
		tools += "," + s.otherTool
	}
	wire, err := dialect.Read(chat.Dialect{}, fmt.Appendf(nil,
		`{"messages":[{"role":"user","content":%q}],"tools":[%s]}`, cmp.Or(s.user, "Go."), tools))
	require.NoError(t, err)
	set := Default().Guards(nil, nil)
	r := set.NewRequest(&wire.Transcript, agent(""))
	r.Toolbox = wire.Toolbox
	body := rawjson.Lenient(fmt.Sprintf(
		`{"choices":[{"finish_reason":%q,"message":{"tool_calls":[{"id":"a","function":{"name":%q,"arguments":%s}}]}}]}`,
		cmp.Or(s.finish, "tool_calls"), cmp.Or(s.tool, "act"), rawjson.Quote(s.arguments)))
	reply := &guard.Reply{Reply: wire.Reply(body), Kind: guard.Calls}
	reply.Reason = dialect.FinishReason(body)
	return guard.Find[*replies.Guard](set), r, reply
}

// outcome is "" for a call that passes, its new arguments, or else its defect and what the model is told.
func (s sample) outcome(t *testing.T) string {
	g, r, reply := s.read(t)
	d := g.Judge(t.Context(), r, reply)
	if len(d.Refused) > 0 || d.Resend {
		return d.Events[0].Defect + ": " + d.Refused[0]
	}
	return d.Arguments[0]
}

// takes is the schema of a tool with one required parameter, "a".
func takes(a string) string { return `{"type":"object","required":["a"],"properties":{"a":` + a + "}}" }

func TestCallsWithOneReadingAreMended(t *testing.T) {
	list := takes(`{"type":"array","items":{"type":"object"}}`)
	for s, want := range map[sample]string{
		{arguments: ""}:            "{}",
		{arguments: " null"}:       "{}",
		{arguments: `"{\"a\":1}"`}: `{"a":1}`,

		{schema: list, arguments: `{"b": 1.0, "a": "[{}]"}`}: `{"b":1.0,"a":[{}]}`,
		{schema: list, arguments: `{"a":"[\"{}\"]"}`}:        `{"a":[{}]}`,

		{schema: takes(`{"anyOf":[{"type":"array"},{"type":"null"}]}`), arguments: `{"a":"[1]"}`}: `{"a":[1]}`,
		{schema: takes(`{"type":"ARRAY","nullable":true}`), arguments: `{"a":"[1]"}`}:             `{"a":[1]}`,
	} {
		assert.Equal(t, want, strings.ReplaceAll(s.outcome(t), " ", ""), "%+v", s)
	}
}

func TestOtherFaultyCallsAreAskedForAgain(t *testing.T) {
	shortOrList := takes(`{"anyOf":[{"type":"string","maxLength":1},{"type":"array"}]}`)
	for s, want := range map[sample]string{
		{arguments: `{"path": "/srv/`}:                               "^bad_arguments: .*unexpected end",
		{arguments: `{"a":"say "hi""}`}:                              "^bad_arguments: .*invalid character",
		{arguments: `{"a":1}{"a":2}`}:                                "^bad_arguments",
		{arguments: `[1]`}:                                           "^bad_arguments: .*another type",
		{arguments: "", finish: "length"}:                            "^bad_arguments: .*token limit",
		{arguments: "", schema: takes("{}")}:                         "(?s)^schema: .*missing property 'a'",
		{arguments: `{"a":"[1"}`, schema: takes(`{"type":"array"}`)}: "(?s)^schema: .*'/a': got string, want array",
		{arguments: `{"a":"[1]"}`, schema: shortOrList}:              "^schema",
		{arguments: `{"a":"c"}`, schema: takes(`{"enum":["b"]}`)}:    "(?s)^schema: .*must be 'b'",
		{arguments: "{}", tool: "acts"}:                              "^unknown_tool: .*The tools are: act\\.",
	} {
		assert.Regexp(t, want, s.outcome(t), "%+v", s)
	}
}

func TestCallsThatMayBeSoundPass(t *testing.T) {
	local := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(local, []byte("false"), 0o600))
	file := url.URL{Scheme: "file", Path: local}
	// Each level doubles the work of the one before.
	doubling := `{"$ref":"#/$defs/d0","$defs":{"d60":{"required":["b"]}`
	for i := range 60 {
		doubling += fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, s := range []sample{
		{schema: takes(`{"type":["string","array"]}`), arguments: `{"a":"[1]"}`},
		{schema: takes(`{"type":"STRING","nullable":true,"enum":["b"]}`), arguments: `{"a":null}`},
		{schema: takes(`{"type":"string","default":null}`), arguments: `{"a":null}`},
		{schema: takes(`{"type":"INTEGER","enum":["1"]}`), arguments: `{"a":1}`},
		{schema: takes(`{"format":"date","pattern":"^(?!b)"}`), arguments: `{"a":"today"}`},
		{schema: takes(`{"oneOf":[{"type":"number"},{"type":"integer"}]}`), arguments: `{"a":1}`},
		{schema: takes(`{"anyOf":[{"type":"string"},{"type":"null"}]}`), arguments: "{}"},
		{schema: takes(`{"type":["string","null"]}`), arguments: "{}"},
		{schema: takes(`{"type":"integer","default":5}`), arguments: "{}"},
		{schema: takes(`{"type":"text"}`), arguments: "{}"},
		{schema: takes(`{"$ref":"` + file.String() + `"}`), arguments: `{"a":1}`},
		{schema: takes(`{"maximum":1}`), arguments: `{"a":1e999999}`},
		{schema: `{"$ref":"#"}`, arguments: "{}"},
		{schema: doubling + "}}", arguments: "{}"},
		{arguments: `{"a":`, finish: "content_filter"},
		{tool: "other", arguments: "{}", otherTool: `{"type":"function","function":{"name":"ToolSearch"}}`},
		{tool: "other", arguments: "{}", otherTool: `{"type":"function","function":{"name":"call_tool"}}`},
		{tool: "other", arguments: "{}", otherTool: `{"type":"web_search"}`},
	} {
		assert.Empty(t, s.outcome(t), "%.200v", s)
	}
	for name, change := range map[string]func(*guard.Reply){
		"free text":       func(r *guard.Reply) { r.Calls[0].FreeText = true },
		"a text protocol": func(r *guard.Reply) { r.Calls[0] = transcript.Call{Tool: "other", Written: true} },
		"the third try":   func(r *guard.Reply) { r.Retries = 2 },
	} {
		g, r, reply := sample{arguments: "ls"}.read(t)
		change(reply)
		assert.Zero(t, g.Judge(t.Context(), r, reply), name)
	}
}

func TestOnlyAnErrorForOneSampleIsRetried(t *testing.T) {
	for refusal, want := range map[guard.Refusal]bool{
		{Status: 400, Body: `{"error":{"code":"tool_use_failed","message":"Failed to call a function."}}`}: true,
		{Status: 500, Body: `{"error":"error parsing tool call: raw='ls'"}`}:                               true,
		{Status: 200, Body: `{"type":"error","error":{"type":"overloaded_error"}}`}:                        true,
		{Status: 529, Body: `{"type":"error","error":{"type":"overloaded_error"}}`}:                        false,
		{Status: 200, Body: `{"error":{"code":"insufficient_quota"}}`}:                                     false,
		{Status: 200, Body: `{"error":{"code":400,"message":"upstream error: too long"}}`}:                 false,
		{Status: 200, Body: `{"choices":[{"message":{"content":"Groq says tool_use_failed"}}]}`}:           false,
	} {
		g, r, _ := sample{}.read(t)
		assert.Equal(t, want, g.Judge(t.Context(), r, &guard.Reply{Failure: &refusal}).Resend, refusal.Body)
		hosted := &guard.Reply{Failure: &refusal, Reply: transcript.Reply{Hosted: make([]transcript.Call, 1)}}
		assert.Zero(t, g.Judge(t.Context(), r, hosted), "a hosted tool would run again")
	}
}

func TestAReplyThatHasLostItsCallIsRetried(t *testing.T) {
	retried := func(text string, mustCall bool) bool {
		g, r, _ := sample{}.read(t)
		r.MustCall = mustCall
		reply := transcript.Reply{Text: text, Reason: "tool_calls", Ending: transcript.Unfinished}
		return g.Judge(t.Context(), r, &guard.Reply{Reply: reply}).Resend
	}
	assert.True(t, retried("", false))
	assert.True(t, retried("It is sunny.", true))
	assert.False(t, retried("It is sunny.", false))
}

func TestRepeatsUpToTheTokenLimit(t *testing.T) {
	g, r, reply := sample{arguments: "{}", finish: "length"}.read(t)
	assert.Zero(t, g.Judge(t.Context(), r, reply))
	reply.Calls = slices.Repeat(reply.Calls, 9)
	assert.Contains(t, g.Judge(t.Context(), r, reply).Refused[8], "over and over")

	reply.Calls, reply.Kind, reply.Text = nil, guard.Other, strings.Repeat(`{"name": "act", "arguments": {}}`, 20)
	assert.True(t, g.Judge(t.Context(), r, reply).Resend)
	reply.Text += " And so the list comes to an end, which is"
	assert.Zero(t, g.Judge(t.Context(), r, reply))
}

func TestRunawayRepetition(t *testing.T) {
	const line = "I will check the file once more.\n"
	var counted strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&counted, "Step %d is the same as the last.\n", i)
	}
	for _, c := range []struct {
		user, text      string
		inCall, runaway bool
	}{
		{text: "Well. " + strings.Repeat(line, 120), runaway: true},
		{text: strings.Repeat("我需要再检查一下这个文件。", 120), runaway: true},
		{text: strings.Repeat("\n", 40_000), inCall: true, runaway: true},
		{text: strings.Repeat(line, 90)},
		{text: counted.String()},
		{text: strings.Repeat(line, 300), inCall: true},
		{text: "```\n" + strings.Repeat(line, 300)},
		{text: strings.Repeat("| not known | not known |\n", 500)},
		{text: strings.Repeat("0, ", 5000)},
		{text: strings.Repeat(line, 2000), user: "Write that line 2,000 times."},
	} {
		g, r, _ := sample{user: c.user}.read(t)
		for _, size := range []int{1, 7, len(c.text)} {
			meter, runaway := g.Watch(r).NewMeter(), false
			for i := 0; i < len(c.text) && !runaway; i += size {
				runaway = meter.Runaway(c.text[i:min(i+size, len(c.text))], c.inCall)
			}
			assert.Equal(t, c.runaway, runaway, "%.40q in pieces of %d", c.text, size)
		}
	}
}
