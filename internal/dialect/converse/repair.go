package converse

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Layout() transcript.Layout { return transcript.Layout{Content: "content", Nested: true} }

func (Dialect) Part(block rawjson.Value) transcript.Part {
	switch file := block.Get("image").Or(block.Get("document")).Or(block.Get("video")).Or(block.Get("audio")); {
	case block.Get("text").Exists():
		return transcript.Part{Kind: transcript.TextPart, Data: block.Get("text")}
	case isReasoning(block):
		return transcript.Part{Kind: transcript.ReasoningPart}
	case file.Exists() && !file.Get("source").Get("text").Exists(): // a document of plain text is the user's writing
		return transcript.Part{Kind: transcript.MediaPart, Data: file.Get("source").Get("bytes"), Type: file.Get("format")}
	}
	return transcript.Part{}
}

func (Dialect) ResultParts(result *transcript.Result) rawjson.Value {
	return result.Source.Get("toolResult").Get("content")
}

func (Dialect) TextPart(_ transcript.Role, text string) string { return textBlock(text) }

func (d Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	d.Change(p, turn, transcript.Unsign)
}
