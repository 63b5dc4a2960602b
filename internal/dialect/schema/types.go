package schema

import (
	"slices"

	"github.com/turnguard/turnguard/internal/rawjson"
)

const everyType = `["string","number","boolean","object","array","null"]`

// StateTypes has each parameter state its type in one place: in the branches of its anyOf, or else itself.
func StateTypes(p *rawjson.Patch, root rawjson.Value) {
	inherited := map[rawjson.Value]string{root: `"object"`}
	walk(root, func(s rawjson.Value) {
		for _, property := range s.Get("properties").Members() {
			if property.True() {
				p.Replace(property, rawjson.Object("type", everyType))
			}
		}
		kind, stated := inherited[s], s.Get("type")
		if stated.Exists() {
			kind = stated.Raw()
		}
		refers := slices.ContainsFunc(unions, func(key string) bool { return s.Get(key).Exists() }) || s.Get("$ref").Exists()
		switch {
		case s != root && s.Get("anyOf").Filled():
			p.Remove(stated)
			for branch := range s.Get("anyOf").Items() {
				inherited[branch] = kind
			}
		case stated.Exists() || refers:
		case kind != "":
			p.Set(s, "type", kind)
		case s.Filled():
			p.Set(s, "type", impliedType(s))
		}
	})
}

// impliedType returns a type that refuses nothing which s allows.
func impliedType(s rawjson.Value) string {
	values := slices.Collect(s.Get("enum").Items())
	if len(values) == 0 {
		values = append(values, s.Get("const"))
	}
	if slices.ContainsFunc(values, func(v rawjson.Value) bool { return !v.IsString() }) {
		return everyType
	}
	return `"string"`
}
