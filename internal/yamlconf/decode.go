// Package yamlconf reads YAML strictly into Go values, and reports every fault with its line.
package yamlconf

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds the work on one file, which aliases could otherwise multiply.
const maxValues = 500_000

// Inherited is the list item that stands for the list a policy would otherwise replace.
const Inherited = "..."

// Decoder lays YAML over Go values that already hold their defaults. Unlike the
// library's decoder, it goes on after a fault and remembers where each key stood.
type Decoder struct {
	File    string
	Literal bool // leave ${VAR} as it is
	// Homes says where a key belongs that is often written at the top of the file by mistake.
	Homes    map[string]string
	Problems Problems
	// Warnings are about what is valid, but does less than it seems to.
	Warnings Problems

	lines   map[string]int
	written map[string]string // each value before expansion, which is all that a message may quote
	faulty  map[string]bool
	dropped map[string]int
	values  int
}

// NewDecoder returns a Decoder for the file of that name.
func NewDecoder(file string) *Decoder {
	return &Decoder{
		File:  file,
		lines: map[string]int{}, written: map[string]string{}, faulty: map[string]bool{}, dropped: map[string]int{},
	}
}

// Into lays n, which stands at key, over target.
func (d *Decoder) Into(target any, n *yaml.Node, key string) {
	d.decode(reflect.ValueOf(target).Elem(), n, key)
}

// FailAt reports a problem with key.
func (d *Decoder) FailAt(line int, key, format string, args ...any) {
	d.faulty[key] = true
	d.Problems = append(d.Problems, Problem{File: d.File, Line: line, Key: key, Message: fmt.Sprintf(format, args...)})
}

// Require reports a problem with key unless ok. It blames the nearest line that
// the file has, and keeps quiet about a value that is already known to be wrong.
func (d *Decoder) Require(ok bool, key, format string, args ...any) {
	if ok {
		return
	}
	if at := d.nearest(key); !d.faulty[key] && !d.faulty[at] {
		d.FailAt(d.lines[at], key, format, args...)
	}
}

// Warn notes, once, that key does less than it seems to. It blames the nearest line that the file has.
func (d *Decoder) Warn(key, format string, args ...any) {
	warning := Problem{File: d.File, Line: d.lines[d.nearest(key)], Key: key, Message: fmt.Sprintf(format, args...)}
	if !slices.Contains(d.Warnings, warning) {
		d.Warnings = append(d.Warnings, warning)
	}
}

// nearest returns key, or else the closest section around it that the file has.
func (d *Decoder) nearest(key string) string {
	for key != "" && d.lines[key] == 0 {
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	return key
}

// spend counts one value, and reports whether the file is still within maxValues.
func (d *Decoder) spend(n *yaml.Node) bool {
	if d.values++; d.values == maxValues {
		d.FailAt(n.Line, "", "the file holds more than %d values, aliases included", maxValues)
	}
	return d.values < maxValues
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (d *Decoder) decode(v reflect.Value, n *yaml.Node, key string) {
	if !d.spend(n) {
		return
	}
	d.lines[key] = n.Line
	n = resolve(n)
	switch custom, _ := v.Addr().Interface().(yaml.Unmarshaler); {
	case custom != nil:
		d.Valid(key, custom.UnmarshalYAML(n))
	case v.Type() == reflect.TypeFor[yaml.Node]():
		v.Set(reflect.ValueOf(*n))
	case isNull(n):
		// An empty section or text is harmless, but `mode:` with nothing after it must not enforce.
		_, fixed := v.Interface().(Enum)
		d.Require(!fixed && !v.CanInt() && !v.CanFloat() && v.Kind() != reflect.Bool, key, "expected %s, got nothing", expected(v.Type()))
	case v.Kind() == reflect.Slice && n.Kind == yaml.SequenceNode:
		d.list(v, n.Content, key)
	case v.Kind() == reflect.Slice && n.Kind == yaml.ScalarNode:
		d.list(v, []*yaml.Node{n}, key)
	case n.Kind == yaml.ScalarNode:
		d.scalar(v, n, key)
	case n.Kind == yaml.MappingNode && v.Kind() == reflect.Map:
		d.mapping(v, n, key)
	case n.Kind == yaml.MappingNode && len(FieldsOf(v.Type())) > 0:
		d.object(v, n, key)
	case n.Kind == yaml.MappingNode:
		d.FailAt(n.Line, key, "expected %s, got keys and values", expected(v.Type()))
	default:
		d.FailAt(n.Line, key, "expected %s, got a list", expected(v.Type()))
	}
}

func (d *Decoder) scalar(v reflect.Value, n *yaml.Node, key string) {
	d.written[key] = clip(n.Value)
	text, err := n.Value, error(nil)
	if !d.Literal {
		text, err = expand(text)
	}
	if err == nil {
		err = setScalar(v, text, d.written[key])
	}
	switch {
	case err == nil:
	case strings.ContainsRune(n.Value, '\u00a0'):
		d.FailAt(n.Line, key, "%v; replace the no-break space with a plain one", err)
	default:
		d.FailAt(n.Line, key, "%v", err)
	}
}

func (d *Decoder) list(v reflect.Value, items []*yaml.Node, key string) {
	list := reflect.MakeSlice(v.Type(), 0, len(items))
	if len(items) > 0 {
		d.dropped[key] = v.Len()
	}
	for _, n := range items {
		if n.Value == Inherited {
			list, d.dropped[key] = reflect.AppendSlice(list, v), 0
			continue
		}
		item, itemKey := reflect.New(v.Type().Elem()).Elem(), fmt.Sprintf("%s[%d]", key, list.Len())
		d.decode(item, n, itemKey)
		empty := isNull(resolve(n)) || item.IsZero() && (item.Kind() == reflect.Pointer || item.Kind() == reflect.String)
		d.Require(!empty, itemKey, "expected %s, got nothing", expected(item.Type()))
		if !empty || item.Kind() == reflect.Struct {
			list = reflect.Append(list, item)
		}
	}
	v.Set(list)
}

func (d *Decoder) mapping(v reflect.Value, n *yaml.Node, key string) {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, m := range d.members(n, key) {
		name := reflect.ValueOf(m.name.Value).Convert(v.Type().Key())
		if known, ok := name.Interface().(Enum); ok && !slices.Contains(known.Values(), m.name.Value) {
			d.unknownKey(m.name, key, known.Values(), "")
			continue
		}
		item := reflect.New(v.Type().Elem()).Elem()
		if old := v.MapIndex(name); old.IsValid() {
			item.Set(old)
		}
		d.decode(item, m.value, Join(key, m.name.Value))
		v.SetMapIndex(name, item)
	}
}

func (d *Decoder) object(v reflect.Value, n *yaml.Node, key string) {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	if fresh, ok := v.Addr().Interface().(interface{ SetDefaults() }); ok {
		fresh.SetDefaults()
	}
	fields := FieldsOf(v.Type())
	for _, m := range d.members(n, key) {
		name := strings.ToLower(m.name.Value)
		if field, ok := fields[name]; ok {
			d.decode(v.FieldByIndex(field.Index), m.value, Join(key, name))
		} else {
			d.unknownKey(m.name, key, slices.Sorted(maps.Keys(fields)), d.homeOf(name, key, fields))
		}
	}
}

// homeOf names the sections that have a key which was written one level too high, among fields.
func (d *Decoder) homeOf(name, key string, fields map[string]reflect.StructField) string {
	if home := d.Homes[name]; key == "" && home != "" {
		return "`" + home + "`"
	}
	var homes []string
	for _, section := range slices.Sorted(maps.Keys(fields)) {
		if _, has := FieldsOf(fields[section].Type)[name]; has {
			homes = append(homes, "`"+section+"`")
		}
	}
	return strings.Join(homes, " or ")
}

// keyWord leaves out the secret in a slip such as {token:s3cret}, which YAML reads as one key.
var keyWord = regexp.MustCompile(`^[\pL\pN_.-]*`)

func (d *Decoder) unknownKey(name *yaml.Node, key string, known []string, home string) {
	word := clip(keyWord.FindString(name.Value))
	advice := Suggest(word, known)
	if home != "" {
		advice = "it belongs under " + home
	}
	d.FailAt(name.Line, key, "unknown key %q; %s", word, advice)
}

type member struct{ name, value *yaml.Node }

// members lists a mapping's own members, then those it takes from merge keys (<<).
func (d *Decoder) members(n *yaml.Node, key string) []member {
	var all []member
	seen := map[string]int{}
	for sources := []*yaml.Node{n}; len(sources) > 0 && d.spend(n); sources = sources[1:] {
		source := resolve(sources[0])
		if source.Kind == yaml.SequenceNode {
			sources = append(sources, source.Content...)
			continue
		}
		if source.Kind != yaml.MappingNode {
			d.FailAt(source.Line, key, "expected keys and values after <<")
		}
		for pair := range slices.Chunk(source.Content, 2) {
			name := strings.ToLower(pair[0].Value)
			switch first, repeated := seen[name]; {
			case !d.spend(n):
			case pair[0].Tag == "!!merge":
				sources = append(sources, pair[1])
			case !repeated:
				seen[name] = pair[0].Line
				all = append(all, member{pair[0], pair[1]})
			case source == n:
				d.FailAt(pair[0].Line, key, "the key %q is already set on line %d", clip(pair[0].Value), first)
			}
		}
	}
	return all
}

// FieldsOf returns the fields of a struct, or of a pointer to one, by YAML key.
func FieldsOf(t reflect.Type) map[string]reflect.StructField {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		switch name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case option == "inline":
			for name, inner := range FieldsOf(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields[name] = inner
			}
		case name != "" && name != "-":
			fields[name] = field
		}
	}
	return fields
}

// Join returns the key of a member.
func Join(key, name string) string {
	if key == "" {
		return name
	}
	return key + "." + name
}

// Valid reports err, unless it is nil, as a problem with key.
func (d *Decoder) Valid(key string, err error) { d.Require(err == nil, key, "%v", err) }

// Positive requires n, the value of key, to be more than 0.
func (d *Decoder) Positive(key string, n int64) { d.Require(n > 0, key, "expected more than 0") }

// Has reports whether the file sets key.
func (d *Decoder) Has(key string) bool { return d.lines[key] > 0 }

// Written returns key's value as the file spells it, which is all that a message may quote.
func (d *Decoder) Written(key string) string { return d.written[key] }

// Dropped returns how many inherited items the list at key has replaced with its own.
func (d *Decoder) Dropped(key string) int { return d.dropped[key] }

// Faulty reports whether key already has a problem.
func (d *Decoder) Faulty(key string) bool { return d.faulty[key] }
