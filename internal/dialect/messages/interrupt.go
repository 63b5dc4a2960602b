package messages

import (
	"strconv"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

// Interrupt implements dialect.Interruptible. Thinking that has no signature yet could never be sent back.
func (s *stream) Interrupt() []sse.Event {
	blocks := s.message.Items("content")
	last := len(blocks) - 1
	if last < 0 || blocks[last].Raw("type") != `"text"` || s.stopped[last] {
		return nil
	}
	stop := event("message_stop")
	closing := ending(stop, rawjson.Lenient(stop.Data), false)
	return append([]sse.Event{event("content_block_stop", "index", strconv.Itoa(last))}, closing...)
}
