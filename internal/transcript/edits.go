package transcript

import (
	"maps"
	"slices"
	"strings"
)

// Placeholder stands in a turn that an edit leaves empty. Stored edits replay
// it, so a change here needs a new fact format.
const Placeholder = "[removed]"

// Change is what an edit does to a model turn. A greater one includes the lesser.
type Change uint8

// The changes.
const (
	Keep Change = iota
	// Unsign drops thinking that is bound to the history before the turn.
	Unsign
	// Clear also drops text, reasoning and call arguments.
	Clear
)

// Edits is how the history sent upstream differs from the runtime's.
type Edits struct {
	// Notices stand in place of results.
	Notices map[*Result]string
	// Turns holds the changes to model turns, by index.
	Turns   map[int]Change
	Splices []Splice
	Repairs []Repair
	// Cuts are not stored: a flattened history is sent once.
	Cuts []Cut
	// Offer, if set, narrows the tools.
	Offer []string
}

// Splice is what upstream has seen around one model turn, and the runtime has not.
// Its items are JSON arrays in the request's dialect.
type Splice struct {
	// Before is the index of the turn.
	Before int
	// Hidden goes in front of the turn.
	Hidden string
	// Turn, if set, is the turn as the provider wrote it, and replaces the runtime's copy.
	Turn string
	// Refused are the results of its calls that the runtime was not given.
	Refused []Refused
	// Change applies to the model's turns in Hidden and Turn.
	Change Change
	// Anchor names the fact that the splice comes from.
	Anchor string
}

// Refused is the result that stands for a call which never ran.
type Refused struct {
	// After counts the calls before it that did run.
	After int `json:"after"`
	// Result is JSON in the request's dialect.
	Result string `json:"result"`
}

// Empty reports whether e changes nothing.
func (e Edits) Empty() bool {
	return len(e.Notices)+len(e.Turns)+len(e.Splices)+len(e.Repairs)+len(e.Cuts)+len(e.Offer) == 0
}

// Clone returns a copy that can be changed.
func (e Edits) Clone() Edits {
	c := e
	c.Notices, c.Turns, c.Splices = map[*Result]string{}, map[int]Change{}, slices.Clone(e.Splices)
	c.Repairs, c.Cuts = slices.Clone(e.Repairs), slices.Clone(e.Cuts)
	maps.Copy(c.Notices, e.Notices)
	maps.Copy(c.Turns, e.Turns)
	return c
}

// ChangeFrom applies change to the model's turns from index first on, spliced ones included.
func (e Edits) ChangeFrom(t *Transcript, first int, change Change) {
	for i := first; i < len(t.Turns); i++ {
		turn := &t.Turns[i]
		if turn.Role == Assistant && len(turn.Source) > 0 && (change == Clear || turn.Signed) {
			e.Turns[i] = max(e.Turns[i], change)
		}
	}
	for i := range e.Splices {
		if s := &e.Splices[i]; s.Before > first {
			s.Change = max(s.Change, change)
		}
	}
}

// StripThinking drops the reasoning that a provider's complaint may be about:
// all that is signed, and any that it names.
func (e Edits) StripThinking(t *Transcript, complaint string) {
	e.ChangeFrom(t, 0, Unsign)
	for i := range t.Turns {
		if id := t.Turns[i].BareReasoning; id != "" && strings.Contains(complaint, id) {
			e.Turns[i] = max(e.Turns[i], Unsign)
		}
	}
}
