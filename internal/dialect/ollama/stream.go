package ollama

import (
	"cmp"
	"io"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

const contentType = "application/x-ndjson"

// Split goes by the request, since some servers call their lines plain JSON. A whole reply is one line too.
func (Dialect) Split(r *dialect.Request, replyType string, body io.Reader, limit int) dialect.Frames {
	if !r.Stream && !strings.HasPrefix(replyType, contentType) {
		return nil
	}
	return sse.NewLineReader(body, limit)
}

func (Dialect) ContentType(*dialect.Request) string { return contentType }

func (Dialect) Delta(event rawjson.Value) string { return event.Get("message").Get("content").Str() }

// line returns one that is not the last, from the same model as like.
func line(like rawjson.Value, said string) sse.Event {
	return sse.Line(rawjson.Object("model", like.Get("model").Raw(),
		"created_at", cmp.Or(like.Get("created_at").Raw(), now()), "message", said, "done", "false"))
}

// lastLine returns last, which is a whole reply or the line that ends one, without what the model said.
func lastLine(last rawjson.Value) sse.Event {
	return sse.Line(dialect.Edited(last, func(p *rawjson.Patch) { p.Set(last, "message", message("", "")) }))
}

func (Dialect) Events(_ *dialect.Request, body rawjson.Value) []sse.Event {
	return []sse.Event{line(body, body.Get("message").Raw()), lastLine(body)}
}

func (Dialect) Fail(_ *dialect.Request, status int, body rawjson.Value) []sse.Event {
	words := dialect.ErrorIn(chat.Dialect{}, status, body).Get("message")
	return []sse.Event{sse.Line(rawjson.Object("error", words.Raw()))}
}

// NewKeepalive sends lines that say nothing, since the Go client refuses a blank one.
func (Dialect) NewKeepalive(r *dialect.Request, _, _ sse.Event) dialect.Keepalive {
	like := rawjson.Lenient(rawjson.Object("model", rawjson.Quote(r.Model)))
	return dialect.FixedKeepalive(line(like, message("", "")).Raw)
}

func (Dialect) NewStream() dialect.Stream { return new(stream) }

type stream struct {
	// envelope has the latest of each member but the message.
	envelope, message   dialect.Draft
	done, failed, doubt bool
}

func (s *stream) Done() bool { return s.done || s.failed }

func (s *stream) Doubtful() bool { return s.doubt || !s.done }

func (s *stream) Add(_ sse.Event, data rawjson.Value) dialect.Kind {
	if data.Get("error").Filled() {
		s.failed = true
		return dialect.Failure
	}
	s.envelope.SetAll(data)
	said, kind := data.Get("message"), dialect.Idle
	for _, key := range []string{"content", "thinking"} {
		if piece := said.Get(key); piece.Filled() {
			s.message.Extend(key, piece)
			kind = dialect.Content
		}
	}
	for image := range said.Get("images").Items() {
		s.message.AddScalar("images", image.Raw())
		kind = dialect.Content
	}
	if s.done = data.Get("done").True(); s.done {
		kind = dialect.Closing
	}
	calls := chat.Calls(said)
	s.doubt = s.doubt || len(calls) != said.Get("tool_calls").Len()
	for _, call := range calls {
		s.message.AddScalar("tool_calls", call.Source.Raw())
		// Ollama sends each call whole. One without a name is a piece, which some clients would join to another.
		kind, s.doubt = dialect.CallOpens, s.doubt || call.Tool == ""
	}
	return kind
}

func (s *stream) Body() string {
	s.message.Set("role", `"assistant"`)
	if !s.message.Has("content") {
		s.message.Set("content", `""`)
	}
	s.envelope.Set("message", s.message.String())
	return s.envelope.String()
}

func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) (events []sse.Event) {
	for _, e := range tail {
		data := rawjson.Lenient(e.Data)
		if !data.Get("done").True() && !data.Get("message").Get("tool_calls").Exists() {
			events = append(events, e)
			continue
		}
		if words, found := wordsOf(data); found {
			events = append(events, words)
		}
		if !data.Get("done").True() {
			continue
		}
		if text != "" || len(calls) > 0 {
			events = append(events, line(data, message(text, "", numbered(calls)...)))
		}
		ended := dialect.Edited(data, func(p *rawjson.Patch) { p.Set(data, "done_reason", `"stop"`) })
		events = append(events, lastLine(rawjson.Lenient(ended)))
	}
	return events
}

// wordsOf returns a line with only the text and the thinking of data, if that has any.
func wordsOf(data rawjson.Value) (words sse.Event, found bool) {
	text, thinking := data.Get("message").Get("content").Str(), data.Get("message").Get("thinking").Str()
	return line(data, message(text, thinking)), text+thinking != ""
}

// Part implements dialect.SharedEnd.
func (*stream) Part(e sse.Event) (text, end sse.Event, found bool) {
	data := rawjson.Lenient(e.Data)
	text, found = wordsOf(data)
	return text, lastLine(data), found && !data.Get("message").Get("tool_calls").Filled()
}

// Interrupt implements dialect.Interruptible.
func (s *stream) Interrupt() []sse.Event {
	return []sse.Event{sse.Line(rawjson.Object("model", s.envelope.Raw("model"), "created_at", now(),
		"message", message("", ""), "done", "true", "done_reason", `"stop"`))}
}
