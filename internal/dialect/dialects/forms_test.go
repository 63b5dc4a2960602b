package dialects

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// These tests are of forms that clients may send, and that those of test/scenario do not.

func readAt(t *testing.T, path, body string) *dialect.Request {
	t.Helper()
	d, _ := ForPath(path)
	return read(t, d, []byte(body))
}

func TestOllamaPairsResultsThatNameNoCall(t *testing.T) {
	r := readAt(t, "/api/chat", `{"model":"m","messages":[{"role":"assistant","tool_calls":[
		{"function":{"name":"a"}},{"function":{"name":"b"}},{"function":{"name":"c"}}]},
		{"role":"tool","tool_name":"b","content":"B"},{"role":"tool","content":"A"},{"role":"tool","content":"C"}]}`)
	for _, call := range r.Turns[0].Calls {
		assert.Equal(t, strings.ToUpper(call.Tool), call.Result.Content.String())
	}
	assert.True(t, r.Stream, "Ollama streams unless it is told not to")
}

func TestWhatIsReadAndWhatIsLeft(t *testing.T) {
	for _, c := range []struct {
		path, body string
		want       error
		opaque     bool
	}{
		{path: "/api/chat", body: `{"model":"m","keep_alive":0}`},
		{path: "/api/chat", body: `{"model":"m","messages":null}`},
		{path: "/api/chat", body: `{"id":"an application's own","messages":[]}`, want: dialect.ErrForeign},
		{path: "/v1internal:countTokens", body: `{"request":{"model":"models/m","contents":[]}}`},
		{path: "/v1internal:generateContent", body: `{"model":"m","contents":[]}`, want: dialect.ErrNoHistory},
		{path: "/v1internal:generateContent", body: `{"request":{},"request":{"contents":[]}}`, want: dialect.ErrDuplicateKeys},
		{path: "/v1/interactions", body: `{"model":"m","previous_interaction_id":"a","continuation_token":"t"}`},
		{path: "/v1/interactions", body: `{"model":"m","input":[{"role":"user","content":"Hi."}]}`, want: dialect.ErrForeign},
		{path: "/v1/interactions", body: `{"model":"m","input":"Hi.","background":true}`, opaque: true},
		{path: "/v1/interactions", body: `{"model":"m","agent":"research","input":"Hi."}`, opaque: true},
	} {
		d, _ := ForPath(c.path)
		r, err := dialect.Read(d, []byte(c.body))
		if assert.ErrorIs(t, err, c.want, c.body) && err == nil {
			assert.Equal(t, []any{"m", c.opaque}, []any{r.Model, r.Opaque}, c.body)
		}
	}
}

func TestEveryFormOfInputTakesHiddenTurns(t *testing.T) {
	const part, hidden = `{"type":"text","text":"Hi."}`, `{"type":"thought"}`
	const turn = `{"type":"user_input","content":[` + part + `]}`
	for input, want := range map[string]string{
		`"input":"Hi."`: turn + ",", `"input":` + part: turn + ",", `"input":[` + part + `]`: turn + ",",
		`"input":[` + turn + `]`: turn + ",", `"previous_interaction_id":"a"`: "",
	} {
		r := readAt(t, "/v1/interactions", "{"+input+"}")
		sent := r.Rewrite(transcript.Edits{Splices: []transcript.Splice{{Before: len(r.Turns), Hidden: "[" + hidden + "]"}}})
		assert.JSONEq(t, "["+want+hidden+"]", gjson.GetBytes(sent, "input").Raw, input)
	}
}

func TestAHostedToolsDataIsNoCall(t *testing.T) {
	r := readAt(t, "/v1/interactions", `{"input":"Hi."}`)
	body := rawjson.Lenient(`{"id":"a","status":"completed","steps":[
		{"type":"mcp_server_tool_call","id":"1","name":"find","arguments":{"q":"x"}},
		{"type":"mcp_server_tool_result","call_id":"1","result":{"Name":"x","type":"function_call"}},
		{"type":"model_output","content":[{"type":"text","text":"Found.","annotations":[{"type":"url_citation"}]}]}]}`)
	called, misleads := dialect.Inspect(body)
	assert.False(t, called || misleads)

	s, _, _ := assemble(t, r, string(sse.Join(r.Dialect.Events(r, body))))
	assert.JSONEq(t, body.Get("steps").Raw(), gjson.Get(s.Body(), "steps").Raw)
	reply := r.Reply(body)
	assert.Equal(t, transcript.Stopped, reply.Ending)
	require.Len(t, reply.Hosted, 1)
	assert.Contains(t, reply.Hosted[0].Result.Content.String(), `"Name"`)
}

// Ollama may put the last words, or a call, on the line that ends the stream.
func TestOllamasLastLineMayHoldAnything(t *testing.T) {
	r := readAt(t, "/api/chat", `{"model":"m","messages":[]}`)
	const line = `{"message":{"role":"assistant","content":"Last."%s},"done":true,"done_reason":"stop"}` + "\n"
	for _, calls := range []string{"", `,"tool_calls":[{"function":{"name":"f","arguments":{}}}]`} {
		requireFinishes(t, r, fmt.Sprintf(line, calls), calls)
	}
}
