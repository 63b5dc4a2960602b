package responses

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Both kinds of call whose arguments and output are plain text.
const (
	functionCall = "function_call"
	customCall   = "custom_tool_call"
)

func assistantTurn(text string) string {
	return rawjson.Object("type", `"message"`, "role", `"assistant"`, "content", rawjson.Array(textPart(text)))
}

func textPart(text string) string {
	return rawjson.Object("type", `"output_text"`, "text", rawjson.Quote(text), "annotations", "[]")
}

// isPlainOutput reports whether item is a result that takes any text.
func isPlainOutput(item rawjson.Value) bool {
	k := strings.TrimSuffix(kind(item), "_output")
	return k == functionCall || k == customCall
}

func (d Dialect) SetAside(p *rawjson.Patch, _ *dialect.Request, result *transcript.Result, notice string) {
	switch output := result.Source.Get("output"); {
	case isPlainOutput(result.Source) || output.IsString():
		p.Set(result.Source, "output", rawjson.Quote(notice))
	case result.Call != nil && kind(result.Call.Source) == "shell_call":
		p.Replace(output, rawjson.Lenient(d.Result(result.Call, notice)).Get("output").Raw())
	}
}

// byModel is false for the items that a runtime or a server puts among the model's, such as a compaction trigger.
func byModel(item rawjson.Value) bool {
	k := kind(item)
	return isMessage(item) || isReference(item) || k == "reasoning" ||
		strings.HasSuffix(k, "_call") || strings.HasSuffix(k, "_output")
}

func (Dialect) Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	first := slices.IndexFunc(turn.Source, byModel)
	if first < 0 {
		return
	}
	// An id cannot stand without its reasoning, nor a hosted call without its id.
	for _, item := range turn.Source {
		switch {
		case !byModel(item):
		case change == transcript.Clear:
			p.Remove(item)
		case isMessage(item) || item.Get("call_id").Exists():
			p.Drop(item, "id")
		case !isReference(item) || isReasoning(item):
			p.Remove(item)
		}
	}
	if change < transcript.Clear {
		return
	}
	for _, call := range turn.Calls {
		if !call.Hosted {
			p.Replace(call.Source, bareCall(call))
		}
	}
	if turn.FirstCall() == nil {
		p.Insert(turn.Source[first], assistantTurn(transcript.Placeholder))
	}
}

// bareCall returns call with no arguments, and no id to tie it to its reasoning.
func bareCall(call transcript.Call) string {
	item := call.Source
	if arguments := call.Arguments.Value(); arguments.Exists() && (isReference(item) || !item.Exists()) {
		item = arguments.Root()
	}
	if !item.Get("call_id").Exists() {
		return rawjson.Object("type", `"`+functionCall+`"`, "call_id", rawjson.Quote(call.ID), "name", rawjson.Quote(call.Tool), "arguments", `"{}"`)
	}
	return dialect.Edited(item, func(p *rawjson.Patch) {
		p.Drop(item, "id")
		if k := kind(item); k == functionCall || k == customCall {
			p.Replace(call.Arguments.Value(), `"{}"`)
		}
	})
}

func (Dialect) Narrow(p *rawjson.Patch, r *dialect.Request, offer []string) {
	var offered func(rawjson.Value) bool
	offered = func(tool rawjson.Value) bool {
		if group := tool.Get("tools"); group.IsArray() {
			return dialect.Filter(p, group, offered) > 0
		}
		return slices.Contains(offer, toolName(tool))
	}
	offered(r.Root)
	if choice := r.Root.Get("tool_choice"); choice.IsObject() && !offered(choice) {
		p.Replace(choice, `"auto"`)
	}
}
