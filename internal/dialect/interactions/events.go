package interactions

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

func event(name string, pairs ...string) sse.Event {
	return sse.New(name, rawjson.Object(append(pairs, "event_type", rawjson.Quote(name))...))
}

func delta(index int, change string) sse.Event {
	return event(stepDelta, "index", strconv.Itoa(index), "delta", change)
}

// stepEvents streams a whole step. Clients read what the model wrote from deltas, and not all from a step's start.
func stepEvents(index int, item rawjson.Value) []sse.Event {
	var changes []string
	opening := dialect.Edited(item, func(p *rawjson.Patch) {
		switch arguments := item.Get("arguments"); kind(item) {
		case functionCall:
			p.Replace(arguments, "{}")
			text := rawjson.Quote(cmp.Or(arguments.Str(), arguments.Raw(), "{}"))
			changes = append(changes, rawjson.Object("type", `"arguments_delta"`, "arguments", text))
		case thought:
			p.Drop(item, "summary", "signature")
			for part := range item.Get("summary").Items() {
				changes = append(changes, rawjson.Object("type", `"thought_summary"`, "content", part.Raw()))
			}
			if signed := item.Get("signature"); signed.Exists() {
				changes = append(changes, rawjson.Object("type", `"thought_signature"`, "signature", signed.Raw()))
			}
		case modelOutput:
			p.Drop(item, "content")
			for part := range item.Get("content").Items() {
				changes = append(changes, dialect.Edited(part, func(p *rawjson.Patch) { p.Drop(part, "annotations") }))
				if cited := part.Get("annotations"); cited.Filled() {
					changes = append(changes, rawjson.Object("type", `"text_annotation_delta"`, "annotations", cited.Raw()))
				}
			}
		}
	})
	events := []sse.Event{event(stepStart, "index", strconv.Itoa(index), "step", opening)}
	for _, change := range changes {
		events = append(events, delta(index, change))
	}
	return append(events, event(stepStop, "index", strconv.Itoa(index)))
}

func (Dialect) Events(_ *dialect.Request, body rawjson.Value) []sse.Event {
	opening := rawjson.Object("id", cmp.Or(body.Get("id").Raw(), `""`), "status", `"in_progress"`,
		"object", `"interaction"`, "model", body.Get("model").Raw())
	events := []sse.Event{event(created, "interaction", opening)}
	for i, item := range dialect.List(body.Get("steps")) {
		events = append(events, stepEvents(i, item)...)
	}
	closing := dialect.Edited(body, func(p *rawjson.Patch) { p.Drop(body, "steps") })
	return append(events, event(completed, "interaction", closing), sse.New("done", doneMark))
}

// Fail sends no end mark, so that a client which overlooks the event does not take the stream for a whole one.
func (d Dialect) Fail(_ *dialect.Request, status int, body rawjson.Value) []sse.Event {
	detail := dialect.ErrorIn(d, status, body)
	if !detail.Get("code").IsString() { // the SDKs refuse a number
		detail = rawjson.Lenient(d.Error(status, detail.Get("message").Str())).Get("error")
	}
	return []sse.Event{event("error", "error", detail.Raw())}
}

// NewKeepalive sends comments. An event would have to give out the reply's id before that is known.
func (Dialect) NewKeepalive(*dialect.Request, sse.Event, sse.Event) dialect.Keepalive {
	return dialect.FixedKeepalive(": waiting\n\n")
}

// Finish leaves the stream as the runtime will have assembled it.
func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) (events []sse.Event) {
	var dropped []int
	lastOutput, next := -1, 0
	s.steps = slices.DeleteFunc(s.steps, func(d *draft) bool {
		switch next = max(next, d.index+1); d.kind {
		case functionCall:
			dropped = append(dropped, d.index)
		case modelOutput:
			lastOutput = d.index
		}
		return d.kind == functionCall
	})
	for _, e := range tail {
		data := rawjson.Lenient(e.Data)
		switch k, index := eventType(e, data), data.Get("index").Int(); {
		case k == completed:
			events = append(events, s.close(e, next-len(dropped), text, calls)...)
		case !strings.HasPrefix(k, "step."):
			events = append(events, e)
		case !slices.Contains(dropped, index):
			moved := index - len(slices.DeleteFunc(slices.Clone(dropped), func(i int) bool { return i > index }))
			if k == stepStop && index == lastOutput && text != "" {
				s.byIndex[index].addPart("content", rawjson.Lenient(textPart(text)))
				events, text = append(events, delta(moved, textPart(text))), ""
			}
			events = append(events, e.With(dialect.Edited(data, func(p *rawjson.Patch) {
				p.Replace(data.Get("index"), strconv.Itoa(moved))
			})))
		}
	}
	return events
}

// close returns the steps for text and calls, numbered from next, and then the stream's last event.
func (s *stream) close(last sse.Event, next int, text string, calls []rawjson.Value) (events []sse.Event) {
	added := withThought(calls, rawjson.Lenient(s.Body()).Get("steps"))
	if text != "" {
		added = append([]rawjson.Value{rawjson.Lenient(step(modelOutput, textPart(text)))}, added...)
	}
	for i, item := range added {
		events = append(events, stepEvents(next+i, item)...)
		s.start(next+i, item)
	}
	s.interaction.Set("status", status(len(calls) > 0))
	s.interaction.Delete("continuation_token")
	data := rawjson.Lenient(last.Data)
	return append(events, last.With(dialect.Edited(data, func(p *rawjson.Patch) {
		interaction := data.Get("interaction")
		p.Set(interaction, "status", status(len(calls) > 0))
		p.Replace(interaction.Get("steps"), rawjson.Lenient(s.Body()).Get("steps").Raw())
		p.Drop(interaction, "continuation_token")
	})))
}

// Finished returns the reply as Finish has left it, under the id that the stream has given out.
func (s *stream) Finished() string { return s.Body() }
