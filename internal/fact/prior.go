package fact

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

const (
	// shortText bounds each text in a Prior.
	shortText = 2 << 10
	// wholeText is the bound for a call that a guard needs in full.
	wholeText = 64 << 10
)

// Shorten cuts the middle out of s, since tools report their status first or last.
func Shorten(s string, whole bool) string {
	limit := shortText
	if whole {
		limit = wholeText
	}
	if len(s) <= limit {
		return s
	}
	const gap = "\n…\n"
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(s[:half]+gap+s[len(s)-half:], "")
}

// Brief shortens turns into a Prior.
type Brief struct {
	// Matters reports whether a guard needs the calls of a tool in full.
	Matters func(tool string) bool
	// Silent keeps no text at all: only the names of tools, the ids of calls and whether they failed.
	Silent bool
}

// Text returns what is kept of the text of a call or a result of tool.
func (b Brief) Text(tool string, text transcript.Text) string {
	if b.Silent {
		return ""
	}
	return Shorten(text.String(), tool != "" && b.Matters(tool))
}

// User returns the user's turn in short.
func (b Brief) User(turn *transcript.Turn) PriorTurn {
	if b.Silent {
		return PriorTurn{User: true}
	}
	return PriorTurn{User: true, Text: b.Text("", turn.Text), Attachments: turn.Attachments}
}

// Model returns a model turn's calls in short, with the results that they have.
func (b Brief) Model(calls []transcript.Call) (turn PriorTurn) {
	for _, call := range calls {
		if call.Hosted {
			continue
		}
		c := PriorCall{ID: call.ID}
		if call.Result != nil {
			c = b.Result(call.Result)
		}
		c.Tool, c.Arguments = call.Tool, b.Text(call.Tool, call.Arguments)
		turn.Calls = append(turn.Calls, c)
	}
	return turn
}

// Result returns a result in short.
func (b Brief) Result(result *transcript.Result) PriorCall {
	return PriorCall{ID: result.CallID, Result: new(b.Text(result.Tool, result.Content)), Failed: result.IsError}
}

// FindLocked returns the fact that had this anchor before it was locked, if it ever was; or nil.
func (m *Memory) FindLocked(kind Kind, anchor string) *Fact {
	if len(m.facts[kind]) == 0 {
		return nil
	}
	return cmp.Or(m.Find(kind, Digest(anchor)), m.Find(kind, anchor))
}

// Run returns the turns of a run up to the kept reply of that id, from the run's Steps.
func (m *Memory) Run(id string, lock Lock) []PriorTurn {
	var steps []*Prior
	for range m.facts[Step] {
		f := lock.Open(m.FindLocked(Step, id))
		if f == nil || f.Prior == nil {
			break
		}
		steps, id = append(steps, f.Prior), f.Prior.Previous
	}
	var turns []PriorTurn
	for _, step := range slices.Backward(steps) {
		if n := len(turns); n > 0 {
			turns[n-1].Calls = withResults(turns[n-1].Calls, step.Results)
		}
		turns = append(turns, step.Turns...)
	}
	return turns
}

func withResults(calls, results []PriorCall) []PriorCall {
	calls = slices.Clone(calls) // the store's own must not change
	for i := range calls {
		if j := slices.IndexFunc(results, func(r PriorCall) bool { return r.ID == Unticketed(calls[i].ID) }); j >= 0 {
			calls[i].Result, calls[i].Failed = results[j].Result, results[j].Failed
		}
	}
	return calls
}

// Restore returns prior turns as a transcript's, one for one.
func Restore(priors []PriorTurn) []transcript.Turn {
	turns := make([]transcript.Turn, len(priors))
	for i, prior := range priors {
		turn := &turns[i]
		*turn = transcript.Turn{
			Role: transcript.Assistant, Text: transcript.Plain(prior.Text), Attachments: prior.Attachments,
		}
		if prior.User {
			turn.Role = transcript.User
		}
		for _, c := range prior.Calls {
			call := transcript.Call{ID: c.ID, Tool: c.Tool, Arguments: transcript.Plain(c.Arguments)}
			if c.Result != nil {
				call.Result = &transcript.Result{
					CallID: c.ID, Tool: c.Tool, Content: transcript.Plain(*c.Result), IsError: c.Failed,
				}
			}
			turn.Calls = append(turn.Calls, call)
		}
	}
	return turns
}
