package messages

import (
	"slices"
	"strconv"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// partialJSON is where a call's input gathers until the reply is assembled.
const partialJSON = "partial_json"

type stream struct {
	message dialect.Draft
	done    bool
}

func (Dialect) NewStream() dialect.Stream { return new(stream) }

func (s *stream) Done() bool { return s.done }

func (s *stream) Add(_ sse.Event, data rawjson.Value) dialect.Kind {
	switch kind(data) {
	case "message_start":
		start := data.Get("message")
		s.message.SetAll(start)
		s.message.Object("usage").SetAll(start.Get("usage"))
		// Code that calls the runtime's tools delivers whole blocks here.
		opened := dialect.Idle
		for block := range start.Get("content").Items() {
			opened = max(opened, s.open(block))
		}
		return opened
	case "content_block_start":
		return s.open(data.Get("content_block"))
	case "content_block_delta":
		if blocks, i := s.message.Items("content"), data.Get("index").Int(); i >= 0 && i < len(blocks) {
			addDelta(blocks[i], data.Get("delta"))
		}
		return dialect.Content
	case "content_block_stop":
		return dialect.Closing
	case "message_delta":
		s.message.SetAll(data.Get("delta"))
		s.message.Object("usage").SetAll(data.Get("usage"))
		return dialect.Closing
	case "message_stop":
		s.done = true
		return dialect.Closing
	}
	if data.Get("error").Exists() {
		s.done = true
		return dialect.Failure
	}
	return dialect.Idle
}

func (s *stream) open(block rawjson.Value) dialect.Kind {
	first := len(s.message.Items("content")) == 0
	s.message.NewItem("content").SetAll(block)
	switch k := kind(block); {
	case k == "tool_use":
		return dialect.CallOpens
	case first && (k == "text" || k == "thinking") && !block.Get(k).Filled():
		return dialect.Idle
	}
	return dialect.Content
}

func addDelta(block *dialect.Draft, delta rawjson.Value) {
	for key, v := range delta.Members() {
		if key == "citation" {
			block.NewItem("citations").SetAll(v)
		} else if key != "type" {
			block.Extend(key, v)
		}
	}
}

func (s *stream) Body() string {
	for _, block := range s.message.Items("content") {
		if input := rawjson.Lenient(block.Raw(partialJSON)).Str(); rawjson.Lenient(input).IsObject() {
			block.Set("input", input)
		} else if !transcript.Blank(input) {
			s.done = false
		}
		block.Delete(partialJSON)
	}
	if !s.done {
		s.message.Set("stop_reason", "null")
	}
	return s.message.String()
}

func event(name string, pairs ...string) sse.Event {
	return sse.New(name, rawjson.Object(append([]string{"type", rawjson.Quote(name)}, pairs...)...))
}

func deltaEvent(index int, kind, key, raw string) sse.Event {
	return event("content_block_delta", "index", strconv.Itoa(index), "delta", rawjson.Object("type", rawjson.Quote(kind), key, raw))
}

func (s *stream) Extend(closing []sse.Event, text string) []sse.Event {
	blocks := s.message.Items("content")
	at := slices.IndexFunc(closing, func(e sse.Event) bool { return kind(rawjson.Lenient(e.Data)) == "message_delta" })
	if n := len(blocks); at > 0 && n > 0 && blocks[n-1].Raw("type") == `"text"` {
		return slices.Insert(closing, 0, deltaEvent(n-1, "text_delta", "text", rawjson.Quote(text)))
	}
	return slices.Insert(closing, max(at, 0), blockEvents(len(blocks), rawjson.Lenient(textBlock(text)))...)
}

// blockEvents opens a block empty and fills it by deltas, as clients expect.
func blockEvents(index int, block rawjson.Value) []sse.Event {
	var deltas []sse.Event
	start := dialect.Edited(block, func(p *rawjson.Patch) {
		for key, v := range block.Members() {
			switch {
			case key == "text" || key == "thinking" || key == "signature":
				p.Replace(v, `""`)
				deltas = append(deltas, deltaEvent(index, key+"_delta", key, v.Raw()))
			case key == "input":
				p.Replace(v, "{}")
				deltas = append(deltas, deltaEvent(index, "input_json_delta", partialJSON, rawjson.Quote(v.Raw())))
			case key == "citations" && v.IsArray():
				p.Replace(v, "[]")
				for citation := range v.Items() {
					deltas = append(deltas, deltaEvent(index, "citations_delta", "citation", citation.Raw()))
				}
			}
		}
	})
	at := strconv.Itoa(index)
	return slices.Concat([]sse.Event{event("content_block_start", "index", at, "content_block", start)},
		deltas, []sse.Event{event("content_block_stop", "index", at)})
}

func (Dialect) Events(_ *dialect.Request, body rawjson.Value) []sse.Event {
	start := dialect.Edited(body, func(p *rawjson.Patch) {
		p.Set(body, "content", "[]")
		p.Set(body, "stop_reason", "null")
	})
	events := []sse.Event{event("message_start", "message", start)}
	for i, block := range dialect.List(body.Get("content")) {
		events = append(events, blockEvents(i, block)...)
	}
	delta := rawjson.Object("stop_reason", body.Get("stop_reason").Raw(), "stop_sequence", "null", "container", body.Get("container").Raw())
	return append(events, event("message_delta", "delta", delta, "usage", body.Get("usage").Raw()), event("message_stop"))
}

func (d Dialect) ErrorEvent(status int, message string) sse.Event {
	return sse.New("error", d.Error(status, message))
}

func (Dialect) NewPulse(*dialect.Request, sse.Event) dialect.Pulse {
	return dialect.FixedPulse(event("ping").Raw)
}
