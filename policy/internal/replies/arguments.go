package replies

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// arguments returns a call's arguments as the model wrote them.
func arguments(call *transcript.Call) string {
	switch v := call.Arguments.Value(); {
	case v.IsArray():
		return v.Raw()
	case call.Arguments.Raw() == "" && !inChat(call):
		return "{}"
	}
	return call.Arguments.String()
}

// checkArguments returns what is wrong with the arguments of call. Its tool's schema may be nil.
func checkArguments(call *transcript.Call, s *schema) (f finding) {
	text := arguments(call)
	value := rawjson.Lenient(text)
	switch trimmed := strings.TrimSpace(text); {
	case value.IsObject():
	case trimmed == "" || trimmed == "null":
		f = finding{defect: BadArguments, message: "The arguments were empty.", arguments: "{}"}
	case rawjson.Lenient(value.Str()).IsObject():
		f = finding{defect: BadArguments, message: "The arguments were encoded twice.", arguments: value.Str()}
	default:
		return notAnObject(text)
	}
	if f.defect != "" {
		text = f.arguments
	}
	violations := s.check(text)
	if len(violations) == 0 {
		return f
	}
	if parsed := parseStrings(text, violations, s); parsed != "" {
		return finding{defect: Schema, message: "A list or an object was written as a string.", arguments: parsed}
	}
	return finding{
		defect: Schema, message: "The arguments do not fit the tool's schema.",
		result: "This call did not run, because its arguments do not fit the tool's schema:\n" +
			describe(violations) + "\nMake the call again, with arguments that do.",
	}
}

func notAnObject(text string) finding {
	why := "they are JSON of another type"
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		why = err.Error()
	}
	return finding{
		defect: BadArguments, message: "The arguments are not a JSON object.",
		result: fmt.Sprintf("This call did not run, because its arguments are not a JSON object (%s). "+
			"Make it again with one JSON object, and escape the quotes and line breaks inside its strings.", why),
	}
}

// parseStrings returns the arguments with each string parsed that stands
// in place of a list or an object. It returns "" unless they then fit the schema.
func parseStrings(text string, violations []violation, s *schema) string {
	const deepest = 4 // a string that is parsed may hold another
	for range deepest {
		root := rawjson.Lenient(text)
		p, changed := rawjson.NewPatch(root), false
		for _, path := range misplacedStrings(violations) {
			v := at(root, path)
			if parsed := rawjson.Lenient(v.Str()); parsed.IsArray() || parsed.IsObject() {
				p.Replace(v, parsed.Raw())
				changed = true
			}
		}
		if !changed {
			break
		}
		text = p.String()
		if violations = s.check(text); len(violations) == 0 {
			return text
		}
	}
	return ""
}

// misplacedStrings returns the paths at which every violation is that a string is not allowed.
func misplacedStrings(violations []violation) (paths [][]string) {
	settled := map[string]bool{}
	for _, v := range violations {
		settled[v.where()] = settled[v.where()] || !v.noString
	}
	for _, v := range violations {
		if !settled[v.where()] {
			paths, settled[v.where()] = append(paths, v.path), true
		}
	}
	return paths
}

func at(v rawjson.Value, path []string) rawjson.Value {
	for _, step := range path {
		if i, err := strconv.Atoi(step); v.IsArray() && err == nil && i < v.Len() {
			v = slices.Collect(v.Items())[i]
		} else {
			v = v.Get(step)
		}
	}
	return v
}
