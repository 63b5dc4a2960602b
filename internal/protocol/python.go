package protocol

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file reads as much of Python as a model's calls need. It runs nothing, so a value that only
// running would tell stands as "${expression}", and its call is marked as computed.

// interpreter is the tool that stands for code itself, where that may act without any tool.
const interpreter = "python_interpreter"

var token = regexp.MustCompile(`(?s)#[^\n]*|(?i:[rbuf]{0,2})(?:"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|` +
	`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|[\pL_][\pL\d_]*|-?\d[\w.]*|[^ \t\r]`)

type tokens []string

func tokenise(code string) tokens {
	return slices.DeleteFunc(token.FindAllString(code, -1), func(t string) bool { return t[0] == '#' })
}

// depth says how a token changes the nesting of brackets.
func depth(t string) int {
	switch t {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// until returns the index of the first token outside any bracket that is one of ends, or that closes an outer one.
func (ts tokens) until(ends ...string) int {
	open := 0
	for i, t := range ts {
		if open == 0 && slices.Contains(ends, t) {
			return i
		}
		if open += depth(t); open < 0 {
			return i
		}
	}
	return len(ts)
}

// value returns the bracketed value that text starts with, and its length.
// It is JSON if it was that or a Python literal, and otherwise as it was written.
func value(text string) (string, int) {
	open, end := 0, 0
	for end < len(text) && (open > 0 || end == 0) {
		at := token.FindStringIndex(text[end:])
		if at == nil {
			break
		}
		open, end = open+depth(text[end+at[0]:end+at[1]]), end+at[1]
	}
	if written := text[:end]; !rawjson.Lenient(written).Exists() {
		if converted, ok := tokenise(written).literal(nil); ok {
			return converted, end
		}
	}
	return text[:end], end
}

var constants = map[string]string{
	"True": "true", "False": "false", "None": "null", "true": "true", "false": "false", "null": "null",
	"(": "[", ")": "]",
}

// literal returns the tokens as JSON, if they are a literal or the name of one among known.
func (ts tokens) literal(known map[string]string) (string, bool) {
	ts = slices.DeleteFunc(slices.Clone(ts), func(t string) bool { return t == "\n" })
	if len(ts) > 2 && ts[0] == "(" && ts[1:].until(",") == len(ts)-2 {
		ts = ts[1 : len(ts)-1] // brackets around one value make no tuple
	}
	var out strings.Builder
	for i, t := range ts {
		text, prefix, isString := decode(t)
		switch {
		case isString && strings.Contains(prefix, "f") && strings.Contains(text, "{"):
			return "", false
		case isString:
			out.WriteString(rawjson.Quote(text))
		case t != "," || i+1 < len(ts) && depth(ts[i+1]) >= 0:
			out.WriteString(cmp.Or(known[t], constants[t], t))
		}
	}
	return out.String(), out.String() == "null" || rawjson.Lenient(out.String()).Exists()
}

// decode returns the text of a string token, and the letters before its quote.
func decode(t string) (text, prefix string, ok bool) {
	at := strings.IndexAny(t, `"'`)
	if at < 0 || len(t) < at+2 {
		return "", "", false
	}
	prefix, quotes := strings.ToLower(t[:at]), 1
	if len(t) >= at+6 && t[at+1] == t[at] && t[at+2] == t[at] {
		quotes = 3
	}
	rest := t[at+quotes : len(t)-quotes]
	if strings.Contains(prefix, "r") {
		return rest, prefix, true
	}
	var b strings.Builder
	for rest != "" {
		c, _, tail, err := strconv.UnquoteChar(rest, 0)
		switch {
		case strings.HasPrefix(rest, "\\\n"):
			rest = rest[2:]
			continue
		case strings.HasPrefix(rest, `\"`) || strings.HasPrefix(rest, `\'`):
			c, tail = rune(rest[1]), rest[2:]
		case err != nil:
			c, tail = rune(rest[0]), rest[1:]
		}
		b.WriteRune(c)
		rest = tail
	}
	return b.String(), prefix, true
}

// assigned returns the names that the code sets once, to a literal, and changes nowhere.
func (ts tokens) assigned() map[string]string {
	known, changed := map[string]string{}, map[string]bool{}
	for i := 0; i+1 < len(ts); i++ {
		name, starts := ts[i], i == 0 || ts[i-1] == "\n"
		switch {
		case starts && ts[i+1] == "=" && known[name] == "":
			rest := ts[i+2:]
			literal, ok := rest[:rest.until("\n", ";")].literal(nil)
			known[name], changed[name] = literal, changed[name] || !ok
		case starts || ts[i-1] == "for" || ts[i-1] == "as" || ts[i-1] == ";" || ts[i+1] == ":" || ts[i+1] == ".":
			changed[name] = true
		}
	}
	for name := range changed {
		if changed[name] {
			delete(known, name)
		}
	}
	return known
}

// pythonCalls returns the calls to tools in code, in the order in which they are written.
// Marked says that the model has marked it as code, so that it runs even if it calls no tool.
func (f *Form) pythonCalls(code string, marked bool) (calls []transcript.Call) {
	ts := tokenise(code)
	known := ts.assigned()
	for i, name := range ts {
		names, isTool := f.parameters[name]
		switch rest := ts[i+1:]; {
		case !isTool || i > 0 && ts[i-1] == ".":
		case len(rest) > 0 && rest[0] == "(":
			calls = append(calls, pythonCall(name, names, rest[1:1+rest[1:].until()], known))
		case marked && (len(rest) == 0 || rest[0] != "="): // it may be called under another name
			calls = append(calls, pythonCall(name, names, tokens{"*", name}, nil))
		}
	}
	imports := slices.Contains(ts, "import") && (marked || ts[0] == "import" || ts[0] == "from")
	if imports || marked && len(calls) == 0 {
		whole := transcript.Call{Tool: interpreter, Arguments: transcript.Plain(rawjson.Object("code", rawjson.Quote(code)))}
		calls = slices.Insert(calls, 0, whole)
	}
	return calls
}

func pythonCall(tool string, names []string, list tokens, known map[string]string) transcript.Call {
	call := transcript.Call{Tool: tool}
	var pairs []string
	for position := 0; len(list) > 0; position++ {
		end := list.until(",")
		argument := slices.DeleteFunc(slices.Clone(list[:end]), func(t string) bool { return t == "\n" })
		list = list[min(end+1, len(list)):]
		if len(argument) == 0 {
			continue
		}
		name := "arg" + strconv.Itoa(position)
		if len(argument) > 2 && argument[1] == "=" && argument[2] != "=" {
			name, argument = argument[0], argument[2:]
		} else if position < len(names) {
			name = names[position]
		}
		literal, ok := argument.literal(known)
		if !ok {
			literal, call.Computed = rawjson.Quote(argument.computed()), true
		}
		pairs = append(pairs, name, literal)
	}
	call.Arguments = transcript.Plain(rawjson.Object(pairs...))
	return call
}

// computed keeps the strings of an expression as they are, since a gate can tell much from "rm -rf ${folder}".
func (ts tokens) computed() string {
	var out strings.Builder
	for len(ts) > 0 {
		end := ts.until("+")
		if text, prefix, isString := decode(ts[0]); isString && end == 1 && strings.Contains(prefix, "f") {
			out.WriteString(strings.ReplaceAll(text, "{", "${"))
		} else if isString && end == 1 {
			out.WriteString(text)
		} else {
			out.WriteString("${" + strings.Join(ts[:end], "") + "}")
		}
		ts = ts[min(end+1, len(ts)):]
	}
	return out.String()
}

var jsonWord = regexp.MustCompile(`"(?:\\.|[^"\\])*"|true|false|null`)

// asPython returns JSON as a Python literal.
func asPython(json string) string {
	words := map[string]string{"true": "True", "false": "False", "null": "None"}
	return jsonWord.ReplaceAllStringFunc(json, func(word string) string { return cmp.Or(words[word], word) })
}
