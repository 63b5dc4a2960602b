package messages

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func textBlock(text string) string {
	return rawjson.Object("type", `"text"`, "text", rawjson.Quote(text))
}

func message(role string, blocks ...string) string {
	return rawjson.Object("role", rawjson.Quote(role), "content", rawjson.Array(blocks...))
}

func (Dialect) SetAside(p *rawjson.Patch, r *dialect.Request, result *transcript.Result, notice string) {
	if kind(result.Source) == "tool_result" {
		p.Set(result.Source, "content", rawjson.Quote(notice))
		if mark := dialect.LastCacheMark(result.Content.Value()); mark.Exists() {
			p.Set(result.Source, "cache_control", result.Source.Get("cache_control").Or(mark).Raw())
		}
		return
	}
	// The provider validates a hosted result, so the notice stands beside the model's text instead.
	p.Replace(result.Source, textBlock(notice))
	if result.Call != nil {
		p.Remove(result.Call.Source)
	}
	dropCitations(p, r, result)
}

// dropCitations removes the citations that point into a hosted result.
func dropCitations(p *rawjson.Patch, r *dialect.Request, result *transcript.Result) {
	content := result.Source.Get("content")
	urls := map[string]bool{}
	for page := range content.Items() {
		urls[page.Get("url").Str()] = true
	}
	// A fetched page is cited as a document by its position, which removing it shifts.
	fetched := content.Get("url").Exists()
	for _, turn := range r.Turns[result.Turn:] {
		for block := range turn.Source[0].Get("content").Items() {
			citations := block.Get("citations")
			if citations.IsArray() && dialect.Filter(p, citations, func(citation rawjson.Value) bool {
				if url := citation.Get("url"); url.Exists() {
					return !urls[url.Str()]
				}
				return !fetched
			}) == 0 {
				p.Remove(citations)
			}
		}
	}
}

func (Dialect) Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	content, clearing := turn.Source[0].Get("content"), change == transcript.Clear
	if !content.IsArray() {
		if clearing {
			p.Replace(content, dialect.Placeholder)
		}
		return
	}
	if dialect.Filter(p, content, func(block rawjson.Value) bool {
		return !isThinking(block) && (!clearing || kind(block) != "text")
	}) == 0 {
		p.Append(content, textBlock(transcript.Placeholder))
	}
	for _, call := range turn.Calls {
		if clearing {
			p.Replace(call.Arguments.Value(), "{}")
		}
	}
}

func (Dialect) Narrow(p *rawjson.Patch, r *dialect.Request, offer []string) {
	if choice := r.Root.Get("tool_choice"); kind(choice) == "tool" && !slices.Contains(offer, choice.Get("name").Str()) {
		p.Replace(choice, `{"type":"auto"}`)
	}
}
