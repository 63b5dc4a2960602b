package messages

import (
	"slices"
	"strconv"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

func event(name string, pairs ...string) sse.Event {
	return sse.New(name, rawjson.Object(append([]string{"type", rawjson.Quote(name)}, pairs...)...))
}

func deltaEvent(index int, kind, key, raw string) sse.Event {
	return event("content_block_delta", "index", strconv.Itoa(index), "delta", rawjson.Object("type", rawjson.Quote(kind), key, raw))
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
				input := rawjson.Quote(transcript.Content(v).String())
				deltas = append(deltas, deltaEvent(index, "input_json_delta", partialJSON, input))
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

func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) []sse.Event {
	// Clients want blocks numbered without a gap, so those after a call move up.
	blocks := s.message.Items("content")
	moved, count, last := make([]int, len(blocks)), 0, -1
	content := rawjson.Lenient(s.message.Raw("content"))
	for i, block := range dialect.List(content) {
		if moved[i] = -1; kind(block) != "tool_use" && !waits(content, block) {
			moved[i], count, last = count, count+1, i
		}
	}
	var events []sse.Event
	for _, e := range tail {
		data := rawjson.Lenient(e.Data)
		switch i := data.Get("index").Int(); {
		case kind(data) == "message_start":
			start := data.Get("message")
			events = append(events, e.With(dialect.Edited(data, func(p *rawjson.Patch) {
				dialect.Filter(p, start.Get("content"), func(block rawjson.Value) bool { return kind(block) != "tool_use" })
			})))
		case kind(data) == "message_delta" || kind(data) == "message_stop" && count >= 0:
			if count >= 0 {
				events, count = append(events, addedBlocks(count, text, calls)...), -1
			}
			events = append(events, ending(e, data, len(calls) > 0)...)
		case !data.Get("index").Exists() || i < 0 || i >= len(blocks):
			events = append(events, e)
		case moved[i] >= 0:
			// Some runtimes show only the last block, so the text joins that if it can.
			if i == last && text != "" && kind(data) == "content_block_stop" && blocks[i].Raw("type") == `"text"` {
				events, text = append(events, deltaEvent(moved[i], "text_delta", "text", rawjson.Quote(text))), ""
			}
			events = append(events, e.With(dialect.Edited(data, func(p *rawjson.Patch) { p.Set(data, "index", strconv.Itoa(moved[i])) })))
		}
	}
	return events
}

func addedBlocks(index int, text string, calls []rawjson.Value) (events []sse.Event) {
	if text != "" {
		calls = append([]rawjson.Value{rawjson.Lenient(textBlock(text))}, calls...)
	}
	for i, block := range calls {
		events = append(events, blockEvents(index+i, block)...)
	}
	return events
}

// ending returns a stream's message_delta with another reason, or puts one in front of a message_stop that came alone.
func ending(e sse.Event, data rawjson.Value, called bool) []sse.Event {
	reason := `"end_turn"`
	if called {
		reason = `"tool_use"`
	}
	if kind(data) == "message_stop" {
		return []sse.Event{event("message_delta", "delta", rawjson.Object("stop_reason", reason), "usage", `{"output_tokens":0}`), e}
	}
	return []sse.Event{e.With(dialect.Edited(data, func(p *rawjson.Patch) { p.Set(data.Get("delta"), "stop_reason", reason) }))}
}

func (d Dialect) Fail(_ *dialect.Request, status int, body rawjson.Value) []sse.Event {
	return []sse.Event{event("error", "error", dialect.ErrorIn(d, status, body).Raw())}
}

func (Dialect) NewKeepalive(*dialect.Request, sse.Event, sse.Event) dialect.Keepalive {
	return dialect.FixedKeepalive(event("ping").Raw)
}
