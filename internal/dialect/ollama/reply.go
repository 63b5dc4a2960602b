package ollama

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func toolCall(id, tool, arguments string) string {
	function := rawjson.Object("name", rawjson.Quote(tool), "arguments", arguments)
	return rawjson.Object("id", optional(id), "function", function)
}

// message returns one of the model's. Content is never left out, since clients expect a string.
func message(text, thinking string, calls ...string) string {
	var list string
	if len(calls) > 0 {
		list = rawjson.Array(calls...)
	}
	return rawjson.Object("role", `"assistant"`, "content", rawjson.Quote(text), "thinking", optional(thinking),
		"tool_calls", list)
}

// numbered returns calls as JSON, each with its place for its index.
func numbered(calls []rawjson.Value) (raws []string) {
	for i, call := range calls {
		raws = append(raws, dialect.Edited(call, func(p *rawjson.Patch) {
			p.Replace(call.Get("function").Get("index"), strconv.Itoa(i))
		}))
	}
	return raws
}

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	said := body.Get("message")
	reply := transcript.Reply{
		Text: said.Get("content").Str(), Calls: chat.Calls(said), Media: said.Get("images").Filled(),
		Usage: transcript.Usage{Input: body.Get("prompt_eval_count").Int(), Output: body.Get("eval_count").Int()},
	}
	var normal bool
	switch body.Get("done_reason").Str() {
	case "stop", "tool_calls", "": // servers that imitate Ollama give the other two
		normal = body.Get("done").True()
	case "length", "load", "unload", "content_filter":
	default:
		reply.Strange = true
	}
	reply.Ending = dialect.Ending(normal, reply.Calls)
	return reply
}

func (Dialect) History(body rawjson.Value) string {
	said := body.Get("message")
	text, calls := said.Get("content").Str(), dialect.Raws(said.Get("tool_calls"))
	if transcript.Blank(text) && len(calls) == 0 {
		text = transcript.Placeholder
	}
	return rawjson.Array(message(text, said.Get("thinking").Str(), calls...))
}

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	said := body.Get("message")
	if len(a.DropCalls)+len(a.AddCalls) > 0 {
		kept := slices.DeleteFunc(dialect.Sources(chat.Calls(said)), func(call rawjson.Value) bool {
			return slices.Contains(a.DropCalls, call)
		})
		p.Drop(said, "tool_calls", "function_call")
		if kept = append(kept, a.AddCalls...); len(kept) > 0 {
			p.Set(said, "tool_calls", rawjson.Array(numbered(kept)...))
		}
		p.Replace(body.Get("done_reason"), `"stop"`)
	}
	if a.DropText {
		p.Drop(body, "logprobs")
		p.Set(said, "content", rawjson.Quote(a.Text))
	} else if a.Text != "" {
		p.Set(said, "content", rawjson.Quote(said.Get("content").Str()+a.Text))
	}
}

func (Dialect) SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string) {
	p.Set(call.Source.Get("function"), "arguments", arguments)
}

func (Dialect) NewCall(tool, arguments string) string {
	return toolCall(dialect.FreshID("call_"), tool, arguments)
}

func now() string { return rawjson.Quote(time.Now().UTC().Format(time.RFC3339Nano)) }

func (Dialect) Compose(a dialect.Answer) string {
	from := a.From.Get("message")
	said := rawjson.Object("role", `"assistant"`, "content", cmp.Or(from.Get("content").Raw(), rawjson.Quote(a.Text)),
		"images", from.Get("images").Raw())
	return rawjson.Object("model", rawjson.Quote(a.Model), "created_at", now(), "message", said,
		"done", "true", "done_reason", `"stop"`,
		"prompt_eval_count", strconv.Itoa(a.Usage.Input), "eval_count", strconv.Itoa(a.Usage.Output))
}

func (Dialect) Error(_ int, message string) string {
	return rawjson.Object("error", rawjson.Quote(message))
}
