package dialect

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Toolbox reads the request's tools. No two dialects use one key for different things, so this knows them all.
func (r *Request) Toolbox() transcript.Toolbox {
	root := r.Root
	box := toolbox{Schemas: map[string]rawjson.Value{}}
	box.Open = root.Either("cachedContent", "cached_content").Or(root.Get("prompt")).Or(root.Get("mcp_servers")).Filled()
	box.add(root.Get("tools").Or(root.Get("functions")).Or(root.Get("toolConfig").Get("tools")))
	for item := range root.Get("input").Items() {
		if kind := item.Get("type").Str(); kind == "additional_tools" || kind == "tool_search_output" {
			box.Open = true
			box.add(item.Get("tools"))
		}
	}
	return transcript.Toolbox(box)
}

type toolbox transcript.Toolbox

var schemaKeys = [...]string{"parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema"}

func (b *toolbox) add(tools rawjson.Value) {
	for tool := range tools.Items() {
		if group := tool.Either("functionDeclarations", "function_declarations").Or(tool.Get("tools")); group.IsArray() {
			b.add(group)
		} else if !tool.Get("cachePoint").Exists() {
			b.declare(tool)
		}
	}
}

func (b *toolbox) declare(tool rawjson.Value) {
	spec := tool.Get("function").Or(tool.Get("custom")).Or(tool.Get("toolSpec")).Or(tool)
	name, kind := spec.Get("name").Str(), tool.Get("type").Str()
	builtIn := name == "" || kind != "" && kind != "function" && kind != "custom"
	b.Open = b.Open || builtIn || tool.Get("defer_loading").Or(spec.Get("defer_loading")).True()
	schema := spec.Get("inputSchema").Get("json")
	for _, key := range schemaKeys {
		schema = schema.Or(spec.Get(key))
	}
	if _, twice := b.Schemas[name]; twice || builtIn {
		schema = rawjson.Value{}
	}
	b.Schemas[name] = schema
}
