package messages

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	content, usage := body.Get("content"), body.Get("usage")
	reply := transcript.Reply{ID: body.Get("id").Str(), Usage: transcript.Usage{Output: usage.Get("output_tokens").Int()}}
	for _, key := range []string{"input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"} {
		reply.Usage.Input += usage.Get(key).Int()
	}
	// Citations split one sentence over several blocks, so nothing goes between them.
	var text strings.Builder
	spoke := false
	for block := range content.Items() {
		text.WriteString(block.Get("text").Str())
		reply.Interwoven = reply.Interwoven || spoke && isThinking(block)
		spoke = spoke || kind(block) == "text"
		reply.Cited = reply.Cited || block.Get("citations").Filled()
	}
	reply.Text = text.String()

	own := transcript.Transcript{Turns: []transcript.Turn{readBlocks(content, new(bool))}}
	own.Pair()
	for _, call := range own.Turns[0].Calls {
		if call.Hosted {
			reply.Hosted = append(reply.Hosted, call)
		} else {
			reply.Calls = append(reply.Calls, call)
		}
	}
	reason := body.Get("stop_reason").Str()
	reply.Ending = dialect.Ending(reason == "end_turn" || reason == "tool_use" && len(reply.Calls) > 0, reply.Calls)
	return reply
}

func (Dialect) History(body rawjson.Value) string {
	var blocks []string
	spoke := false
	content := dialect.List(body.Get("content"))
	for i, block := range content {
		switch blank := kind(block) == "text" && transcript.Blank(block.Get("text").Str()); {
		case !blank:
			blocks, spoke = append(blocks, block.Raw()), spoke || kind(block) == "text" || kind(block) == "tool_use"
		case i > 0 && slices.ContainsFunc(content[i:], isThinking):
			// Blank text is refused, and so is thinking that has moved.
			blocks = append(blocks, textBlock(transcript.Placeholder))
		}
	}
	if !spoke {
		blocks = append(blocks, textBlock(transcript.Placeholder))
	}
	return rawjson.Array(message("assistant", blocks...))
}

// waits reports whether block is a call of the provider's own, whose result is not in content. Beside a call
// for the runtime, it runs only after that. Words of the user's in between make the provider refuse the history.
func waits(content, block rawjson.Value) bool {
	return strings.HasSuffix(kind(block), "_tool_use") && !holds(content, "tool_use_id", block.Get("id"))
}

// holds reports whether a block of content has id under key.
func holds(content rawjson.Value, key string, id rawjson.Value) bool {
	return slices.ContainsFunc(dialect.List(content), func(block rawjson.Value) bool { return block.Get(key).Str() == id.Str() })
}

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	content := body.Get("content")
	var firstCall, last rawjson.Value
	leftCalls := slices.ContainsFunc(dialect.List(content), func(block rawjson.Value) bool {
		return kind(block) == "tool_use" && !slices.Contains(a.DropCalls, block)
	})
	dialect.Filter(p, content, func(block rawjson.Value) bool {
		if slices.Contains(a.DropCalls, block) || a.DropText && kind(block) == "text" || !leftCalls && waits(content, block) {
			return false
		}
		if last = block; kind(block) == "tool_use" {
			firstCall = firstCall.Or(block)
		}
		return true
	})
	if len(a.AddCalls) > 0 {
		p.Set(body, "stop_reason", `"tool_use"`)
	} else if len(a.DropCalls) > 0 && !firstCall.Exists() {
		p.Set(body, "stop_reason", `"end_turn"`)
	}
	switch {
	case a.Text == "":
	case firstCall.Exists():
		p.Insert(firstCall, textBlock(a.Text))
	case kind(last) == "text":
		// Some runtimes show only the last block.
		p.Set(last, "text", rawjson.Quote(last.Get("text").Str()+a.Text))
	default:
		p.Append(content, textBlock(a.Text))
	}
	for _, call := range a.AddCalls {
		p.Append(content, call.Raw())
	}
}

func (Dialect) SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string) {
	p.Set(call.Source, "input", arguments)
}

func (Dialect) NewCall(tool, arguments string) string {
	id := rawjson.Quote(dialect.FreshID("toolu_"))
	return rawjson.Object("type", `"tool_use"`, "id", id, "name", rawjson.Quote(tool), "input", arguments)
}

func (Dialect) Compose(a dialect.Answer) string {
	content := "[]"
	if from := a.From.Get("content"); from.Exists() {
		content = restored(from)
	} else if !transcript.Blank(a.Text) {
		content = rawjson.Array(textBlock(a.Text))
	}
	return rawjson.Object(
		"id", rawjson.Quote(dialect.FreshID("msg_")),
		"type", `"message"`,
		"role", `"assistant"`,
		"model", rawjson.Quote(a.Model),
		"content", content,
		"stop_reason", `"end_turn"`,
		"stop_sequence", "null",
		"usage", dialect.Usage(a.Usage, "input_tokens", "output_tokens", ""),
	)
}

// restored returns a reply's content without its reasoning and the runtime's calls. Citations need their
// searches beside them, and those need new ids, since upstream's history has the old ones already.
// Half of such a pair would be refused, so it is left out.
func restored(content rawjson.Value) string {
	ids := map[string]string{}
	return dialect.Edited(content, func(p *rawjson.Patch) {
		rename := func(id rawjson.Value) {
			prefix, _, _ := strings.Cut(id.Str(), "_")
			ids[id.Str()] = cmp.Or(ids[id.Str()], dialect.FreshID(prefix+"_"))
			p.Replace(id, rawjson.Quote(ids[id.Str()]))
		}
		dialect.Filter(p, content, func(block rawjson.Value) bool {
			answers := block.Get("tool_use_id")
			rename(answers.Or(block.Get("id")))
			rename(block.Get("caller").Get("tool_id"))
			return !isThinking(block) && kind(block) != "tool_use" && !waits(content, block) &&
				(!answers.Exists() || holds(content, "id", answers))
		})
	})
}

var errorTypes = map[int]string{
	http.StatusBadRequest:            "invalid_request_error",
	http.StatusUnauthorized:          "authentication_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	529:                              "overloaded_error",
}

func (Dialect) Error(status int, message string) string {
	detail := rawjson.Object("type", rawjson.Quote(cmp.Or(errorTypes[status], "api_error")), "message", rawjson.Quote(message))
	return rawjson.Object("type", `"error"`, "error", detail)
}
