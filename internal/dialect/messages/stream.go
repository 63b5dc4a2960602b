package messages

import (
	"cmp"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// partialJSON is where a call's input gathers until the reply is assembled.
const partialJSON = "partial_json"

type stream struct {
	message dialect.Draft
	// stopped holds the index of each block that has ended.
	stopped     map[int]bool
	done, doubt bool
}

func (Dialect) Delta(event rawjson.Value) string {
	return event.Get("delta").Or(event.Get("content_block")).Get("text").Str()
}

func (Dialect) NewStream() dialect.Stream { return &stream{stopped: map[int]bool{}} }

func (s *stream) Done() bool { return s.done }

func (s *stream) Doubtful() bool {
	return s.doubt || !s.done && !rawjson.Lenient(s.message.Raw("stop_reason")).Exists()
}

func (s *stream) Add(e sse.Event, data rawjson.Value) dialect.Kind {
	blocks, index := s.message.Items("content"), data.Get("index").Int()
	// Some clients go by the event's name, and some by its type.
	name := cmp.Or(kind(data), e.Name)
	s.doubt = s.doubt || strings.HasPrefix(e.Name, "content_block") && e.Name != name
	switch name {
	case "message_start":
		start := data.Get("message")
		s.doubt = s.doubt || len(blocks) > 0
		s.message.SetAll(start)
		s.message.Object("usage").SetAll(start.Get("usage"))
		// Code that calls the runtime's tools delivers whole blocks here.
		opened := dialect.Idle
		for block := range start.Get("content").Items() {
			opened = max(opened, s.open(block))
		}
		return opened
	case "content_block_start":
		// Some clients go by the index, and some count the blocks.
		s.doubt = s.doubt || index != len(blocks)
		return s.open(data.Get("content_block"))
	case "content_block_delta":
		return s.extend(index, data.Get("delta"))
	case "content_block_stop":
		s.stopped[index] = true
		return dialect.Closing
	case "message_delta":
		s.message.SetAll(data.Get("delta"))
		s.message.Object("usage").SetAll(data.Get("usage"))
		return dialect.Closing
	case "message_stop":
		s.done = true
		return dialect.Closing
	}
	s.doubt = s.doubt || data.Get("delta").Get(partialJSON).Exists()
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
	case strings.HasSuffix(k, "_tool_use"):
		return dialect.Closing // if the runtime's calls are taken out before its result comes, it must go too
	case first && (k == "text" || k == "thinking") && !block.Get(k).Filled():
		return dialect.Idle
	}
	return dialect.Content
}

func (s *stream) extend(index int, delta rawjson.Value) dialect.Kind {
	blocks, arguments := s.message.Items("content"), delta.Get(partialJSON).Filled()
	if index < 0 || index >= len(blocks) || arguments && !strings.HasSuffix(blocks[index].Raw("type"), `tool_use"`) {
		if s.doubt = s.doubt || arguments; arguments {
			return dialect.CallOpens
		}
		return dialect.Content
	}
	block := blocks[index]
	s.doubt = s.doubt || arguments && (s.stopped[index] || rawjson.Lenient(block.Raw("input")).Filled())
	if addDelta(block, delta); delta.Get(partialJSON).Exists() {
		return dialect.Closing
	}
	return dialect.Content
}

func addDelta(block *dialect.Draft, delta rawjson.Value) {
	for key, v := range delta.Members() {
		if key == "citation" {
			block.NewItem("citations").SetAll(v)
		} else if key != "type" && key != "name" && key != "input" {
			block.Extend(key, v)
		}
	}
}

func (s *stream) Body() string {
	for _, block := range s.message.Items("content") {
		if input := rawjson.Lenient(block.Raw(partialJSON)).Str(); rawjson.Lenient(input).IsObject() {
			block.Set("input", input)
		} else if !transcript.Blank(input) {
			block.Set("input", block.Raw(partialJSON)) // as a string, so that the guards see what the model wrote
		}
		block.Delete(partialJSON)
	}
	if !s.done {
		s.message.Set("stop_reason", "null")
	}
	return s.message.String()
}
