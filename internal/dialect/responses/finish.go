package responses

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

// ending is the new end of a stream's output.
type ending struct {
	output []string
	// moved gives each of the reply's items its new index, or -1 if it is left out.
	moved []int
	// kept counts the reply's own items in output.
	kept int
	// grown is the old index of the message that the text has joined, or -1.
	grown int
}

func (s *stream) ending(items []rawjson.Value, tail []sse.Event, text string, calls []rawjson.Value) ending {
	e := ending{grown: -1}
	last := -1
	for i, item := range items {
		if e.moved = append(e.moved, -1); !s.forRuntime(item) {
			e.moved[i], e.output, last = len(e.output), append(e.output, item.Raw()), i
		}
	}
	e.kept = len(e.output)
	// The last message can grow only while the tail still holds the end of its text.
	open := slices.ContainsFunc(tail, func(event sse.Event) bool {
		data := rawjson.Lenient(event.Data)
		return kind(data) == "response.output_text.done" && data.Get("output_index").Int() == last
	})
	// Text in place of calls is an item of its own, since a runtime may send the provider's back by id alone.
	if text != "" && open && e.kept == len(items) && items[last].Get("phase").Str() != "commentary" {
		e.output[e.kept-1], e.grown = dialect.Edited(items[last], func(p *rawjson.Patch) { extend(p, items[last], text) }), last
	} else if text != "" {
		e.output = append(e.output, outputMessage(text, items))
	}
	for _, call := range calls {
		e.output = append(e.output, unbound(call))
	}
	return e
}

func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) []sse.Event {
	body := rawjson.Lenient(s.Body())
	end := s.ending(dialect.List(body.Get("output")), tail, text, calls)
	w := writer{next: rawjson.Lenient(tail[0].Data).Get(sequenceNumber).Int()}
	for _, e := range tail {
		data := rawjson.Lenient(e.Data)
		switch i := data.Get("output_index").Int(); {
		case kind(data) == "response.completed" || kind(data) == "response.incomplete":
			for index := end.kept; index < len(end.output); index++ {
				w.item(index, rawjson.Lenient(end.output[index]))
			}
			s.response = rawjson.Lenient(dialect.Edited(body, func(p *rawjson.Patch) {
				p.Set(body, "output", rawjson.Array(end.output...))
				p.Set(body, "status", `"completed"`)
				p.Replace(body.Get("incomplete_details"), "null")
				p.Drop(body, "output_text")
			}))
			w.event("response.completed", "response", s.response.Raw())
		case s.forRuntime(data.Get("item")) || strings.HasPrefix(cmp.Or(kind(data), e.Name), "response.function_call"):
		case !data.Get("output_index").Exists():
			w.pass(e)
		case i < 0 || i >= len(end.moved) || end.moved[i] < 0:
		case i == end.grown:
			w.grown(e, end.moved[i], rawjson.Lenient(end.output[end.moved[i]]), text)
		default:
			w.pass(e, "output_index", strconv.Itoa(end.moved[i]))
		}
	}
	return w.events
}

// grown passes on an event of the message at index, to whose end text has been added.
func (w *writer) grown(e sse.Event, index int, message rawjson.Value, text string) {
	data, parts := rawjson.Lenient(e.Data), dialect.List(message.Get("content"))
	last := len(parts) - 1
	members := []string{"output_index", strconv.Itoa(index)}
	switch k, inLast := kind(data), data.Get("content_index").Int() == last; {
	case inLast && k == "response.output_text.done":
		w.textDelta(place(message, index, last), rawjson.Quote(text))
		members = append(members, "text", parts[last].Get("text").Raw())
	case inLast && k == "response.content_part.done":
		members = append(members, "part", parts[last].Raw())
	case k == "response.output_item.done":
		members = append(members, "item", message.Raw())
	}
	w.pass(e, members...)
}

// Finished returns the reply as Finish has left it.
func (s *stream) Finished() string { return s.response.Raw() }
