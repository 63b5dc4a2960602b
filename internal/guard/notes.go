package guard

import "errors"

// Note is something that a guard wants to know again later. It is stored, so it holds a digest and never text.
type Note string

// Notes are what guards have left in the store. Only a guard that enforces may write to them.
type Notes interface {
	// Has reports whether the conversation holds the note.
	Has(Note) bool
	// Leave stores notes in the conversation, and reports whether it could.
	Leave(...Note) bool
	// Count adds n to one of the conversation's counters, and returns its value. That stays 0 unless
	// the caller names the conversation, since an id that is derived changes with the window.
	Count(counter Note, n int) (int, error)

	// Grant stores a note that one request may Take, in any conversation of any tenant. So it must hold a secret.
	Grant(Note) error
	Take(Note) (taken bool, err error)
}

// ErrNoStore says that the store has failed this request.
var ErrNoStore = errors.New("the store is not answering")

// noNotes are those of a request that is judged outside any conversation.
type noNotes struct{}

func (noNotes) Has(Note) bool                { return false }
func (noNotes) Leave(...Note) bool           { return false }
func (noNotes) Count(Note, int) (int, error) { return 0, nil }
func (noNotes) Grant(Note) error             { return nil }
func (noNotes) Take(Note) (bool, error)      { return false, nil }
