// Package fact defines what is remembered about a conversation, and finds the
// places in a request to which each fact applies.
package fact

import "github.com/turnguard/turnguard/internal/transcript"

// Version is the format of a stored Fact, anchors included.
const Version = 2

// Kind names a sort of fact.
type Kind string

// The kinds of fact.
const (
	// SetAside replaces a result with the notice in Text.
	SetAside Kind = "set_aside"
	// BlockedAlone marks content that is set aside wherever it is fetched again.
	BlockedAlone Kind = "blocked_alone"
	// Cleared empties a model turn.
	Cleared Kind = "cleared"
	// Unsigned drops a model turn's signed thinking.
	Unsigned Kind = "unsigned"
	// Nudged is a Hidden that opens a round, and holds its answer.
	Nudged Kind = "nudged"
	// RoundStep is read from format 1, where it keeps text that a round dropped.
	RoundStep Kind = "round_step"
	// RoundEnded notes that an answer which was not Shown has gone out. It has the anchor of its Nudged fact.
	RoundEnded Kind = "round_ended"
	// Item is a part of a reply that a runtime may later send by its id alone.
	Item Kind = "item"
	// Chain is what a request needs to know about a reply that the provider keeps.
	Chain Kind = "chain"

	// Hidden is what upstream has seen around one model turn, and the runtime has not.
	Hidden Kind = "hidden"
	// Answered says that some text beside a call is an answer, to be repeated. Its Text names the guard.
	Answered Kind = "answered"
	// Contested is read from older stores, where it marks a round that two callers may present.
	Contested Kind = "contested"
	// Noted is a guard's note, which is its Anchor.
	Noted Kind = "noted"
	// Ticket stands under a ticket's own key. Its Home is the conversation that holds the round.
	Ticket Kind = "ticket"
	// Link stands in a conversation. Its Home is another key that the conversation has written.
	Link Kind = "link"
	// Step is what one kept reply adds to its run.
	Step Kind = "step"
	// Repaired mends a defect in the history's form.
	Repaired Kind = "repaired"
)

// Fact is one thing remembered about a conversation. Kind and Anchor identify it.
type Fact struct {
	Kind   Kind   `json:"kind"`
	Anchor string `json:"anchor"`
	// Scope, if set, confines the fact to histories that begin as the one it was learnt from.
	Scope string `json:"scope,omitempty"`
	// RawScope recognises that history while it is written in the same bytes. It only ever spares decoding it.
	RawScope string `json:"raw_scope,omitempty"`
	// Target, if set, confines the fact to the route and model that it was learnt from.
	Target string `json:"target,omitempty"`
	// RequestID and Time, in Unix seconds, say which request made the fact.
	RequestID string `json:"request_id,omitempty"`
	Time      int64  `json:"time,omitempty"`
	// Tool and CallID name the result, or the turn's first call.
	Tool   string `json:"tool,omitempty"`
	CallID string `json:"call_id,omitempty"`
	// Text is the notice, the nudge, or the text kept from a round's step.
	Text string `json:"text,omitempty"`
	// Items is JSON in the conversation's dialect, inserted as it is.
	Items string `json:"items,omitempty"`
	// Raw is a digest of a result's undecoded bytes, which spares decoding them.
	Raw    string  `json:"raw,omitempty"`
	Hidden *Hiding `json:"hidden,omitempty"`
	Held   *Held   `json:"held,omitempty"`
	Prior  *Prior  `json:"prior,omitempty"`
	Home   *Key    `json:"home,omitempty"`
	Repair *Repair `json:"repair,omitempty"`
}

// Field is the name under which a store keeps f.
func (f *Fact) Field() string {
	field := string(f.Kind) + ":" + f.Anchor
	if f.Scope != "" {
		field += "@" + f.Scope
	}
	if f.Target != "" {
		field += "#" + f.Target
	}
	return field
}

// Held is the answer that a round is to end with.
type Held struct {
	// Answer is stored only under a ticket, which nobody else can present.
	Answer  string           `json:"answer"`
	Dialect string           `json:"dialect"`
	Files   []string         `json:"files,omitempty"`
	Usage   transcript.Usage `json:"usage"`
	// Guard asked for the round.
	Guard string `json:"guard,omitempty"`
	// Body is the whole reply, if it shows more than text.
	Body string `json:"body,omitempty"`
	// Shown is set if the runtime got the answer when the round began.
	Shown bool `json:"shown,omitempty"`
}

// Prior is the run up to a reply that the provider keeps. In a Step it is only what that reply adds to
// the one called Previous; a Chain with a Home leaves its turns to the Steps there.
type Prior struct {
	Conversation string      `json:"conversation"`
	Turns        []PriorTurn `json:"turns,omitempty"`
	// Results answer the calls of the Step before.
	Results []PriorCall `json:"results,omitempty"`
	// Guarded, Nudge and NudgeAt are read from format 1.
	Guarded bool `json:"guarded,omitempty"`
	// Nudge is the anchor of the run's nudge, and Turns[NudgeAt] answered it.
	Nudge   string `json:"nudge,omitempty"`
	NudgeAt int    `json:"nudge_at,omitempty"`
	// Local is set for a reply id that the provider does not know. A request
	// that continues it continues Previous instead, with the fact's Items first.
	Local    bool   `json:"local,omitempty"`
	Previous string `json:"previous,omitempty"`
}

// PriorTurn is a shortened turn of a Prior.
type PriorTurn struct {
	User        bool        `json:"user,omitempty"`
	Text        string      `json:"text,omitempty"`
	Attachments []string    `json:"attachments,omitempty"`
	Calls       []PriorCall `json:"calls,omitempty"`
}

// PriorCall is a shortened call, with its result once it has one.
type PriorCall struct {
	ID        string  `json:"id"`
	Tool      string  `json:"tool,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Result    *string `json:"result,omitempty"`
	Failed    bool    `json:"failed,omitempty"`
}
