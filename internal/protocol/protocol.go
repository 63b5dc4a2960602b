// Package protocol reads and writes what a runtime puts on top of its dialect: calls and
// results that are written as text, and answers that come in a call to an output tool.
package protocol

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Habits is what a policy knows about that.
type Habits struct {
	OutputTools []OutputTool `yaml:"output_tools"`
	Protocols   []Protocol   `yaml:"protocols"`
}

// OutputTool is a tool whose call is the run's answer.
type OutputTool struct {
	Tool string `yaml:"tool"`
	// Last, in place of Tool, matches the name of the last tool of a request that must call one.
	Last *regexp.Regexp `yaml:"last"`
	// Text is the argument that holds the answer as prose. Without one, the arguments are a structured answer.
	Text string `yaml:"text"`
}

// Protocol is one way to write calls and results as text.
type Protocol struct {
	Name string `yaml:"name"`
	// Prompt lists words that must all be in the system prompt.
	Prompt []string `yaml:"prompt"`
	// Native is set if the runtime offers its tools natively too.
	Native bool `yaml:"native"`
	// Tools finds each tool that the prompt offers, and with a second group its parameters.
	Tools *regexp.Regexp `yaml:"tools"`
	// Calls are tried in turn, until one finds any.
	Calls []CallForm `yaml:"calls"`
	// Starts, if set, lists how a text must start to hold calls, in any letter case. Other text need not wait.
	Starts []string `yaml:"starts"`
	// Lead matches what the protocol puts in front of the words beside a call.
	Lead *regexp.Regexp `yaml:"lead"`
	// Result matches the start of a user turn that holds a result. Without it, the history's calls are native.
	Result *regexp.Regexp `yaml:"result"`
	// Inline matches the start of a result that the runtime appends to the model's own turn.
	Inline *regexp.Regexp `yaml:"inline"`
	// User finds the user's own words in the turn that follows an answer.
	User *regexp.Regexp `yaml:"user"`
	// Answer finds the answer in a reply that has no call.
	Answer *regexp.Regexp `yaml:"answer"`
	Write  Templates      `yaml:"write"`
}

// CallForm says where a call opens, and how what follows is read.
type CallForm struct {
	// Opens may name the tool in a group "tool", and mark where the arguments begin with a group "from".
	Opens *regexp.Regexp `yaml:"opens"`
	// Until ends a block of code. Without it, or if it is missing, the block runs to the end.
	Until  *regexp.Regexp `yaml:"until"`
	Syntax Syntax         `yaml:"syntax"`
}

// Syntax says what follows the opening of a call.
type Syntax string

// The syntaxes.
const (
	// Arguments are those of the tool that the opening names: an object, tags, or a line of text.
	Arguments Syntax = "arguments"
	// Described is an object that has a name and arguments, or a list of them.
	Described Syntax = "described"
	// Python is code in which the tools are functions.
	Python Syntax = "python"
)

// Values lists what a config may say.
func (Syntax) Values() []string {
	return []string{string(Arguments), string(Described), string(Python)}
}

// Templates word what turnguard writes in a protocol.
type Templates struct {
	// Result has {tool} and {text}, and Beside has {text} and {calls}.
	Result string `yaml:"result"`
	Beside string `yaml:"beside"`
	// Answer has {text}, or {python} for a literal. Without it an answer is plain text, or a native call.
	Answer string `yaml:"answer"`
}

// Check passes each requirement on the habits to require, with its key and what is expected there.
func (h *Habits) Check(require func(ok bool, key, expected string)) {
	for i, tool := range h.OutputTools {
		require((tool.Tool == "") != (tool.Last == nil), fmt.Sprintf("output_tools[%d]", i), "either `tool` or `last`")
	}
	for i, p := range h.Protocols {
		key := fmt.Sprintf("protocols[%d].", i)
		require(len(p.Calls) > 0, key+"calls", "at least one way to write a call")
		require(strings.Contains(p.Write.Result, "{text}"), key+"write.result", "a template with {text}")
		require(strings.Contains(p.Write.Beside, "{calls}"), key+"write.beside", "a template with {text} and {calls}")
		for name, pattern := range map[string]*regexp.Regexp{"tools": p.Tools, "user": p.User, "answer": p.Answer} {
			require(pattern == nil || pattern.NumSubexp() > 0, key+name, "a (group), for what it finds")
		}
		for j, form := range p.Calls {
			named := form.Syntax == Described || form.Syntax == Python || form.Opens != nil && form.Opens.SubexpIndex("tool") > 0
			require(form.Opens != nil && named, fmt.Sprintf("%scalls[%d].opens", key, j), "a pattern with a group (?P<tool>...)")
		}
	}
}

// Form is how one request's runtime takes calls and answers.
type Form struct {
	// text is nil where all calls are native.
	text *Protocol
	// tools are those on offer, and parameters their names in order, where the prompt says.
	tools      []string
	parameters map[string][]string
	// outputs holds the Text of each output tool on offer.
	outputs map[string]string
	// forced is set if the runtime takes no answer but a call.
	forced bool
}

// Read returns t's form, or nil if that is the plain one. It turns the calls
// and results that t has as text into ordinary ones, and says what answer t wants.
func (h *Habits) Read(t *transcript.Transcript) *Form {
	f := &Form{forced: t.MustCall}
	if f.text = h.protocolOf(t); f.text != nil {
		f.readTools(t)
	}
	for i, name := range t.Tools {
		for _, tool := range h.OutputTools {
			if tool.Last == nil && glob.NewTool(name).Is(tool.Tool) ||
				tool.Last != nil && t.MustCall && i == len(t.Tools)-1 && tool.Last.MatchString(name) {
				if f.outputs == nil {
					f.outputs = map[string]string{}
				}
				f.outputs[name] = tool.Text
				break
			}
		}
	}
	if f.text == nil && f.outputs == nil {
		return nil
	}
	if f.tools = t.Tools; f.text != nil && f.text.Result != nil {
		f.readHistory(t)
	}
	if _, prose := f.proseTool(); prose {
		t.MustCall = false // a line of turnguard's can go out as that call
	} else if f.outputs != nil {
		t.WantsJSON = true
	}
	return f
}

// prompts returns the turns that may teach a protocol: the system's, or else the user's first.
func prompts(t *transcript.Transcript) []transcript.Turn {
	end := slices.IndexFunc(t.Turns, func(turn transcript.Turn) bool { return turn.Role != transcript.System })
	if end < 0 {
		return t.Turns
	}
	if !slices.ContainsFunc(t.Turns[:end], func(turn transcript.Turn) bool { return turn.Text.Raw() != "" }) {
		end++
	}
	return t.Turns[:end]
}

func (h *Habits) protocolOf(t *transcript.Transcript) *Protocol {
	turns := prompts(t)
	lacks := func(words string) bool {
		return !slices.ContainsFunc(turns, func(turn transcript.Turn) bool { return strings.Contains(turn.Text.Raw(), words) })
	}
	for i := range h.Protocols {
		if p := &h.Protocols[i]; p.Native == (len(t.Tools) > 0) && !slices.ContainsFunc(p.Prompt, lacks) {
			return p
		}
	}
	return nil
}

var parameter = regexp.MustCompile(`(?:^|,)\s*(\w+)\s*(?:[:=]|$)`)

func (f *Form) readTools(t *transcript.Transcript) {
	if f.text.Tools == nil {
		return
	}
	f.parameters = map[string][]string{}
	for _, turn := range prompts(t) {
		for _, match := range f.text.Tools.FindAllStringSubmatch(turn.Text.String(), -1) {
			name := match[1]
			if t.Tools = append(t.Tools, name); len(match) > 2 {
				f.parameters[name] = nil
				for _, found := range parameter.FindAllStringSubmatch(match[2], -1) {
					f.parameters[name] = append(f.parameters[name], found[1])
				}
			}
		}
	}
}

// teachesTools matches a prompt that offers tools in words.
var teachesTools = regexp.MustCompile(`(?i)(?:access to|available|following|these)\W+(?:\w+\W+){0,3}(?:tools|functions)\b|` +
	`\bto (?:use|call|invoke) an? (?:tool|function)\b`)

// Unread reports whether t, whose form is the plain one, seems to teach calls in a way that no protocol reads.
func Unread(t *transcript.Transcript) bool {
	return len(t.Tools) == 0 && slices.ContainsFunc(t.Turns, func(turn transcript.Turn) bool {
		return turn.Role == transcript.System && teachesTools.MatchString(turn.Text.Raw())
	})
}

// Writes reports whether the runtime may run calls that it finds in a reply's text.
func (f *Form) Writes() bool { return f != nil && f.text != nil }

// Rewrites reports whether the runtime's history has its calls as text, and so without ids.
func (f *Form) Rewrites() bool { return f.Writes() && f.text.Result != nil }

// Forced reports whether the runtime takes no answer but one in the form's own way.
func (f *Form) Forced() bool { return f != nil && (f.forced && f.outputs != nil || f.Rewrites()) }

// MayCall reports whether a text that opens like this may turn out to hold calls.
func (f *Form) MayCall(opening string) bool {
	if !f.Writes() || f.text.Starts == nil {
		return f.Writes()
	}
	const enough = 512
	opening = strings.TrimLeftFunc(opening, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	opening = strings.Join(strings.Fields(opening[:min(len(opening), enough)]), " ")
	return slices.ContainsFunc(f.text.Starts, func(start string) bool {
		n := min(len(start), len(opening))
		return strings.EqualFold(start[:n], opening[:n])
	})
}
