package responses

import (
	"cmp"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

const sequenceNumber = "sequence_number"

type stream struct {
	items    []string
	response rawjson.Value // from the terminal event
	done     bool
	calls    sightings
	// request is nil where the reply is read alone.
	request *dialect.Request
}

func (Dialect) Delta(event rawjson.Value) string {
	if kind(event) != "response.output_text.delta" {
		return ""
	}
	return event.Get("delta").Str()
}

func (Dialect) NewStream() dialect.Stream { return new(stream) }

// Answers tells the stream which calls the provider runs.
func (s *stream) Answers(r *dialect.Request) { s.request = r }

// forRuntime reports whether item is a call that the runtime must run.
func (s *stream) forRuntime(item rawjson.Value) bool {
	return (item.Get("call_id").Exists() || kind(item) == functionCall) && strings.HasSuffix(kind(item), "_call") &&
		(s.request == nil || !hosts(s.request, item))
}

func (s *stream) Done() bool { return s.done }

func (s *stream) Doubtful() bool {
	return !s.done || !s.calls.agreeWith(dialect.List(rawjson.Lenient(s.Body()).Get("output")))
}

func (s *stream) Add(e sse.Event, data rawjson.Value) dialect.Kind {
	k := cmp.Or(kind(data), e.Name)
	if item := data.Get("item"); s.forRuntime(item) {
		s.calls.saw(data, item)
	}
	switch k {
	case "response.function_call_arguments.delta", "response.function_call_arguments.done":
		s.calls.sawArguments(data)
		return dialect.CallOpens
	case "response.custom_tool_call_input.delta", "response.custom_tool_call_input.done":
		if s.calls.knows(data) { // some providers run such tools themselves
			s.calls.sawArguments(data)
		}
	case "response.completed", "response.incomplete":
		s.response, s.done = data.Get("response"), true
		return dialect.Closing
	case "response.failed", "error":
		s.response, s.done = data.Get("response"), true
		return dialect.Failure
	case "response.output_item.added":
		if s.forRuntime(data.Get("item")) {
			return dialect.CallOpens
		}
		return dialect.Idle
	case "response.output_item.done":
		s.items = append(s.items, data.Get("item").Raw())
		if isMessage(data.Get("item")) {
			return dialect.Closing
		}
		if s.forRuntime(data.Get("item")) { // some servers send a call only when it is whole
			return dialect.CallOpens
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
	if !s.response.IsObject() {
		return rawjson.Object("output", rawjson.Array(s.items...))
	}
	if s.response.Get("output").Filled() {
		return s.response.Raw()
	}
	return dialect.Edited(s.response, func(p *rawjson.Patch) { p.Set(s.response, "output", rawjson.Array(s.items...)) })
}
