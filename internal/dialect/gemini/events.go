package gemini

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// asArray reports whether r asks for a streamed JSON array in place of events.
func asArray(r *dialect.Request) bool {
	query, _ := url.ParseQuery(r.Query)
	return r.Stream && cmp.Or(query.Get("alt"), query.Get("$alt")) != "sse"
}

func (Dialect) Split(r *dialect.Request, contentType string, body io.Reader, limit int) dialect.Frames {
	isEvents := strings.HasPrefix(contentType, dialect.SSE{}.ContentType(r))
	if !isEvents && !r.Stream {
		return nil
	}
	return sse.NewReader(body, limit, !isEvents && asArray(r))
}

func (Dialect) ContentType(r *dialect.Request) string {
	if asArray(r) {
		return "application/json"
	}
	return dialect.SSE{}.ContentType(r)
}

func framed(r *dialect.Request, e sse.Event) []sse.Event {
	if asArray(r) {
		return sse.AsArray([]sse.Event{e})
	}
	return []sse.Event{e}
}

func (Dialect) Events(r *dialect.Request, body rawjson.Value) []sse.Event {
	return framed(r, sse.New("", body.Raw()))
}

// Finish changes chunks and removes none, which keeps an array's commas in place.
func (*stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) []sse.Event {
	for i, e := range slices.Backward(tail) {
		chunk := rawjson.Lenient(e.Data)
		var turn transcript.Turn
		readParts(&turn, partsOf(chunk))
		a := dialect.Amendment{DropCalls: dialect.Sources(turn.Calls)}
		if candidate(chunk).Get("finishReason").Exists() {
			a.Text, a.AddCalls, text, calls = text, calls, "", nil
		}
		if a.Text == "" && len(a.DropCalls)+len(a.AddCalls) == 0 {
			continue
		}
		tail[i] = e.With(dialect.Edited(chunk, func(p *rawjson.Patch) {
			Dialect{}.Amend(p, chunk, a)
			// The SDKs take a chunk with no parts for a broken reply.
			if a.Text == "" && len(a.AddCalls) == 0 && len(a.DropCalls) == partsOf(chunk).Len() {
				p.Append(partsOf(chunk), textPart(""))
			}
		}))
	}
	return tail
}

// Fail puts no "data:" in front, which is the only form that the Go SDK reports as an error.
func (d Dialect) Fail(r *dialect.Request, status int, body rawjson.Value) []sse.Event {
	data := sse.New("", rawjson.Object("error", dialect.ErrorIn(d, status, body).Raw())).Data
	return framed(r, sse.Event{Raw: data + "\n\n", Data: data})
}

// NewKeepalive sends blank lines, which both stream forms allow. The Go SDK refuses
// comments, and the SDKs' chats drop a turn from their history if one of its chunks is empty.
func (Dialect) NewKeepalive(*dialect.Request, sse.Event, sse.Event) dialect.Keepalive {
	return dialect.FixedKeepalive("\n\n")
}

// Part implements dialect.SharedEnd.
func (*stream) Part(e sse.Event) (text, end sse.Event, found bool) {
	chunk := rawjson.Lenient(e.Data)
	if reply := (Dialect{}).Reply(chunk); reply.Text == "" || len(reply.Calls) > 0 {
		return text, end, false
	}
	text = e.With(dialect.Edited(chunk, func(p *rawjson.Patch) { p.Drop(candidate(chunk), "finishReason") }))
	last := rawjson.Object("content", content("model", textPart("")), "finishReason", candidate(chunk).Get("finishReason").Raw(), "index", "0")
	end = e.Then(dialect.Edited(chunk, func(p *rawjson.Patch) { p.Set(chunk, "candidates", rawjson.Array(last)) }))
	return text, end, true
}
