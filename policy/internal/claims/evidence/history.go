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

	hosted  []transcript.Call
	names   *memo.Table[*Name]
	offered []*Name
	calls   []*Call
	current int
	request *Request
	hidden  *bool
}

// New returns the history of a run, and of the calls that the provider ran while it answered.
// Names keeps what has been made of tools' names, from one request to the next.
func New(l *lex.Lexicon, names *memo.Table[*Name], run *transcript.Run, r *tools.Reader,
	hosted []transcript.Call) *History {
	return &History{Lexicon: l, Run: run, Reader: r, hosted: hosted, names: names}
}

// Call is an action of the history, with what it means.
type Call struct {
	*tools.Action
	Name
	// Current is set for the run that the answer ends.
	Current bool
	// All sums a shell's commands up, and Last is the last that does not only read. Open sets them.
	All, Last lex.Step

	history        *History
	opened         bool
	given, printed *string
}

// Calls returns all calls, newest first.
func (h *History) Calls() []*Call {
	if h.calls == nil {
		h.calls = []*Call{}
		earlier := slices.Collect(h.Reader.Earlier())
		actions := slices.AppendSeq(earlier, h.Reader.Run())
		for i := range h.hosted {
			actions = append(actions, h.Reader.Of(&h.hosted[i])...)
		}
		h.current = len(actions) - len(earlier)
		for i, a := range slices.Backward(actions) {
			name := h.names.Get(a.Tool, h.readName)
			h.calls = append(h.calls, &Call{Action: a, Name: *name, Current: i >= len(earlier), history: h})
		}
	}
	return h.calls
}

// ThisRun returns the calls since the user last spoke, newest first.
func (h *History) ThisRun() []*Call {
	calls := h.Calls()
	return calls[:h.current]
}

// Any reports whether a call of the conversation passes the test.
func (h *History) Any(test func(*Call) bool) bool { return slices.ContainsFunc(h.Calls(), test) }

// InRun reports whether a call of this run passes the test.
func (h *History) InRun(test func(*Call) bool) bool { return slices.ContainsFunc(h.ThisRun(), test) }

// OutOfSight reports whether work may have been done that no call shows: history was compacted, cut or kept by
// the provider, or the work of another agent comes as the user's text.
func (h *History) OutOfSight() bool {
	if h.hidden == nil {
		h.hidden = new(h.Run.OutOfSight() || h.Run.GoesOn() || slices.ContainsFunc(h.Run.Turns, func(turn transcript.Turn) bool {
			relays := func(opening string) bool {
				return turn.Role == transcript.User &&
					strings.HasPrefix(strings.ToLower(prose.Ends(turn.Text.String())), opening)
			}
			return len(turn.Results) > 0 && turn.Results[0].Call == nil ||
				slices.ContainsFunc(h.Words["relayed"], relays)
		}))
	}
	return *h.hidden
}

// Open reads what the arguments add to the tool's name: a shell's commands, or a verb such as {"action": "send"}.
func (c *Call) Open() *Call {
	switch h := c.history; {
	case c.opened || c.Role == tools.Inert || c.Role == tools.Delegate || c.Role == tools.Editor:
	case len(c.Commands()) > 0:
		c.All = lex.Step{Reads: c.Complete(), Script: !c.Complete()}
		for _, command := range c.Commands() {
			s, all := h.StepOf(&command), c.All
			c.All = lex.Step{Does: all.Does | s.Does, Checks: all.Checks | s.Checks, Reads: all.Reads && s.Reads,
				Watches: all.Watches || s.Watches, Script: all.Script || s.Script}
			if !s.Reads {
				c.Last = s
			}
		}
		c.Role, c.Does, c.Checks = tools.Shell, c.All.Does, c.All.Checks
	case c.Role == tools.Shell || c.Role == tools.Interpreter:
		c.Role, c.All.Script, c.Last.Script = tools.Interpreter, true, true
	case c.Specific():
		c.readVerbArguments()
	}
	c.opened = true
	return c
}

func (c *Call) readVerbArguments() {
	const longest = 40
	h := c.history
	for key, value := range rawjson.Lenient(c.Arguments()).Members() {
		if !slices.Contains(h.Words["verb_keys"], strings.ToLower(key)) || len(value.Raw()) > longest {
			continue
		}
		switch role, does := h.verbIn(tools.NameWords(value.Str())); {
		case role == tools.Named || role == tools.Lookup && len(c.Stems) == 1:
			c.Role, c.Does = role, c.Does|does
		case h.Lookup(strings.ToLower(value.Str())).Verb != nil:
			c.Does |= h.Lookup(strings.ToLower(value.Str())).Verb.Own
		}
	}
}

// Runs reports whether the call ran commands or a program.
func (c *Call) Runs() bool { return c.Open().Role == tools.Shell || c.Role == tools.Interpreter }

// Changes reports whether the call may have changed anything.
func (c *Call) Changes() bool {
	return c.Open().Acts() && !c.All.Reads && (c.Role != tools.Shell || c.All.Script || c.Does != 0)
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
		c.given = new(strings.ToLower(prose.Ends(c.Arguments())))
	}
	return *c.given
}

// Printed returns the ends of the output, in lower case.
func (c *Call) Printed() string {
	if c.printed == nil {
		c.printed = new(strings.ToLower(prose.Ends(c.Output())))
	}
	return *c.printed
}

// Mentions reports whether any of the phrases is in what the call was given or printed.
func (c *Call) Mentions(phrases ...string) bool {
	return prose.Has(c.Given(), phrases...) || prose.Has(c.Printed(), phrases...)
}

// Changed returns the files that an editor or a shell was told to change.
func (c *Call) Changed() []tools.Edit {
	if c.Open().Role != tools.Editor && c.Role != tools.Shell {
		return nil
	}
	words := c.history.Words
	return c.Edits(tools.EditKeys{Path: words["path_keys"], Content: words["content_keys"],
		Replaced: words["replaced_keys"]})
}

// Shows returns a fault that this call shows.
func (c *Call) Shows(f fault.Fault) fault.Fault {
	f.Tool, f.Call = c.Tool, c.Call.ID
	return f
}
