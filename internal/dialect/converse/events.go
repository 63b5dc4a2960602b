package converse

import (
	"slices"
	"strconv"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/bedrock"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

func blockEvent(name string, index int, pairs ...string) sse.Event {
	return bedrock.Event(name, rawjson.Object(append([]string{blockIndex, strconv.Itoa(index)}, pairs...)...))
}

func delta(index int, key, raw string) sse.Event {
	return blockEvent("contentBlockDelta", index, "delta", rawjson.Object(key, raw))
}

// blockEvents streams one whole block.
func blockEvents(index int, whole rawjson.Value) (events []sse.Event) {
	start := func(key string, v rawjson.Value, without string) {
		head := dialect.Edited(v, func(p *rawjson.Patch) { p.Drop(v, without) })
		events = append(events, blockEvent("contentBlockStart", index, "start", rawjson.Object(key, head)))
	}
	for key, v := range whole.Members() {
		switch key {
		case "toolUse":
			start(key, v, "input")
			events = append(events, delta(index, key, rawjson.Object("input", rawjson.Quote(v.Get("input").Raw()))))
		case "toolResult":
			start(key, v, "content")
			events = append(events, delta(index, key, v.Get("content").Raw()))
		case "reasoningContent":
			for name, piece := range v.Get("reasoningText").Or(v).Members() {
				events = append(events, delta(index, key, rawjson.Object(name, piece.Raw())))
			}
		case "citationsContent":
			events = append(events, delta(index, "text", rawjson.Quote(textOf(whole))))
			for citation := range v.Get("citations").Items() {
				events = append(events, delta(index, "citation", citation.Raw()))
			}
		default:
			events = append(events, delta(index, key, v.Raw()))
		}
	}
	return append(events, blockEvent("contentBlockStop", index))
}

func (Dialect) Events(_ *dialect.Request, body rawjson.Value) []sse.Event {
	events := []sse.Event{bedrock.Event("messageStart", `{"role":"assistant"}`)}
	for i, whole := range dialect.List(contentOf(body)) {
		events = append(events, blockEvents(i, whole)...)
	}
	const extra = "additionalModelResponseFields"
	return append(events,
		bedrock.Event("messageStop", rawjson.Object("stopReason", body.Get("stopReason").Raw(), extra, body.Get(extra).Raw())),
		bedrock.Event("metadata", dialect.Edited(body, func(p *rawjson.Patch) { p.Drop(body, "output", "stopReason", extra) })))
}

func (s *stream) Finish(tail []sse.Event, text string, calls []rawjson.Value) (events []sse.Event) {
	dropped, next := map[int]bool{}, 0
	var last *block
	for _, b := range s.blocks {
		if b.key == "toolUse" && b.parts.Raw("type") != `"server_tool_use"` {
			dropped[b.index] = true
		} else {
			last, next = b, max(next, b.index+1)
		}
	}
	for _, e := range tail {
		data := rawjson.Lenient(e.Data)
		switch index := data.Get(blockIndex); {
		case e.Name == "messageStop":
			if text != "" {
				calls = append([]rawjson.Value{rawjson.Lenient(textBlock(text))}, calls...)
			}
			for i, whole := range calls {
				events = append(events, blockEvents(next+i, whole)...)
			}
			reason := stopReason(slices.ContainsFunc(calls, forRuntime))
			e = bedrock.Event(e.Name, dialect.Edited(data, func(p *rawjson.Patch) { p.Set(data, "stopReason", reason) }))
		case index.Exists() && dropped[index.Int()]:
			continue
		case e.Name == "contentBlockStop" && text != "" && last != nil && last.key == "text" && last.index == index.Int():
			// Some runtimes show only the last block, so the text joins that if it can.
			events, text = append(events, delta(last.index, "text", rawjson.Quote(text))), ""
		}
		events = append(events, e)
	}
	return events
}

// NewKeepalive sends an event of no known type, which the SDKs skip. Anything but a frame would break the stream.
func (Dialect) NewKeepalive(*dialect.Request, sse.Event, sse.Event) dialect.Keepalive {
	return dialect.FixedKeepalive(bedrock.Event("keepalive", "{}").Raw)
}
