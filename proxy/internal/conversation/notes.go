package conversation

import (
	"time"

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

const (
	// keptFor is how long a guard's counter lasts, and grantedFor how long a question waits for its answer.
	keptFor    = 30 * 24 * time.Hour
	grantedFor = 72 * time.Hour
	// granted is the value of a grant's counter. Each Take adds 1, so only the first finds it, and no number
	// of them makes a grant that was never given.
	granted = 1 << 30
)

// Count adds to one of the conversation's counters, if the caller names the conversation.
func (n Notes) Count(counter guard.Note, by int) (int, error) {
	if n.id.given() == "" {
		return 0, nil
	}
	key := n.id.Key()
	return n.count("noted-"+string(counter)+":"+fact.Digest(key.Conversation)+":"+key.Tenant, by, keptFor)
}

// Grant stores a note for one Take.
func (n Notes) Grant(note guard.Note) error {
	_, err := n.count(grantName(note), granted, grantedFor)
	return err
}

// Take uses up a grant. Of several requests that try at once, on any replicas, one gets it.
func (n Notes) Take(note guard.Note) (bool, error) {
	value, err := n.count(grantName(note), 1, time.Minute)
	return value == granted+1, err
}

// grantName has no tenant, as a ticket has none.
func grantName(note guard.Note) string { return "grant-" + string(note) + ":" }

// count never falls back on this replica's own counters, which the others cannot see.
func (n Notes) count(name string, by int, window time.Duration) (int, error) {
	if n.store.down {
		return 0, guard.ErrNoStore
	}
	value, err := n.store.Main.Count(n.store.Context, name, by, window)
	if err != nil {
		n.store.failed(err)
		return 0, guard.ErrNoStore
	}
	return value, nil
}
