// Package schema loosens the JSON Schema of a tool's parameters, for providers that take only part of
// the standard. Whatever fitted a schema still fits it afterwards, and no parameter changes its name.
package schema

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// holds says how a keyword's value contains schemas.
type holds uint8

const (
	// direct is one schema, or a list of them.
	direct holds = iota + 1
	// byName is an object whose members are schemas.
	byName
)

var nesting = map[string]holds{
	"properties": byName, "patternProperties": byName, "$defs": byName, "definitions": byName,
	"items": direct, "prefixItems": direct, "additionalProperties": direct, "propertyNames": direct,
	"anyOf": direct, "oneOf": direct, "allOf": direct, "then": direct, "else": direct,
}

// children returns the schemas directly inside s. It leaves out `not` and `if`, where looser means stricter.
func children(s rawjson.Value) (found []rawjson.Value) {
	for key, v := range s.Members() {
		switch {
		case nesting[key] == byName:
			for _, child := range v.Members() {
				found = append(found, child)
			}
		case nesting[key] == direct && v.IsArray():
			found = slices.AppendSeq(found, v.Items())
		case nesting[key] == direct:
			found = append(found, v)
		}
	}
	return found
}

func walk(s rawjson.Value, visit func(rawjson.Value)) {
	if s.IsObject() {
		visit(s)
		for _, child := range children(s) {
			walk(child, visit)
		}
	}
}

func allows(s rawjson.Value, kind string) bool {
	return strings.Contains(strings.ToLower(s.Get("type").Raw()), `"`+kind+`"`)
}

// AddItems lets each array that does not describe its items hold anything.
func AddItems(p *rawjson.Patch, root rawjson.Value) {
	walk(root, func(s rawjson.Value) {
		if allows(s, "array") && !s.Get("items").IsObject() {
			p.Set(s, "items", "{}")
		}
	})
}

// RequireOnlyDefined drops the required names that are no property, and a `required` that is no list.
func RequireOnlyDefined(p *rawjson.Patch, root rawjson.Value) {
	walk(root, func(s rawjson.Value) {
		required := s.Get("required")
		if !required.IsArray() {
			p.Remove(required)
		}
		for name := range required.Items() {
			if !s.Get("properties").Get(name.Str()).Exists() {
				p.Remove(name)
			}
		}
	})
}

// droppable are the keywords that only narrow or annotate a value, and name no parameter.
var droppable = strings.Fields(`$schema $id $comment additionalProperties unevaluatedProperties propertyNames
	patternProperties minProperties maxProperties dependencies dependentRequired format pattern minLength maxLength
	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems contains minContains
	maxContains const enum not default examples deprecated readOnly writeOnly nullable contentEncoding
	contentMediaType discriminator`)

// Droppable reports whether DropKeyword takes keyword.
func Droppable(keyword string) bool {
	return slices.Contains(droppable, keyword) || strings.HasPrefix(keyword, "x-")
}

// DropKeyword removes a keyword from every schema. A property of that name stays.
func DropKeyword(p *rawjson.Patch, root rawjson.Value, keyword string) {
	if !Droppable(keyword) {
		return
	}
	walk(root, func(s rawjson.Value) {
		p.Drop(s, keyword)
		if keyword == "patternProperties" && s.Get(keyword).Exists() { // it said what else is allowed
			p.Drop(s, "additionalProperties")
		}
	})
}

// Parameters returns the name of every property in the schemas under v, which may be any JSON.
func Parameters(v rawjson.Value) (names []string) {
	for item := range v.Items() {
		names = append(names, Parameters(item)...)
	}
	for key, member := range v.Members() {
		if key == "properties" {
			for name := range member.Members() {
				names = append(names, name)
			}
		}
		names = append(names, Parameters(member)...)
	}
	return names
}
