package protocol

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Script is a model's text, as its protocol reads it.
type Script struct {
	// Words are what the model says: beside its calls or, if it has none, as its answer.
	Words string
	Calls []transcript.Call
	// Code is the text from the first call on.
	Code string
}

// Parse reads a model's text.
func (f *Form) Parse(text string) Script {
	if !f.MayCall(text) {
		return Script{Words: text}
	}
	for _, form := range f.text.Calls {
		if calls, first := f.callsIn(text, form); len(calls) > 0 {
			words := text[:first]
			if f.text.Lead != nil {
				words = f.text.Lead.ReplaceAllLiteralString(words, "")
			}
			return Script{Words: strings.TrimSpace(words), Calls: calls, Code: text[first:]}
		}
	}
	if f.text.Answer != nil {
		if match := f.text.Answer.FindStringSubmatch(text); match != nil {
			text = match[1]
		}
	}
	return Script{Words: text}
}

// callsIn returns the calls of one form, and where the first opens.
func (f *Form) callsIn(text string, form CallForm) (calls []transcript.Call, first int) {
	var code []string
	first, end := -1, 0
	for _, match := range form.Opens.FindAllStringSubmatchIndex(text, -1) {
		if match[0] < end {
			continue // it lies in the arguments of the call before
		}
		from, used := match[1], 0
		if i := form.Opens.SubexpIndex("from"); i > 0 && match[2*i] >= 0 {
			from = match[2*i]
		}
		switch rest := text[from:]; form.Syntax {
		case Python:
			if used = len(rest); form.Until != nil {
				used = append(form.Until.FindStringIndex(rest), used)[0]
			}
			code = append(code, rest[:used])
		case Described:
			calls, used = append(calls, described(rest)...), len(rest)
		default:
			i := form.Opens.SubexpIndex("tool")
			call := transcript.Call{Tool: text[max(match[2*i], 0):max(match[2*i+1], 0)]}
			if len(f.tools) > 0 && !slices.ContainsFunc(f.tools, func(name string) bool { return strings.EqualFold(name, call.Tool) }) {
				continue
			}
			used = readArguments(&call, rest)
			calls = append(calls, call)
		}
		if end = from + used; first < 0 {
			first = match[0]
		}
	}
	if len(code) > 0 {
		calls = f.pythonCalls(strings.Join(code, "\n"), first > 0 || form.Opens.FindString(text) != "")
	}
	for i := range calls {
		calls[i].Written = true
	}
	return calls, first
}

// readArguments gives call the arguments that text starts with, and returns their length.
func readArguments(call *transcript.Call, text string) int {
	rest := strings.TrimLeft(text, " \t\r\n")
	arguments, used := "", len(text)
	switch {
	case strings.HasPrefix(rest, "{"):
		arguments, used = value(rest)
		used += len(text) - len(rest)
	case strings.Contains(rest, "</"):
		arguments, used = tags(text, call.Tool)
	default:
		arguments, _, _ = strings.Cut(rest, "\nObservation")
		arguments, call.FreeText = strings.Trim(strings.TrimSpace(arguments), "\"`"), !strings.HasPrefix(rest, "<")
	}
	call.Arguments = transcript.Plain(arguments)
	return used
}

var tag = regexp.MustCompile(`(?i)<(/?)([\w.:-]+)(?:=([\w.:-]+))?>`)

// tags reads <name>value</name> and <parameter=name>value</parameter> as an object, up to the end of the call.
// A name that comes twice is kept twice, since runtimes differ in which they take.
func tags(text, tool string) (object string, used int) {
	var members []string
	for {
		at := tag.FindStringSubmatchIndex(text[used:])
		if at == nil {
			return "{" + strings.Join(members, ",") + "}", used
		}
		rest := text[used:]
		closes, name, key := at[3] > at[2], rest[at[4]:at[5]], rest[max(at[6], 0):max(at[7], 0)]
		switch {
		case closes && (name == tool || strings.EqualFold(name, "function")):
			return "{" + strings.Join(members, ",") + "}", used + at[1]
		case strings.EqualFold(name, "function"):
			return "{" + strings.Join(members, ",") + "}", used + at[0] // the next call
		case closes:
			used += at[1]
			continue
		}
		content, length := rest[at[1]:], len(rest)
		if end := indexFold(content, "</"+name+">"); end >= 0 {
			content, length = content[:end], at[1]+end+len("</>")+len(name)
		} else if !strings.Contains(content, "</") {
			return "{" + strings.Join(append(members, rawjson.Quote(cmp.Or(key, name))+":"+content), ","), len(text) // cut off
		}
		members = append(members, rawjson.Quote(cmp.Or(key, name))+":"+rawjson.Quote(strings.TrimSpace(content)))
		used += length
	}
}

// indexFold finds a closing tag in any letter case.
func indexFold(text, closing string) int {
	for at := 0; ; at++ {
		i := strings.Index(text[at:], "</")
		if at += i; i < 0 || len(text)-at < len(closing) {
			return -1
		}
		if strings.EqualFold(text[at:at+len(closing)], closing) {
			return at
		}
	}
}

// described reads calls that name their tools themselves.
func described(text string) (calls []transcript.Call) {
	raw, _ := value(text)
	list := rawjson.Lenient(raw)
	if !list.IsArray() {
		list = rawjson.Lenient("[" + raw + "]")
	}
	for item := range list.Items() {
		if item = item.Get("function").Or(item); item.Get("name").Filled() {
			arguments := cmp.Or(transcript.Content(item.Get("arguments")).String(), "{}")
			calls = append(calls, transcript.Call{
				Tool: item.Get("name").Str(), Arguments: transcript.Plain(arguments), FreeText: !strings.HasPrefix(arguments, "{"),
			})
		}
	}
	return calls
}
