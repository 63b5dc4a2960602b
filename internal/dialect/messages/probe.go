package messages

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) ProbeStep(r *dialect.Request) func(*transcript.Result) []string {
	reasons := wantsThinking(r)
	return func(result *transcript.Result) []string { return probeStep(result, reasons) }
}

func probeStep(result *transcript.Result, reasons bool) []string {
	step := []string{rawjson.Object("type", `"tool_use"`, "id", rawjson.Quote(result.CallID),
		"name", rawjson.Quote(result.Tool), "input", "{}")}
	if reasons {
		step = slices.Insert(step, 0, noThinking)
	}
	// The rest of the block would tie it to a toolset, to a running job, or to the prompt cache.
	alone := rawjson.Object("type", `"tool_result"`, "tool_use_id", rawjson.Quote(result.CallID),
		"content", result.Source.Get("content").Raw())
	return []string{message("assistant", step...), message("user", alone)}
}

// wantsThinking reports whether r has thinking with no real signature: its provider checks none, and may want it back.
func wantsThinking(r *dialect.Request) bool {
	// Anthropic's signatures are hundreds of characters. Others send none, or an id.
	const longestID = len(`"00000000-0000-0000-0000-000000000000"`)
	for _, turn := range slices.Backward(r.Turns) {
		if turn.Signed {
			block := turn.Source[0].Get("content").First()
			signature := block.Get("signature")
			return kind(block) == "thinking" && (!signature.Filled() || len(signature.Raw()) == longestID)
		}
	}
	return false
}

func (Dialect) Probe(p *rawjson.Patch, r *dialect.Request) {
	root := r.Root
	p.Drop(root, "tool_choice", "output_config", "output_format", "context_management", "mcp_servers", "container",
		"fallbacks", "fallback_credit_token", "cache_control")
	keepPreamble(p, root.Get("system"))
	dialect.Shorten(p, root.Get("max_tokens"), root.Get("thinking").Get("budget_tokens"))
}

func (Dialect) Declare(p *rawjson.Patch, r *dialect.Request, tools []string, description string) {
	p.Set(r.Root, "tools", dialect.ToolList(tools, description, func(members ...string) string {
		return rawjson.Object(append(members, "input_schema", dialect.NoParameters)...)
	}))
}

// keepPreamble keeps the short blocks that open a system prompt, by which a subscription knows its client.
func keepPreamble(p *rawjson.Patch, system rawjson.Value) {
	const longest = 256
	opening := true
	kept := dialect.Filter(p, system, func(block rawjson.Value) bool {
		p.Drop(block, "cache_control")
		opening = opening && len(block.Get("text").Raw()) <= longest
		return opening
	})
	if kept == 0 {
		p.Remove(system)
	}
}
