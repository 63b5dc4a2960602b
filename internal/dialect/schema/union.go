package schema

import (
	"slices"

	"github.com/turnguard/turnguard/internal/rawjson"
)

var unions = []string{"allOf", "anyOf", "oneOf"}

// ObjectAtTop makes a schema a plain object. A union becomes one that has the properties of all its branches.
func ObjectAtTop(p *rawjson.Patch, root rawjson.Value) {
	if !allows(root, "object") || !root.Get("type").IsString() {
		p.Set(root, "type", `"object"`)
	}
	p.Drop(root, "enum", "not")
	if !slices.ContainsFunc(unions, func(key string) bool { return root.Get(key).Exists() }) {
		if !root.Get("properties").IsObject() {
			p.Set(root, "properties", "{}")
		}
		return
	}
	u := union{root: root, forms: map[string][]string{}, seen: map[rawjson.Value][]string{}}
	required := slices.Compact(slices.Sorted(slices.Values(u.add(root))))
	var properties []string
	for _, name := range u.names {
		merged := u.forms[name][0]
		if len(u.forms[name]) > 1 {
			merged = rawjson.Object("anyOf", rawjson.Array(u.forms[name]...))
		}
		properties = append(properties, name, merged)
	}
	p.Drop(root, unions...)
	p.Drop(root, "discriminator", "additionalProperties")
	p.Set(root, "properties", rawjson.Object(properties...))
	p.Set(root, "required", rawjson.Array(required...))
}

// A union gathers the properties of its branches.
type union struct {
	root  rawjson.Value
	names []string
	forms map[string][]string
	// seen holds what each schema requires, since references may lead to it again.
	seen map[rawjson.Value][]string
}

// add gathers the properties of s, and returns the names, as JSON, that every value which fits it has.
func (u *union) add(s rawjson.Value) (required []string) {
	if known, ok := u.seen[s]; ok || !s.IsObject() {
		return slices.Clone(known)
	}
	u.seen[s] = nil
	for name, form := range s.Get("properties").Members() {
		if u.forms[name] == nil {
			u.names = append(u.names, name)
		}
		if !slices.Contains(u.forms[name], form.Raw()) {
			u.forms[name] = append(u.forms[name], form.Raw())
		}
	}
	for name := range s.Get("required").Items() {
		required = append(required, name.Raw())
	}
	required = append(required, u.add(resolve(u.root, s.Get("$ref").Str()))...)
	for branch := range s.Get("allOf").Items() {
		required = append(required, u.add(branch)...)
	}
	required = slices.Concat(required, u.addChoice(s.Get("anyOf")), u.addChoice(s.Get("oneOf")))
	u.seen[s] = slices.Compact(slices.Sorted(slices.Values(required)))
	return required
}

// addChoice is add for a list of branches, of which a value need fit only one.
func (u *union) addChoice(branches rawjson.Value) (common []string) {
	for branch := range branches.Items() {
		required := u.add(branch)
		if branch == branches.First() {
			common = required
			continue
		}
		common = slices.DeleteFunc(common, func(name string) bool { return !slices.Contains(required, name) })
	}
	return common
}
