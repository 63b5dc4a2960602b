package fact

import (
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

// Memory is a conversation's facts, indexed. The zero Memory knows nothing.
type Memory struct {
	// Target names the request's route and model. Facts that are confined to another are left out.
	Target string
	// Foreign holds the Copies of the tenant's other conversations, if they have been read.
	Foreign []Fact

	facts   map[Kind]map[string]*Fact
	digests map[string]string // a result's digest, by the digest of its raw bytes
}

// Remember indexes facts.
func Remember(facts []Fact) *Memory {
	m := new(Memory)
	m.Add(nil, facts)
	return m
}

// Add indexes those of facts whose Scope h is within, or all of them if h is nil.
func (m *Memory) Add(h *History, facts []Fact) {
	if m.facts == nil && len(facts) > 0 {
		m.facts, m.digests = map[Kind]map[string]*Fact{}, map[string]string{}
	}
	for i := range facts {
		f := &facts[i]
		if f.Target != "" && f.Target != m.Target || f.Scope != "" && h != nil && !h.within(f) {
			continue
		}
		if m.facts[f.Kind] == nil {
			m.facts[f.Kind] = map[string]*Fact{}
		}
		m.facts[f.Kind][f.Anchor] = f
		if f.Kind == SetAside && f.Raw != "" {
			m.digests[f.Raw], _, _ = strings.Cut(f.Anchor, ".")
		}
	}
}

// Guarded reports whether any fact is a guard's doing.
func (m *Memory) Guarded() bool {
	for kind := range m.facts {
		if kind != Item && kind != Link {
			return true
		}
	}
	return false
}

// Find returns one fact, or nil.
func (m *Memory) Find(kind Kind, anchor string) *Fact { return m.facts[kind][anchor] }

// BlockedAlone reports whether result's content has been blocked by itself before.
func (m *Memory) BlockedAlone(result *transcript.Result) bool {
	return len(m.facts[BlockedAlone]) > 0 && m.Find(BlockedAlone, contentAnchor(result)) != nil
}

func (m *Memory) labels(kinds ...Kind) map[label]bool {
	labels := map[label]bool{}
	for _, kind := range kinds {
		for _, f := range m.facts[kind] {
			labels[label{f.Tool, f.CallID}] = true
		}
	}
	return labels
}

// Edits returns the edits of the facts whose anchors t contains, and of the hidden turns at places.
func (m *Memory) Edits(t *transcript.Transcript, dialect string, places []Place) transcript.Edits {
	if !m.Guarded() {
		return transcript.Edits{}
	}
	edits := transcript.Edits{}.Clone()
	edits.Repairs = m.repairs(t)
	for result, anchor := range m.resultAnchors(t, m.labels(SetAside)) {
		if f := m.Find(SetAside, anchor); f != nil {
			edits.Notices[result] = f.Text
		}
	}
	for i, anchor := range turnAnchors(t, m.labels(Cleared, Unsigned)) {
		if change := m.change(anchor); change != transcript.Keep {
			edits.Turns[i] = change
		}
	}
	for _, place := range places {
		if splice, ok := m.splice(t, place, dialect); ok {
			edits.Splices = append(edits.Splices, splice)
		}
	}
	return edits
}

func (m *Memory) change(anchor string) transcript.Change {
	switch {
	case m.Find(Cleared, anchor) != nil:
		return transcript.Clear
	case m.Find(Unsigned, anchor) != nil:
		return transcript.Unsign
	}
	return transcript.Keep
}

// First returns any one fact of that kind, or nil.
func (m *Memory) First(kind Kind) *Fact {
	for _, f := range m.facts[kind] {
		return f
	}
	return nil
}
