package bedrock

import (
	"encoding/base64"
	"io"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/messages"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Invoke is Messages as Bedrock's InvokeModel carries it. It goes by the same name, since its histories are the same.
type Invoke struct {
	messages.Dialect
	wire Wire
}

// Endpoint implements dialect.Dialect.
func (Invoke) Endpoint(path string) (dialect.Endpoint, bool) {
	return Endpoint(path, "invoke", "invoke-with-response-stream")
}

// Read tells Messages by its version, since the path need not say whose model it is.
func (d Invoke) Read(r *dialect.Request) {
	d.Dialect.Read(r)
	r.Foreign = !r.Root.Get("anthropic_version").Exists() || !r.History.IsArray()
}

// Reply leaves alone an answer that a guardrail has masked or replaced.
func (d Invoke) Reply(body rawjson.Value) transcript.Reply {
	reply := d.Dialect.Reply(body)
	if body.Get(guardrailAction).Str() == "INTERVENED" && reply.Ending == transcript.Stopped {
		reply.Ending = transcript.Unfinished
	}
	return reply
}

// Error implements dialect.Replies.
func (d Invoke) Error(status int, message string) string { return d.wire.Error(status, message) }

// Traits implements dialect.Dialect.
func (d Invoke) Traits() dialect.Traits {
	traits := d.Dialect.Traits()
	traits.ErrorName = d.wire.ErrorName
	return traits
}

// Fail implements dialect.Streams.
func (d Invoke) Fail(r *dialect.Request, status int, body rawjson.Value) []sse.Event {
	return d.wire.Fail(r, status, body)
}

// ContentType implements dialect.Streams.
func (d Invoke) ContentType(r *dialect.Request) string { return d.wire.ContentType(r) }

// Split yields the Messages event inside each chunk.
func (d Invoke) Split(r *dialect.Request, replyType string, body io.Reader, limit int) dialect.Frames {
	split := d.wire.Split(r, replyType, body, limit)
	if f, ok := split.(*frames); ok {
		f.unwrap = func(e sse.Event) sse.Event {
			data, err := base64.StdEncoding.DecodeString(rawjson.Lenient(e.Data).Get("bytes").Str())
			e.Data, e.Stray = string(data), err != nil || len(data) == 0
			e.Name = rawjson.Lenient(e.Data).Get("type").Str()
			return e
		}
	}
	return split
}

// wrap frames each Messages event as a chunk.
func wrap(events []sse.Event) []sse.Event {
	for i, e := range events {
		if e.Data != "" {
			events[i].Raw = encode("event", "chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(e.Data))+`"}`)
		}
	}
	return events
}

// Events implements dialect.Streams.
func (d Invoke) Events(r *dialect.Request, body rawjson.Value) []sse.Event {
	return wrap(d.Dialect.Events(r, body))
}

// NewKeepalive implements dialect.Streams.
func (Invoke) NewKeepalive(*dialect.Request, sse.Event, sse.Event) dialect.Keepalive {
	return dialect.FixedKeepalive(wrap([]sse.Event{{Data: `{"type":"ping"}`}})[0].Raw)
}

// NewStream implements dialect.Streams.
func (d Invoke) NewStream() dialect.Stream { return &stream{Stream: d.Dialect.NewStream()} }

const guardrailAction = "amazon-bedrock-guardrailAction"

type stream struct {
	dialect.Stream
	notice Notice
	// action is what a guardrail did. It may be on any event.
	action string
}

func (s *stream) Answers(r *dialect.Request) {
	s.notice = NewNotice(r, r.Header != nil && r.Header("X-Amzn-Bedrock-GuardrailIdentifier") != "")
}

func (s *stream) Add(e sse.Event, data rawjson.Value) dialect.Kind {
	if action := data.Get(guardrailAction); action.Exists() && s.action != `"INTERVENED"` {
		s.action = action.Raw()
	}
	kind := s.Stream.Add(e, data)
	if kind == dialect.Content {
		return s.notice.Class(data.Get("delta").Get("text"))
	}
	return kind
}

func (s *stream) Body() string {
	body := rawjson.Lenient(s.Stream.Body())
	if s.action == "" {
		return body.Raw()
	}
	return dialect.Edited(body, func(p *rawjson.Patch) { p.Set(body, guardrailAction, s.action) })
}

func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) []sse.Event {
	return wrap(s.Stream.Finish(tail, text, calls))
}
