package dialect

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect/schema"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// A declaration is a tool with a schema, wherever its dialect puts it.
type declaration struct {
	name string
	// object holds the name and the schema. It is entry, or lies inside it.
	object, schema rawjson.Value
	// entry is the element of a list that stands for the tool, and index is its place there.
	entry rawjson.Value
	index int
}

func (d declaration) digest() string { return shortDigest(d.object.Raw()) }

func declarations(root rawjson.Value) []declaration {
	var found []declaration
	var search func(v, entry rawjson.Value, index int)
	search = func(v, entry rawjson.Value, index int) {
		s := v.Get("parameters").Or(v.Get("input_schema")).Or(v.Get("inputSchema").Get("json")).
			Or(v.Get("parametersJsonSchema")).Or(v.Get("parameters_json_schema"))
		if name := v.Get("name"); name.IsString() && s.IsObject() {
			found = append(found, declaration{name.Str(), v, s, entry, index})
			return
		}
		for i, item := range List(v) {
			search(item, item, i)
		}
		for _, member := range v.Members() {
			search(member, entry, index)
		}
	}
	for _, key := range []string{"tools", "functions", "toolConfig"} {
		search(root.Get(key), rawjson.Value{}, 0)
	}
	for item := range root.Get("input").Items() {
		search(item.Get("tools"), rawjson.Value{}, 0)
	}
	return found
}

// chosen reports whether the request's tool choice names the tool.
func chosen(root rawjson.Value, tool string) bool {
	config := root.Get("toolConfig").Or(root.Get("tool_config"))
	choice := root.Get("tool_choice").Or(root.Get("function_call")).Or(config.Get("toolChoice")).
		Or(config.Get("functionCallingConfig")).Or(config.Get("function_calling_config")).
		Or(root.Get("generation_config").Get("tool_choice"))
	return strings.Contains(choice.Raw(), rawjson.Quote(tool))
}

// each calls edit with every declaration, or with the one whose digest the rule gives.
func (w rewriting) each(edit func(declaration)) {
	for _, d := range declarations(w.Root) {
		if w.Of == "" || w.Of == d.digest() {
			edit(d)
		}
	}
}

func loosening(loosen func(*rawjson.Patch, rawjson.Value)) func(rewriting) {
	return func(w rewriting) { w.each(func(d declaration) { loosen(w.patch, d.schema) }) }
}

func (w rewriting) dropKeyword() {
	for _, d := range declarations(w.Root) {
		schema.DropKeyword(w.patch, d.schema, w.Of)
	}
}

// asJSONSchema moves a schema that goes beyond Gemini's own kind to the member that takes any.
func (w rewriting) asJSONSchema() {
	w.each(func(d declaration) {
		if w.layout.FullSchema != "" && d.schema == d.object.Get("parameters") && !schema.SuitsGemini(d.schema) {
			w.patch.Remove(d.schema)
			w.patch.Set(d.object, w.layout.FullSchema, Edited(d.schema, func(p *rawjson.Patch) {
				schema.FromGemini(p, d.schema)
			}))
		}
	})
}

func (w rewriting) notStrict() {
	w.each(func(d declaration) {
		if strict := d.object.Get("strict"); strict.True() {
			w.patch.Replace(strict, "false")
		}
	})
}

// dropTool keeps a request's only tool, and one that its tool choice names.
func (w rewriting) dropTool() {
	w.each(func(d declaration) {
		if len(w.Tools) > 1 && !chosen(w.Root, d.name) {
			w.patch.Remove(d.entry)
		}
	})
}

// uniqueTools keeps the last of the tools that are declared alike. Of two that differ, only the runtime knows its own.
func (w rewriting) uniqueTools() {
	seen := map[[3]string]bool{}
	for _, d := range slices.Backward(declarations(w.Root)) {
		alike := [3]string{d.name, d.schema.Raw(), d.object.Get("description").Raw()}
		if seen[alike] {
			w.patch.Remove(d.entry)
		}
		if seen[alike] = true; d.index == 0 {
			clear(seen) // the next list is another namespace
		}
	}
}

// addSchemas gives a function that takes no parameters a schema that says so.
func (w rewriting) addSchemas() {
	for tool := range w.Root.Get("tools").Items() {
		if f := tool.Get("function").Or(tool); tool.Get("type").Str() == "function" && !f.Get("parameters").Filled() {
			w.patch.Set(f, "parameters", `{"type":"object","properties":{}}`)
		}
	}
}

// fitDescriptions puts a tool's name in place of an empty description, and cuts one that is over the rule's limit.
func (w rewriting) fitDescriptions() {
	w.each(func(d declaration) {
		description := d.object.Get("description")
		switch text := []rune(description.Str()); {
		case len(text) == 0:
			w.patch.Set(d.object, "description", rawjson.Quote(d.name))
		case w.Limit > 0 && len(text) > w.Limit:
			w.patch.Replace(description, rawjson.Quote(string(text[:w.Limit-1])+"…"))
		}
	})
}
