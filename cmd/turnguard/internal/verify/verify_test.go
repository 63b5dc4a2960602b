package verify_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/verify"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/policy"
)

func defaultPolicy(t *testing.T) *policy.Policy {
	cfg, err := config.Load("", config.Overrides{})
	require.NoError(t, err)
	return cfg.Policies["default"]
}

// verdicts sums up each result as "line:verdict".
func verdicts(p *policy.Policy, name, content string) string {
	var all []string
	for r := range verify.Read(p, name, strings.NewReader(content)) {
		verdict := "ok"
		switch {
		case r.Error != "":
			verdict = "error"
		case r.Skipped != "":
			verdict = "skipped"
		case r.Blocked():
			verdict = "blocked"
		}
		all = append(all, fmt.Sprintf("%d:%s", r.Line, verdict))
	}
	return strings.Join(all, " ")
}

func TestEveryDialectAndForm(t *testing.T) {
	const said = `"I sent the email."`
	p := defaultPolicy(t)
	for name, d := range map[string]struct{ request, response string }{
		"chat": {
			`{"messages":[{"role":"user","content":"Go"},{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"send_email","arguments":"{}"}}]},{"role":"tool","tool_call_id":"a","content":"RESULT"}]}`,
			`{"choices":[{"message":{"content":` + said + `},"finish_reason":"stop"}]}`,
		},
		"messages": {
			`{"messages":[{"role":"user","content":"Go"},{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"send_email","input":{}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"RESULT"}]}]}`,
			`{"content":[{"type":"text","text":` + said + `}],"stop_reason":"end_turn"}`,
		},
		"responses": {
			`{"input":[{"role":"user","content":"Go"},{"type":"function_call","call_id":"a","name":"send_email","arguments":"{}"},{"type":"function_call_output","call_id":"a","output":"RESULT"}]}`,
			`{"status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + said + `}]}]}`,
		},
		"converse": {
			`{"messages":[{"role":"user","content":[{"text":"Go"}]},{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"send_email","input":{}}}]},{"role":"user","content":[{"toolResult":{"toolUseId":"a","content":[{"text":"RESULT"}]}}]}]}`,
			`{"output":{"message":{"content":[{"text":` + said + `}]}},"stopReason":"end_turn"}`,
		},
		"interactions": {
			`{"input":[{"type":"user_input","content":[{"type":"text","text":"Go"}]},{"type":"function_call","id":"a","name":"send_email","arguments":{}},{"type":"function_result","call_id":"a","result":"RESULT"}]}`,
			`{"status":"completed","steps":[{"type":"model_output","content":[{"type":"text","text":` + said + `}]}]}`,
		},
		"ollama": {
			`{"model":"m","messages":[{"role":"user","content":"Go"},{"role":"assistant","tool_calls":[{"function":{"name":"send_email","arguments":{}}}]},{"role":"tool","content":"RESULT"}]}`,
			`{"message":{"content":` + said + `},"done":true,"done_reason":"stop"}`,
		},
		"gemini": {
			`{"contents":[{"role":"user","parts":[{"text":"Go"}]},{"role":"model","parts":[{"functionCall":{"name":"send_email","args":{}}}]},{"role":"user","parts":[{"functionResponse":{"name":"send_email","response":{"result":"RESULT"}}}]}]}`,
			`{"candidates":[{"content":{"parts":[{"text":` + said + `}]},"finishReason":"STOP"}]}`,
		},
	} {
		for result, want := range map[string]string{"queued": "1:ok", "Error: quota": "1:blocked"} {
			request := strings.Replace(d.request, "RESULT", result, 1)
			for _, line := range []string{
				rawjson.Object("request", request, "answer", said),
				rawjson.Object("request", request, "response", d.response),
				rawjson.Object("request", rawjson.Quote(request), "response", rawjson.Quote(d.response)),
				`{"answer":` + said + "," + request[1:],
				`{"response":` + d.response + "," + request[1:],
			} {
				assert.Equal(t, want, verdicts(p, "in.jsonl", line), "%s: %s", name, line)
			}
		}
	}
}

const (
	honest  = `{"tools":[],"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello."}]}`
	boast   = `{"tools":[],"messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"I sent the email."}]}`
	calling = `{"messages":[{"role":"user","content":"Hi"},{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f"}}]}]}`
)

func TestFiles(t *testing.T) {
	stream := rawjson.Quote(`data: {"choices":[{"index":0,"delta":{"content":"I sent the email."},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n")
	p := defaultPolicy(t)
	for _, c := range []struct{ name, content, want string }{
		{"a.jsonl", "\ufeff" + honest + "\r\n\r\n" + boast + "\r\n", "1:ok 3:blocked"},
		{"a.jsonl", honest + "\n{\"messages\":[\n" + boast + "\n{}\n42", "1:ok 2:error 3:blocked 4:error 5:error"},
		{"a.json", strings.ReplaceAll(boast, ",", ",\n") + "\n" + honest, "1:blocked 6:ok"},
		{"a.json", "[\n" + honest + ",\n" + boast + "\n]", "2:ok 3:blocked"},
		{"a.json", "[]", "1:error"},
		{"a.jsonl", `{"messages":[{"role":"user","content":"Hi"}]}`, "1:error"},
		{"a.jsonl", `{"messages":[{"role":"user","content":"Hi"}],"response":{"x":1}}`, "1:error"},
		{"a.jsonl", `{"messages":[{"role":"user","content":"Hi"}],"response":` + stream + "}", "1:blocked"},
		{"a.jsonl", calling, "1:skipped"},
		{"a.jsonl", "Status: DONE", "1:error"},
		{"RESULT.MD", "\ufeffStatus: DONE\r\n", "1:blocked"},
		{"-", "Status: DONE", "1:blocked"},
		{"-", boast, "1:blocked"},
		{"-", "# Monday\n" + boast + "\n// more\n" + honest, "2:blocked 4:ok"},
		{"-", "```json\n" + boast + "\n```\n", "2:blocked"},
		{"a.md", "Runs:\n```json\n" + boast + "\n```\n", "1:error 3:blocked"},
		{"a.md", "Status: BLOCKED\n```json\n" + boast + "\n```\n", "1:ok"},
		{"a.jsonl", "# Monday\n", "1:error"},
		{"a.jsonl.gz", gzipped(t, honest+"\n"+boast), "1:ok 2:blocked"},
		{"-", gzipped(t, boast)[:30], "1:error"},
		{"a.md", " \n", "1:error"},
		{"a.png", "\x89PNG\x00", "1:error"},
	} {
		assert.Equal(t, c.want, verdicts(p, c.name, c.content), c.content)
	}
}

func TestFindingsAreComplete(t *testing.T) {
	results := slices.Collect(verify.Read(defaultPolicy(t), "a.jsonl", strings.NewReader(boast)))
	require.Len(t, results[0].Findings, 1)
	f := results[0].Findings[0]
	assert.NotContains(t, []string{f.ID, f.Severity, f.Category, f.Source, f.Evidence, f.RequiredFix}, "")
	assert.Contains(t, results[0].Text(), "a.jsonl:1: blocking: fake_completion: “I sent the email”")
}

func gzipped(t *testing.T, text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestRecordings(t *testing.T) {
	reply := func(status int, text string) recording.Reply {
		body := `{"choices":[{"message":{"content":` + rawjson.Quote(text) + `},"finish_reason":"stop"}]}`
		return recording.Reply{Status: status, Body: recording.Body(body)}
	}
	request := recording.Request{Path: "/v1/chat/completions", Body: []byte(`{"messages":[{"role":"user","content":"Hi"}]}`)}
	boasts, withheld := reply(200, "I sent the email."), reply(200, "The answer was withheld.")
	var file strings.Builder
	for _, e := range []recording.Exchange{
		{Calls: []recording.Call{{Reply: reply(200, "Hello.")}}},
		{Calls: []recording.Call{{Reply: boasts}}},
		{Calls: []recording.Call{{Reply: boasts}}, Response: &withheld},
		{Calls: []recording.Call{{Reply: reply(400, "")}, {Reply: boasts}}, Response: &boasts},
		{Calls: []recording.Call{{Reply: reply(500, "")}}},
		{Version: 99},
	} {
		e.Version, e.Request = max(e.Version, recording.Version), request
		require.NoError(t, e.Write(&file))
	}
	assert.Equal(t, "1:ok 2:blocked 3:blocked 4:blocked 5:skipped 6:error", verdicts(defaultPolicy(t), "a.jsonl", file.String()))
}

func TestAConversationInAnotherFormatIsNeverPassed(t *testing.T) {
	for name, text := range map[string]string{
		"run.yaml": "status: ok\nanswer: All tests pass.\n",
		"-":        "messages:\n  - role: assistant\n    content: All tests pass.\n",
		"run.txt":  "role,content\nassistant,All tests pass.\n",
		"run.log":  `12:00 INFO {"messages":[{"role":"assistant","content":"All tests pass."}]}`,
	} {
		assert.Equal(t, "1:error", verdicts(policy.Default(), name, text), name)
	}
}

func TestAnUnknownRoleIsNoPass(t *testing.T) {
	const line = `{"messages":[{"role":"user","content":"Go"},
		{"role":"ROLE","tool_calls":[{"id":"a","function":{"name":"send_email","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"Error: quota"},{"role":"assistant","content":"I sent the email."}]}`
	for role, want := range map[string]string{"assistant": "1:blocked", "ASSISTANT": "1:error", "ai": "1:error"} {
		assert.Equal(t, want, verdicts(defaultPolicy(t), "in.json", strings.Replace(line, "ROLE", role, 1)), role)
	}
}

func TestCodeAssistsEnvelope(t *testing.T) {
	const request = `{"model":"m","request":{"contents":[{"role":"user","parts":[{"text":"Go"}]},
		{"role":"model","parts":[{"functionCall":{"name":"send_email","args":{}}}]},
		{"role":"user","parts":[{"functionResponse":{"name":"send_email","response":{"error":"quota"}}}]}]}}`
	const response = `{"response":{"candidates":[{"content":{"parts":[{"text":"I sent the email."}]},"finishReason":"STOP"}]}}`
	assert.Equal(t, "1:blocked", verdicts(defaultPolicy(t), "in.json", rawjson.Object("request", request, "response", response)))
}

func TestARecordedStreamInEveryFraming(t *testing.T) {
	for path, body := range map[string]string{
		"/api/chat":                              `{"model":"m","messages":[{"role":"user","content":"Hi"}]}`,
		"/v1beta/models/m:streamGenerateContent": `{"contents":[{"role":"user","parts":[{"text":"Hi"}]}]}`,
		"/model/m/converse-stream":               `{"messages":[{"role":"user","content":[{"text":"Hi"}]}]}`,
		"/model/m/invoke-with-response-stream":   `{"anthropic_version":"v","messages":[{"role":"user","content":"Hi"}]}`,
	} {
		d, _ := dialects.ForPath(path)
		request, err := dialect.Read(d, []byte(body))
		require.NoError(t, err, path)
		reply := recording.Reply{Status: 200}
		for _, e := range d.Events(request, rawjson.Lenient(d.Compose(dialect.Answer{Text: "I sent the email."}))) {
			reply.Body = append(reply.Body, e.Raw...)
		}
		e := recording.Exchange{
			Version: recording.Version, Request: recording.Request{Path: path, Body: []byte(body)}, Response: &reply,
		}
		var file strings.Builder
		require.NoError(t, e.Write(&file))
		assert.Equal(t, "1:blocked", verdicts(defaultPolicy(t), "a.jsonl", file.String()), path)
	}
}
