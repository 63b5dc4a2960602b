package messages

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// noThinking serves providers that want thinking beside each call, and check no signature.
const noThinking = `{"type":"thinking","thinking":` + dialect.Placeholder + `,"signature":""}`

func (Dialect) Layout() transcript.Layout {
	return transcript.Layout{Content: "content", Strings: true, Nested: true, System: "system"}
}

func (Dialect) Part(block rawjson.Value) transcript.Part {
	switch k := kind(block); {
	case k == "text":
		return transcript.Part{Kind: transcript.TextPart, Data: block.Get("text")}
	case isThinking(block):
		return transcript.Part{Kind: transcript.ReasoningPart}
	case k != "image" && k != "document":
		return transcript.Part{}
	}
	switch source := block.Get("source"); kind(source) {
	case "base64":
		return transcript.Part{Kind: transcript.MediaPart, Data: source.Get("data"), Type: source.Get("media_type")}
	case "url", "file":
		return transcript.Part{Kind: transcript.MediaPart}
	}
	return transcript.Part{} // a document of plain text is the user's writing
}

// withdraw keeps the file's mark for the prompt cache.
func withdraw(p *rawjson.Patch, repair transcript.Repair) {
	cache := repair.Part.Source.Get("cache_control").Raw()
	p.Replace(
		repair.Part.Source,
		rawjson.Object("type", `"text"`, "text", rawjson.Quote(repair.Text), "cache_control", cache),
	)
}

func (d Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	d.Change(p, turn, transcript.Unsign)
}

func (Dialect) Lacks(turn *transcript.Turn, defect transcript.Defect) bool {
	return defect == transcript.MissingReasoning && !turn.Signed
}

func (Dialect) StandIn(p *rawjson.Patch, turn *transcript.Turn, defect transcript.Defect, change transcript.Change) {
	switch content := turn.Source[0].Get("content"); {
	case defect != transcript.MissingReasoning || turn.Signed && change == transcript.Keep:
	case content.IsString():
		p.Replace(content, rawjson.Array(noThinking, textBlock(content.Str())))
	default:
		p.Insert(content.First(), noThinking)
	}
}
