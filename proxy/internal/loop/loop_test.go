package loop

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/dialect/messages"
	"github.com/turnguard/turnguard/internal/guard"
)

// scripted is a guard that makes the given decisions in turn, and then passes every reply.
type scripted struct{ decisions []guard.Decision }

func (*scripted) Needs(*guard.Request) guard.Need {
	return guard.MayAppend | guard.MayNudge | guard.MayStop
}

func (s *scripted) Judge(_ context.Context, _ *guard.Request, reply *guard.Reply) (d guard.Decision) {
	if len(s.decisions) > 0 && reply.Round == nil {
		d, s.decisions = s.decisions[0], s.decisions[1:]
	}
	return d
}

// uses returns a reply that has text, and calls each of tools.
func uses(text string, tools ...string) string {
	calls := make([]string, len(tools))
	for i, tool := range tools {
		calls[i] = fmt.Sprintf(`{"id":"call_%d","type":"function","function":{"name":%q,"arguments":"{}"}}`, i, tool)
	}
	return fmt.Sprintf(`{"id":"1","choices":[{"message":{"role":"assistant","content":%q,"tool_calls":[%s]},"finish_reason":"tool_calls"}]}`,
		text, strings.Join(calls, ","))
}

// gist puts what the runtime got in one line: its text, then its calls, or an error.
func gist(got string, stream bool) string {
	m := gjson.Get(got, "choices.0.message")
	if strings.Contains(got, `"error":{`) {
		return "error"
	} else if stream {
		m = message(got)
	}
	line := m.Get("content").Str
	for _, call := range m.Get("tool_calls").Array() {
		line += " " + call.Get("function.name").Str + call.Get("function.arguments").Str
	}
	return strings.TrimSpace(strings.ReplaceAll(line, "\n\n", " | "))
}

func TestTheLoopCarriesOutEachDecision(t *testing.T) {
	type ds = []guard.Decision
	var (
		refuse = guard.Decision{Refused: map[int]string{0: "No."}, Otherwise: "I may not."}
		wish   = guard.Decision{Refused: map[int]string{0: "Try again."}}
		nudge  = guard.Decision{Nudge: &guard.Nudge{Text: "Send it."}, Append: "Unsent."}
		resume = guard.Decision{Nudge: &guard.Nudge{Text: "Go on.", Resume: true}}
		ask    = guard.Decision{Question: "May I?"}
		a      = uses("", "a")
	)
	for _, c := range []struct {
		name, policy, request string
		decisions             ds
		replies               []string
		// want is what the runtime gets, and streamed what it gets instead if text has flowed first.
		want, streamed string
	}{
		{name: "pass", replies: []string{uses("Hi.", "a")}, want: "Hi. a{}"},
		{name: "append", decisions: ds{{Append: "P.S."}}, replies: []string{says("Hi.")}, want: "Hi. | P.S."},
		{name: "replace", decisions: ds{{Replace: "No."}}, replies: []string{says("Hi.")}, want: "No.", streamed: "Hi. | No."},
		{name: "mend", decisions: ds{{Arguments: map[int]string{1: `{"n":1}`}}}, replies: []string{uses("Hi.", "a", "b")},
			want: `Hi. a{} b{"n":1}`},
		{name: "ask", decisions: ds{ask}, replies: []string{uses("Hi.", "a")}, want: "Hi. | May I?"},
		{name: "refuse one of two", decisions: ds{refuse}, replies: []string{uses("", "a", "b")}, want: "b{}"},
		{name: "refuse, then an answer", decisions: ds{refuse}, replies: []string{uses("Hi.", "a"), says("Fine.")},
			want: "Fine.", streamed: "Hi. | Fine."},
		{name: "refuse to the end", decisions: ds{refuse, refuse, refuse, refuse}, replies: []string{a, a, a, a}, want: "I may not."},
		{name: "refuse, then a failure", decisions: ds{refuse}, replies: []string{a, blocked}, want: "I may not."},
		{name: "refuse, then silence", decisions: ds{refuse}, replies: []string{a, says("")}, want: "I may not."},
		{name: "refuse where a call is forced", request: `"tool_choice":"required",`, decisions: ds{refuse},
			replies: []string{a, blocked}, want: "error"},
		{name: "refuse where JSON is wanted", request: `"response_format":{"type":"json_object"},`, decisions: ds{refuse},
			replies: []string{a, blocked}, want: "error"},
		{name: "send back, and get better", decisions: ds{wish}, replies: []string{a, uses("", "b")}, want: "b{}"},
		{name: "send back in vain", decisions: ds{wish}, replies: []string{a, blocked}, want: "a{}"},
		{name: "send back with no budget", policy: "budget: {per_conversation: 1}", decisions: ds{wish, wish},
			replies: []string{a, uses("", "b")}, want: "b{}"},
		{name: "resend", decisions: ds{{Resend: true}}, replies: []string{a, says("Hi.")}, want: "Hi."},
		{name: "resend after text", decisions: ds{{Resend: true}}, replies: []string{says("Hm."), says("Hi.")},
			want: "Hi.", streamed: "error"},
		{name: "nudge, then a call", decisions: ds{nudge}, replies: []string{says("Done."), uses("Oh.", "a")}, want: "Done. a{}"},
		{name: "nudge in vain", decisions: ds{nudge}, replies: []string{says("Done."), blocked}, want: "Done. | Unsent."},
		{name: "nudge, then a question", decisions: ds{nudge, ask}, replies: []string{says("Done."), a},
			want: "Done. | May I? | Unsent."},
		{name: "nudge, refuse, then a call", decisions: ds{nudge, refuse}, replies: []string{says("Done."), a, uses("", "b")},
			want: "Done. b{}"},
		{name: "no nudge at the step limit", policy: "step_limit: 1", decisions: ds{nudge}, replies: []string{says("Done.")},
			want: "Done. | Unsent."},
		{name: "resume", decisions: ds{resume, resume}, replies: []string{says("I will."), says("Done.")},
			want: "Done.", streamed: "I will. | Done."},
	} {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprint(c.name, "/", stream), func(t *testing.T) {
				r, want, replies := newRig(t, c.policy), c.want, c.replies
				r.Guards = []guard.Entry{{Name: "scripted", Mode: guard.Enforce, Guard: &scripted{c.decisions}}}
				if stream {
					replies = nil
					for _, reply := range c.replies {
						replies = append(replies, map[bool]string{true: reply, false: streamed(reply)}[reply == blocked])
					}
					if c.streamed != "" {
						want = c.streamed
					}
				}
				got := r.do(t, fmt.Sprintf(`{%s"model":"m","stream":%t,"tools":[{"function":{"name":"a"}},{"function":{"name":"b"}}],
					"messages":[{"role":"user","content":"Go."}]}`, c.request, stream), replies...)
				assert.Equal(t, want, gist(got, stream), got)
			})
		}
	}
}

func TestAnAnswerInACallWaitsForItsFile(t *testing.T) {
	r := newRig(t, "")
	first := strings.Replace(fmt.Sprintf(made, false), `"tools":[`,
		`"tool_choice":"required","tools":[{"function":{"name":"final_result"}},`, 1)
	result := func(answer string) string {
		return strings.Replace(uses("", "final_result"), `"{}"`, fmt.Sprintf("%q", `{"answer":"`+answer+`"}`), 1)
	}
	replies := []string{result("Done."), sends, result("As I said.")}
	opened := r.do(t, first, replies...)
	assert.Equal(t, `{"answer":"Done."} send_attachments{}`, gist(opened, false))
	assert.Equal(t, `final_result{"answer":"Done."}`, gist(r.do(t, afterCall(first, opened), replies...), false))

	r.calls, replies = 0, []string{blocked, blocked, blocked, blocked, blocked}
	assert.Equal(t, `final_result{"answer":"Done."}`, gist(r.do(t, afterCall(first, opened), replies...), false),
		"the answer keeps its form though the model fails")
}

func TestTextThatHasGoneOutCountsAgainstNoLimit(t *testing.T) {
	r := newRig(t, "gate: {mode: enforce, rules: [{tool: a, action: ask}]}")
	r.MaxHeld = 20_000
	thinking := strings.Repeat(`data: {"id":"1","choices":[{"delta":{"reasoning_content":"so"}}]}`+"\n\n", 5000)
	got := r.do(t, fmt.Sprintf(made, true), thinking+streamed(uses("", "a")))
	assert.Contains(t, gist(got, true), "approval")
	assert.Empty(t, r.reasons())
}

func TestAComposedReplyKeepsTheReasoningFieldThatDeepSeekWants(t *testing.T) {
	r, first := newRig(t, ""), fmt.Sprintf(made, false)
	replies := []string{says("Done."), sends, strings.Replace(says("Sent."), `"content"`, `"reasoning_content":"Hm.","content"`, 1)}
	got := gjson.Get(r.do(t, afterCall(first, r.do(t, first, replies...)), replies...), "choices.0.message")
	assert.JSONEq(t, `{"role":"assistant","content":"Done.","reasoning_content":" "}`, got.Raw)
}

func TestAQuestionSplitsNoPairOfTheProvidersOwn(t *testing.T) {
	const request = `{"model":"m","stream":%t,"tools":[{"name":"bash"}],"messages":[{"role":"user","content":"Go."}]}`
	reply := `{"id":"m","type":"message","role":"assistant","stop_reason":"tool_use","container":{"id":"box"},"content":[
		{"type":"text","text":"Looking."},{"type":"server_tool_use","id":"srvtoolu_1","name":"web_fetch","input":{"url":"x"}},
		{"type":"tool_use","id":"toolu_1","name":"bash","input":{"command":"git reset --hard"}}]}`
	for stream, reply := range map[bool]string{false: reply, true: streamedAs(messages.Dialect{}, reply)} {
		r := newRig(t, "gate: {mode: enforce}")
		r.path = "/v1/messages"
		got := r.do(t, fmt.Sprintf(request, stream), reply)
		assert.Contains(t, got, "approval")
		assert.NotContains(t, got, "srvtoolu_1")

		r = newRig(t, "gate: {mode: enforce, destructive: deny}")
		r.path = "/v1/messages"
		r.do(t, fmt.Sprintf(request, stream), reply, blocked)
		assert.Equal(t, "box", gjson.Get(r.sent, "container").Str, "paused code goes on only in its container")
	}
}

func TestAQuestionShowsAComputersActionsAsTheAnswer(t *testing.T) {
	r := newRig(t, "gate: {mode: enforce, rules: [{tool: computer, action: ask}]}")
	r.path = "/v1/responses"
	got := r.do(t, `{"model":"m","store":false,"tools":[{"type":"computer"}],"input":"Go."}`,
		`{"id":"resp_1","status":"completed","output":[
			{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Typing."}]},
			{"type":"computer_call","id":"cu_1","call_id":"call_1","actions":[{"type":"type","text":"secret words"}]}]}`)
	assert.Contains(t, gjson.Get(got, `output.#(phase=="final_answer").content.0.text`).Str, "secret words")
}
