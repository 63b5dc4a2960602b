package interactions

import (
	"cmp"
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// noThought is what the API takes in place of the signed thought before a turn's calls.
const noThought = `{"type":"thought","signature":` + dialect.NoSignature + `}`

func textPart(text string) string {
	return rawjson.Object("type", `"text"`, "text", rawjson.Quote(text))
}

func step(kind string, parts ...string) string {
	return rawjson.Object("type", rawjson.Quote(kind), "content", rawjson.Array(parts...))
}

func callStep(id, tool, arguments string) string {
	return rawjson.Object("type", rawjson.Quote(functionCall), "id", rawjson.Quote(id), "name", rawjson.Quote(tool),
		"arguments", arguments)
}

func (Dialect) Result(call *transcript.Call, text string) string {
	return rawjson.Object("type", rawjson.Quote(functionResult), "call_id", rawjson.Quote(call.ID),
		"name", rawjson.Quote(call.Tool), "is_error", "true", "result", rawjson.Quote(text))
}

func (Dialect) SetID(p *rawjson.Patch, source rawjson.Value, id string) {
	dialect.SetString(p, source.Get("call_id").Or(source.Get("id")), id)
}

func (Dialect) SetAside(p *rawjson.Patch, _ *dialect.Request, result *transcript.Result, notice string) {
	p.Set(result.Source, "result", rawjson.Quote(notice))
}

// Change leaves signatures alone unless it clears: they are not bound to the history.
func (d Dialect) Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	if change < transcript.Clear {
		return
	}
	for _, item := range turn.Source {
		if kind(item) != functionCall {
			p.Remove(item)
			continue
		}
		p.Set(item, "arguments", "{}")
		p.Replace(item.Get("signature"), dialect.NoSignature)
	}
	switch {
	case turn.FirstCall() == nil:
		p.Insert(turn.Source[0], step(modelOutput, textPart(transcript.Placeholder)))
	case signed(turn):
		p.Insert(turn.Source[0], noThought)
	}
}

func (Dialect) Narrow(p *rawjson.Patch, r *dialect.Request, offer []string) {
	offered := func(tool rawjson.Value) bool { return slices.Contains(offer, cmp.Or(tool.Str(), toolName(tool))) }
	dialect.Filter(p, r.Root.Get("tools"), offered)
	dialect.Filter(p, toolChoice(r.Root).Get("allowed_tools").Get("tools"), offered)
}

// signature returns that of a thought or a call. Those of the provider's own tools have no stand-in.
func signature(item rawjson.Value) rawjson.Value {
	if k := kind(item); k != thought && k != functionCall {
		return rawjson.Value{}
	}
	return item.Get("signature")
}

func signed(turn *transcript.Turn) bool {
	return slices.ContainsFunc(turn.Source, func(item rawjson.Value) bool { return signature(item).Filled() })
}

func (Dialect) Reasons(turn *transcript.Turn) bool {
	return slices.ContainsFunc(turn.Source, func(item rawjson.Value) bool {
		return signature(item).Filled() && signature(item).Raw() != dialect.NoSignature
	})
}

func (Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	for _, item := range turn.Source {
		p.Replace(signature(item), dialect.NoSignature)
	}
}

func (Dialect) Lacks(turn *transcript.Turn, defect transcript.Defect) bool {
	return defect == transcript.MissingSignature && !signed(turn)
}

func (d Dialect) StandIn(p *rawjson.Patch, turn *transcript.Turn, defect transcript.Defect, _ transcript.Change) {
	if d.Lacks(turn, defect) {
		p.Insert(turn.Source[0], noThought)
	}
}

func (Dialect) ProbeStep(*dialect.Request) func(*transcript.Result) []string {
	return func(result *transcript.Result) []string {
		return []string{noThought, callStep(result.CallID, result.Tool, "{}"), result.Source.Raw()}
	}
}

func (Dialect) Probe(p *rawjson.Patch, r *dialect.Request) {
	p.Drop(r.Root, "previous_interaction_id", "continuation_token", "cached_content", "system_instruction",
		"response_format", "response_mime_type", "response_modalities", "environment", "webhook_config")
	level := r.Root.Get("generation_config").Get("thinking_level").Raw()
	p.Set(r.Root, "generation_config", rawjson.Object("max_output_tokens", dialect.ProbeLimit, "thinking_level", level))
	p.Set(r.Root, "store", "false")
}

func (Dialect) Declare(p *rawjson.Patch, r *dialect.Request, tools []string, description string) {
	p.Set(r.Root, "tools", dialect.ToolList(tools, description, func(members ...string) string {
		return rawjson.Object(append(members, "type", `"function"`, "parameters", dialect.NoParameters)...)
	}))
}
