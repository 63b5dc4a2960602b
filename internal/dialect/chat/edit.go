package chat

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) SetAside(p *rawjson.Patch, _ *dialect.Request, result *transcript.Result, notice string) {
	content := rawjson.Quote(notice)
	if mark := dialect.LastCacheMark(result.Content.Value()); mark.Exists() {
		content = rawjson.Array(rawjson.Object("type", `"text"`, "text", content, "cache_control", mark.Raw()))
	}
	p.Set(result.Source, "content", content)
}

func (Dialect) Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	message := turn.Source[0]
	p.Drop(message, "thinking_blocks")
	// An encrypted detail is Gemini's signature, which a call cannot do without.
	details := message.Get("reasoning_details")
	if dialect.Filter(p, details, func(detail rawjson.Value) bool {
		return !fromAnthropic(detail) && (change < transcript.Clear || detail.Get("data").Exists())
	}) == 0 && details.Filled() {
		p.Remove(details)
	}
	if change < transcript.Clear {
		return
	}
	p.Drop(message, "reasoning", "reasoning_text", "refusal", "annotations")
	// DeepSeek refuses a call whose reasoning is missing or empty.
	if reasoning := message.Get("reasoning_content"); reasoning.Filled() {
		p.Replace(reasoning, dialect.Placeholder)
	}
	if len(turn.Calls) == 0 {
		p.Set(message, "content", dialect.Placeholder)
	} else if content := message.Get("content"); content.Filled() {
		p.Replace(content, "null")
	}
	for _, call := range turn.Calls {
		clearArguments(p, call)
	}
}

func clearArguments(p *rawjson.Patch, call transcript.Call) {
	if arguments := call.Arguments.Value(); arguments.IsObject() {
		p.Replace(arguments, "{}")
	} else {
		p.Replace(arguments, `"{}"`)
	}
}

func (Dialect) Narrow(p *rawjson.Patch, r *dialect.Request, offer []string) {
	offered := func(tool rawjson.Value) bool { return slices.Contains(offer, name(tool)) }
	dialect.Filter(p, tools(r.Root), offered)
	choice := r.Root.Get("tool_choice").Or(r.Root.Get("function_call"))
	if allowed := choice.Get("allowed_tools"); allowed.Exists() {
		dialect.Filter(p, allowed.Get("tools"), offered)
	} else if choice.IsObject() && !offered(choice) {
		p.Replace(choice, `"auto"`)
	}
}
