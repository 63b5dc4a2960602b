package responses

import (
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

const sequenceNumber = "sequence_number"

type stream struct {
	items    []string
	response rawjson.Value // from the terminal event
	done     bool
}

func (Dialect) NewStream() dialect.Stream { return new(stream) }

func (s *stream) Done() bool { return s.done }

func (s *stream) Add(_ sse.Event, data rawjson.Value) dialect.Kind {
	switch k := kind(data); k {
	case "response.completed", "response.incomplete":
		s.response, s.done = data.Get("response"), true
		return dialect.Closing
	case "response.failed", "error":
		s.response, s.done = data.Get("response"), true
		return dialect.Failure
	case "response.output_item.added":
		if data.Get("item").Get("call_id").Exists() {
			return dialect.CallOpens
		}
		return dialect.Idle
	case "response.output_item.done":
		s.items = append(s.items, data.Get("item").Raw())
		if isMessage(data.Get("item")) {
			return dialect.Closing
		}
		return dialect.Content
	case "response.output_text.done", "response.content_part.done":
		return dialect.Closing
	case "", "response.created", "response.queued", "response.in_progress", "response.content_part.added", "keepalive":
		if data.Get("error").Exists() {
			s.done = true
			return dialect.Failure
		}
		return dialect.Idle
	}
	return dialect.Content
}

// Body fills in the output, which some backends leave out of the terminal event.
func (s *stream) Body() string {
	if !s.response.IsObject() || s.response.Get("output").Filled() {
		return s.response.Raw()
	}
	return dialect.Edited(s.response, func(p *rawjson.Patch) { p.Set(s.response, "output", rawjson.Array(s.items...)) })
}

// Extend grows the last message if the closing events still hold its end, and otherwise adds one.
func (s *stream) Extend(closing []sse.Event, text string) []sse.Event {
	body := rawjson.Lenient(s.Body())
	amended := rawjson.Lenient(dialect.Edited(body, func(p *rawjson.Patch) { Dialect{}.Amend(p, body, dialect.Amendment{Text: text}) }))
	output := dialect.List(amended.Get("output"))
	index := len(output) - 1
	message, parts := output[index], dialect.List(output[index].Get("content"))
	part := parts[len(parts)-1]

	w := writer{next: rawjson.Lenient(closing[0].Data).Get(sequenceNumber).Int()}
	for _, e := range closing {
		data := rawjson.Lenient(e.Data)
		inMessage := data.Get("output_index").Exists() && data.Get("output_index").Int() == index
		inPart := inMessage && data.Get("content_index").Int() == len(parts)-1
		switch k := kind(data); {
		case inPart && k == "response.output_text.done":
			w.textDelta(place(message, index, len(parts)-1), rawjson.Quote(text))
			w.pass(e, "text", part.Get("text").Raw())
		case inPart && k == "response.content_part.done":
			w.pass(e, "part", part.Raw())
		case inMessage && k == "response.output_item.done":
			w.pass(e, "item", message.Raw())
		case k == "response.completed":
			if len(output) > body.Get("output").Len() {
				w.item(index, message)
			}
			w.pass(e, "response", amended.Raw())
		default:
			w.pass(e, "", "")
		}
	}
	return w.events
}
