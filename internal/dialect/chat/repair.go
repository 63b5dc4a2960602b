package chat

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Layout() transcript.Layout {
	return transcript.Layout{Content: "content", Strings: true, Calls: "tool_calls", Quotes: true}
}

func (Dialect) Part(source rawjson.Value) transcript.Part {
	switch kind := source.Get("type").Str(); kind {
	case "text":
		return transcript.Part{Kind: transcript.TextPart, Data: source.Get("text")}
	case "image_url", "video_url":
		url := source.Get(kind)
		return transcript.Part{Kind: transcript.MediaPart, Data: dialect.DataURL(url.Get("url").Or(url))}
	case "file":
		return transcript.Part{Kind: transcript.MediaPart, Data: source.Get(kind).Get("file_data")}
	case "input_audio":
		return transcript.Part{Kind: transcript.MediaPart, Data: source.Get(kind).Get("data")}
	}
	return transcript.Part{}
}

// Garbled takes an object for well formed too: a few servers want the arguments that way.
func (Dialect) Garbled(call *transcript.Call) bool {
	arguments := call.Arguments.Value()
	return !call.Source.Get("custom").Exists() && !arguments.IsObject() && !dialect.IsObjectText(arguments)
}

// reasoningKeys are where servers and gateways put a message's reasoning.
var reasoningKeys = []string{"reasoning_content", "reasoning", "reasoning_text", "reasoning_details", "thinking_blocks"}

// signature returns the thought signature that Gemini's compatible endpoint puts on a call.
func signature(call *transcript.Call) rawjson.Value {
	extra := call.Source.Get("extra_content")
	return extra.Get("google").Or(extra.Get("vertex")).Get("thought_signature")
}

func (Dialect) Reasons(turn *transcript.Turn) bool {
	for _, key := range reasoningKeys {
		if turn.Source[0].Get(key).Exists() {
			return true
		}
	}
	return len(turn.Calls) > 0 && signature(&turn.Calls[0]).Exists()
}

func (Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	p.Drop(turn.Source[0], reasoningKeys...)
	for i := range turn.Calls {
		p.Replace(signature(&turn.Calls[i]), dialect.NoSignature)
	}
}

func (Dialect) Lacks(turn *transcript.Turn, defect transcript.Defect) bool {
	if defect == transcript.MissingSignature {
		return !signature(&turn.Calls[0]).Filled()
	}
	return !turn.Source[0].Get("reasoning_content").Filled()
}

func (d Dialect) StandIn(p *rawjson.Patch, turn *transcript.Turn, defect transcript.Defect, _ transcript.Change) {
	switch {
	case !d.Lacks(turn, defect):
	case defect == transcript.MissingSignature:
		p.Set(turn.Calls[0].Source, "extra_content", unsignedExtra)
	default:
		p.Set(turn.Source[0], "reasoning_content", dialect.Placeholder)
	}
}

const unsignedExtra = `{"google":{"thought_signature":` + dialect.NoSignature + `}}`
