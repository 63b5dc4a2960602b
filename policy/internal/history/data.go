package history

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
)

var (
	// plain matches a value that JSON and YAML both write as it is.
	plain = regexp.MustCompile(`^[\w#@.-]+$`)
	// opensYAML matches the first of several lines of a list or a mapping.
	opensYAML = regexp.MustCompile(`^(?:- |[\w-]+:\s).*\n`)
)

// text is the result as the tool gave it, without its wrapping.
func (c *Call) text() string { return cmp.Or(c.JSON(), c.Output()) }

// parseResult reads JSON, Python's way of printing it, and YAML. What a shell prints is always text.
func parseResult(a *tools.Action) any {
	const maxYAML = 256 << 10
	if a.Script() != "" {
		return a.Output()
	}
	text := strings.TrimSpace(cmp.Or(a.JSON(), a.Output()))
	if value := rawjson.Lenient(text); value.Exists() {
		return decode(value)
	}
	var document yaml.Node
	if len(text) <= maxYAML && opensYAML.MatchString(text) && yaml.Unmarshal([]byte(text), &document) == nil {
		return decodeYAML(document.Content[0])
	}
	return text
}

func decode(value rawjson.Value) any {
	switch {
	case value.IsString():
		return value.Str()
	case value.IsObject():
		object := map[string]any{}
		for key, member := range value.Members() {
			object[key] = decode(member)
		}
		return object
	case value.IsArray():
		list := make([]any, 0, value.Len())
		for item := range value.Items() {
			list = append(list, decode(item))
		}
		return list
	case value.True(), value.False():
		return value.True()
	case !value.Exists():
		return nil
	}
	return number(value.Raw())
}

// number returns a double, but keeps the digits of an id that is too long for one.
func number(text string) any {
	const exact = 1 << 53
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && (n > exact || n < -exact) {
		return n
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n
	}
	return text
}

// decodeYAML leaves dates as text, as JSON has them, and follows no alias.
func decodeYAML(n *yaml.Node) any {
	switch {
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		for i := 0; i+1 < len(n.Content); i += 2 {
			object[n.Content[i].Value] = decodeYAML(n.Content[i+1])
		}
		return object
	case n.Kind == yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = decodeYAML(item)
		}
		return list
	case n.Tag == "!!int" || n.Tag == "!!float":
		return number(n.Value)
	case n.Tag == "!!bool":
		return strings.EqualFold(n.Value, "true")
	case n.Tag == "!!null" || n.Kind == yaml.AliasNode:
		return nil
	}
	return n.Value
}

// walk visits value and all that is in it, each object before its members, until visit returns false.
func (h *History) walk(value any, visit func(any) bool) (finished bool) {
	if h.Work++; !visit(value) {
		return false
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !h.walk(item, visit) })
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		return !slices.ContainsFunc(keys, func(key string) bool { return !h.walk(value[key], visit) })
	}
	return true
}

// sameValue takes 17 and "17" as one id, since models and tools differ on that.
func sameValue(a, b any) bool {
	x, y := scalarText(a), scalarText(b)
	return x != "" && x == y
}

func scalarText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case int64:
		return strconv.FormatInt(value, 10)
	case bool:
		return strconv.FormatBool(value)
	}
	return ""
}
