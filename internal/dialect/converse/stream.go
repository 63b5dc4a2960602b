package converse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/bedrock"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

const (
	blockIndex = "contentBlockIndex"
	// maxInterleaved bounds the search for the block that an event belongs to.
	maxInterleaved = 128
)

type stream struct {
	// blocks are in the order in which they began. Their indexes may have gaps.
	blocks []*block
	// rest holds the members of the reply beside its output.
	rest        dialect.Draft
	notice      bedrock.Notice
	done, doubt bool
}

// block is a content block, from its deltas. Only calls and hosted results have a start.
type block struct {
	index int
	// key says which kind of block it is.
	key              string
	parts            dialect.Draft
	started, stopped bool
}

func (Dialect) Delta(event rawjson.Value) string {
	return event.Get("delta").Get("text").Str()
}

func (Dialect) NewStream() dialect.Stream { return new(stream) }

// Answers tells the stream whether its first text may be a guardrail's.
func (s *stream) Answers(r *dialect.Request) {
	s.notice = bedrock.NewNotice(r, r.Root.Get("guardrailConfig").Exists())
}

func (s *stream) Done() bool { return s.done }

func (s *stream) Doubtful() bool { return s.doubt || !s.rest.Has("stopReason") }

func (s *stream) Add(e sse.Event, data rawjson.Value) dialect.Kind {
	switch e.Name {
	case "contentBlockStart":
		for key, v := range data.Get("start").Members() {
			b := s.block(data, key)
			s.doubt = s.doubt || key == "toolUse" && (b.started || v.Get("input").Exists())
			b.started = true
			b.parts.SetAll(v)
		}
		if forRuntime(data.Get("start")) {
			return dialect.CallOpens
		}
		return dialect.Idle
	case "contentBlockDelta":
		for key, v := range data.Get("delta").Members() {
			b := s.block(data, key)
			if b.add(key, v); key == "toolUse" && (!b.started || b.stopped || v.Get("name").Exists()) {
				s.doubt = true
				return dialect.CallOpens
			}
		}
		return s.notice.Class(data.Get("delta").Get("text"))
	case "contentBlockStop":
		for _, b := range s.blocks[max(0, len(s.blocks)-maxInterleaved):] {
			b.stopped = b.stopped || b.index == data.Get(blockIndex).Int()
		}
		return dialect.Closing
	case "messageStop", "metadata":
		s.rest.SetAll(data)
		s.done = e.Name == "metadata"
		return dialect.Closing
	}
	if data.Get("start").Or(data.Get("delta")).Get("toolUse").Exists() {
		s.doubt = true
		return dialect.CallOpens
	}
	if data.Get("error").Exists() {
		s.done = true
		return dialect.Failure
	}
	return dialect.Idle
}

// block returns the block that an event belongs to. Key is the kind of what the event adds.
func (s *stream) block(data rawjson.Value, key string) *block {
	index := data.Get(blockIndex).Int()
	if key == "citation" {
		key = "text"
	}
	for _, b := range slices.Backward(s.blocks[max(0, len(s.blocks)-maxInterleaved):]) {
		if b.index == index && b.key == key {
			return b
		}
	}
	s.blocks = append(s.blocks, &block{index: index, key: strings.Clone(key)})
	return s.blocks[len(s.blocks)-1]
}

func (b *block) add(key string, delta rawjson.Value) {
	switch key {
	case "text":
		b.parts.Extend("text", delta)
	case "citation":
		b.parts.NewItem("citations").SetAll(delta)
	case "toolResult":
		for part := range delta.Items() {
			b.parts.NewItem("content").SetAll(part)
		}
	case "toolUse", "reasoningContent":
		for name, piece := range delta.Members() {
			b.parts.Extend(name, piece)
		}
	default:
		b.parts.SetAll(delta)
	}
}

// whole returns the block in its unstreamed form.
func (b *block) whole() string {
	value := b.parts.String()
	switch {
	case b.key == "text" && b.parts.Has("citations"):
		content := rawjson.Array(rawjson.Object("text", cmp.Or(b.parts.Raw("text"), `""`)))
		return rawjson.Object("citationsContent", rawjson.Object("content", content, "citations", b.parts.Raw("citations")))
	case b.key == "text":
		return value
	case b.key == "reasoningContent" && !b.parts.Has("redactedContent"):
		value = rawjson.Object("reasoningText", rawjson.Object("text", cmp.Or(b.parts.Raw("text"), `""`), "signature", b.parts.Raw("signature")))
	case b.key == "toolUse":
		use, input := rawjson.Lenient(value), strings.TrimSpace(rawjson.Lenient(b.parts.Raw("input")).Str())
		if input = cmp.Or(input, "{}"); !rawjson.Lenient(input).IsObject() {
			input = rawjson.Quote(input) // so that the guards see what the model wrote
		}
		return rawjson.Object(b.key, dialect.Edited(use, func(p *rawjson.Patch) { p.Set(use, "input", input) }))
	}
	return rawjson.Object(b.key, value)
}

func (s *stream) Body() string {
	blocks := make([]string, len(s.blocks))
	for i, b := range s.blocks {
		blocks[i] = b.whole()
	}
	s.rest.Delete("p") // padding
	s.rest.Set("output", rawjson.Object("message", message("assistant", blocks...)))
	return s.rest.String()
}
