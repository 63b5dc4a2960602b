package chat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	choices, usage := body.Get("choices"), body.Get("usage")
	message := choices.First().Get("message")
	reply := transcript.Reply{
		ID:      body.Get("id").Str(),
		Text:    transcript.Content(message.Get("content")).String(),
		Several: choices.Len() > 1,
		Usage:   transcript.Usage{Input: usage.Get("prompt_tokens").Int(), Output: usage.Get("completion_tokens").Int()},
	}
	for choice := range choices.Items() {
		reply.Calls = append(reply.Calls, calls(choice.Get("message"))...)
	}
	reply.Media, reply.Cited = message.Get("images").Filled() || dialect.Says(message.Get("audio")), message.Get("annotations").Filled()
	var normal bool
	switch reason, _, _ := strings.Cut(choices.First().Get("finish_reason").Str(), ":"); strings.ToLower(reason) {
	case "stop", "end_turn", "eos", "eos_token", "complete", "": // some servers give no reason
		normal = true
	case "tool_calls", "tool_call", "tool_use", "function_call":
		normal = len(reply.Calls) > 0
	case "length", "max_tokens", "model_length", "content_filter", "sensitive", "refusal", "error", "stop_sequence":
	default:
		reply.Strange = true
	}
	normal = normal && choices.Len() == 1 && message.IsObject() && !message.Get("refusal").Filled() && !dialect.Says(message.Get("audio"))
	reply.Ending = dialect.Ending(normal, reply.Calls)
	return reply
}

// echoedKeys hold the reasoning that a provider wants back with its turn.
var echoedKeys = []string{"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "extra_content"}

func (Dialect) History(body rawjson.Value) string {
	message := body.Get("choices").First().Get("message")
	content, made := message.Get("content").Raw(), message.Get("tool_calls")
	if transcript.Blank(transcript.Content(message.Get("content")).String()) {
		if content = dialect.Placeholder; len(calls(message)) > 0 {
			content = "null"
		}
	}
	// Strict servers refuse a reply's other fields in a request.
	turn := []string{"role", `"assistant"`, "content", content}
	if made.Filled() {
		turn = append(turn, "tool_calls", dialect.Edited(made, func(p *rawjson.Patch) {
			for call := range made.Items() {
				p.Drop(call, "index")
			}
		}))
	}
	for _, key := range append([]string{"function_call"}, echoedKeys...) {
		if v := message.Get(key); dialect.Says(v) {
			turn = append(turn, key, v.Raw())
		}
	}
	return rawjson.Array(rawjson.Object(turn...))
}

func (Dialect) SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string) {
	if old := call.Arguments.Value(); old.IsObject() {
		p.Replace(old, arguments)
	} else {
		p.Set(inner(call.Source), "arguments", rawjson.Quote(arguments))
	}
}

// amendCalls gives a choice the calls that a leaves it.
func amendCalls(p *rawjson.Patch, choice rawjson.Value, a dialect.Amendment) {
	message := choice.Get("message")
	own := dialect.Sources(calls(message))
	kept := append(slices.DeleteFunc(slices.Clone(own), func(call rawjson.Value) bool { return slices.Contains(a.DropCalls, call) }), a.AddCalls...)
	raws := make([]string, len(kept))
	for i, call := range kept {
		raws[i] = dialect.Edited(call, func(p *rawjson.Patch) {
			p.Replace(call.Get("index"), strconv.Itoa(i))
			// Gemini signs only the first call of a turn, and refuses a first call that is not signed.
			if i == 0 && len(own) > 0 && own[0].Get("extra_content").Exists() && !call.Get("extra_content").Exists() {
				p.Set(call, "extra_content", own[0].Get("extra_content").Raw())
			}
		})
	}
	switch {
	case len(kept) == 0:
		p.Drop(message, "tool_calls", "function_call")
	case legacy(kept[0]):
		p.Set(message, "function_call", raws[0])
	default:
		p.Set(message, "tool_calls", rawjson.Array(raws...))
	}
	p.Set(choice, "finish_reason", finishReason(kept))
}

func legacy(call rawjson.Value) bool { return inner(call) == call }

func finishReason(calls []rawjson.Value) string {
	switch {
	case len(calls) == 0:
		return `"stop"`
	case legacy(calls[0]):
		return `"function_call"`
	}
	return `"tool_calls"`
}

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	choice := body.Get("choices").First()
	message := choice.Get("message")
	if len(a.DropCalls)+len(a.AddCalls) > 0 {
		amendCalls(p, choice, a)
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

// padding returns blank reasoning if the conversation's turns have some, since DeepSeek then refuses a turn without.
func padding(a dialect.Answer) string {
	turns := append(dialect.List(a.Request.Get("messages")), a.Like.Get("choices").First().Get("message"))
	if slices.ContainsFunc(turns, func(turn rawjson.Value) bool { return turn.Get("reasoning_content").IsString() }) {
		return `" "`
	}
	return ""
}

func (Dialect) NewCall(tool, arguments string) string {
	function := rawjson.Object("name", rawjson.Quote(tool), "arguments", rawjson.Quote(arguments))
	return rawjson.Object("id", rawjson.Quote(dialect.FreshID("call_")), "type", `"function"`, "function", function)
}

func (Dialect) Compose(a dialect.Answer) string {
	from := a.From.Get("choices").First().Get("message")
	message := rawjson.Object("role", `"assistant"`, "content", cmp.Or(from.Get("content").Raw(), rawjson.Quote(a.Text)),
		"annotations", from.Get("annotations").Raw(), "images", from.Get("images").Raw(), "reasoning_content", padding(a))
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
