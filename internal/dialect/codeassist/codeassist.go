// Package codeassist is Gemini in the envelope of Google's Code Assist API.
package codeassist

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/gemini"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect implements dialect.Dialect. It goes by Gemini's name, since its histories are the same.
type Dialect struct{ gemini.Dialect }

// response returns the Gemini reply in a body or an event.
func response(body rawjson.Value) rawjson.Value { return body.Get("response") }

// around returns body with another reply in it.
func around(body rawjson.Value, reply string) string {
	return dialect.Edited(body, func(p *rawjson.Patch) { p.Replace(response(body), reply) })
}

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	endpoint, ok := gemini.Method(path)
	ok = ok && endpoint.Model == gemini.CodeAssist
	endpoint.Model = "" // the envelope names it
	return endpoint, ok
}

func (d Dialect) Layout() transcript.Layout {
	layout := d.Dialect.Layout()
	layout.Envelope = "request"
	return layout
}

func (d Dialect) Read(r *dialect.Request) {
	d.Dialect.Read(r)
	r.Model = strings.TrimPrefix(r.Root.Root().Get("model").Or(r.Root.Get("model")).Str(), "models/")
	r.Session = dialect.Session(r.Root)
}

func (d Dialect) Reply(body rawjson.Value) transcript.Reply { return d.Dialect.Reply(response(body)) }

func (d Dialect) History(body rawjson.Value) string { return d.Dialect.History(response(body)) }

func (d Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	d.Dialect.Amend(p, response(body), a)
}

// Compose also takes a reply that is in no envelope, since a round may have begun on Gemini's own API.
func (d Dialect) Compose(a dialect.Answer) string {
	a.From = response(a.From).Or(a.From)
	return rawjson.Object("response", d.Dialect.Compose(a), "traceId", a.Like.Get("traceId").Raw())
}

func (d Dialect) Delta(event rawjson.Value) string { return d.Dialect.Delta(response(event)) }

// Fail puts "data:" in front, since Gemini CLI reads no other line.
func (d Dialect) Fail(r *dialect.Request, status int, body rawjson.Value) []sse.Event {
	return d.Events(r, rawjson.Lenient(rawjson.Object("error", dialect.ErrorIn(d, status, body).Raw())))
}

func (d Dialect) NewStream() dialect.Stream { return &stream{Stream: d.Dialect.NewStream()} }

type stream struct {
	dialect.Stream
	envelope dialect.Draft
}

func (s *stream) Add(e sse.Event, data rawjson.Value) dialect.Kind {
	if data.Get("error").Exists() {
		return s.Stream.Add(e, data)
	}
	s.envelope.SetAll(data)
	return s.Stream.Add(e, response(data))
}

func (s *stream) Body() string {
	s.envelope.Set("response", s.Stream.Body())
	return s.envelope.String()
}

// bare returns the Gemini event in e.
func bare(e sse.Event) sse.Event { return sse.New("", response(rawjson.Lenient(e.Data)).Raw()) }

// Finish relies on Gemini's, which changes events in their places.
func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) []sse.Event {
	inner := make([]sse.Event, len(tail))
	for i, e := range tail {
		inner[i] = bare(e)
	}
	for i, e := range s.Stream.Finish(slices.Clone(inner), text, calls) {
		if e != inner[i] {
			tail[i] = tail[i].With(around(rawjson.Lenient(tail[i].Data), e.Data))
		}
	}
	return tail
}

// Part implements dialect.SharedEnd.
func (s *stream) Part(e sse.Event) (text, end sse.Event, found bool) {
	text, end, found = s.Stream.(dialect.SharedEnd).Part(bare(e))
	data := rawjson.Lenient(e.Data)
	// The rest of the envelope, such as the credits that were used, must come only once.
	words := rawjson.Object("response", text.Data, "traceId", data.Get("traceId").Raw())
	return e.With(words), e.Then(around(data, end.Data)), found
}
