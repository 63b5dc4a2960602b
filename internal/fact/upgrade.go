package fact

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file turns the rounds that older releases stored into today's. Nothing else knows their forms.

// The prefixes of those rounds' anchors. Format 1 had no tickets, and the first two.
const (
	byID      = "id."
	byHistory = "history."
	// byCall is a digest of a call and of all that its request held.
	byCall = "call."
)

// Old describes the request for which old facts are upgraded.
type Old struct {
	*History
	// UserTurn writes a user's turn in the request's dialect.
	UserTurn func(text string) string
	// Chain describes the kept reply that the request continues, whose turns begin at ChainStart. It may be nil.
	Chain      *Fact
	ChainStart int
}

// Upgrade gives each old round that the history shows today's form and anchor. The store keeps the old.
func (m *Memory) Upgrade(old Old) {
	for _, anchor := range slices.Sorted(maps.Keys(m.facts[Nudged])) {
		f := m.facts[Nudged][anchor]
		switch {
		case f.Held == nil:
		case f.Hidden == nil:
			m.upgradeFormat1(old, f)
		case strings.HasPrefix(cmp.Or(f.Hidden.Alias, anchor), byCall):
			m.upgradeTicketless(old, f)
		}
	}
}

// put replaces a fact with one that is found at turn i. The store's own must not change.
func (m *Memory) put(h *History, f Fact, hiding Hiding, i int, round string) {
	turn := &h.Turns[i]
	call := turn.FirstCall()
	hiding.Alias = h.TurnAnchor(i, round, turn.Text.String(), turn.Calls)
	f.Tool, f.Raw, f.Hidden = call.Tool, CallDigest(call), &hiding
	m.Add(nil, []Fact{f})
}

// upgradeTicketless finds a round by its call. One that a second caller was also given belongs to nobody.
func (m *Memory) upgradeTicketless(old Old, f *Fact) {
	anchor := cmp.Or(f.Hidden.Alias, f.Anchor)
	for i := len(old.Turns) - 1; i >= 0 && m.Find(Contested, anchor) == nil; i-- {
		call := old.Turns[i].FirstCall()
		if call == nil || call.Tool != f.Tool || CallDigest(call) != f.Raw {
			continue
		}
		// A runtime may have given an id to a call that came with none.
		if old.CallAnchor(i, call.ID, call) == anchor || old.CallAnchor(i, "", call) == anchor {
			m.put(old.History, *f, *f.Hidden, i, "")
			return
		}
	}
}

// CallAnchor returns the anchor that a round had whose first call carried no ticket.
func (h *History) CallAnchor(end int, id string, call *transcript.Call) string {
	if h.Declared {
		return byCall + Digest(h.ofRun(end), CallDigest(call))
	}
	letters := strings.FieldsFunc(id, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return byCall + Digest(h.whole(end), h.Context(), CallDigest(call), strings.Join(letters, ""))
}

func (m *Memory) upgradeFormat1(old Old, f *Fact) {
	first := old.findFormat1(f)
	if first < 0 {
		return
	}
	opener, held := *f, *f.Held
	if held.Guard = "claims"; len(held.Files) > 0 { // the two guards that nudged
		held.Guard = "delivery"
	}
	opener.Held = &held
	items := append(rawsOf(f.Items), old.UserTurn(f.Text))
	opener.Items = rawjson.Array(items...)
	step := 0
	for i := first; i < len(old.Turns); i++ {
		if old.Turns[i].FirstCall() == nil {
			continue
		}
		name := f.Anchor + "." + strconv.Itoa(step)
		hiding, kept := Hiding{Dialect: held.Dialect, Step: step}, m.Find(RoundStep, name)
		if kept != nil {
			hiding = m.rejoined(old.Transcript, i, kept, hiding)
		}
		if step == 0 {
			m.put(old.History, opener, hiding, i, "")
		} else if kept != nil {
			hiding.Round = f.Anchor
			m.put(old.History, Fact{Kind: Hidden, Anchor: name}, hiding, i, f.Anchor)
		}
		step++
	}
}

// findFormat1 returns the index of the turn that answered a nudge, or -1.
func (old Old) findFormat1(f *Fact) int {
	if old.Chain != nil && old.Chain.Prior.Nudge == f.Anchor {
		if at := old.ChainStart + old.Chain.Prior.NudgeAt; at < len(old.Turns) && old.Turns[at].FirstCall() != nil {
			return at
		}
	}
	// Hashing the history is dear, so it is done only as far as a call that may need it.
	history, hashed := newDigest(), 0
	for i := range old.Turns {
		call := old.Turns[i].FirstCall()
		switch {
		case call == nil:
		case f.Anchor == byID+Digest(call.Tool, call.ID):
			return i
		case strings.HasPrefix(f.Anchor, byHistory) && call.Tool == f.Tool && call.Source.Exists():
			for ; hashed < i; hashed++ {
				history.turn(&old.Turns[hashed])
			}
			if f.Anchor == historyAnchor(history, call.ID, call) || f.Anchor == historyAnchor(history, "", call) {
				return i
			}
		}
	}
	return -1
}

func historyAnchor(history digest, id string, call *transcript.Call) string {
	d := newDigest(history.sum(), id)
	d.call(call)
	return byHistory + d.sum()
}

// rejoined adds what format 1 kept of a round's step: its text, and items that go back in front of its first call.
func (m *Memory) rejoined(t *transcript.Transcript, i int, kept *Fact, hiding Hiding) Hiding {
	turn, call := &t.Turns[i], t.Turns[i].FirstCall()
	if hiding.Text = kept.Text; kept.Items == "" || kept.CallID != call.ID {
		return hiding
	}
	for at, anchor := range turnAnchors(t, map[label]bool{turnLabel(turn): true}) {
		if at == i && m.change(anchor) != transcript.Keep {
			return hiding // the change takes the reasoning that needed those items
		}
	}
	var items []string
	for _, item := range turn.Source {
		p := rawjson.NewPatch(item)
		if item == call.Source {
			items = append(items, rawsOf(kept.Items)...)
		} else {
			p.Insert(call.Source, rawsOf(kept.Items)...)
		}
		items = append(items, p.String())
	}
	hiding.Turn = rawjson.Array(items...)
	for _, call := range ownCalls(turn) {
		hiding.IDs = append(hiding.IDs, call.ID)
	}
	return hiding
}

func rawsOf(array string) (raws []string) {
	for item := range rawjson.Lenient(array).Items() {
		raws = append(raws, item.Raw())
	}
	return raws
}
