package fact

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

const (
	// shortText bounds each text in a Prior, which is written once per reply.
	shortText = 2 << 10
	// wholeText is the bound for a call that a guard needs in full.
	wholeText = 64 << 10
	// maxPriorCalls bounds the calls that are kept though no guard needs them in full.
	maxPriorCalls = 64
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

// Summarise returns the run, followed by calls, as the turns of a Prior. Calls
// that matter are kept whole, and however old they are; so is every model turn
// from index from on, and at is where those start.
func Summarise(run *transcript.Run, calls []transcript.Call, from int, matters func(*transcript.Call) bool) (turns []PriorTurn, at int) {
	if run.Start > 0 {
		user := run.Turns[run.Start-1]
		turns = append(turns, PriorTurn{User: true, Text: Shorten(user.Text.String(), false), Attachments: user.Attachments})
	}
	left := len(slices.Collect(run.Calls()))
	all := append(slices.Clip(run.Turns), transcript.Turn{Calls: calls})
	for i := run.Start; i < len(all); i++ {
		if i == from {
			at = len(turns)
		}
		var turn PriorTurn
		for j := range all[i].Calls {
			call := &all[i].Calls[j]
			if left--; !call.Hosted && (left < maxPriorCalls || i >= from || matters(call)) {
				turn.Calls = append(turn.Calls, priorCall(run, call, matters(call)))
			}
		}
		if len(turn.Calls) > 0 {
			turns = append(turns, turn)
		}
	}
	return turns, at
}

func priorCall(run *transcript.Run, call *transcript.Call, whole bool) PriorCall {
	c := PriorCall{ID: call.ID, Tool: call.Tool, Arguments: Shorten(call.Arguments.String(), whole)}
	if call.Result != nil {
		// Other results may be whole pages, and whether they failed is all that is needed.
		content := ""
		if whole {
			content = Shorten(call.Result.Content.String(), true)
		}
		c.Result, c.Failed = &content, run.Failed(call.Result)
	}
	return c
}

// Restore returns the prior turns as a transcript's, one for one.
func (p *Prior) Restore() []transcript.Turn {
	turns := make([]transcript.Turn, len(p.Turns))
	for i, prior := range p.Turns {
		turn := &turns[i]
		*turn = transcript.Turn{Role: transcript.Assistant, Text: transcript.Plain(prior.Text), Attachments: prior.Attachments}
		if prior.User {
			turn.Role = transcript.User
		}
		for _, c := range prior.Calls {
			call := transcript.Call{ID: c.ID, Tool: c.Tool, Arguments: transcript.Plain(c.Arguments)}
			if c.Result != nil {
				call.Result = &transcript.Result{CallID: c.ID, Tool: c.Tool, Content: transcript.Plain(*c.Result), IsError: c.Failed}
			}
			turn.Calls = append(turn.Calls, call)
		}
	}
	return turns
}
