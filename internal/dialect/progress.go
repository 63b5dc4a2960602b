package dialect

import (
	"iter"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

// This file follows the progress of a reply in any dialect: what the model writes, and why it stops.

// Written yields the text, reasoning and arguments that an event adds to its reply.
func Written(data rawjson.Value) iter.Seq[string] {
	return func(yield func(string) bool) {
		written(choices(data).Or(data.Get("delta")).Or(data.Get("message")), yield)
	}
}

// choices returns the list of a reply's alternatives, in a dialect that has one.
func choices(body rawjson.Value) rawjson.Value {
	return body.Get("choices").Or(body.Get("candidates")).Or(body.Get("response").Get("candidates"))
}

func written(v rawjson.Value, yield func(string) bool) bool {
	if v.IsString() {
		return yield(v.Str())
	}
	for item := range v.Items() {
		if !written(item, yield) {
			return false
		}
	}
	for key, member := range v.Members() {
		switch key {
		case "delta", "content", "parts", "text", "thinking", "reasoning", "reasoning_content", "reasoningContent",
			"tool_calls", "function", "arguments", "partial_json", "toolUse", "input":
			if !written(member, yield) {
				return false
			}
		}
	}
	return true
}

// FinishReason returns the provider's own word for why a whole reply ended, or "".
func FinishReason(body rawjson.Value) string {
	choice := choices(body).First()
	return choice.Either("finish_reason", "finishReason").Or(body.Either("stop_reason", "stopReason")).
		Or(body.Get("incomplete_details").Get("reason")).Or(body.Get("done_reason")).Str()
}

// Interruptible is a Stream that can be ended in the middle of its text, so that more can be added.
type Interruptible interface {
	// Interrupt returns the events that make a stop turn of what has come, or none if they cannot.
	Interrupt() []sse.Event
}
