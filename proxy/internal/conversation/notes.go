package conversation

import (
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
)

// Notes implements guard.Notes.
type Notes struct{ known }

// Has reports whether a guard has left the note.
func (n Notes) Has(note guard.Note) bool { return n.memory.Find(fact.Noted, string(note)) != nil }

// Leave stores notes, and reports whether it could.
func (n Notes) Leave(notes ...guard.Note) bool {
	facts := make([]fact.Fact, len(notes))
	for i, note := range notes {
		facts[i] = fact.Fact{Kind: fact.Noted, Anchor: string(note)}
	}
	return n.save(facts...)
}
