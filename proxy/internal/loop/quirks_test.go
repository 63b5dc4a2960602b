package loop

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

// These are forms that real servers send, and the fake provider does not.

func deltas(deltas ...string) (stream string) {
	for _, delta := range deltas {
		stream += `data: {"id":"2","choices":[{"delta":` + delta + "}]}\n\n"
	}
	return stream + `data: {"id":"2","choices":[{"delta":{},"finish_reason":"tool_calls"}]}` + "\n\ndata: [DONE]\n\n"
}

// message assembles a Chat stream.
func message(stream string) gjson.Result {
	events, draft := sse.NewReader(strings.NewReader(stream), len(stream), false), chat.Dialect{}.NewStream()
	for e, err := events.Next(); err == nil; e, err = events.Next() {
		draft.Add(e, rawjson.Lenient(e.Data))
	}
	return gjson.Get(draft.Body(), "choices.0.message")
}

func TestACallInOddPiecesIsRebuiltWhole(t *testing.T) {
	r := newRig(t, "answer: held, finish: {mode: enforce}")
	got := r.do(t, fmt.Sprintf(made, true), `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\n", deltas(
		`{"content":"Sending.","provider_specific_fields":{"thought_signatures":["SIG"]}}`,
		`{"tool_calls":[{"index":0,"id":"c","function":{"name":"send_"}}]}`,
		`{"tool_calls":[{"function":{"name":"attachments","arguments":"{\"file\":"}}]}`,
		`{"tool_calls":[{"function":{"arguments":"\"v.mp4\"}"}}]}`))
	assert.Contains(t, got, `["SIG"]`)
	assert.JSONEq(t, `[{"name":"send_attachments","arguments":"{\"file\":\"v.mp4\"}"}]`,
		message(got).Get("tool_calls.#.function").Raw)
}

func TestEveryWayToEndATurnIsJudged(t *testing.T) {
	done := streamed(says("Done."))
	for name, reply := range map[string]string{
		"lines that end in CR":   strings.ReplaceAll(done, "\n", "\r"),
		"lines that end in CRLF": strings.ReplaceAll(done, "\n", "\r\n"),
		"end_turn":               strings.Replace(done, `"stop"`, `"end_turn"`, 1),
		"STOP":                   strings.Replace(done, `"stop"`, `"STOP"`, 1),
		"eos":                    strings.Replace(done, `"stop"`, `"eos"`, 1),
	} {
		assert.Contains(t, newRig(t, "").do(t, fmt.Sprintf(made, true), reply, streamed(sends)), "send_attachments", name)
	}
}

func TestAPathMayEndInASlash(t *testing.T) {
	r := newRig(t, "")
	r.path += "/"
	assert.Contains(t, r.do(t, fmt.Sprintf(made, false), says("Done."), sends), "send_attachments")
}

func TestARestoredAnswerKeepsItsImages(t *testing.T) {
	const images = `[{"type":"image_url","image_url":{"url":"data:image/png;base64,AAAA"}}]`
	r, first := newRig(t, ""), fmt.Sprintf(made, false)
	replies := []string{strings.Replace(says("Here."), `"content"`, `"images":`+images+`,"content"`, 1), sends, says("Sent.")}
	got := gjson.Get(r.do(t, afterCall(first, r.do(t, first, replies...)), replies...), "choices.0.message")
	assert.Equal(t, "Here.", got.Get("content").Str)
	assert.JSONEq(t, images, got.Get("images").Raw)
}

func TestACallThatTheProviderRanIsNotTheRuntimes(t *testing.T) {
	const (
		request = `{"model":"m","store":false,"tools":[{"type":"function","name":"send_attachments"},{"type":"shell"}],"input":[
			{"role":"user","content":"go"},{"type":"function_call","call_id":"b","name":"code_exec","arguments":"{}"},
			{"type":"function_call_output","call_id":"b","output":"{\"files_out\":[\"v.mp4\"]}"}]}`
		reply = `{"id":"resp_1","object":"response","status":"completed","output":[%s,
			{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}]}`
	)
	for _, hosted := range []string{
		`{"type":"shell_call","call_id":"s","action":{"commands":["ls"]}},{"type":"shell_call_output","call_id":"s","output":[]}`,
		`{"type":"custom_tool_call","call_id":"x","name":"x_semantic_search","input":"{}","status":"completed"}`,
	} {
		r, answer := newRig(t, ""), fmt.Sprintf(reply, hosted, "The answer.")
		r.path = "/v1/responses"
		assert.Equal(t, answer, r.do(t, request, answer, fmt.Sprintf(reply, hosted, "As I said.")))
		assert.Equal(t, 2, r.calls, "the first reply is a stop turn")
	}
}

func TestThinkingBlocksStayApartInARound(t *testing.T) {
	const (
		request = `{"model":"m","tools":[{"name":"send_attachments"}],"messages":[{"role":"user","content":"go"},
			{"role":"assistant","content":[{"type":"tool_use","id":"b","name":"code_exec","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"b","content":"{\"files_out\":[\"v.mp4\"]}"}]}]}`
		reply    = `{"id":"m","type":"message","role":"assistant","stop_reason":%q,"content":[%s]}`
		thinking = `{"type":"thinking","thinking":"Hm.","signature":"SIG"}`
	)
	r := newRig(t, "")
	r.path = "/v1/messages"
	got := r.do(t, request, fmt.Sprintf(reply, "end_turn", `{"type":"text","text":"Done."}`),
		fmt.Sprintf(reply, "tool_use", thinking+`,{"type":"text","text":"Sending."},`+thinking+
			`,{"type":"tool_use","id":"c","name":"send_attachments","input":{}}`))
	next := fmt.Sprintf(`%s,{"role":"assistant","content":%s},{"role":"user","content":[{"type":"tool_result","tool_use_id":%s,"content":"sent"}]}]}`,
		strings.TrimSuffix(request, "]}"), gjson.Get(got, "content").Raw, gjson.Get(got, `content.#(type=="tool_use").id`).Raw)
	r.calls = 0
	require.Contains(t, r.do(t, next, fmt.Sprintf(reply, "end_turn", `{"type":"text","text":"Sent."}`)), "Done.")
	assert.JSONEq(t, `["thinking","text","thinking","tool_use"]`, gjson.Get(r.sent, "messages.@reverse.1.content.#.type").Raw)
}
