package gemini

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) ProbeStep(*dialect.Request) func(*transcript.Result) []string { return probeStep }

func probeStep(result *transcript.Result) []string {
	id := functionResponse.of(result.Source).Get("id").Raw()
	call := rawjson.Object("id", id, "name", rawjson.Quote(result.Tool), "args", "{}")
	part := rawjson.Object(functionCall.camel, call, thoughtSignature.camel, dialect.NoSignature)
	return []string{content("model", part), content("user", result.Source.Raw())}
}

func (Dialect) Probe(p *rawjson.Patch, r *dialect.Request) {
	for _, k := range []key{systemInstruction, toolConfig, cachedContent} {
		p.Remove(k.of(r.Root))
	}
	thinking := generationConfig.of(r.Root).Either("thinkingConfig", "thinking_config")
	p.Drop(r.Root, generationConfig.snake)
	p.Set(r.Root, generationConfig.camel, rawjson.Object("maxOutputTokens", dialect.ProbeLimit, "thinkingConfig", thinking.Raw()))
}

func (Dialect) Declare(p *rawjson.Patch, r *dialect.Request, tools []string, description string) {
	functions := dialect.ToolList(tools, description, rawjson.Object)
	p.Set(r.Root, "tools", rawjson.Array(rawjson.Object(declarations.camel, functions)))
}
