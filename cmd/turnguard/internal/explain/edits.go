package explain

import "github.com/turnguard/turnguard/internal/fact"

// describeEdit is false for the facts that are only bookkeeping.
func describeEdit(f *fact.Fact) (Edit, bool) {
	e := Edit{Kind: f.Kind, Tool: f.Tool, CallID: f.CallID}
	turn := "The model's turn"
	if f.Tool != "" {
		turn += " that called " + call(f.Tool, f.CallID)
	}
	switch f.Kind {
	case fact.SetAside:
		e.Runtime = "The result of " + call(f.Tool, f.CallID) + ", in full."
		e.Provider, e.Text = "A notice in its place.", f.Text
	case fact.Cleared:
		e.Runtime, e.Provider = turn+", in full.", "The turn without its text, reasoning and arguments."
	case fact.Unsigned:
		e.Runtime, e.Provider = turn+", with its thinking.", "The turn without its signed thinking."
	case fact.Nudged:
		e.Runtime = turn + ", with nothing before it."
		e.Provider, e.Text = "The answer and the nudge, spliced in before it.", f.Text
		if f.Held != nil {
			e.Answer = f.Held.Answer
		}
		if f.Held != nil && f.Held.Shown {
			e.Runtime, e.Provider = turn+", with the answer in it.", "The answer, the nudge, and then that turn."
		}
	case fact.Hidden:
		return describeHidden(e, f, turn)
	case fact.Repaired:
		e.Runtime, e.Provider, e.Text = "A history that the provider refuses.", "That history, mended.", f.Text
		if f.Repair != nil {
			e.Runtime = "A defect that the provider refuses: " + string(f.Repair.Defect) + "."
		}
		if f.Tool != "" {
			e.Runtime += " It is at " + call(f.Tool, f.CallID) + "."
		}
	default:
		return e, false
	}
	return e, true
}

// describeHidden is false where the provider's turn differs only in its ids or its bytes.
func describeHidden(e Edit, f *fact.Fact, turn string) (Edit, bool) {
	e.Runtime, e.Text = turn+", with nothing before it.", f.Text
	switch {
	case f.Hidden == nil:
	case f.Items != "" && f.Hidden.Nudged:
		e.Provider = "The turn that stopped and the nudge, spliced in before it."
	case f.Items != "":
		e.Provider = "The calls that were refused and their refusals, spliced in before it."
	case len(f.Hidden.Refused) > 0:
		e.Runtime = turn + ", without the calls that were refused."
		e.Provider = "The whole turn, with a refusal as the result of " + plural(len(f.Hidden.Refused), "call") + "."
	}
	return e, e.Provider != ""
}
