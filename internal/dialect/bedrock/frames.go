// Package bedrock is what the two dialects on AWS Bedrock share, its paths, errors and
// binary event stream; and the first of them, which is Messages inside an envelope.
package bedrock

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aws/smithy-go/eventstream"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

const (
	contentType = "application/vnd.amazon.eventstream"
	// lengthSize is that of the total length, with which a frame begins.
	lengthSize = 4
)

// Endpoint reports whether path is a call of the operation on a model, or of its streamed form.
func Endpoint(path, operation, streamed string) (dialect.Endpoint, bool) {
	// The model may be an ARN, whose slashes are escaped, so the path is split first.
	call := strings.LastIndexByte(path, '/')
	last := path[call+1:]
	if last != operation && last != streamed {
		return dialect.Endpoint{}, false
	}
	_, model, found := strings.Cut(path[:max(call, 0)], "/model/")
	model, _ = url.PathUnescape(model)
	return dialect.Endpoint{Model: model, Stream: last == streamed}, found
}

// Wire is the framing and the errors of a dialect on Bedrock.
type Wire struct{}

// Split implements dialect.Streams. An event's Name is its type, and its Data its payload.
func (Wire) Split(_ *dialect.Request, replyType string, body io.Reader, limit int) dialect.Frames {
	if !strings.HasPrefix(replyType, contentType) {
		return nil
	}
	return &frames{src: bufio.NewReaderSize(body, 2048), limit: limit}
}

// ContentType implements dialect.Streams.
func (Wire) ContentType(*dialect.Request) string { return contentType }

// Error implements dialect.Replies.
func (Wire) Error(_ int, message string) string {
	return rawjson.Object("message", rawjson.Quote(message))
}

// ErrorName returns the exception for a status. Without one, boto3 raises an error of no class.
func (Wire) ErrorName(status int) string {
	name := cmp.Or(exceptions[status], "internalServerException")
	if status == http.StatusForbidden {
		name = "accessDeniedException" // which no stream has
	}
	return strings.ToUpper(name[:1]) + name[1:]
}

var exceptions = map[int]string{
	http.StatusRequestEntityTooLarge: "validationException",
	http.StatusBadRequest:            "validationException",
	http.StatusTooManyRequests:       "throttlingException",
	http.StatusServiceUnavailable:    "serviceUnavailableException",
	http.StatusGatewayTimeout:        "modelTimeoutException",
}

// Fail implements dialect.Streams.
func (w Wire) Fail(_ *dialect.Request, status int, body rawjson.Value) []sse.Event {
	message := cmp.Or(body.Get("message").Str(), body.Get("error").Get("message").Str(), "upstream answered "+strconv.Itoa(status))
	name, payload := cmp.Or(exceptions[status], "internalServerException"), w.Error(status, message)
	return []sse.Event{{Raw: encode("exception", name, payload), Name: name, Data: failure(name, message)}}
}

// Event frames one event.
func Event(name, payload string) sse.Event {
	return sse.Event{Raw: encode("event", name, payload), Name: name, Data: payload}
}

func encode(kind, name, payload string) string {
	m := eventstream.Message{Payload: []byte(payload)}
	m.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	m.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	m.Headers.Set(":message-type", eventstream.StringValue(kind))
	var out strings.Builder
	if err := eventstream.NewEncoder().Encode(&out, m); err != nil {
		panic(err) // only a header of 32 KB can cause it
	}
	return out.String()
}

// failure gives an exception the shape that other dialects' errors have.
func failure(name, message string) string {
	return rawjson.Object("error", rawjson.Object("type", rawjson.Quote(name), "message", rawjson.Quote(message)))
}

// frames implements dialect.Frames.
type frames struct {
	src   *bufio.Reader
	limit int
	// err is kept for Read, since a bufio.Reader gives it only once.
	err error
	// unwrap, if set, finds the event inside an event.
	unwrap func(sse.Event) sse.Event
}

func (f *frames) Read(p []byte) (int, error) {
	if f.err != nil && f.src.Buffered() == 0 {
		return 0, f.err
	}
	return f.src.Read(p)
}

func (f *frames) Ready() bool {
	if f.src.Buffered() < lengthSize {
		return f.err != nil
	}
	length, _ := f.src.Peek(lengthSize)
	return f.src.Buffered() >= int(binary.BigEndian.Uint32(length))
}

func (f *frames) Next() (sse.Event, error) {
	if f.err != nil {
		return sse.Event{}, f.err
	}
	length, err := f.src.Peek(lengthSize)
	if err != nil {
		f.err = err
		return sse.Event{}, err
	}
	// The library believes any length.
	size := int64(binary.BigEndian.Uint32(length))
	if size > int64(f.limit) || size < lengthSize {
		return sse.Event{}, sse.ErrTooLarge
	}
	var raw strings.Builder
	if _, f.err = io.CopyN(&raw, f.src, size); f.err != nil {
		return sse.Event{Raw: raw.String(), Stray: true}, nil //nolint:nilerr // The bytes go out, and the next call has the error.
	}
	return f.decode(raw.String()), nil
}

// decode gives a frame that cannot be read no Data. It still goes out, for the client to refuse.
func (f *frames) decode(raw string) sse.Event {
	m, err := eventstream.NewDecoder().Decode(strings.NewReader(raw), nil)
	if err != nil {
		return sse.Event{Raw: raw, Stray: true}
	}
	header := func(name string) string {
		if v := m.Headers.Get(name); v != nil {
			return v.String()
		}
		return ""
	}
	e := sse.Event{Raw: raw, Name: header(":event-type"), Data: string(m.Payload)}
	switch kind := header(":message-type"); {
	case kind == "exception" || kind == "error":
		e.Name = cmp.Or(header(":exception-type"), header(":error-code"))
		e.Data = failure(e.Name, cmp.Or(header(":error-message"), rawjson.Lenient(e.Data).Get("message").Str()))
	case f.unwrap != nil:
		e = f.unwrap(e)
	}
	return e
}

// Notice counts the text at the start of a reply that may be a guardrail's message, whose reason comes only after it.
type Notice struct{ left int }

// NewNotice returns the count for a reply to r, which has selected a guardrail or not.
func NewNotice(r *dialect.Request, selected bool) Notice {
	const longestMessage = 500 // in characters; Bedrock allows an operator no more
	if !selected || !r.AwaitsBlock {
		return Notice{}
	}
	return Notice{longestMessage}
}

// Class returns the Kind of an event with text, or with other content if that is absent.
// While the text may still be the message, the model has not been heard.
func (n *Notice) Class(text rawjson.Value) dialect.Kind {
	if n.left > 0 && text.IsString() {
		if n.left -= utf8.RuneCountInString(text.Str()); n.left >= 0 {
			return dialect.Idle
		}
	}
	n.left = 0
	return dialect.Content
}
