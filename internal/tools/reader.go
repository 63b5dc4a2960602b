package tools

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Reader reads the actions of one request. It reads nothing until asked, and nothing twice.
// It is not safe for concurrent use.
type Reader struct {
	run     *transcript.Run
	habits  *Habits
	actions map[*transcript.Call][]*Action
	offered []string
	// updates holds the later news of each action that started a job.
	updates map[*Action][]*report
}

// NewReader returns a Reader for a request's run. Habits may be nil.
func NewReader(run *transcript.Run, habits *Habits) *Reader {
	if habits == nil {
		habits = &Habits{}
	}
	return &Reader{run: run, habits: habits}
}

// Of returns what a call does: one action, or several if it is a script. The call may be a reply's.
// A wrapper in which no tool can be made out is an action itself.
func (r *Reader) Of(call *transcript.Call) []*Action {
	if actions, read := r.actions[call]; read {
		return actions
	}
	name := r.name(call.Tool)
	actions := name.unwrap(call)
	if len(actions) == 0 {
		if call.Namespace != "" {
			name = r.name(strings.TrimSuffix(call.Namespace, "__") + "__" + call.Tool)
		}
		actions = []*Action{{Tool: call.Tool, name: name, computed: call.Computed}}
	}
	for i, a := range actions {
		if a.Call, a.reader, a.position, a.siblings = call, r, i, len(actions); a.name == nil {
			a.name = r.name(a.Tool)
		}
	}
	if r.actions == nil {
		r.actions = make(map[*transcript.Call][]*Action, len(r.run.Turns)/2)
	}
	r.actions[call] = actions
	return actions
}

func (r *Reader) name(tool string) *toolName { return r.habits.names.Get(tool, r.habits.readName) }

// Run yields the actions since the user last spoke, oldest first.
func (r *Reader) Run() iter.Seq[*Action] { return r.all(r.run.Calls()) }

// Earlier yields the actions of the runs before this one, oldest first.
func (r *Reader) Earlier() iter.Seq[*Action] { return r.all(r.run.EarlierCalls()) }

func (r *Reader) all(calls iter.Seq[*transcript.Call]) iter.Seq[*Action] {
	return func(yield func(*Action) bool) {
		for call := range calls {
			for _, a := range r.Of(call) {
				if !yield(a) {
					return
				}
			}
		}
	}
}

// Name makes a tool's name ready to be matched, with or without its MCP server's prefix.
func (r *Reader) Name(tool string) glob.Tool { return r.name(tool).Tool }

// Offered lists the tools that the model may call: those of the request, then those behind its wrappers.
func (r *Reader) Offered() []string {
	if r.offered != nil {
		return r.offered
	}
	r.offered = slices.Clip(r.run.Tools)
	for name, w := range r.wrappers {
		r.offered = append(r.offered, r.behind(w, name)...)
	}
	if len(r.offered) > len(r.run.Tools) {
		seen := map[string]bool{}
		r.offered = slices.DeleteFunc(r.offered, func(tool string) bool {
			again := seen[tool]
			seen[tool] = true
			return again
		})
	}
	return r.offered
}

// WrapperOf returns the offered tool through which the model reaches tool, or "" if it calls it by name.
func (r *Reader) WrapperOf(tool string) string {
	if r.run.Offers(tool) {
		return ""
	}
	for name, w := range r.wrappers {
		if slices.Contains(r.behind(w, name), tool) {
			return name
		}
	}
	return ""
}

// wrappers yields each wrapper that is on offer, with the first name that it is offered by.
func (r *Reader) wrappers(yield func(string, *Wrapper) bool) {
	var seen []*Wrapper
	for _, tool := range r.run.Tools {
		for _, w := range r.name(tool).wrappers {
			if slices.Contains(seen, w) {
				continue
			}
			if seen = append(seen, w); !yield(tool, w) {
				return
			}
		}
	}
}

// behind lists the tools that a wrapper is declared to reach, says that it reaches, or has reached.
func (r *Reader) behind(w *Wrapper, name string) []string {
	tools := slices.Clone(w.Reaches)
	if w.Listed != nil && w.Listed.NumSubexp() > 0 {
		for _, match := range w.Listed.FindAllStringSubmatch(r.run.ToolText[name].String(), -1) {
			tools = append(tools, match[1])
		}
	}
	if w.JavaScript != "" {
		return tools
	}
	for _, calls := range [...]iter.Seq[*transcript.Call]{r.run.EarlierCalls(), r.run.Calls()} {
		for call := range calls {
			if call.Tool == name && r.Of(call)[0].Wrapped {
				tools = append(tools, r.Of(call)[0].Tool)
			}
		}
	}
	return tools
}

func (n *toolName) unwrap(call *transcript.Call) []*Action {
	for _, w := range n.wrappers {
		if actions := w.open(call.Arguments.String()); len(actions) > 0 {
			return actions
		}
	}
	return nil
}

func (w *Wrapper) open(arguments string) []*Action {
	if w.JavaScript != "" {
		return w.openScript(arguments)
	}
	list, name, several := strings.Cut(w.Name, ".#.")
	if !several {
		return w.openOne(arguments, w.Name, w.Arguments)
	}
	var actions []*Action
	for _, item := range gjson.Parse(gjson.Get(arguments, list).String()).Array() {
		actions = append(actions, w.openOne(item.Raw, name, strings.TrimPrefix(w.Arguments, list+".#."))...)
	}
	return actions
}

func (w *Wrapper) openOne(arguments, namePath, argumentsPath string) []*Action {
	name := gjson.Get(arguments, namePath)
	if name.Str == "" || !strings.HasPrefix(strings.TrimSpace(arguments), "{") {
		return nil
	}
	// String gives an object as its JSON, and decodes one that the model put in quotes.
	inner := gjson.Get(arguments, argumentsPath).String()
	if inner == "" {
		inner = "{}"
	}
	return []*Action{{Tool: name.Str, Wrapped: true, wrapper: w, arguments: inner}}
}
