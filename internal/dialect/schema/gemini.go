package schema

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// geminiKeywords are all that Gemini takes under `parameters`.
var geminiKeywords = strings.Fields(`type format title description nullable enum items minItems maxItems properties
	required minProperties maxProperties minLength maxLength pattern example anyOf propertyOrdering default
	minimum maximum`)

// SuitsGemini reports whether a schema keeps to the part of OpenAPI that Gemini takes under `parameters`.
func SuitsGemini(root rawjson.Value) bool {
	suits := true
	walk(root, func(s rawjson.Value) { suits = suits && plainKeywords(s) && complete(s) })
	return suits
}

func plainKeywords(s rawjson.Value) bool {
	for key := range s.Members() {
		if !slices.Contains(geminiKeywords, key) {
			return false
		}
	}
	for value := range s.Get("enum").Items() {
		if value.Str() == "" || !allows(s, "string") {
			return false
		}
	}
	return !allows(s, "string") || slices.Contains([]string{"", "enum", "date-time"}, s.Get("format").Str())
}

// complete reports whether s has one type, and says what a value of that type holds.
func complete(s rawjson.Value) bool {
	for name := range s.Get("required").Items() {
		if !s.Get("properties").Get(name.Str()).Exists() {
			return false
		}
	}
	switch {
	case allows(s, "array") && !s.Get("items").IsObject(), allows(s, "object") && !s.Get("properties").Filled():
		return false
	case s.Get("anyOf").Exists():
		return !s.Get("type").Exists()
	}
	return s.Get("type").IsString()
}

// FromGemini respells what Gemini's own schemas write differently: a type in capitals, and `nullable`.
func FromGemini(p *rawjson.Patch, root rawjson.Value) {
	walk(root, func(s rawjson.Value) {
		kind := s.Get("type")
		p.Replace(kind, strings.ToLower(kind.Raw()))
		if kind.IsString() && s.Get("nullable").True() {
			p.Replace(kind, rawjson.Array(strings.ToLower(kind.Raw()), `"null"`))
			p.Drop(s, "nullable")
		}
	})
}
