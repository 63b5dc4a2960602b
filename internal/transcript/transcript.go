// Package transcript is the view of a conversation that guards judge: turns,
// calls, results and a reply, with nothing of any dialect in it.
package transcript

import (
	"slices"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Role says who wrote a turn.
type Role uint8

// The roles. In some dialects a User turn also carries results.
const (
	System Role = iota
	User
	Assistant
	Tool
)

// Transcript is a request as the runtime sent it.
type Transcript struct {
	Model string
	Turns []Turn
	// Tools are those the model may call in its reply.
	Tools []string
	// WantsJSON is set when the answer must be JSON, so nothing can be added to it.
	WantsJSON bool
	// Partial is set when some history is out of sight: compacted, or kept by the provider.
	Partial bool
}

// Turn is one message, or one model step where a dialect spreads it over several items.
type Turn struct {
	Role    Role
	Text    Text
	Calls   []Call
	Results []Result
	// Attachments has an entry per attached file or image: its name or id, or "".
	Attachments []string
	// Signed is set when the turn holds thinking that is bound to the history before it.
	Signed bool
	// Source is the dialect's own. It is empty for a turn that the provider keeps.
	Source []rawjson.Value
}

// Call is the model's use of a tool.
type Call struct {
	ID   string
	Tool string
	// Arguments is JSON, or free text for a custom tool.
	Arguments Text
	// Hosted is set when the provider runs the tool, not the runtime.
	Hosted bool
	// Result is nil until the call is answered.
	Result *Result
	// Source is the dialect's own.
	Source rawjson.Value
}

// Result is what a tool returned.
type Result struct {
	CallID  string
	Tool    string
	Content Text
	// IsError is the dialect's error flag. Run.Failed also reads the content.
	IsError bool
	// Call is nil when the call is out of sight.
	Call *Call
	// Turn is the index of the turn that holds the result.
	Turn int
	// Source is the dialect's own.
	Source rawjson.Value
}

// Pair links each result with its call. Ids repeat or are missing on some
// providers, so a result takes the first unanswered match in the nearest turn.
func (t *Transcript) Pair() {
	var open []*Call
	for i := range t.Turns {
		turn := &t.Turns[i]
		if len(turn.Calls) > 0 {
			earlier := slices.Clone(open[:min(len(open), maxUnanswered)])
			open = open[:0]
			for j := range turn.Calls {
				turn.Calls[j].Result = nil
				open = append(open, &turn.Calls[j])
			}
			open = append(open, earlier...)
		}
		for j := range turn.Results {
			turn.Results[j].Turn = i
			open = answer(open, &turn.Results[j])
		}
	}
}

// maxUnanswered bounds how many open calls a result is compared with, which
// keeps Pair linear on a history whose results answer nothing.
const maxUnanswered = 256

func answer(open []*Call, r *Result) []*Call {
	for i, c := range open[:min(len(open), maxUnanswered)] {
		byID := c.ID != "" && r.CallID != ""
		if byID && c.ID == r.CallID || !byID && c.Tool == r.Tool {
			c.Result, r.Call, r.Tool = r, c, c.Tool
			copy(open[1:], open[:i])
			if len(open) == 1 {
				return open[:0]
			}
			return open[1:]
		}
	}
	return open
}

// Offers reports whether the model may call tool.
func (t *Transcript) Offers(tool string) bool { return slices.Contains(t.Tools, tool) }

// Ending says how a reply ended.
type Ending uint8

// The endings.
const (
	// Unfinished is a reply that was cut off, paused, refused or failed.
	Unfinished Ending = iota
	// Stopped is a stop turn: a normal end with no tool call.
	Stopped
	// Called is a normal end with calls for the runtime to run.
	Called
)

// Reply is the model's answer to a request.
type Reply struct {
	ID     string
	Text   string
	Ending Ending
	// Calls are for the runtime to run.
	Calls []Call
	// Hosted are calls that the provider ran while it answered.
	Hosted []Call
	Usage  Usage
}

// Usage counts the tokens of one upstream call.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}
