package converse

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func contentOf(body rawjson.Value) rawjson.Value {
	return body.Get("output").Get("message").Get("content")
}

// textOf returns what the user sees of a block.
func textOf(block rawjson.Value) string {
	if cited := block.Get("citationsContent"); cited.Exists() {
		return transcript.Content(cited.Get("content")).String()
	}
	return block.Get("text").Str()
}

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	usage := body.Get("usage")
	reply := transcript.Reply{Usage: transcript.Usage{Output: usage.Get("outputTokens").Int()}}
	for _, key := range []string{"inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"} {
		reply.Usage.Input += usage.Get(key).Int()
	}
	var text strings.Builder
	for block := range contentOf(body).Items() {
		reply.Interwoven = reply.Interwoven || text.Len() > 0 && isReasoning(block)
		reply.Cited = reply.Cited || block.Get("citationsContent").Exists()
		reply.Media = reply.Media || block.Get("image").Exists()
		text.WriteString(textOf(block))
	}
	reply.Text = text.String()

	own := transcript.Transcript{Turns: []transcript.Turn{readBlocks(contentOf(body))}}
	own.Pair()
	for _, call := range own.Turns[0].Calls {
		if call.Hosted {
			reply.Hosted = append(reply.Hosted, call)
		} else {
			reply.Calls = append(reply.Calls, call)
		}
	}
	// An answer that a guardrail has masked is left as it is, but its calls are as good as any.
	reason, called := body.Get("stopReason").Str(), len(reply.Calls) > 0
	reply.Ending = dialect.Ending(reason == "end_turn" || called && (reason == "tool_use" || reason == "guardrail_intervened"), reply.Calls)
	return reply
}

func (Dialect) History(body rawjson.Value) string {
	var blocks []string
	spoke := false
	for block := range contentOf(body).Items() {
		if !isText(block) || !transcript.Blank(textOf(block)) {
			blocks, spoke = append(blocks, block.Raw()), spoke || !isReasoning(block)
		}
	}
	if !spoke {
		blocks = append(blocks, textBlock(transcript.Placeholder))
	}
	return rawjson.Array(message("assistant", blocks...))
}

func stopReason(called bool) string {
	if called {
		return `"tool_use"`
	}
	return `"end_turn"`
}

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	content := contentOf(body)
	var firstCall, last rawjson.Value
	dialect.Filter(p, content, func(block rawjson.Value) bool {
		if slices.Contains(a.DropCalls, block) || a.DropText && isText(block) {
			return false
		}
		if last = block; forRuntime(block) {
			firstCall = firstCall.Or(block)
		}
		return true
	})
	if len(a.DropCalls)+len(a.AddCalls) > 0 {
		p.Set(body, "stopReason", stopReason(firstCall.Exists() || len(a.AddCalls) > 0))
	}
	switch {
	case a.Text == "":
	case firstCall.Exists():
		p.Insert(firstCall, textBlock(a.Text))
	case last.Get("text").Exists():
		p.Set(last, "text", rawjson.Quote(last.Get("text").Str()+a.Text))
	default:
		p.Append(content, textBlock(a.Text))
	}
	for _, call := range a.AddCalls {
		p.Append(content, call.Raw())
	}
}

func (Dialect) SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string) {
	p.Set(call.Source.Get("toolUse"), "input", arguments)
}

func (Dialect) NewCall(tool, arguments string) string {
	id := rawjson.Quote(dialect.FreshID("tooluse_"))
	return rawjson.Object("toolUse", rawjson.Object("toolUseId", id, "name", rawjson.Quote(tool), "input", arguments))
}

func (Dialect) Compose(a dialect.Answer) string {
	var blocks []string
	for block := range contentOf(a.From).Items() {
		if isText(block) || block.Get("image").Exists() {
			blocks = append(blocks, block.Raw())
		}
	}
	if len(blocks) == 0 && !transcript.Blank(a.Text) {
		blocks = []string{textBlock(a.Text)}
	}
	return rawjson.Object(
		"output", rawjson.Object("message", message("assistant", blocks...)),
		"stopReason", stopReason(false),
		"usage", dialect.Usage(a.Usage, "inputTokens", "outputTokens", "totalTokens"),
		"metrics", `{"latencyMs":0}`,
	)
}
