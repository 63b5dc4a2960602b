package responses

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// noReasoning serves providers that want reasoning in plain text beside each call.
const noReasoning = `{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":` +
	dialect.Placeholder + `}]}`

func (Dialect) Layout() transcript.Layout {
	return transcript.Layout{
		Content: "content", Strings: true, Loose: true, Quotes: true,
		ItemType: `"message"`, System: "instructions", HostedResult: "program_output",
	}
}

func (Dialect) Part(source rawjson.Value) transcript.Part {
	switch kind(source) {
	case "input_text", "output_text":
		return transcript.Part{Kind: transcript.TextPart, Data: source.Get("text")}
	case "input_image":
		return transcript.Part{Kind: transcript.MediaPart, Data: dialect.DataURL(source.Get("image_url"))}
	case "input_file":
		return transcript.Part{Kind: transcript.MediaPart, Data: source.Get("file_data")}
	}
	return transcript.Part{}
}

func (Dialect) TextPart(role transcript.Role, text string) string {
	if role == transcript.Assistant {
		return textPart(text)
	}
	return rawjson.Object("type", `"input_text"`, "text", rawjson.Quote(text))
}

func (Dialect) Garbled(call *transcript.Call) bool {
	return kind(call.Source) == functionCall && !dialect.IsObjectText(call.Arguments.Value())
}

func isReasoning(item rawjson.Value) bool {
	return kind(item) == "reasoning" || isReference(item) && strings.HasPrefix(item.Get("id").Str(), "rs")
}

// Reasons counts an item's id too, which ties it to reasoning that the runtime may have lost.
func (Dialect) Reasons(turn *transcript.Turn) bool {
	return slices.ContainsFunc(turn.Source, func(item rawjson.Value) bool {
		return isReasoning(item) || !isReference(item) && item.Get("call_id").Exists() && item.Get("id").Exists()
	})
}

func (d Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	d.Change(p, turn, transcript.Unsign)
}

func (Dialect) Lacks(turn *transcript.Turn, defect transcript.Defect) bool {
	return defect == transcript.MissingReasoning && !slices.ContainsFunc(turn.Source, isReasoning)
}

func (d Dialect) StandIn(p *rawjson.Patch, turn *transcript.Turn, defect transcript.Defect, change transcript.Change) {
	if d.Lacks(turn, defect) || defect == transcript.MissingReasoning && change != transcript.Keep {
		p.Insert(turn.Source[0], noReasoning)
	}
}
