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

func (Dialect) Withdraw(p *rawjson.Patch, repair transcript.Repair) {
	p.Replace(repair.Part.Source, textBlock(repair.Text))
}

func (Dialect) Garbled(call *transcript.Call) bool { return !call.Arguments.Value().IsObject() }

func (d Dialect) EmptyArguments(p *rawjson.Patch, call *transcript.Call) {
	d.SetArguments(p, call, "{}")
}

func (Dialect) Reasons(turn *transcript.Turn) bool { return turn.Signed }

func (d Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	d.Change(p, turn, transcript.Unsign)
}

// Lacks is false, since Bedrock takes no stand-in for a signature or for reasoning.
func (Dialect) Lacks(*transcript.Turn, transcript.Defect) bool { return false }

func (Dialect) StandIn(*rawjson.Patch, *transcript.Turn, transcript.Defect, transcript.Change) {}
