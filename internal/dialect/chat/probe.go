package chat

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) ProbeStep(r *dialect.Request) func(*transcript.Result) []string {
	signed, reasons := slices.ContainsFunc(r.Turns, signsCalls), slices.ContainsFunc(r.Turns, hasReasoning)
	return func(result *transcript.Result) []string { return probeStep(result, signed, reasons) }
}

func probeStep(result *transcript.Result, signed, reasons bool) []string {
	function := rawjson.Object("name", rawjson.Quote(result.Tool), "arguments", `"{}"`)
	turn := []string{"role", `"assistant"`, "content", "null"}
	if result.Source.Get("role").Str() == "function" {
		turn = append(turn, "function_call", function)
	} else {
		call := []string{"id", rawjson.Quote(result.CallID), "type", `"function"`, "function", function}
		// Gemini signs only the first of parallel calls, and here each is a first.
		if signed {
			call = append(call, "extra_content", unsignedExtra)
		}
		turn = append(turn, "tool_calls", rawjson.Array(rawjson.Object(call...)))
	}
	if reasons {
		turn = append(turn, "reasoning_content", dialect.Placeholder)
	}
	return []string{rawjson.Object(turn...), result.Source.Raw()}
}

func hasReasoning(turn transcript.Turn) bool {
	return turn.Source[0].Get("reasoning_content").Exists()
}

func signsCalls(turn transcript.Turn) bool {
	return len(turn.Calls) > 0 && signature(&turn.Calls[0]).Exists()
}

func (Dialect) Probe(p *rawjson.Patch, r *dialect.Request) {
	root := r.Root
	p.Drop(root, "n", "tool_choice", "function_call", "parallel_tool_calls", "response_format", "prediction",
		"audio", "modalities", "min_tokens", "web_search_options", "cache_control")
	// A gateway's web plugin would make a paid search for each probe.
	dialect.Filter(p, root.Get("plugins"), func(plugin rawjson.Value) bool { return plugin.Get("id").Str() != "web" })
	// A gateway turns an effort into a budget of its own, which the limit must exceed.
	if !root.Get("reasoning").Get("effort").Or(root.Get("reasoning_effort")).Exists() {
		budget := root.Get("reasoning").Get("max_tokens").Or(root.Get("thinking").Get("budget_tokens"))
		dialect.Shorten(p, root.Get("max_tokens"), budget)
		dialect.Shorten(p, root.Get("max_completion_tokens"), budget)
	}
}

func (Dialect) Declare(p *rawjson.Patch, r *dialect.Request, tools []string, description string) {
	function := func(members ...string) string {
		return rawjson.Object(append(members, "parameters", dialect.NoParameters)...)
	}
	if r.Root.Get("functions").Exists() {
		p.Set(r.Root, "functions", dialect.ToolList(tools, description, function))
		return
	}
	p.Set(r.Root, "tools", dialect.ToolList(tools, description, func(members ...string) string {
		return rawjson.Object("type", `"function"`, "function", function(members...))
	}))
}
