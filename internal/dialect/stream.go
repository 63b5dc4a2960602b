package dialect

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

// Streams converts between whole replies and events, and frames those.
type Streams interface {
	// Split returns the events of a successful reply to r, or nil if that is not a stream.
	Split(r *Request, contentType string, body io.Reader, limit int) Frames
	// ContentType is that of a stream in answer to r.
	ContentType(r *Request) string
	NewStream() Stream
	// Delta returns what an event adds to the text that the user sees.
	Delta(event rawjson.Value) string
	// Events returns the stream that delivers body in answer to r.
	Events(r *Request, body rawjson.Value) []sse.Event
	// Fail returns the events that end a stream with an error. Body is that of a failed reply.
	Fail(r *Request, status int, body rawjson.Value) []sse.Event
	// NewKeepalive starts keeping a stream alive. Opening is upstream's first event, and
	// last the latest with data that the runtime has been sent; either may be zero.
	NewKeepalive(r *Request, opening, last sse.Event) Keepalive
}

// Frames splits a stream into events. As a Reader, it gives the bytes that Next has not.
type Frames interface {
	io.Reader
	// Next returns the next event, or sse.ErrTooLarge for one over the limit.
	Next() (sse.Event, error)
	// Ready reports whether Next can return without waiting.
	Ready() bool
}

// SSE is the framing of a dialect that streams server-sent events.
type SSE struct{}

const eventStream = "text/event-stream"

// Split implements Streams. Some servers give a stream no type, or a wrong one.
func (SSE) Split(r *Request, contentType string, body io.Reader, limit int) Frames {
	if !strings.HasPrefix(contentType, eventStream) && (!r.Stream || strings.Contains(contentType, "json")) {
		return nil
	}
	return sse.NewReader(body, limit, false)
}

// ContentType implements Streams.
func (SSE) ContentType(*Request) string { return eventStream }

// Kind is what an event does for its reply.
type Kind uint8

// The kinds of event.
const (
	// Idle events carry nothing that the model wrote.
	Idle Kind = iota
	Content
	// CallOpens is the start of a call for the runtime to run.
	CallOpens
	// Closing events may end the answer, so added text must go before them.
	Closing
	Failure
)

// Stream assembles one reply from its events.
type Stream interface {
	// Add takes the next event, and its data if that is JSON. The data is good only until the next Add.
	Add(e sse.Event, data rawjson.Value) Kind
	// Done reports whether the event that ends the stream has come.
	Done() bool
	// Doubtful reports whether a client could make other calls of the events than Body holds,
	// as when they contradict each other or stop short.
	Doubtful() bool
	// Body returns the reply so far, in its unstreamed form.
	Body() string
	// Finish ends the reply another way: without its own calls, and with text and then calls added.
	// It takes the reply's tail, and returns its replacement. The tail starts at the first
	// Closing event after the last content, or else at the first call.
	Finish(tail []sse.Event, text string, calls []rawjson.Value) []sse.Event
}

// SharedEnd is a Stream in which the last of the text can share an event with the finish reason.
type SharedEnd interface {
	// Part splits such an event in two.
	Part(e sse.Event) (text, end sse.Event, found bool)
}

// NewStream returns a Stream for the reply to r.
func (r *Request) NewStream() Stream {
	s := r.Dialect.NewStream()
	if told, ok := s.(interface{ Answers(*Request) }); ok {
		told.Answers(r)
	}
	return s
}

// Keepalive keeps a held stream alive.
type Keepalive interface {
	// Next returns bytes that the dialect's clients accept, and that add nothing to the reply.
	Next() string
	// Resume returns an event as it must be written after the keepalives.
	Resume(e sse.Event) string
	// Announced returns the id of a kept reply that the keepalives have given out, if any.
	Announced() string
}

// FixedKeepalive is always the same, and leaves no trace.
type FixedKeepalive string

// Next implements Keepalive.
func (p FixedKeepalive) Next() string { return string(p) }

// Resume implements Keepalive.
func (FixedKeepalive) Resume(e sse.Event) string { return e.Raw }

// Announced implements Keepalive.
func (FixedKeepalive) Announced() string { return "" }

// ErrorIn returns the error object in the body of a failed reply, or one of d's making if it has none.
func ErrorIn(d Replies, status int, body rawjson.Value) rawjson.Value {
	if detail := body.Get("error"); detail.Get("message").IsString() {
		return detail
	}
	message := cmp.Or(body.Get("error").Str(), body.Get("message").Str(), "upstream answered "+strconv.Itoa(status))
	return rawjson.Lenient(d.Error(status, message)).Get("error")
}
