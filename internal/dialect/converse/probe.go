package converse

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) ProbeStep(*dialect.Request) func(*transcript.Result) []string { return probeStep }

func probeStep(result *transcript.Result) []string {
	use := rawjson.Object("toolUseId", rawjson.Quote(result.CallID), "name", rawjson.Quote(result.Tool), "input", "{}")
	return []string{
		message("assistant", rawjson.Object("toolUse", use)),
		message("user", toolResult(result.CallID, result.Source.Get("toolResult").Get("content").Raw())),
	}
}

func (Dialect) Probe(p *rawjson.Patch, r *dialect.Request) {
	root := r.Root
	p.Drop(root, "system", "outputConfig")
	budget := root.Get("additionalModelRequestFields").Get("thinking").Get("budget_tokens")
	dialect.Shorten(p, root.Get("inferenceConfig").Get("maxTokens"), budget)
}

func (Dialect) Declare(p *rawjson.Patch, r *dialect.Request, tools []string, description string) {
	p.Set(r.Root, "toolConfig", rawjson.Object("tools", dialect.ToolList(tools, description, toolSpec)))
}

func toolSpec(members ...string) string {
	members = append(members, "inputSchema", rawjson.Object("json", dialect.NoParameters))
	return rawjson.Object("toolSpec", rawjson.Object(members...))
}
