package replies

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// decode returns JSON in the form that the library takes, and whether it is cheap enough to work on.
func decode(text string) (value any, ok bool) {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	return value, err == nil && weigh(value) <= maxValues
}

// weigh counts the values in v. The library works numbers out in full, so one such as 1e999999 is too heavy alone.
func weigh(v any) int {
	weight := 1
	switch v := v.(type) {
	case map[string]any:
		for _, member := range v {
			weight += weigh(member)
		}
	case []any:
		for _, item := range v {
			weight += weigh(item)
		}
	case json.Number:
		if _, exponent, _ := strings.Cut(strings.ToLower(string(v)), "e"); len(v) > 400 || len(exponent) > len("+308") {
			weight += maxValues
		}
	}
	return weight
}

var (
	// These keywords hold a subschema or a list of them, and those after hold subschemas by name.
	nesting = []string{
		"items", "prefixItems", "additionalProperties", "unevaluatedProperties", "unevaluatedItems", "contains",
		"propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	}
	naming = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}

	pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
)

// standardise rewrites a schema, from any of the forms that providers take, as one of draft 2020-12. Where runtimes
// differ on a keyword, it takes the laxer reading. Each subschema gets a format, which stands for what it costs to
// apply. Standardise returns those, and whether every reference is to one of the subschemas.
func standardise(root any) (costs map[string]int, closed bool) {
	w := walk{places: map[string]bool{}, costs: map[string]int{}}
	w.visit(root, "#")
	return w.costs, !slices.ContainsFunc(w.references, func(reference string) bool { return !w.places[reference] })
}

type walk struct {
	places     map[string]bool
	references []string
	costs      map[string]int
}

func (w *walk) visit(v any, place string) {
	list, _ := v.([]any)
	for i, item := range list {
		w.visit(item, place+"/"+strconv.Itoa(i))
	}
	s, ok := v.(map[string]any)
	if !ok {
		return
	}
	w.places[place] = true
	for _, key := range []string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if reference, ok := s[key].(string); ok {
			w.references = append(w.references, reference)
		}
	}
	relax(s)
	cost := 1
	for _, key := range nesting {
		branches, _ := s[key].([]any)
		cost += len(branches)
		w.visit(s[key], place+"/"+key)
	}
	format := "cost-" + strconv.Itoa(cost)
	s["format"], w.costs[format] = format, cost
	for _, key := range naming {
		named, _ := s[key].(map[string]any)
		for name, member := range named {
			w.visit(member, place+"/"+key+"/"+pointerEscapes.Replace(name))
		}
	}
}

// relax standardises the keywords of one subschema.
func relax(s map[string]any) {
	// Each language has its own regular expressions, and its own idea of a format.
	for _, key := range []string{"$schema", "$id", "pattern", "format"} {
		delete(s, key)
	}
	if name, ok := s["type"].(string); ok {
		s["type"] = strings.ToLower(name) // Gemini's are in capitals
	}
	if (s["type"] == "integer" || s["type"] == "number") && allStrings(s["enum"]) {
		delete(s, "enum") // Gemini lists the values of every type as strings
	}
	// Generators write oneOf for unions whose members overlap, and runtimes take the first that fits.
	if members, ok := s["oneOf"]; ok && s["anyOf"] == nil {
		s["anyOf"] = members
		delete(s, "oneOf")
	}
	// For OpenAI's strict mode, generators list optional parameters as required too. Their runtimes do without them.
	if required, ok := s["required"].([]any); ok {
		properties, _ := s["properties"].(map[string]any)
		s["required"] = slices.DeleteFunc(required, func(v any) bool {
			name, _ := v.(string)
			return optional(properties[name])
		})
	}
	// A default of null is what is left of an optional type where a provider takes no unions.
	if value, ok := s["default"]; s["nullable"] == true || ok && value == nil {
		allowNull(s)
	}
}

// optional reports whether a subschema has a default, or names null among its types.
func optional(v any) bool {
	s, _ := v.(map[string]any)
	_, hasDefault := s["default"]
	types, _ := s["type"].([]any)
	anyOf, _ := s["anyOf"].([]any)
	oneOf, _ := s["oneOf"].([]any)
	return hasDefault || s["nullable"] == true || s["type"] == "null" || slices.Contains(types, "null") ||
		slices.ContainsFunc(slices.Concat(anyOf, oneOf), optional)
}

func allStrings(v any) bool {
	list, _ := v.([]any)
	return !slices.ContainsFunc(list, func(item any) bool { _, ok := item.(string); return !ok })
}

// allowNull puts what s demands of a value under the condition that it is not null.
func allowNull(s map[string]any) {
	demands := maps.Clone(s)
	maps.DeleteFunc(s, func(key string, _ any) bool { return key != "$defs" && key != "definitions" })
	for _, key := range []string{"$defs", "definitions", "nullable", "default"} {
		delete(demands, key)
	}
	s["if"], s["else"] = map[string]any{"type": "null"}, demands
}
