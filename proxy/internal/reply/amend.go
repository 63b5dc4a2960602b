package reply

import (
	"net/http"
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Compose returns a stop turn of turnguard's making. It takes its headers and
// usage from like, the upstream reply that it replaces, if that is not nil and has any.
func (rd *Reader) Compose(like *Reply, answer dialect.Answer) *Reply {
	answer.Model, answer.Request = rd.Request.Model, rd.Request.Root
	if like != nil {
		answer.Like = like.Body
	}
	if like != nil && like.Ending == transcript.Stopped {
		answer.ID = like.Continues
	}
	if like != nil && like.Usage.Input > 0 {
		answer.Usage = like.Usage
	}
	r := rd.fromBody(like, rd.Request.Dialect.Compose(answer))
	r.Continues = answer.ID
	return r
}

// Error returns one of turnguard's own errors.
func (rd *Reader) Error(status int, message string) *Reply {
	body := rd.Request.Dialect.Error(status, "turnguard: "+message)
	header := dialect.ErrorHeader(rd.Request.Dialect, status)
	return &Reply{Status: status, Header: header, Body: rawjson.Lenient(body), reader: rd, wire: []byte(body)}
}

// fromBody returns the reply with body, streamed if the runtime asked for that.
func (rd *Reader) fromBody(like *Reply, body string) *Reply {
	request := rd.Request
	r := &Reply{Status: http.StatusOK, Header: http.Header{}, Body: rawjson.Lenient(body), reader: rd}
	r.Reply = request.Reply(r.Body)
	if like != nil && like.OK() {
		r.Header = withoutBodyHeaders(like.Header)
	}
	if request.Stream {
		r.Header.Set("Content-Type", request.Dialect.ContentType(request))
		r.stream = ownStream(request.Dialect.Events(request, r.Body))
	} else {
		r.Header.Set("Content-Type", "application/json")
		r.wire = []byte(body)
	}
	return r
}

func ownStream(events []sse.Event) *stream {
	return &stream{held: events, tail: len(events), spoke: true, ended: true}
}

// edit returns a copy of a whole reply with its body patched. None of the copy has Begun.
func (r *Reply) edit(edit func(*rawjson.Patch)) *Reply {
	edited := r.reader.fromBody(r, dialect.Edited(r.Body, edit))
	edited.Continues = r.Continues
	return edited
}

// Amend is edit for the changes that a dialect knows.
func (r *Reply) Amend(a dialect.Amendment) *Reply {
	amended := r.edit(func(p *rawjson.Patch) { r.reader.Request.Dialect.Amend(p, r.Body, a) })
	if len(a.DropCalls) > 0 || a.ID != "" {
		amended.Continues = a.ID
	}
	return amended
}

// finish ends a whole reply another way: without its own calls, with text as a new paragraph, and then
// with calls. What comes before stays as it is, so this works on a reply that has Begun, if canFinish.
// Continues names the provider's reply that the result stands for.
func (r *Reply) finish(text string, calls []transcript.Call, continues string) *Reply {
	if text == "" && len(calls)+len(r.Calls) == 0 {
		return r
	}
	if text != "" && !transcript.Blank(r.Text) {
		text = "\n\n" + text
	}
	a := dialect.Amendment{DropCalls: dialect.Sources(r.Calls), Text: text, AddCalls: dialect.Sources(calls), ID: continues}
	if !r.canFinish() {
		return r.Amend(a)
	}
	s, finished := r.stream, *r
	finished.unpack()
	finished.Header, finished.Continues = withoutBodyHeaders(r.Header), continues
	s.held = append(s.held[:s.tail], s.draft.Finish(slices.Clone(s.held[s.tail:]), text, a.AddCalls)...)
	// A dialect that gives new items ids of their own must say which the runtime was sent.
	if made, ok := s.draft.(interface{ Finished() string }); ok {
		finished.Body = rawjson.Lenient(made.Finished())
	} else {
		finished.Body = r.Amend(a).Body
	}
	finished.Reply, s.tail = r.reader.Request.Reply(finished.Body), len(s.held)
	return &finished
}

// canFinish reports whether r is a stream that still holds its end.
func (r *Reply) canFinish() bool {
	s := r.stream
	return s != nil && s.draft != nil && s.tail < len(s.held) && !s.broken && (s.packed == nil || !s.begun)
}

// amendable reports whether a whole reply can end in another way, with nothing left of its own calls.
func (r *Reply) amendable() bool {
	return r.Lost == nil && !r.Broken() && !r.Several && !r.Doubtful() && (!r.Begun() || r.canFinish())
}

// asStream returns r as a stream of plain events, for a runtime that has been promised one.
func (r *Reply) asStream() *Reply {
	request := r.reader.Request
	switch {
	case r.Begun():
		return r
	case r.stream != nil:
		r.unpack()
		return r
	case !r.Broken() && r.Block.Action == "" && r.Lost == nil:
		streamed := r.reader.fromBody(r, r.Body.Raw())
		streamed.Continues = r.Continues
		return streamed
	}
	status := r.Status
	if r.OK() {
		status = http.StatusBadGateway
	}
	failed := &Reply{Status: status, Header: http.Header{}, reader: r.reader, stream: ownStream(request.Dialect.Fail(request, status, r.Body))}
	failed.stream.broken = true
	return failed
}

// withoutBodyHeaders copies header for a body that is no longer upstream's bytes.
func withoutBodyHeaders(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range []string{"Content-Encoding", "Content-Length", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest", "Etag"} {
		delete(header, name)
	}
	return header
}
