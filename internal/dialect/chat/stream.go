package chat

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

const doneMark = "[DONE]"

type stream struct {
	opening    string // the first chunk with an id, or else the latest
	identified bool
	// choices are in the order in which they began. Some servers number their only one 1.
	choices []*choice
	usage   string
	// request is nil where the reply is read alone.
	request             *dialect.Request
	done, failed, doubt bool
}

type choice struct {
	index   int
	message dialect.Draft
	finish  string
	// names holds the pieces in which the names of its calls came.
	names []string
}

// maxChoices is more than any API gives.
const maxChoices = 128

// Answers tells the stream which tools are on offer.
func (s *stream) Answers(r *dialect.Request) { s.request = r }

func (Dialect) Delta(event rawjson.Value) string {
	return transcript.Content(event.Get("choices").First().Get("delta").Get("content")).Written()
}

func (Dialect) NewStream() dialect.Stream { return new(stream) }

// envelope is the chunk whose identity turnguard's own chunks take.
func (s *stream) envelope() rawjson.Value { return rawjson.Lenient(s.opening) }

func (s *stream) Done() bool { return s.done }

func (s *stream) Add(e sse.Event, chunk rawjson.Value) dialect.Kind {
	if strings.TrimSpace(e.Data) == doneMark {
		s.done = true
		return dialect.Closing
	}
	if chunk.Get("error").Exists() {
		s.done, s.failed = true, true
		return dialect.Failure
	}
	if !s.identified && chunk.IsObject() {
		s.opening, s.identified = chunk.Raw(), chunk.Get("id").Filled()
	}
	if usage := chunk.Get("usage"); usage.Exists() {
		s.usage = usage.Raw()
	}
	kind := dialect.Idle
	for choice := range chunk.Get("choices").Items() {
		kind = max(kind, s.addChoice(choice))
	}
	return kind
}

// Doubtful implements dialect.Stream. Clients take the first piece of a name, the last, or all of them joined.
func (s *stream) Doubtful() bool {
	for _, c := range s.choices {
		if c.finish == "" && !s.done {
			return true
		}
		made := calls(rawjson.Lenient(c.message.String()))
		for _, piece := range c.names {
			whole := slices.ContainsFunc(made, func(call transcript.Call) bool { return call.Tool == piece })
			if !whole && s.request != nil && s.request.Offers(piece) {
				return true
			}
		}
	}
	return s.doubt
}

func (s *stream) choice(index int) *choice {
	at := slices.IndexFunc(s.choices, func(c *choice) bool { return c.index == index })
	if at < 0 && len(s.choices) == maxChoices {
		s.doubt = true
		return new(choice)
	}
	if at < 0 {
		at, s.choices = len(s.choices), append(s.choices, &choice{index: index})
	}
	return s.choices[at]
}

func (s *stream) addChoice(choice rawjson.Value) dialect.Kind {
	c, delta := s.choice(choice.Get("index").Int()), choice.Get("delta")
	for piece := range delta.Get("tool_calls").Items() {
		// A client that goes by ids, and not by indexes, would put such pieces together in another way.
		s.doubt = s.doubt || goesOnUnderNewID(c.message.Items("tool_calls"), piece)
	}
	merge(&c.message, delta)
	for _, call := range calls(delta) {
		if call.Tool != "" && !slices.Contains(c.names[max(0, len(c.names)-maxChoices):], call.Tool) {
			c.names = append(c.names, call.Tool)
		}
	}
	// Some clients read a whole message in a chunk, and most do not.
	s.doubt = s.doubt || len(calls(choice.Get("message"))) > 0
	finish := choice.Get("finish_reason")
	if finish.Filled() {
		c.finish = finish.Raw()
	}
	kind := dialect.Idle
	for key, v := range delta.Members() {
		switch {
		case key == "role" || !dialect.Says(v):
		case key == "tool_calls" || key == "function_call":
			return dialect.CallOpens
		default:
			kind = dialect.Content
		}
	}
	if finish.Filled() {
		return dialect.Closing
	}
	return kind
}

// merge adds a delta to what has come before it.
func merge(d *dialect.Draft, delta rawjson.Value) {
	for key, v := range delta.Members() {
		switch {
		case key == "content" && v.IsArray():
			for part := range v.Items() {
				d.Extend(key, part.Get("text"))
			}
		case v.IsArray():
			for item := range v.Items() {
				if item.IsObject() {
					merge(continued(d, key, item), item)
				} else {
					d.AddScalar(key, item.Raw())
				}
			}
		case v.IsObject():
			merge(d.Object(key), v)
		case key == "name" && v.Filled() && d.Raw(key) != v.Raw(): // some servers repeat it, and some split it
			d.Extend(key, v)
		case v.IsString() && comesInPieces(key):
			d.Extend(key, v)
		case v.Filled() || v.Exists() && !v.IsString():
			d.Set(key, v.Raw())
		}
	}
}

func comesInPieces(key string) bool {
	switch key {
	case "content", "arguments", "input", "refusal", "reasoning", "reasoning_content", "reasoning_text", "text", "summary", "thinking":
		return true
	}
	return false
}

// continued returns the element of a list that a delta's item adds to. Some
// servers give every call index 0, or none, so a new id starts a new element.
func continued(d *dialect.Draft, key string, item rawjson.Value) *dialect.Draft {
	index, items := item.Get("index").Raw(), d.Items(key)
	if goesOnUnderNewID(items, item) {
		return items[len(items)-1]
	}
	const maxInterleaved = 128
	for _, other := range slices.Backward(items[max(0, len(items)-maxInterleaved):]) {
		if index != "" && other.Raw("index") != index {
			continue
		}
		open := index != "" || key == "tool_calls" || key == "thinking_blocks" && other.Raw("signature") == ""
		if open && other.Raw("data") == "" && !secondCall(other, item) &&
			!differs(other, item, "id") && !differs(other, item, "type") {
			return other
		}
		break
	}
	return d.NewItem(key)
}

func differs(d *dialect.Draft, item rawjson.Value, member string) bool {
	return item.Get(member).Filled() && d.Raw(member) != "" && d.Raw(member) != item.Get(member).Raw()
}

// goesOnUnderNewID reports whether piece only adds arguments to the last call, from a server that gives each piece an id.
func goesOnUnderNewID(calls []*dialect.Draft, piece rawjson.Value) bool {
	if len(calls) == 0 || !differs(calls[len(calls)-1], piece, "id") {
		return false
	}
	function, index := piece.Get("function"), piece.Get("index").Raw()
	return function.IsObject() && !function.Get("name").Filled() && function.Get("arguments").Filled() &&
		index != "" && calls[len(calls)-1].Raw("index") == index
}

// secondCall reports whether item names a tool after the arguments of call are whole, as where calls have no id.
func secondCall(call *dialect.Draft, item rawjson.Value) bool {
	function := item.Get("function")
	return function.Get("name").Filled() && function.Get("arguments").Filled() && call.Has("function") &&
		rawjson.Lenient(rawjson.Lenient(call.Object("function").Raw("arguments")).Str()).IsObject()
}

func (s *stream) Body() string {
	if len(s.choices) == 0 {
		s.choice(0)
	}
	choices := make([]string, len(s.choices))
	for i, c := range s.choices {
		finish := c.finish
		if s.failed || finish == "" && !s.done {
			finish = `"error"`
		}
		c.message.Set("role", `"assistant"`)
		choices[i] = rawjson.Object("index", strconv.Itoa(i), "message", c.message.String(), "finish_reason", finish)
	}
	return envelop(s.envelope(), `"chat.completion"`, rawjson.Array(choices...), s.usage)
}

// envelop puts choices in a reply or chunk with the same identity as like.
func envelop(like rawjson.Value, object, choices, usage string) string {
	pairs := []string{"id", like.Get("id").Raw(), "object", object}
	for _, key := range []string{"created", "model", "system_fingerprint", "service_tier"} {
		pairs = append(pairs, key, like.Get(key).Raw())
	}
	return rawjson.Object(append(pairs, "choices", choices, "usage", usage)...)
}
