package reply

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/coding"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Hold says how much of a stream must have come before any of it goes out.
type Hold uint8

// The holds.
const (
	HoldNone Hold = iota
	// UntilContent waits for anything that the model wrote.
	UntilContent
	// UntilText is UntilContent, but a reply that opens with a call waits for its end.
	UntilText
	// UntilCall waits for a call to open.
	UntilCall
	UntilEnd
)

// weight is what a held event takes. It counts more than its bytes, so that tiny ones cannot outgrow the limits.
func weight(e sse.Event) int { return len(e.Raw) + 64 }

// stream is a streamed reply on its way through.
type stream struct {
	frames dialect.Frames
	draft  dialect.Stream
	events rawjson.Series
	// packed is set for a compressed stream.
	packed *packed

	// held are the events read and not yet released. Those from tail on are what dialect.Stream.Finish takes.
	held []sse.Event
	tail int
	// size is the weight of held, and read that of all events so far.
	size, read int
	// failure is the event that failed the stream.
	failure string
	watch   watch
	fault   transcript.Fault

	// spoke is set once the model has written anything, and wrote once that is more than calls.
	// closes is set once an event may have ended the answer.
	spoke, wrote, called, closes  bool
	begun, ended, broken, garbled bool
}

func (rd *Reader) newStream(resp *http.Response, encoding string) *stream {
	var body io.Reader = resp.Body
	var compressed *packed
	if !coding.Identity(encoding) {
		compressed = &packed{body: body, encoding: encoding, unsent: new(bytes.Buffer)}
		body = compressed
	}
	request := rd.Request
	frames := request.Dialect.Split(request, strings.ToLower(resp.Header.Get("Content-Type")), body, rd.MaxEvent)
	if frames == nil {
		return nil
	}
	return &stream{frames: frames, draft: request.NewStream(), packed: compressed}
}

// Wait reads a stream until the hold is over, or more, which it shows each event, says no.
// A block is read to its end.
func (r *Reply) Wait(until Hold, more func(sse.Event) bool) {
	s := r.stream
	for s != nil && until != HoldNone && !s.ended && (r.Block.Action != "" || !s.satisfies(until)) {
		if !more(r.advance(true)) {
			return
		}
	}
}

func (s *stream) satisfies(until Hold) bool {
	return until == UntilContent && s.spoke || until == UntilText && s.wrote || until == UntilCall && s.called
}

// opening returns a held stream's first event with data, or the zero Event.
func (r *Reply) opening() sse.Event {
	const searched = 8
	for _, e := range r.stream.held[:min(len(r.stream.held), searched)] {
		if e.Data != "" {
			return e
		}
	}
	return sse.Event{}
}

// Spoke reports whether a stream has brought anything that the model wrote.
func (r *Reply) Spoke() bool { return r.stream != nil && r.stream.spoke }

// Called reports whether a call has opened in a stream.
func (r *Reply) Called() bool { return r.stream != nil && r.stream.called }

// advance reads one event, and returns it. Holding says that the event is to stay in memory.
func (r *Reply) advance(holding bool) sse.Event {
	s := r.stream
	e, stalled, err := s.watch.next(s.frames)
	var data rawjson.Value
	if e.Data != "" {
		data = s.events.Next(e.Data)
	}
	if stalled && s.unfinished() {
		s.fault = transcript.Stalled
	}
	switch {
	case stalled && s.watch.hangUp != nil:
		r.abandon(transcript.Stalled, false)
	case err != nil:
		r.endStream(err)
	case s.watch.runaway(data, s.called):
		r.abandon(transcript.Repeating, s.wrote && !holding)
	}
	if s.ended {
		return sse.Event{}
	}
	r.hold(e, data)
	if s.draft.Done() {
		r.endStream(io.EOF)
		return e
	}
	// Text that has gone out has no limit of its own. The draft keeps it, so a very long one counts as memory.
	charged := 0
	if holding || s.read > r.reader.MaxHeld {
		charged = weight(e)
	}
	r.Lost = r.reader.room(s.size, charged)
	s.ended = r.Lost != nil
	return e
}

// hold adds an event, with its data, to those that have not gone out.
func (r *Reply) hold(e sse.Event, data rawjson.Value) {
	s := r.stream
	s.held, s.size, s.read = append(s.held, e), s.size+weight(e), s.read+weight(e)
	s.note(r.classify(e, data))
}

// classify adds e to the draft, and looks for a block in it.
func (r *Reply) classify(e sse.Event, data rawjson.Value) dialect.Kind {
	s, kind := r.stream, dialect.Idle
	if e.Data != "" {
		kind = s.draft.Add(e, data)
	}
	if kind == dialect.Failure {
		s.failure, s.broken = e.Data, true
	}
	if r.Block.Action == "" && e.Data != "" && (!s.spoke || kind >= dialect.Closing) {
		r.Block = r.reader.Signatures.Match(block.Reply{Status: r.Status, Body: e.Data, Failed: kind == dialect.Failure})
		if s.spoke && r.Block.Action != "" {
			r.Block.Action = block.Final // the model had begun, so it is the output that was stopped
		}
	}
	s.garbled = s.garbled || garbled(e, data)
	if r.reader.Closed {
		return r.inspect(e, data, kind)
	}
	return kind
}

// Garbled reports whether a stream that ran to its end had an event which could not be read.
func (r *Reply) Garbled() bool { return r.stream != nil && r.stream.garbled && !r.stream.broken }

// note moves the start of the tail past the newest event, unless that belongs to it.
func (s *stream) note(kind dialect.Kind) {
	s.spoke = s.spoke || kind == dialect.Content || kind == dialect.CallOpens
	s.closes = s.closes || kind == dialect.Closing
	switch {
	case s.called:
	case kind == dialect.CallOpens:
		s.called = true
	case kind == dialect.Content:
		s.wrote, s.tail = true, len(s.held)
	case kind == dialect.Idle && s.tail == len(s.held)-1:
		s.tail++
	}
}

func (r *Reply) endStream(err error) {
	s := r.stream
	s.ended, s.broken = true, s.broken || !errors.Is(err, io.EOF)
	switch {
	case errors.Is(err, sse.ErrTooLarge):
		r.Lost = &Loss{audit.ReplyTooLarge, "an event is over limits.event"}
	case s.broken && s.packed != nil && s.read == 0 && !errors.Is(err, context.Canceled):
		r.Lost = &Loss{audit.UnreadableReply, "the stream cannot be decompressed"}
	default:
		s.fault = s.faultOf(err)
		// Even a stream that was cut may hold a whole call, which a runtime would run.
		r.Body = rawjson.Lenient(s.draft.Body())
		if !s.spoke && r.Block.Action == "" { // some blocks show only in several events together
			r.Block = r.reader.Signatures.Match(block.Reply{Status: r.Status, Body: r.Body.Raw()})
		}
		r.view()
	}
}

// unpack makes a compressed stream go out decoded, since compressed bytes cannot be changed.
func (r *Reply) unpack() {
	if s := r.stream; s != nil && s.packed != nil {
		s.packed.unsent, s.packed = nil, nil
		r.Header = withoutBodyHeaders(r.Header)
	}
}
