package reply

import (
	"errors"
	"io"
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
)

// errCut makes the server break the connection, for clients that would take an error event for a normal end.
var errCut = errors.New("the stream has failed")

// Tail says which streams keep back the events from a Closing one or a call on,
// until more content follows or the reply is whole.
type Tail struct {
	// OfAnswer holds for a stream in which no call has opened, and OfCalls from then on.
	OfAnswer, OfCalls bool
}

func (t Tail) kept(s *stream) bool { return t.OfCalls || t.OfAnswer && !s.called }

// Relay writes a stream out as it comes, until it is Whole or the runtime has left. Its end is left for Close.
func (o *Outbox) Relay(r *Reply, tail Tail) {
	s := r.stream
	if tail.kept(s) {
		r.unpack()
	}
	o.begin(r)
	for !s.ended {
		if !s.frames.Ready() {
			if r.release(o.Outlet, tail.kept(s)) != nil {
				break
			}
			if len(s.held) > 0 {
				o.Heard(s.held[len(s.held)-1])
			}
		}
		r.advance(tail.OfCalls && s.called)
	}
	// What came in one read with the end goes out as if it had come before, so that chance decides nothing.
	// Compressed bytes have no tail that could be kept apart.
	_ = r.release(o.Outlet, s.packed == nil)
	if s.begun {
		o.shown = append(o.shown, r)
	}
}

// showText writes out all the text of a whole stream, and keeps its end. The Outlet remembers any error.
func (r *Reply) showText(o *Outlet) {
	s := r.stream
	if shared, ok := s.draft.(dialect.SharedEnd); ok {
		if text, end, found := shared.Part(s.held[s.tail]); found {
			s.held = slices.Replace(s.held, s.tail, s.tail+1, text, end)
			s.tail++
		}
	}
	o.begin(r)
	_ = r.release(o, true)
}

// release writes the held events, but for the tail if that is to be kept.
func (r *Reply) release(o *Outlet, keepTail bool) (err error) {
	s := r.stream
	n := len(s.held)
	if keepTail {
		n = s.tail
	}
	if s.packed == nil {
		s.begun = s.begun || n > 0
		err = o.write(s.held[:n]...)
	} else if unsent := s.packed.unsent; !keepTail && unsent.Len() > 0 {
		s.begun = true
		_, err = unsent.WriteTo(o.w)
	}
	for _, e := range s.held[:n] {
		s.size -= weight(e)
	}
	s.held, s.tail = slices.Delete(s.held, 0, n), max(0, s.tail-n)
	if len(s.held) == 0 && cap(s.held) > 64 {
		s.held = nil
	}
	return err
}

// flush writes out all that is left of a stream.
func (r *Reply) flush(o *Outlet) error {
	s := r.stream
	o.begin(r)
	if err := r.release(o, false); err != nil {
		return err
	}
	if rest := r.remainder(); rest != nil {
		// The buffer is small because every open stream has one.
		_, err := io.CopyBuffer(struct{ io.Writer }{o.w}, rest, make([]byte, 4<<10))
		return err
	}
	if s.broken && r.reader.Request.Dialect.Traits().IgnoresKeepalive {
		return errCut
	}
	return nil
}

// remainder returns what upstream sends after the last event that was read, or nil for a stream of turnguard's making.
func (r *Reply) remainder() io.Reader {
	switch s := r.stream; {
	case s.frames == nil:
		return nil
	case s.packed != nil:
		return s.packed.body
	case r.reader.Closed && r.Lost == nil:
		return &afterEnd{frames: s.frames}
	default:
		return s.frames
	}
}
