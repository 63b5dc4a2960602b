// Package chat is the OpenAI Chat Completions dialect.
package chat

import (
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect implements dialect.Dialect.
type Dialect struct {
	dialect.Usual
	dialect.SSE
}

func (Dialect) Name() string { return "chat" }

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	return dialect.Endpoint{}, strings.HasSuffix(path, "/chat/completions")
}

func (d Dialect) Read(r *dialect.Request) {
	root := r.Root
	r.History = root.Get("messages")
	r.Turns = d.Turns(r.History)
	r.Model = root.Get("model").Str()
	r.Stream = root.Get("stream").True()
	r.Alternatives = root.Get("n").Int() > 1
	r.WantsJSON = strings.HasPrefix(root.Get("response_format").Get("type").Str(), "json")
	r.Session = dialect.Session(root)

	choice := root.Get("tool_choice").Or(root.Get("function_call"))
	r.MustCall = choice.Str() == "required" || choice.Str() == "any" || name(choice) != "" ||
		choice.Get("allowed_tools").Get("mode").Str() == "required"
	if choice.Str() != "none" {
		for tool := range choice.Get("allowed_tools").Get("tools").Or(tools(root)).Items() {
			r.Tools = append(r.Tools, name(tool))
		}
	}
}

func tools(root rawjson.Value) rawjson.Value { return root.Get("tools").Or(root.Get("functions")) }

// inner returns the part of a tool, call or choice that has its name. The legacy forms are flat.
func inner(v rawjson.Value) rawjson.Value { return v.Get("function").Or(v.Get("custom")).Or(v) }

func name(v rawjson.Value) string { return inner(v).Get("name").Str() }

func (Dialect) Turns(history rawjson.Value) []transcript.Turn {
	items := dialect.List(history)
	turns := make([]transcript.Turn, len(items))
	for i, message := range items {
		turn := &turns[i]
		turn.Source = items[i : i+1]
		content := message.Get("content")
		turn.Text = transcript.Content(content)
		switch message.Get("role").Str() {
		case "user":
			turn.Role, turn.Attachments = transcript.User, dialect.Attachments(content)
		case "assistant":
			turn.Role, turn.Calls, turn.Signed = transcript.Assistant, calls(message), signed(message)
		case "tool", "function":
			turn.Role, turn.Text = transcript.Tool, transcript.Text{}
			turn.Results = []transcript.Result{{
				CallID:  message.Get("tool_call_id").Str(),
				Tool:    message.Get("name").Str(),
				Content: transcript.Content(content),
				IsError: message.Get("is_error").True(),
				Source:  message,
			}}
		}
	}
	return turns
}

// Calls reads those of a message.
func Calls(message rawjson.Value) []transcript.Call { return calls(message) }

func calls(message rawjson.Value) []transcript.Call {
	var found []transcript.Call
	add := func(call rawjson.Value) {
		if !call.IsObject() || !call.Filled() {
			return
		}
		f := inner(call)
		found = append(found, transcript.Call{
			ID:        call.Get("id").Str(),
			Tool:      f.Get("name").Str(),
			Arguments: transcript.Content(f.Get("arguments").Or(f.Get("input"))),
			FreeText:  call.Get("custom").Exists(),
			Source:    call,
		})
	}
	for call := range message.Get("tool_calls").Items() {
		add(call)
	}
	if old := message.Get("function_call"); dialect.Says(old) {
		add(old)
	}
	return found
}

// signed reports whether a gateway carries Anthropic's thinking in message.
func signed(message rawjson.Value) bool {
	for detail := range message.Get("reasoning_details").Items() {
		if fromAnthropic(detail) {
			return true
		}
	}
	return message.Get("thinking_blocks").Filled()
}

func fromAnthropic(detail rawjson.Value) bool {
	return strings.HasPrefix(detail.Get("format").Str(), "anthropic")
}
