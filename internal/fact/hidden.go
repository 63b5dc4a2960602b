package fact

import (
	"cmp"
	"iter"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The prefixes of the anchors of hidden turns.
const (
	byTicket = "ticket."
	// byTurn is a digest of a turn and of the history before it.
	byTurn = "turn."
	// ofHeld is put in front of such an anchor to name the hidden turns themselves.
	ofHeld = "held."
)

// Hiding is how upstream's view of one model turn differs from the runtime's.
// The turns that go in front of it are the fact's Items.
type Hiding struct {
	Dialect string `json:"dialect"`
	// Turn is the turn as the provider wrote it, if the runtime's copy will not do.
	Turn string `json:"turn,omitempty"`
	// IDs are the provider's own for the calls that the runtime was given.
	IDs     []string             `json:"ids,omitempty"`
	Refused []transcript.Refused `json:"refused,omitempty"`
	// Nudged is set if the hidden turns hold the run's one nudge.
	Nudged bool `json:"nudged,omitempty"`
	// Round is the anchor of the Nudged fact whose Step this is, counting from 0.
	Round string `json:"round,omitempty"`
	Step  int    `json:"step,omitempty"`
	// Text is what the model wrote in that step, and the runtime was not given.
	Text string `json:"text,omitempty"`
	// Alias is a second anchor, for a history in which the first is not found, as when a runtime replaces ids.
	Alias string `json:"alias,omitempty"`
}

// Round returns the anchor of the round that f opens or is a step of, or "".
func (f *Fact) Round() string {
	switch {
	case f.Held != nil:
		return f.Anchor
	case f.Hidden != nil:
		return f.Hidden.Round
	}
	return ""
}

// Place is a Hidden or Nudged fact, with the index of the turn that it applies to.
// That is the turn of the call's result if the call itself is out of sight.
type Place struct {
	*Fact
	Turn int
}

// TurnAnchor returns the anchor of a turn that follows the history's first end turns.
// Round is the anchor of the round that the turn is a later step of, or "".
func (h *History) TurnAnchor(end int, round, text string, calls []transcript.Call) string {
	if h.Named || round != "" {
		return byTurn + Digest(h.ofRun(end), round, modelDigest(text, calls))
	}
	return byTurn + Digest(h.whole(end), h.Context(), modelDigest(text, calls))
}

// CallDigest is the Raw of a fact that is anchored at call, by which most calls are ruled out cheaply.
func CallDigest(call *transcript.Call) string { return modelDigest("", []transcript.Call{*call}) }

// Tickets yields each ticket in t, with the index of its turn.
func Tickets(t *transcript.Transcript) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := range t.Turns {
			if ticket := ticketOf(&t.Turns[i]); ticket != "" && !yield(i, ticket) {
				return
			}
		}
	}
}

func ticketOf(turn *transcript.Turn) string {
	for i := range turn.Calls {
		if ticket := TicketIn(turn.Calls[i].ID); ticket != "" {
			return ticket
		}
	}
	for i := range turn.Results {
		if result := &turn.Results[i]; result.Call == nil && TicketIn(result.CallID) != "" {
			return TicketIn(result.CallID)
		}
	}
	return ""
}

// Hiding returns the Hidden or Nudged fact with that anchor, or nil.
func (m *Memory) Hiding(anchor string) *Fact {
	if f := m.Find(Nudged, anchor); f != nil && f.Held != nil && f.Hidden != nil {
		return f
	}
	if f := m.Find(Hidden, anchor); f != nil && f.Hidden != nil {
		return f
	}
	return nil
}

// Places returns the hidden turns that belong in h, in order.
func (m *Memory) Places(h *History) []Place {
	if len(m.facts[Nudged])+len(m.facts[Hidden]) == 0 {
		return nil
	}
	var places []Place
	var round string
	search, placed := m.newSearch(h), map[*Fact]bool{}
	for i := range h.Turns {
		var f *Fact
		if ticket := ticketOf(&h.Turns[i]); ticket != "" {
			f = m.Hiding(TicketAnchor(ticket))
		} else if h.Turns[i].Role == transcript.Assistant {
			f = search.find(i, round)
		}
		// A call's later results show its ticket again, and a later run may be just like the one that was nudged.
		if f == nil || placed[f] && (f.Held != nil || h.Turns[i].Role != transcript.Assistant) {
			continue
		}
		places, round, placed[f] = append(places, Place{f, i}), f.Round(), true
	}
	return places
}

// search finds the facts that no ticket leads to.
type search struct {
	*History
	byAnchor map[string]*Fact
	// tools and calls hold the Tool and Raw of those facts.
	tools, calls map[string]bool
}

func (m *Memory) newSearch(h *History) search {
	s := search{h, map[string]*Fact{}, map[string]bool{}, map[string]bool{}}
	// A ticket settles where its fact belongs, however like that turn a later one is.
	ticketed := map[string]bool{}
	for _, ticket := range Tickets(h.Transcript) {
		ticketed[TicketAnchor(ticket)] = true
	}
	for _, kind := range [...]Kind{Nudged, Hidden} {
		for anchor, f := range m.facts[kind] {
			if m.Hiding(anchor) == nil || ticketed[anchor] {
				continue
			}
			if anchor = cmp.Or(f.Hidden.Alias, anchor); !strings.HasPrefix(anchor, byTicket) {
				s.byAnchor[anchor], s.tools[f.Tool], s.calls[f.Raw] = f, true, true
			}
		}
	}
	return s
}

func (s search) find(i int, round string) *Fact {
	turn := &s.Turns[i]
	call := turn.FirstCall()
	switch {
	case call == nil && s.tools[""]:
		return s.byAnchor[s.TurnAnchor(i, "", turn.Text.String(), nil)]
	case call == nil || !s.tools[call.Tool] || !s.calls[CallDigest(call)]:
		return nil
	}
	text := turn.Text.String()
	if round != "" {
		if step := s.byAnchor[s.TurnAnchor(i, round, text, turn.Calls)]; step != nil {
			return step
		}
	}
	return s.byAnchor[s.TurnAnchor(i, "", text, turn.Calls)]
}

// splice returns the edit for a fact at its place. Hidden turns cannot cross into another dialect.
func (m *Memory) splice(t *transcript.Transcript, p Place, dialect string) (transcript.Splice, bool) {
	s := transcript.Splice{Before: p.Turn, Hidden: p.Items, Anchor: p.Anchor, Change: m.change(ofHeld + p.Anchor)}
	if turn := &t.Turns[p.Turn]; turn.Role != transcript.Assistant || len(ownCalls(turn)) == len(p.Hidden.IDs) {
		s.Turn, s.Refused = p.Hidden.Turn, p.Hidden.Refused
	}
	return s, p.Hidden.Dialect == dialect && len(s.Hidden)+len(s.Turn)+len(s.Refused) > 0
}

func ownCalls(turn *transcript.Turn) (calls []*transcript.Call) {
	for i := range turn.Calls {
		if !turn.Calls[i].Hosted {
			calls = append(calls, &turn.Calls[i])
		}
	}
	return calls
}

// ProviderIDs returns the provider's own id for each call and result, by its Source, that has another in t.
func ProviderIDs(t *transcript.Transcript, places []Place) map[rawjson.Value]string {
	ids := map[rawjson.Value]string{}
	set := func(source rawjson.Value, was, id string) {
		if source.Exists() && was != id {
			ids[source] = id
		}
	}
	setCall := func(call *transcript.Call, id string) {
		set(call.Source, call.ID, id)
		for _, result := range append([]*transcript.Result{call.Result}, call.Later...) {
			if result != nil {
				set(result.Source, result.CallID, id)
			}
		}
	}
	for i := range Tickets(t) {
		for _, call := range ownCalls(&t.Turns[i]) {
			setCall(call, Unticketed(call.ID))
		}
		for _, result := range t.Turns[i].Results {
			set(result.Source, result.CallID, Unticketed(result.CallID))
		}
	}
	for _, p := range places {
		calls := ownCalls(&t.Turns[p.Turn])
		for i, call := range calls {
			switch {
			case len(p.Hidden.IDs) == 0:
			case TicketIn(call.ID) != "":
				setCall(call, p.Hidden.IDs[0])
			case p.Hidden.Turn != "" && len(calls) == len(p.Hidden.IDs):
				setCall(call, p.Hidden.IDs[i])
			}
		}
	}
	return ids
}
