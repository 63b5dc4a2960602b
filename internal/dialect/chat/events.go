package chat

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

const chunkObject = `"chat.completion.chunk"`

func chunk(like rawjson.Value, delta, finish, usage string) sse.Event {
	choice := rawjson.Object("index", "0", "delta", delta, "finish_reason", finish)
	return sse.New("", envelop(like, chunkObject, rawjson.Array(choice), usage))
}

// callChunks returns one chunk for each call, numbered from 0.
func callChunks(like rawjson.Value, calls []rawjson.Value) (events []sse.Event) {
	for i, call := range calls {
		delta := rawjson.Object("function_call", call.Raw())
		if !legacy(call) {
			delta = rawjson.Object("tool_calls", rawjson.Array(dialect.Edited(call, func(p *rawjson.Patch) {
				p.Set(call, "index", strconv.Itoa(i))
				p.Set(call, "type", cmp.Or(call.Get("type").Raw(), `"function"`))
			})))
		}
		events = append(events, chunk(like, delta, "null", ""))
	}
	return events
}

func (Dialect) Events(r *dialect.Request, body rawjson.Value) []sse.Event {
	choice := body.Get("choices").First()
	message := choice.Get("message")
	opening := dialect.Edited(message, func(p *rawjson.Patch) { p.Drop(message, "tool_calls", "function_call") })
	events := append([]sse.Event{chunk(body, opening, "null", "")}, callChunks(body, dialect.Sources(calls(message)))...)
	finish, usage := cmp.Or(choice.Get("finish_reason").Raw(), `"stop"`), body.Get("usage").Raw()
	// A client that did not ask for usage may not expect a chunk without choices.
	if usage != "" && r.Root.Get("stream_options").Get("include_usage").True() {
		events = append(events, chunk(body, "{}", finish, ""), sse.New("", envelop(body, chunkObject, "[]", usage)))
	} else {
		events = append(events, chunk(body, "{}", finish, usage))
	}
	return append(events, sse.New("", doneMark))
}

func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) []sse.Event {
	var events []sse.Event
	finished := false
	finish := func() {
		if text != "" {
			events = append(events, chunk(s.envelope(), rawjson.Object("content", rawjson.Quote(text)), "null", ""))
		}
		events = append(events, callChunks(s.envelope(), calls)...)
		finished = true
	}
	for _, e := range tail {
		data := rawjson.Lenient(e.Data)
		choice := data.Get("choices").First()
		// Text and reasoning can share a chunk with a call, or with the finish reason.
		delta := choice.Get("delta")
		rest := cmp.Or(dialect.Edited(delta, func(p *rawjson.Patch) { p.Drop(delta, "tool_calls", "function_call") }), "{}")
		switch {
		case choice.Get("finish_reason").Filled():
			if rawjson.Lenient(rest).Filled() {
				events = append(events, chunk(s.envelope(), rest, "null", ""))
			}
			if !finished {
				finish()
			}
			events = append(events, e.With(dialect.Edited(data, func(p *rawjson.Patch) {
				p.Replace(delta, "{}")
				p.Set(choice, "finish_reason", finishReason(calls))
			})))
		case strings.TrimSpace(e.Data) == doneMark && !finished:
			finish()
			events = append(events, chunk(s.envelope(), "{}", finishReason(calls), ""), e)
		case !delta.Exists() || rest == delta.Raw():
			events = append(events, e)
		case rawjson.Lenient(rest).Filled() || data.Get("usage").Exists():
			events = append(events, e.With(dialect.Edited(data, func(p *rawjson.Patch) { p.Replace(delta, rest) })))
		}
	}
	return events
}

func (d Dialect) Fail(_ *dialect.Request, status int, body rawjson.Value) []sse.Event {
	return []sse.Event{sse.New("", rawjson.Object("error", dialect.ErrorIn(d, status, body).Raw()))}
}

// keepalive sends empty chunks, since some runtimes do not count comments.
type keepalive struct{ like rawjson.Value }

func (d Dialect) NewKeepalive(r *dialect.Request, opening, last sse.Event) dialect.Keepalive {
	for _, e := range []sse.Event{last, opening} {
		if like := rawjson.Lenient(e.Data); like.Get("id").Filled() {
			return keepalive{like}
		}
	}
	return keepalive{rawjson.Lenient(d.Compose(dialect.Answer{Model: r.Model}))}
}

func (p keepalive) Next() string { return chunk(p.like, "{}", "null", "").Raw }

// Resume keeps the id of the keepalives, since clients refuse a second one on a stream.
func (p keepalive) Resume(e sse.Event) string {
	data, id := rawjson.Lenient(e.Data), p.like.Get("id").Raw()
	if !data.Get("id").Filled() || data.Get("id").Raw() == id {
		return e.Raw
	}
	return e.With(dialect.Edited(data, func(patch *rawjson.Patch) { patch.Set(data, "id", id) })).Raw
}

func (keepalive) Announced() string { return "" }

// Part implements dialect.SharedEnd.
func (s *stream) Part(e sse.Event) (text, end sse.Event, found bool) {
	data := rawjson.Lenient(e.Data)
	content := data.Get("choices").First().Get("delta").Get("content")
	text = chunk(s.envelope(), rawjson.Object("content", content.Raw()), "null", "")
	return text, e.With(dialect.Edited(data, func(p *rawjson.Patch) { p.Remove(content) })), content.Filled()
}
