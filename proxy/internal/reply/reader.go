package reply

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/coding"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/protocol"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Reader reads the replies to one request. Probes use it concurrently.
type Reader struct {
	Request    *dialect.Request
	Signatures block.Signatures
	// Form is nil for a runtime that takes native calls, and text for an answer.
	Form *protocol.Form
	// Closed is set where a call may go out only if it has been read whole.
	Closed bool
	// MaxEvent and MaxHeld bound, in bytes, one stream event and one held reply.
	MaxEvent, MaxHeld int
	// Reserve claims n bytes of the process's buffer budget until the request ends.
	Reserve func(n int) bool
}

// Unread returns resp as a reply that is only relayed.
func (rd *Reader) Unread(resp *http.Response) *Reply {
	return &Reply{Status: resp.StatusCode, Header: resp.Header, reader: rd, rest: resp.Body}
}

// Read reads resp, unless it is a stream: see Reply.Wait.
func (rd *Reader) Read(resp *http.Response) *Reply {
	r := rd.Unread(resp)
	encoding := resp.Header.Get("Content-Encoding")
	if !coding.Known(encoding) {
		r.Lost = &Loss{audit.UnreadableReply, "unknown content encoding " + strconv.Quote(encoding)}
		return r
	}
	if r.OK() {
		r.stream = rd.newStream(resp, encoding)
	}
	if r.stream != nil {
		r.rest = nil
	} else {
		r.readWhole(resp)
	}
	return r
}

func (r *Reply) readWhole(resp *http.Response) {
	const step = 64 << 10 // a declared length alone must not claim memory
	buf := make([]byte, 0, min(max(resp.ContentLength+1, 1024), step))
	var err error
	for err == nil && r.Lost == nil {
		var n int
		if len(buf) == cap(buf) {
			buf = slices.Grow(buf, len(buf))
		}
		n, err = resp.Body.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		r.Lost = r.reader.room(len(buf), n)
	}
	r.wire = buf
	switch {
	case r.Lost != nil:
	case !errors.Is(err, io.EOF):
		r.rest = failedReader{err}
	default:
		r.rest = nil
		r.parseWhole()
	}
}

// room says why a held reply cannot grow by n bytes to size, or returns nil.
func (rd *Reader) room(size, n int) *Loss {
	switch {
	case size > rd.MaxHeld:
		return &Loss{audit.ReplyTooLarge, "the reply is over limits.held_reply"}
	case n > 0 && !rd.Reserve(n):
		return &Loss{audit.BufferFull, "limits.buffered is reached"}
	}
	return nil
}

func (r *Reply) parseWhole() {
	body, err := coding.Decode(r.Header.Get("Content-Encoding"), r.wire, r.reader.MaxHeld)
	if err == nil {
		r.Body, err = rawjson.ParseBytes(body)
	}
	if r.Body.IsArray() && r.Body.Len() > 1 {
		err = errors.New("the body is a list of replies")
	}
	// A stream that is framed as an array wraps its errors too.
	r.Body = r.Body.First().Or(r.Body)
	text := r.Body.Raw()
	if text == "" {
		text = string(body)
	}
	r.Block = r.reader.Signatures.Match(block.Reply{Status: r.Status, Body: text, Failed: !r.OK() || carriesError(r.Body)})
	if r.OK() && err != nil {
		r.Lost = &Loss{audit.UnreadableReply, err.Error()}
	} else if r.OK() {
		r.view()
		if r.reader.Closed {
			called, misleads := dialect.Inspect(r.Body)
			r.doubt = misleads || called && len(r.Calls)+len(r.Hosted) == 0
		}
	}
}

// view reads a whole reply for the guards.
func (r *Reply) view() {
	r.Reply = r.reader.Request.Reply(r.Body)
	r.Continues = r.ID
	if r.Block.Action == "" { // nothing is tried again after a refusal
		r.Reason = dialect.FinishReason(r.Body)
		if r.stream != nil {
			r.Fault = r.stream.fault
		}
	}
	if r.Body.Ambiguous() {
		r.Lost = &Loss{audit.DuplicateKeys, "the reply repeats a key that a guard reads"}
	}
	if r.Block.Action != "" || r.Lost != nil || r.Broken() {
		r.Ending = transcript.Unfinished
	}
	r.readForm()
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
