package guard

// Note is something that a guard wants to know again later in the
// conversation. It is stored, so it holds a digest and never text.
type Note string

// Notes are what guards have left in a conversation.
type Notes interface {
	Has(Note) bool
	// Leave stores notes, and reports whether it could.
	Leave(...Note) bool
}

// noNotes are those of a request that is judged outside any conversation.
type noNotes struct{}

func (noNotes) Has(Note) bool      { return false }
func (noNotes) Leave(...Note) bool { return false }
