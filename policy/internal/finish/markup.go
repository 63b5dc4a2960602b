package finish

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/guard"
)

// markupBytes is how much of an answer's end is searched. A printed call may hold a whole file.
const markupBytes = 64 << 10

// mostCalls is how many matches of one form are looked at.
const mostCalls = 16

// name is a tool's name in markup, without the namespace that some models put first.
const name = `(?:functions\.|default_api[.:])?([\w.:-]+)`

// The parts of a call in JSON, or in Python's notation. It may stand between any tags, since models make those up.
const (
	nameMember   = `["'](?:name|tool|tool_name|action|function|function_name|recipient_name)["']:\s*["']` + name + `["']`
	argumentsKey = `["'](?:arguments|args|parameters|params|input|action_input|tool_input)["']:`
	nameFirst    = `\[?\s*\{\s*(?:["']\w+["']:\s*(?:["'][\w-]*["'],|\[?\s*\{)\s*){0,3}` + nameMember + `,\s*` + argumentsKey
	jsonStart    = `(?:\A|\n|[:.] |>)\s*`
	closingTags  = `(?:\s*<[/|<]+[\w|-]+>+)*`
	jsonEnd      = `[}\]]` + closingTags + `\z`
)

// form is one way to print a call. Its pattern's group is the tool, and runs only on text that has the clue.
type form struct {
	clue    string
	pattern *regexp.Regexp
}

func newForm(clue, pattern string) form { return form{clue, regexp.MustCompile(pattern)} }

var (
	// templates are the tokens of models' chat templates, which have no place in an answer.
	templates = []form{
		newForm("<function", `<function(?:=| name=")`+name),
		newForm("invoke name", `<[^\s<>]*invoke name="`+name),
		newForm("<tool", `<tool(?:_call|_use)? name="`+name),
		newForm("DSML", `<｜+DSML｜+`+name),
		newForm("call:", `call:`+name+`\{`),
		newForm("<tool_name>", `<tool_name>\s*`+name),
		newForm("_call", `<\|?(?:tool|function)_calls?\|?>\s*(?:\[?\s*\{\s*"name":\s*"|call:)?`+name),
		newForm("_call", `<\|tool_call_(?:begin|start)\|>\s*\[?(?:functions\.)?([\w.-]+)`),
		newForm("<|python_tag|>", `<\|python_tag\|>\s*(?:\{.{0,40}?"name":\s*")?`+name),
		newForm("tool▁", `tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?`+name),
		newForm("[TOOL_", `\[TOOL_(?:CALLS?|REQUEST)\]\s*(?:\[?\s*\{\s*"?(?:name|tool)"?\s*(?::|=>)\s*")?`+name),
		newForm("to=functions.", `\bto=functions\.([\w-]+)`),
		newForm("Action Input:", `(?m)^Action: *`+name+`\s+Action Input:`),
		newForm("[", `(?mi)^\[(?:assistant )?(?:tool[ _]calls?|call(?:ed|ing)(?: tool)?)\]?:? *`+name+` ?[({\]]`),
	}
	// endings are calls in plainer notation. They count only as the last thing in an answer.
	endings = []form{
		newForm("{", `(?s)`+jsonStart+nameFirst+`.*`+jsonEnd),
		newForm("{", `(?s)`+jsonStart+`\[?\s*\{\s*`+argumentsKey+`.*,\s*`+nameMember+`\s*\}\s*\]?`+closingTags+`\z`),
		newForm("{", `(?s)\A\{\s*["']`+name+`["']:\s*\{.*`+jsonEnd),
		newForm("(", `(?:\A|\n)(?:print\()?`+name+`\((?:\{|\w+=)[^\n]*\)\z`),
		newForm("</", `(?s)(?:\A|\n)<([\w-]+)>\s*<\w+>.*</[\w-]+>\z`),
		newForm("</", `(?s)(?:\A|\n)<([\w-]+) \w+=["'].*</[\w-]+>\z`),
	}
	// opening is a call with which an answer begins. What follows is then no explanation, but a made-up outcome.
	opening = newForm("{", `\A(?:<[\w|-]+>\s*)?`+nameFirst)
	// wrapped ends a call whatever it names, since a model that prints one may have the name wrong too.
	wrapped = regexp.MustCompile(`(?s)(?:\A|\n)<tool[-_]use>.*</tool[-_]use>\z|<\|tool_calls_section_end\|>\z`)
	// remnant is the first token of a call, on a line of its own, where the server has swallowed the rest.
	remnant = regexp.MustCompile(`\A<(?:｜+DSML｜+|\|)?(?:tool|function)_calls?\|?>?\z`)
	// sentence is how prose ends, and markup does not.
	sentence = regexp.MustCompile(`(?:[\pL\pN)"”*][.!?]|[。！？])[)"”*]*\z|[>}\]]\s*\n\n[^<>{}\[\]|]+\z`)

	// namedFence opens a code block with a word, and maybe an argument: "```save notes.txt".
	namedFence = regexp.MustCompile("(?m)^```([\\w-]+)( +\\S)?")
	// headedFence ends an answer with a code block whose first line is a word alone.
	headedFence = newForm("```\n", "(?:\\A|\n)```\n([\\w-]+)\n[^`]+```\\z")
	// language matches the names that a tool and a code block may share by chance.
	language = regexp.MustCompile(`(?i)^(?:(?:ba|z|fi)?sh|(?:power)?shell|cmd|terminal|console|i?python|py|node|` +
		`(?:java|type)script|js|ts|r|go|ruby|sql\w*|graphql|cypher|https?|curl|git|docker|make|diff|jq|regex|math|` +
		`latex|mermaid|chart|html|svg|json|yaml|markdown|text|code|output|log)$`)

	code      = regexp.MustCompile("(?s)```.*?(?:```|\\z)|`[^`\n]*`")
	lastFence = regexp.MustCompile("(?s)(?:\\A|\n)```(?:json|xml|tool_\\w+)?\n([^`]*)```\\z")
	// aboutCalls is a user who wants to see a call, not to have it made.
	aboutCalls = regexp.MustCompile(`(?i)\b(?:example|sample|syntax|format|template|looks? like|markup|json|xml|` +
		`payload|(?:tool|function)[ _-]call|how (?:do|does|would|can|to)\b)`)
	// aboutFiles has the same words, where they only name a file.
	aboutFiles = regexp.MustCompile(`(?i)[\w-]+\.\w+|\w+ files?\b`)
)

// printsCall reports whether the answer holds a call to a tool on offer, written as text.
func printsCall(r *guard.Request, answer string) bool {
	opensWithCall := strings.ContainsAny(answer[:1], "<[{") && namesTool(r, []form{opening}, answer)
	answer = answer[max(0, len(answer)-markupBytes):]
	if opensWithCall || fencesCall(r, answer) || strings.HasSuffix(answer, "```") && namesTool(r, []form{headedFence}, answer) {
		return !asksToSeeCall(r)
	}
	if last := answer[strings.LastIndexByte(answer, '\n')+1:]; strings.HasPrefix(last, "<") && remnant.MatchString(last) {
		return !asksToSeeCall(r)
	}
	hinted := func(f form) bool { return strings.Contains(answer, f.clue) }
	if !strings.ContainsAny(answer[len(answer)-1:], "}])>`") && !slices.ContainsFunc(templates, hinted) {
		return false
	}
	prose, shown := answer, ""
	if strings.Contains(answer, "`") {
		prose = code.ReplaceAllLiteralString(answer, "code")
		if strings.HasSuffix(answer, "```") {
			shown = strings.TrimSpace(append(lastFence.FindStringSubmatch(answer), "", "")[1])
		}
	}
	if namesTool(r, templates, prose) {
		return !sentence.MatchString(tail(prose, ending)) // a model that explains markup goes on after it
	}
	mayEndInCall := strings.ContainsAny(prose[len(prose)-1:], "}])>")
	endsInCall := mayEndInCall && (namesTool(r, endings, prose) || wrapped.MatchString(prose)) ||
		namesTool(r, endings, shown) || namesTool(r, templates, shown)
	return endsInCall && !asksToSeeCall(r)
}

func asksToSeeCall(r *guard.Request) bool {
	return aboutCalls.MatchString(aboutFiles.ReplaceAllLiteralString(lastSaid(r), ""))
}

// fencesCall reports whether the answer has a code block that is named after a tool, as some prompts teach a call.
// After a real call to that tool, such a block only shows what was done.
func fencesCall(r *guard.Request, answer string) bool {
	if !strings.Contains(answer, "```") {
		return false
	}
	for _, match := range namedFence.FindAllStringSubmatch(answer, mostCalls) {
		tool, hasArgument := match[1], match[2] != ""
		if r.Offers(tool) && !language.MatchString(tool) && (hasArgument || strings.Contains(tool, "_")) && !used(r, tool) {
			return true
		}
	}
	return false
}

func used(r *guard.Request, tool string) bool {
	for result := range r.Results(0) {
		if result.Tool == tool {
			return true
		}
	}
	return false
}

func namesTool(r *guard.Request, forms []form, text string) bool {
	for _, f := range forms {
		if !strings.Contains(text, f.clue) {
			continue
		}
		for _, match := range f.pattern.FindAllStringSubmatch(text, mostCalls) {
			if slices.ContainsFunc(r.Actions.Offered(), func(tool string) bool { return strings.EqualFold(tool, match[1]) }) {
				return true
			}
		}
	}
	return false
}
