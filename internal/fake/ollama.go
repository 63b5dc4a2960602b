package fake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

type ollama struct{ omitIDs bool }

// ollamaMessage has the types that Ollama decodes into, and so refuses what it does.
type ollamaMessage struct {
	Role     Role         `json:"role"`
	Content  string       `json:"content"`
	Thinking string       `json:"thinking,omitempty"`
	Images   [][]byte     `json:"images,omitempty"`
	Calls    []ollamaCall `json:"tool_calls,omitempty"`
	Tool     string       `json:"tool_name,omitempty"`
	CallID   string       `json:"tool_call_id,omitempty"`
}

type ollamaCall struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Index     int            `json:"index"`
		Name      string         `json:"name"`
		Arguments map[string]any `json:"arguments"`
	} `json:"function"`
}

func (*ollama) read(r *Request, body gjson.Result) error {
	r.Stream = body.Get("stream").Type != gjson.False
	r.MaxTokens, r.Tools = int(body.Get("options.num_predict").Int()), stringsAt(body, "tools.#.function.name")
	var messages []ollamaMessage
	if err := json.Unmarshal([]byte(body.Get("messages").Raw), &messages); err != nil {
		return err
	}
	for _, m := range messages {
		images := slices.Repeat([]string{"image"}, len(m.Images))
		if len(images) == 0 {
			images = nil
		}
		switch m.Role {
		case "system":
			r.System += m.Content
		case Tool:
			r.addResult(Result{m.CallID, m.Tool, m.Content}, images...)
		case User, Assistant:
			t := Turn{Role: m.Role, Text: m.Content, Thinking: m.Thinking, Other: images}
			for _, call := range m.Calls {
				t.Calls = append(t.Calls, Call{call.ID, call.Function.Name, string(jsonf("%s", call.Function.Arguments))})
			}
			r.Turns = append(r.Turns, t)
		default:
			return fmt.Errorf("unknown role %q", m.Role)
		}
	}
	return nil
}

func (o *ollama) render(r *Request, reply Reply) (raw, []event) {
	const start = `{"model":%s,"created_at":"2026-01-01T00:00:00Z","message":%s,`
	var events []event
	line := func(stage Stage, m ollamaMessage) {
		m.Role = Assistant
		events = append(events, event{stage: stage, data: jsonf(start+`"done":false}`, r.Model, m)})
	}
	last := func(m ollamaMessage) raw {
		// Ollama has no filter. A gateway in front of it may.
		reason := map[Stop]string{Finished: "stop", CutOff: "length", Refused: "content_filter"}[reply.Stop]
		return jsonf(start+`"done":true,"done_reason":%s,"prompt_eval_count":%s,"eval_count":%s}`,
			r.Model, m, reason, reply.InputTokens, outputTokens)
	}
	whole := ollamaMessage{Role: Assistant, Content: reply.Text, Thinking: reply.Thinking}
	for _, piece := range deltas(reply.Thinking) {
		line(Content, ollamaMessage{Thinking: piece})
	}
	for _, piece := range deltas(reply.Text) {
		line(Content, ollamaMessage{Content: piece})
	}
	for i, c := range reply.Calls {
		var call ollamaCall
		if !o.omitIDs {
			call.ID = c.ID
		}
		call.Function.Index, call.Function.Name = i, c.Name
		call.Function.Arguments, _ = gjson.Parse(c.Args).Value().(map[string]any)
		whole.Calls = append(whole.Calls, call)
		line(Calling, ollamaMessage{Calls: []ollamaCall{call}})
	}
	return last(whole), append(events, event{stage: Closing, data: last(ollamaMessage{Role: Assistant})})
}

// failure gives a stream's error the status that it would have had, where that is not the server's own fault.
func (*ollama) failure(f *Failure, _ int) (raw, event) {
	body := jsonf(`{"error":%s}`, f.Message)
	if strings.HasPrefix(f.Code, "invalid") {
		return body, event{data: jsonf(`{"error":%s,"status":%s}`, f.Message, http.StatusBadRequest)}
	}
	return body, event{data: body}
}

func (*ollama) block() *Failure {
	return &Failure{Status: http.StatusBadRequest, Message: "Content blocked: a guardrail has matched"}
}
