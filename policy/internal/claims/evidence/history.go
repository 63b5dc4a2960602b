// Package evidence says what a conversation's calls did, and what the user asked for. It reads nothing until asked.
package evidence

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/memo"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// History is the conversation behind one answer.
type History struct {
	*lex.Lexicon
	Run    *transcript.Run
	Reader *tools.Reader
	// Hosted are the calls that the provider ran while it answered.
	Hosted []transcript.Call
	// Names keeps what has been made of tools' names, from one request to the next.
	Names *memo.Table[*Name]

	offered    []*Name
	run, calls []*Call
	request    *Request
	hidden     *bool
}

// Call is an action of the history, with what it means.
type Call struct {
	*tools.Action
	Name
	// Current is set for the run that the answer ends.
	Current bool
	// All sums a shell's commands up, and Last is the last that does not only read. Parse sets them.
	All, Last lex.Step

	history        *History
	parsed         bool
	given, printed *string
}

// ThisRun returns the calls since the user last spoke, newest first.
func (h *History) ThisRun() []*Call {
	if h.run == nil {
		actions := slices.Collect(h.Reader.Run())
		for i := range h.Hosted {
			actions = append(actions, h.Reader.Of(&h.Hosted[i])...)
		}
		h.run = h.newestFirst(actions, true)
	}
	return h.run
}

// Calls returns all calls, newest first.
func (h *History) Calls() []*Call {
	if h.calls == nil {
		h.calls = append(h.ThisRun(), h.newestFirst(slices.Collect(h.Reader.Earlier()), false)...)
	}
	return h.calls
}

func (h *History) newestFirst(actions []*tools.Action, current bool) []*Call {
	all, calls, readName := make([]Call, len(actions)), make([]*Call, 0, len(actions)), h.readName
	for i, a := range slices.Backward(actions) {
		all[i] = Call{Action: a, Name: *h.Names.Get(a.Tool, readName), Current: current, history: h}
		calls = append(calls, &all[i])
	}
	return calls
}

// Any reports whether a call of the conversation passes the test.
func (h *History) Any(test func(*Call) bool) bool { return slices.ContainsFunc(h.Calls(), test) }

// InRun reports whether a call of this run passes the test.
func (h *History) InRun(test func(*Call) bool) bool { return slices.ContainsFunc(h.ThisRun(), test) }

// OutOfSight reports whether work may have been done that no call shows: history was compacted, cut or kept by
// the provider, or the work of another agent comes as the user's text.
func (h *History) OutOfSight() bool {
	if h.hidden == nil {
		relays := func(turn transcript.Turn) bool {
			return len(turn.Results) > 0 && turn.Results[0].Call == nil || turn.Role == transcript.User &&
				slices.ContainsFunc(h.Words["relayed"], func(opening string) bool {
					return strings.HasPrefix(prose.Ends(turn.Text.String()), opening)
				})
		}
		h.hidden = new(h.Run.OutOfSight() || h.Run.GoesOn() || slices.ContainsFunc(h.Run.Turns, relays))
	}
	return *h.hidden
}

// Parse reads what the arguments add to the tool's name: a shell's commands, or a verb such as {"action": "send"}.
func (c *Call) Parse() *Call {
	switch h := c.history; {
	case c.parsed || c.Role == tools.Inert || c.Role == tools.Delegate || c.Role == tools.Editor:
	case len(c.Commands()) > 0:
		c.All.Script = !c.Complete()
		for _, command := range c.Commands() {
			if s := h.StepOf(&command); !s.Reads() || s.Watches {
				c.All, c.Last = c.All.With(s), s
			}
		}
		c.Role, c.Does, c.Checks = tools.Shell, c.All.Does, c.All.Checks
	case c.Role == tools.Shell || c.Role == tools.Interpreter:
		c.Role, c.All.Script, c.Last.Script = tools.Interpreter, true, true
	case c.Specific():
		for key, value := range rawjson.Lenient(c.Arguments()).Members() {
			if slices.Contains(h.Words["verb_keys"], strings.ToLower(key)) {
				c.addVerb(value.Str())
			}
		}
	}
	c.parsed = true
	return c
}

func (c *Call) addVerb(text string) {
	const longest = 40
	text = text[:min(len(text), longest)]
	role, does := c.history.verbIn(tools.NameWords(text))
	if role == tools.Named || role == tools.Lookup && len(c.Stems) == 1 {
		c.Role, c.Does = role, c.Does|does
	} else if verb := c.history.Lookup(strings.ToLower(text)).Verb; verb != nil {
		c.Does |= verb.Own
	}
}

// Runs reports whether the call ran commands or a program.
func (c *Call) Runs() bool { return c.Parse().Role == tools.Shell || c.Role == tools.Interpreter }

// Changes reports whether the call may have changed anything.
func (c *Call) Changes() bool {
	return c.Parse().Acts() && (c.Role != tools.Shell || c.All.Script || c.Does != 0)
}

// Worked is false if the call is known to have failed. A program may print any word, so that takes a crash,
// or one of the policy's phrases at the very end.
func (c *Call) Worked() bool {
	if !c.Runs() {
		return c.Outcome() != tools.Failed
	}
	const lastWords = 300
	output := c.Printed()
	return !c.Crashed() && !slices.ContainsFunc(c.history.Commands.Failures, func(phrase string) bool {
		return prose.Has(output[max(0, len(output)-lastWords):], phrase) && !strings.Contains(c.Given(), phrase)
	})
}

// Given returns the ends of the arguments, in lower case.
func (c *Call) Given() string {
	if c.given == nil {
		c.given = new(prose.Ends(c.Arguments()))
	}
	return *c.given
}

// Printed returns the ends of the output, in lower case.
func (c *Call) Printed() string {
	if c.printed == nil {
		c.printed = new(prose.Ends(c.Output()))
	}
	return *c.printed
}

// Mentions reports whether any of the phrases is in what the call was given or printed.
func (c *Call) Mentions(phrases ...string) bool {
	return prose.Has(c.Given(), phrases...) || prose.Has(c.Printed(), phrases...)
}

// Changed returns the files that an editor or a shell was told to change.
func (c *Call) Changed() []tools.Edit {
	if c.Role != tools.Editor && !prose.Has(c.Script(), ">", "tee ", "*** ") {
		return nil
	}
	words := c.history.Words
	return c.Edits(tools.EditKeys{Path: words["path_keys"], Content: words["content_keys"],
		Replaced: words["replaced_keys"]})
}

// Blame returns the fault with this call as its source.
func (c *Call) Blame(f fault.Fault) fault.Fault {
	f.Tool, f.Call = c.Tool, c.Call.ID
	return f
}
