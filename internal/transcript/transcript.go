// Package transcript is the view of a conversation that guards judge: turns,
// calls, results and a reply, with nothing of any dialect in it.
package transcript

import (
	"iter"
	"slices"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/screen"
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
	// ToolText holds the description of each tool that takes free text, in which a wrapper may name the tools behind it.
	ToolText map[string]Text
	// Stream is set when the reply is to be streamed.
	Stream bool
	// WantsJSON is set when the answer must be JSON, so nothing can be added to it.
	WantsJSON bool
	// MustCall is set when the reply has to call a tool.
	MustCall bool
	// Partial is set when some history is out of sight: compacted, or kept by the provider.
	Partial bool
	// Form is the dialect's. It is nil for a transcript that was not read from a request.
	Form Form

	// systemOpenings is decoded once, for the signs of all the presets.
	systemOpenings []*screen.Text
}

// Turn is one message, or one model step where a dialect spreads it over several items.
type Turn struct {
	Role    Role
	Text    Text
	Calls   []Call
	Results []Result
	// Attachments are the names and ids of the files attached to the turn.
	Attachments []string
	// Signed is set when the turn holds thinking that is bound to the history before it.
	Signed bool
	// BareReasoning is the id of reasoning with no text after it. A nudge round
	// may have dropped that text, which the provider then asks for.
	BareReasoning string
	// Source is the dialect's own. It is empty for a turn that the provider keeps.
	Source []rawjson.Value
	// Written is set for a model's turn that shares its text with results. Source is then that of all of them.
	Written *Written
}

// Call is the model's use of a tool.
type Call struct {
	ID   string
	Tool string
	// Namespace is the group that the tool was offered in, where a dialect has groups.
	Namespace string
	// Arguments is JSON, or free text for a custom tool.
	Arguments Text
	// FreeText is set for a tool whose arguments need not be JSON.
	FreeText bool
	// Written is set for a call that is part of the model's text. It has no ID and no Source.
	Written bool
	// Computed is set if only running the model's code would tell some of its arguments.
	Computed bool
	// Hosted is set when the provider runs the tool, not the runtime.
	Hosted bool
	// Result is nil until the call is answered.
	Result *Result
	// Later holds any further results for the same call.
	Later []*Result
	// Source is the dialect's own.
	Source rawjson.Value
}

// Result is what a tool returned.
type Result struct {
	CallID  string
	Tool    string
	Content Text
	// IsError is the dialect's error flag. An action also reads the content.
	IsError bool
	// Call is nil when the call is out of sight.
	Call *Call
	// Turn is the index of the turn that holds the result.
	Turn int
	// Source is the dialect's own.
	Source rawjson.Value
	// Written is set for a result that is part of a turn's text. Source is then that whole turn.
	Written *Written
}

// Written says where something lies that a runtime has written into a message's text.
type Written struct {
	// Text is all that the message says, and Strings are the JSON strings that hold it.
	Text    string
	Strings []rawjson.Value
	// From and To are offsets into Text.
	From, To int
}

// Pair links each result that has no call yet with its call. Ids repeat or are
// missing on some providers, so a result takes the first unanswered match in
// the nearest turn.
func (t *Transcript) Pair() {
	var open []*Call // the likeliest match last
	var step []Call  // the calls of the model's last turn
	for i := range t.Turns {
		turn := &t.Turns[i]
		if turn.Role == Assistant {
			step = turn.Calls
		}
		for j := len(turn.Calls) - 1; j >= 0; j-- {
			if call := &turn.Calls[j]; call.Result == nil {
				open = append(open, call)
			}
		}
		for j := range turn.Results {
			result := &turn.Results[j]
			if result.Turn = i; result.Call == nil {
				open = answer(open, result)
			}
			if result.Call == nil {
				answerAgain(step, result)
			}
		}
	}
}

// maxCompared keeps Pair linear on a history whose results answer nothing.
const maxCompared = 256

func answerAgain(step []Call, r *Result) {
	for i := range step[:min(len(step), maxCompared)] {
		if c := &step[i]; c.ID != "" && c.ID == r.CallID {
			c.Later, r.Call, r.Tool = append(c.Later, r), c, c.Tool
			return
		}
	}
}

func answer(open []*Call, r *Result) []*Call {
	for i := len(open) - 1; i >= max(0, len(open)-maxCompared); i-- {
		c := open[i]
		if byID := c.ID != "" && r.CallID != ""; byID && c.ID == r.CallID || !byID && c.Tool == r.Tool {
			c.Result, r.Call, r.Tool = r, c, c.Tool
			return slices.Delete(open, i, i+1)
		}
	}
	return open
}

// Results yields the results in the turns from index first on, oldest first.
func (t *Transcript) Results(first int) iter.Seq[*Result] {
	return func(yield func(*Result) bool) {
		for i := first; i < len(t.Turns); i++ {
			for j := range t.Turns[i].Results {
				if !yield(&t.Turns[i].Results[j]) {
					return
				}
			}
		}
	}
}

// AfterModel returns the index that follows the model's last turn.
func (t *Transcript) AfterModel() int {
	i := len(t.Turns)
	for i > 0 && t.Turns[i-1].Role != Assistant {
		i--
	}
	return i
}

// FirstCall returns the turn's first call that the runtime runs, or nil.
func (t *Turn) FirstCall() *Call {
	for i := range t.Calls {
		if !t.Calls[i].Hosted {
			return &t.Calls[i]
		}
	}
	return nil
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
	// Interwoven is set when the provider would refuse the reply's reasoning if its text were left out.
	Interwoven bool
	// Media is set when the reply holds an image, a sound or a file, and Cited when its text has citations.
	Media, Cited bool
	// Several is set when the reply is one of several choices. Calls holds those of all.
	Several bool
	// Strange is set when the reply ended for a reason that its dialect does not know.
	Strange bool
	// Reason is the provider's own word for how the reply ended. It and Fault are empty after a block.
	Reason string
	Fault  Fault
}

// Usage counts the tokens of one upstream call.
type Usage struct {
	Input  int `json:"input"`
	Output int `json:"output"`
}
