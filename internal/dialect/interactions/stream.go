package interactions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The types of event, and the data that follows the last.
const (
	created   = "interaction.created"
	completed = "interaction.completed"
	stepStart = "step.start"
	stepDelta = "step.delta"
	stepStop  = "step.stop"
	doneMark  = "[DONE]"
)

type stream struct {
	interaction dialect.Draft
	steps       []*draft
	// byIndex holds the latest step to start under each index.
	byIndex             map[int]*draft
	done, failed, doubt bool
}

// draft is one step as far as it has come.
type draft struct {
	dialect.Draft
	kind    string
	index   int
	stopped bool
	// arguments is the text of a call's, if they come in pieces.
	arguments strings.Builder
}

func eventType(e sse.Event, data rawjson.Value) string {
	return cmp.Or(data.Get("event_type").Str(), e.Name)
}

func (Dialect) Delta(event rawjson.Value) string {
	if delta := event.Get("delta"); kind(delta) == "text" {
		return delta.Get("text").Str()
	}
	return transcript.Content(event.Get("step").Get("content")).Written()
}

func (Dialect) NewStream() dialect.Stream { return &stream{byIndex: map[int]*draft{}} }

func (s *stream) Done() bool { return s.done || s.failed }

func (s *stream) Doubtful() bool {
	return s.doubt || !s.done ||
		slices.ContainsFunc(s.steps, func(d *draft) bool { return d.kind == functionCall && !d.stopped })
}

func (s *stream) Add(e sse.Event, data rawjson.Value) dialect.Kind {
	k, index := eventType(e, data), data.Get("index").Int()
	// Some clients take a step or a delta from any event that has one.
	s.doubt = s.doubt || k != stepStart && data.Get("step").Exists() || k != stepDelta && data.Get("delta").Exists()
	switch {
	case strings.TrimSpace(e.Data) == doneMark:
		s.failed = !s.done
		return dialect.Closing
	case k == "error", data.Get("error").Exists(), data.Get("interaction").Or(data).Get("status").Str() == "failed":
		s.failed = true
		return dialect.Failure
	case k == created:
		s.interaction.SetAll(data.Get("interaction"))
	case k == completed:
		return s.complete(data.Get("interaction"))
	case k == stepStart:
		return s.start(index, data.Get("step"))
	case k == stepDelta:
		return s.extend(s.byIndex[index], data.Get("delta"))
	case k == stepStop && s.byIndex[index] != nil:
		if s.byIndex[index].stopped = true; s.byIndex[index].kind == modelOutput {
			return dialect.Closing
		}
	}
	return dialect.Idle
}

func (s *stream) start(index int, item rawjson.Value) dialect.Kind {
	d := &draft{kind: strings.Clone(kind(item)), index: index}
	if earlier := s.byIndex[index]; earlier != nil && (earlier.kind == functionCall || d.kind == functionCall) {
		s.doubt = true
	}
	s.steps, s.byIndex[index] = append(s.steps, d), d
	class := dialect.Idle
	for key, v := range item.Members() {
		if key != "content" && key != "summary" {
			d.Set(key, v.Raw())
			continue
		}
		for part := range v.Items() {
			class = max(class, d.addPart(key, part))
		}
	}
	if d.kind == functionCall {
		return dialect.CallOpens
	}
	return class
}

// addPart adds to one of the step's lists of content.
func (d *draft) addPart(list string, part rawjson.Value) dialect.Kind {
	text, parts := part.Get("text"), d.Items(list)
	switch n := len(parts); {
	case text.IsString() && !text.Filled():
		return dialect.Idle
	case text.IsString() && n > 0 && parts[n-1].Has("text") && !part.Get("annotations").Filled():
		parts[n-1].Extend("text", text)
	default:
		d.NewItem(list).SetAll(part)
	}
	return dialect.Content
}

// extend adds a delta to d, which is nil if its step has not started.
func (s *stream) extend(d *draft, delta rawjson.Value) dialect.Kind {
	k := kind(delta)
	if isCall := d != nil && d.kind == functionCall; isCall || k == "arguments_delta" {
		// Clients differ in whether pieces replace the arguments that a call began with.
		if !isCall || d.stopped || !delta.Get("arguments").IsString() || rawjson.Lenient(d.Raw("arguments")).Filled() {
			s.doubt = s.doubt || k != "thought_signature"
		} else {
			d.arguments.WriteString(delta.Get("arguments").Str())
		}
		if isCall && k == "thought_signature" {
			d.Set("signature", delta.Get("signature").Raw())
		}
		return dialect.CallOpens
	}
	if d == nil {
		return dialect.Content
	}
	return d.extend(delta)
}

func (d *draft) extend(delta rawjson.Value) dialect.Kind {
	switch parts := d.Items("content"); {
	case kind(delta) == "thought_signature": // one comes before most calls, and says nothing
		d.Set("signature", delta.Get("signature").Raw())
		return dialect.Idle
	case kind(delta) == "thought_summary":
		return d.addPart("summary", delta.Get("content"))
	case kind(delta) == "text_annotation_delta":
		for annotation := range delta.Get("annotations").Items() {
			if len(parts) > 0 {
				parts[len(parts)-1].AddScalar("annotations", annotation.Raw())
			}
		}
	case d.kind == modelOutput:
		return d.addPart("content", delta)
	default:
		d.SetAll(delta)
		d.Set("type", rawjson.Quote(d.kind))
	}
	return dialect.Content
}

// complete takes the last event, which may repeat the steps or be the only one to have them.
func (s *stream) complete(interaction rawjson.Value) dialect.Kind {
	s.done = true
	if len(s.steps) == 0 {
		for i, item := range dialect.List(interaction.Get("steps")) {
			s.start(i, item)
			s.steps[i].stopped = true
		}
	}
	s.interaction.SetAll(interaction)
	again := Dialect{}.Reply(interaction).Calls
	if len(again) == 0 {
		return dialect.Closing
	}
	streamed := Dialect{}.Reply(rawjson.Lenient(s.Body())).Calls
	s.doubt = s.doubt || !slices.EqualFunc(streamed, again, func(a, b transcript.Call) bool {
		return a.Tool == b.Tool && dialect.SameJSON(a.Arguments.String(), b.Arguments.String())
	})
	return dialect.CallOpens
}

// whole returns the step as an unstreamed reply has it. Arguments that are no object become a string.
func (d *draft) whole() string {
	switch text := d.arguments.String(); {
	case rawjson.Lenient(text).IsObject():
		d.Set("arguments", text)
	case !transcript.Blank(text):
		d.Set("arguments", rawjson.Quote(text))
	case d.kind == functionCall && !d.Has("arguments"):
		d.Set("arguments", "{}")
	}
	return d.String()
}

func (s *stream) Body() string {
	steps := make([]string, len(s.steps))
	for i, d := range s.steps {
		steps[i] = d.whole()
	}
	if s.failed {
		s.interaction.Delete("status")
	}
	s.interaction.Set("steps", rawjson.Array(steps...))
	return s.interaction.String()
}
