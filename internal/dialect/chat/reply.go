package chat

import (
	"strconv"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	choices, usage := body.Get("choices"), body.Get("usage")
	message := choices.First().Get("message")
	reply := transcript.Reply{
		ID:    body.Get("id").Str(),
		Text:  transcript.Content(message.Get("content")).String(),
		Calls: calls(message),
		Usage: transcript.Usage{Input: usage.Get("prompt_tokens").Int(), Output: usage.Get("completion_tokens").Int()},
	}
	var normal bool
	switch choices.First().Get("finish_reason").Str() {
	case "stop", "end_turn", "eos":
		normal = true
	case "tool_calls", "function_call":
		normal = len(reply.Calls) > 0
	}
	normal = normal && choices.Len() == 1 && message.IsObject() && !message.Get("refusal").Filled() && !message.Get("audio").Exists()
	reply.Ending = dialect.Ending(normal, reply.Calls)
	return reply
}

func (Dialect) History(body rawjson.Value) string {
	message := body.Get("choices").First().Get("message")
	content := message.Get("content").Raw()
	if transcript.Blank(transcript.Content(message.Get("content")).String()) {
		content = dialect.Placeholder
	}
	// Strict servers refuse a reply's other fields in a request.
	turn := []string{"role", `"assistant"`, "content", content}
	for _, key := range []string{"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "extra_content"} {
		if v := message.Get(key); v.Filled() {
			turn = append(turn, key, v.Raw())
		}
	}
	return rawjson.Array(rawjson.Object(turn...))
}

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	choice := body.Get("choices").First()
	message := choice.Get("message")
	for _, call := range a.DropCalls {
		p.Remove(call)
	}
	if len(a.DropCalls) > 0 && len(a.DropCalls) == len(calls(message)) {
		p.Drop(message, "tool_calls")
		p.Set(choice, "finish_reason", `"stop"`)
	}
	if a.DropText {
		p.Drop(message, "annotations")
		p.Replace(choice.Get("logprobs"), "null")
	}
	switch content := message.Get("content"); {
	case content.IsArray():
		dialect.Filter(p, content, func(part rawjson.Value) bool { return !a.DropText || !part.Get("text").Exists() })
		if a.Text != "" {
			p.Append(content, rawjson.Object("type", `"text"`, "text", rawjson.Quote(a.Text)))
		}
	case a.DropText && a.Text == "":
		p.Set(message, "content", "null")
	case a.DropText:
		p.Set(message, "content", rawjson.Quote(a.Text))
	case a.Text != "":
		p.Set(message, "content", rawjson.Quote(content.Str()+a.Text))
	}
}

func (Dialect) Compose(a dialect.Answer) string {
	message := rawjson.Object("role", `"assistant"`, "content", rawjson.Quote(a.Text))
	return rawjson.Object(
		"id", rawjson.Quote(dialect.FreshID("chatcmpl-")),
		"object", `"chat.completion"`,
		"created", strconv.FormatInt(time.Now().Unix(), 10),
		"model", rawjson.Quote(a.Model),
		"choices", rawjson.Array(rawjson.Object("index", "0", "message", message, "finish_reason", `"stop"`)),
		"usage", dialect.Usage(a.Usage, "prompt_tokens", "completion_tokens", "total_tokens"),
	)
}

func (Dialect) Error(status int, message string) string {
	return rawjson.Object("error", dialect.OpenAIError(status, message))
}
