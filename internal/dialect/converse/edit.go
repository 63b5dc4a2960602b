package converse

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func textBlock(text string) string { return rawjson.Object("text", rawjson.Quote(text)) }

func message(role string, blocks ...string) string {
	return rawjson.Object("role", rawjson.Quote(role), "content", rawjson.Array(blocks...))
}

func toolResult(id, content string) string {
	return rawjson.Object("toolResult", rawjson.Object("toolUseId", rawjson.Quote(id), "content", content))
}

// Result sets no status, which only some families of models take.
func (Dialect) Result(call *transcript.Call, text string) string {
	return toolResult(call.ID, rawjson.Array(textBlock(text)))
}

func (Dialect) SetID(p *rawjson.Patch, source rawjson.Value, id string) {
	dialect.SetString(p, source.Get("toolUse").Or(source.Get("toolResult")).Get("toolUseId"), id)
}

func (Dialect) SetAside(p *rawjson.Patch, r *dialect.Request, result *transcript.Result, notice string) {
	switch {
	case result.Call != nil && result.Call.Hosted:
		p.Remove(result.Call.Source)
		p.Replace(result.Source, textBlock(notice))
	case r.Turns[result.Turn].Role == transcript.Assistant: // a hosted result whose call is gone
		p.Replace(result.Source, textBlock(notice))
	default:
		p.Set(result.Source.Get("toolResult"), "content", rawjson.Array(textBlock(notice)))
	}
}

func (d Dialect) Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	content, clearing := turn.Source[0].Get("content"), change == transcript.Clear
	left := 0
	dialect.Filter(p, content, func(block rawjson.Value) bool {
		keep := !isReasoning(block) && (!clearing || !isText(block))
		if keep && !block.Get("cachePoint").Exists() {
			left++
		}
		return keep
	})
	if left == 0 {
		p.Insert(content.First(), textBlock(transcript.Placeholder))
	}
	for i := 0; clearing && i < len(turn.Calls); i++ {
		d.SetArguments(p, &turn.Calls[i], "{}")
	}
}

func (Dialect) Narrow(p *rawjson.Patch, r *dialect.Request, offer []string) {
	choice := r.Root.Get("toolConfig").Get("toolChoice")
	if name := choice.Get("tool").Get("name"); name.Exists() && !slices.Contains(offer, name.Str()) {
		p.Remove(choice)
	}
}
