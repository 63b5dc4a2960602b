package sse

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// ErrTooLarge is returned for an event over the Reader's limit.
var ErrTooLarge = errors.New("a stream event is over the size limit")

// Reader yields a stream's events, the same ones wherever its chunks are cut.
type Reader struct {
	src   io.Reader
	limit int
	err   error
	// With neither of these, the stream is of server-sent events.
	array, lines bool

	buf     []byte
	start   int // of the next event
	scanned int // no byte is looked at twice, however slowly an event arrives
	end     int // of the next event, once it is known; else 0

	depth             int
	inString, escaped bool
}

// NewReader reads server-sent events of at most limit bytes each or, if array
// is set, the objects of a JSON array.
func NewReader(src io.Reader, limit int, array bool) *Reader {
	return &Reader{src: src, limit: limit, array: array}
}

// NewLineReader reads lines of JSON of at most limit bytes each.
func NewLineReader(src io.Reader, limit int) *Reader {
	return &Reader{src: src, limit: limit, lines: true}
}

// Next returns the next event. Bytes left when the source ends make a last
// event, which has no Data if the source failed.
func (r *Reader) Next() (Event, error) {
	for !r.Ready() {
		if len(r.buf)-r.start > r.limit {
			return Event{}, ErrTooLarge
		}
		r.fill()
	}
	end, whole := r.end, r.end > 0
	if !whole {
		if end = len(r.buf); end == r.start {
			return Event{}, r.err
		}
	}
	if end-r.start > r.limit {
		return Event{}, ErrTooLarge
	}
	raw := string(r.buf[r.start:end])
	r.start, r.scanned, r.end = end, end, 0
	switch {
	case !whole && !errors.Is(r.err, io.EOF):
		return Event{Raw: raw, Stray: strings.Contains(raw, "{")}, nil
	case r.lines:
		return Event{Raw: raw, Data: strings.TrimSpace(raw)}, nil
	case r.array:
		return parseElement(raw), nil
	}
	return parseEvent(raw), nil
}

// Ready reports whether Next can return without reading from the source.
func (r *Reader) Ready() bool {
	switch {
	case r.end > 0:
	case r.array:
		r.end = r.elementEnd()
	case r.lines:
		r.end = r.lineEnd()
	default:
		r.end = r.eventEnd()
	}
	return r.end > 0 || r.err != nil
}

// Read gives the bytes that Next has not returned, for a stream that is no longer split.
func (r *Reader) Read(p []byte) (int, error) {
	if r.start < len(r.buf) {
		n := copy(p, r.buf[r.start:])
		r.start += n
		return n, nil
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.src.Read(p)
}

func (r *Reader) fill() {
	const room = 2048
	if r.start > 0 {
		r.buf = r.buf[:copy(r.buf, r.buf[r.start:])]
		r.scanned -= r.start
		r.start = 0
	}
	r.buf = slices.Grow(r.buf, room)
	n, err := r.src.Read(r.buf[len(r.buf):cap(r.buf)])
	r.buf, r.err = r.buf[:len(r.buf)+n], err
}

func (r *Reader) lineEnd() int {
	if i := bytes.IndexByte(r.buf[r.scanned:], '\n'); i >= 0 {
		return r.scanned + i + 1
	}
	r.scanned = len(r.buf)
	return 0
}

// eventEnd finds the blank line that ends an event. Lines end in LF, CRLF or a bare CR.
func (r *Reader) eventEnd() int {
	for {
		rest := r.buf[r.scanned:]
		i := bytes.IndexByte(rest, '\n')
		if i < 0 {
			return r.bareEnd()
		}
		r.scanned += i + 1
		before := bytes.TrimSuffix(r.buf[r.start:r.scanned-1], []byte("\r"))
		if len(before) == 0 || before[len(before)-1] == '\n' {
			return r.scanned
		}
	}
}

// bareEnd is eventEnd for bytes that hold no LF.
func (r *Reader) bareEnd() int {
	from := max(r.start, r.scanned-1)
	if i := bytes.Index(r.buf[from:], []byte("\r\r")); i >= 0 {
		return from + i + 2
	}
	r.scanned = len(r.buf)
	return 0
}

// elementEnd finds the brace that closes an element of the array.
func (r *Reader) elementEnd() int {
	for r.scanned < len(r.buf) {
		c := r.buf[r.scanned]
		r.scanned++
		switch {
		case r.escaped:
			r.escaped = false
		case r.inString:
			r.escaped, r.inString = c == '\\', c != '"'
		case c == '"':
			r.inString = true
		case c == '{':
			r.depth++
		case c == '}':
			if r.depth--; r.depth == 0 {
				return r.scanned
			}
		}
	}
	return 0
}
