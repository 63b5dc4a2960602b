package gemini

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// unsigned is what the API accepts in place of a call's signature.
const unsigned = dialect.NoSignature

func textPart(text string) string { return rawjson.Object("text", rawjson.Quote(text)) }

func content(role string, parts ...string) string {
	return rawjson.Object("role", rawjson.Quote(role), "parts", rawjson.Array(parts...))
}

func (Dialect) SetAside(p *rawjson.Patch, _ *dialect.Request, result *transcript.Result, notice string) {
	response := functionResponse.of(result.Source)
	p.Set(response, "response", rawjson.Object("output", rawjson.Quote(notice)))
	p.Drop(response, "parts")
}

// Change leaves signatures alone unless it clears: they are not bound to the history.
func (Dialect) Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	if change < transcript.Clear {
		return
	}
	left := 0
	for i, item := range turn.Source {
		parts := item.Get("parts")
		kept := dialect.Filter(p, parts, func(part rawjson.Value) bool { return !part.Get("text").Exists() })
		if left += kept; left == 0 && i == len(turn.Source)-1 {
			p.Set(item, "parts", rawjson.Array(textPart(transcript.Placeholder)))
		} else if kept == 0 {
			p.Remove(item)
		}
	}
	for _, call := range turn.Calls {
		p.Replace(call.Arguments.Value(), "{}")
		// The signature is the reasoning, encrypted.
		p.Replace(thoughtSignature.of(call.Source), unsigned)
	}
}

func (Dialect) Narrow(p *rawjson.Patch, r *dialect.Request, offer []string) {
	offered := func(name rawjson.Value) bool { return slices.Contains(offer, name.Str()) }
	dialect.Filter(p, r.Root.Get("tools"), func(tool rawjson.Value) bool {
		return dialect.Filter(p, declarations.of(tool), func(d rawjson.Value) bool { return offered(d.Get("name")) }) > 0
	})
	dialect.Filter(p, allowedNames.of(callingConfig.of(toolConfig.of(r.Root))), offered)
}
