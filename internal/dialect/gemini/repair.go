package gemini

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

var (
	inlineFile = key{"inlineData", "inline_data"}
	linkedFile = key{"fileData", "file_data"}
	mediaType  = key{"mimeType", "mime_type"}
)

func (Dialect) Layout() transcript.Layout {
	return transcript.Layout{
		Content: "parts", Nested: true, Signs: true, Model: "model", FullSchema: "parametersJsonSchema",
	}
}

func (Dialect) Part(source rawjson.Value) transcript.Part {
	switch file := inlineFile.of(source); {
	case file.Exists():
		return transcript.Part{Kind: transcript.MediaPart, Data: file.Get("data"), Type: mediaType.of(file)}
	case linkedFile.of(source).Exists():
		return transcript.Part{Kind: transcript.MediaPart}
	case source.Get("thought").True():
		return transcript.Part{Kind: transcript.ReasoningPart}
	case source.Get("text").Exists() && !thoughtSignature.of(source).Exists(): // an empty text may carry one
		return transcript.Part{Kind: transcript.TextPart, Data: source.Get("text")}
	}
	return transcript.Part{}
}

func (Dialect) ResultParts(result *transcript.Result) rawjson.Value {
	return functionResponse.of(result.Source).Get("parts")
}

func (Dialect) TextPart(_ transcript.Role, text string) string { return textPart(text) }

// withdraw puts the notice for a result's file in its response, since its parts take no text.
func withdraw(p *rawjson.Patch, repair transcript.Repair) {
	if repair.Result == nil {
		p.Replace(repair.Part.Source, textPart(repair.Text))
		return
	}
	p.Remove(repair.Part.Source)
	result := functionResponse.of(repair.Result.Source)
	if response := result.Get("response"); response.IsObject() {
		p.Set(response, "notice", rawjson.Quote(repair.Text))
		file := inlineFile.of(repair.Part.Source).Or(linkedFile.of(repair.Part.Source))
		replaceRefs(p, response, file.Either("displayName", "display_name").Str(), rawjson.Quote(repair.Text))
	} else {
		p.Set(result, "response", rawjson.Object("notice", rawjson.Quote(repair.Text)))
	}
}

// replaceRefs puts raw in place of each reference under v to the file of that name.
func replaceRefs(p *rawjson.Patch, v rawjson.Value, name, raw string) {
	if ref := v.Get("$ref"); ref.IsString() && ref.Str() == name {
		p.Replace(v, rawjson.Object("removed", raw))
		return
	}
	for item := range v.Items() {
		replaceRefs(p, item, name, raw)
	}
	for _, member := range v.Members() {
		replaceRefs(p, member, name, raw)
	}
}

func (Dialect) Garbled(call *transcript.Call) bool {
	arguments := call.Arguments.Value()
	return arguments.Exists() && !arguments.IsObject()
}

func (Dialect) Reasons(turn *transcript.Turn) bool {
	for _, item := range turn.Source {
		for part := range item.Get("parts").Items() {
			if signature := thoughtSignature.of(part); signature.Filled() && signature.Raw() != dialect.NoSignature {
				return true
			}
		}
	}
	return false
}

// DropReasoning replaces signatures, since a call or an empty text cannot do without one.
func (Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	for _, item := range turn.Source {
		for part := range item.Get("parts").Items() {
			p.Replace(thoughtSignature.of(part), dialect.NoSignature)
		}
	}
}

func (Dialect) Lacks(turn *transcript.Turn, defect transcript.Defect) bool {
	return defect == transcript.MissingSignature && !thoughtSignature.of(turn.Calls[0].Source).Filled()
}

func (d Dialect) StandIn(p *rawjson.Patch, turn *transcript.Turn, defect transcript.Defect, _ transcript.Change) {
	if d.Lacks(turn, defect) {
		call := turn.Calls[0].Source
		p.Drop(call, thoughtSignature.snake)
		p.Set(call, thoughtSignature.camel, dialect.NoSignature)
	}
}
