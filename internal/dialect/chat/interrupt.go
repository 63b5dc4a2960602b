package chat

import "github.com/turnguard/turnguard/internal/sse"

// Interrupt implements dialect.Interruptible.
func (s *stream) Interrupt() []sse.Event {
	if len(s.choices) != 1 || s.choices[0].index != 0 {
		return nil
	}
	return []sse.Event{chunk(s.envelope(), "{}", finishReason(nil), ""), sse.New("", doneMark)}
}
