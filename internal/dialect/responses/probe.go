package responses

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) ProbeStep(r *dialect.Request) func(*transcript.Result) []string {
	reasons := wantsReasoning(r)
	return func(result *transcript.Result) []string { return probeStep(result, reasons) }
}

func probeStep(result *transcript.Result, reasons bool) []string {
	output := result.Source.Get("output").Raw()
	if !isPlainOutput(result.Source) && !result.Source.Get("output").IsString() {
		output = rawjson.Quote(output)
	}
	step := []string{
		bareCall(transcript.Call{ID: result.CallID, Tool: result.Tool}),
		rawjson.Object("type", `"function_call_output"`, "call_id", rawjson.Quote(result.CallID), "output", output),
	}
	if reasons {
		step = slices.Insert(step, 0, noReasoning)
	}
	return step
}

// wantsReasoning reports whether r's latest reasoning is plain text, which its provider may want back.
func wantsReasoning(r *dialect.Request) bool {
	for _, turn := range slices.Backward(r.Turns) {
		if len(turn.Source) > 0 && kind(turn.Source[0]) == "reasoning" {
			return kind(turn.Source[0].Get("content").First()) == "reasoning_text"
		}
	}
	return false
}

func (Dialect) Probe(p *rawjson.Patch, r *dialect.Request) {
	root := r.Root
	p.Drop(root, "previous_response_id", "conversation",
		"prompt", "tool_choice", "parallel_tool_calls", "text", "context_management")
	p.Replace(root.Get("instructions"), `"Answer briefly."`) // some servers insist on them
	dialect.Shorten(p, root.Get("max_output_tokens"), root.Get("reasoning").Get("max_tokens"))
}

// Declare adds no list where there is none, since compaction takes no tools.
func (Dialect) Declare(p *rawjson.Patch, r *dialect.Request, tools []string, description string) {
	p.Replace(r.Root.Get("tools"), dialect.ToolList(tools, description, func(members ...string) string {
		members = slices.Concat([]string{"type", `"function"`}, members, []string{"parameters", dialect.NoParameters})
		return rawjson.Object(members...)
	}))
}
