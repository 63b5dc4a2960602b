// Package interactions is the dialect of Gemini's Interactions API, whose history is a flat list of steps.
package interactions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The types of step. Any other that ends in "_call" or "_result" is a tool's that the provider runs.
const (
	userInput      = "user_input"
	thought        = "thought"
	modelOutput    = "model_output"
	functionCall   = "function_call"
	functionResult = "function_result"
)

// Dialect implements dialect.Dialect and dialect.Keeper.
type Dialect struct {
	dialect.Usual
	dialect.SSE
}

func (Dialect) Name() string { return "interactions" }

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	return dialect.Endpoint{}, strings.HasSuffix(path, "/interactions")
}

func (Dialect) Layout() transcript.Layout {
	return transcript.Layout{
		Content: "content", Steps: true, Signs: true, User: userInput, Model: modelOutput, System: "system_instruction",
	}
}

// kind ignores letter case, so that no spelling makes a call for the runtime look like one of the provider's.
func kind(v rawjson.Value) string { return strings.ToLower(v.Get("type").Str()) }

func toolChoice(root rawjson.Value) rawjson.Value {
	return root.Get("generation_config").Get("tool_choice")
}

// toolName names a tool or a call. The provider's own go by their type.
func toolName(v rawjson.Value) string {
	return cmp.Or(v.Get("name").Str(), strings.TrimSuffix(kind(v), "_call"))
}

func (d Dialect) Read(r *dialect.Request) {
	root := r.Root
	r.History, r.Model = root.Get("input"), root.Get("model").Str()
	r.Stream, r.Kept = root.Get("stream").True(), !root.Get("store").False()
	r.Previous = root.Get("previous_interaction_id").Str()
	r.Opaque = root.Get("agent").Exists() || root.Get("background").True()
	formats := root.Get("response_format")
	r.WantsJSON = strings.Contains(root.Get("response_mime_type").Str(), "json") ||
		slices.ContainsFunc(append(dialect.List(formats), formats), isJSONFormat)

	allowed := toolChoice(root).Get("allowed_tools")
	mode := allowed.Get("mode").Or(toolChoice(root)).Str()
	r.MustCall = mode == "any"
	for tool := range allowed.Get("tools").Or(root.Get("tools")).Items() {
		if mode != "none" {
			r.Tools = append(r.Tools, cmp.Or(tool.Str(), toolName(tool)))
		}
	}
	if r.History.Exists() || r.Previous != "" {
		d.Recall(r, nil)
	}
}

// isJSONFormat also knows a bare schema.
func isJSONFormat(format rawjson.Value) bool {
	return strings.Contains(format.Get("mime_type").Str(), "json") || kind(format) == "object" || kind(format) == "array"
}

func (d Dialect) Recall(r *dialect.Request, _ map[string]string) {
	input := r.History
	r.Partial = r.Previous != "" || r.Root.Get("cached_content").Filled()
	r.Turns = []transcript.Turn{{Text: transcript.Content(r.Root.Get("system_instruction"))}}
	isPart := func(v rawjson.Value) bool { return d.Part(v).Kind != transcript.OtherPart }
	user := transcript.Turn{Role: transcript.User, Text: transcript.Content(input), Source: []rawjson.Value{input}}
	switch items := dialect.List(input); {
	case input.IsString():
	case isPart(input):
		user.Text, user.Source = transcript.Content(input.Get("text")), nil
		r.UserItem = func() string { return step(userInput, input.Raw()) }
	case len(items) > 0 && !slices.ContainsFunc(items, func(v rawjson.Value) bool { return !isPart(v) }):
		r.UserItem = func() string { return step(userInput, dialect.Raws(input)...) }
	default:
		// An early revision of the API had turns with roles, and results among the user's parts.
		r.Foreign = input.IsObject() ||
			slices.ContainsFunc(items, func(v rawjson.Value) bool { return isPart(v) || kind(v) == "" })
		r.Turns = append(r.Turns, d.Turns(input)...)
		return
	}
	r.Turns = append(r.Turns, user)
}

func (Dialect) Turns(history rawjson.Value) []transcript.Turn {
	steps := dialect.List(history)
	turns := make([]transcript.Turn, 0, len(steps))
	for i, item := range steps {
		role := transcript.Assistant
		switch kind(item) {
		case userInput:
			role = transcript.User
		case functionResult:
			role = transcript.Tool
		}
		// The model's thoughts, text and calls are separate steps of one turn.
		if n := len(turns); role != transcript.Assistant || n == 0 || turns[n-1].Role != role {
			turns = append(turns, transcript.Turn{Role: role})
		}
		turn := &turns[len(turns)-1]
		turn.Source = steps[i-len(turn.Source) : i+1]
		add(turn, item)
	}
	return turns
}

func add(turn *transcript.Turn, item rawjson.Value) {
	switch k := kind(item); {
	case k == userInput || k == modelOutput:
		turn.Text = turn.Text.Then(item.Get("content"))
	case strings.HasSuffix(k, "_call"):
		call := transcript.Call{Tool: toolName(item), Arguments: transcript.Content(item.Get("arguments")), Source: item}
		if call.Hosted = k != functionCall; call.Hosted {
			call.Result = &transcript.Result{Tool: call.Tool}
		} else {
			call.ID = item.Get("id").Str()
		}
		turn.Calls = append(turn.Calls, call)
	case k == functionResult:
		turn.Results = []transcript.Result{readResult(item)}
	case strings.HasSuffix(k, "_result"):
		// It is signed, so it is no page that could be set aside. Only its call holds it.
		result := readResult(item)
		for _, call := range turn.Calls[max(0, len(turn.Calls)-maxOpen):] {
			if call.Hosted && call.Source.Get("id").Str() == result.CallID {
				call.Result.Content, call.Result.IsError = result.Content, result.IsError
			}
		}
	}
}

// maxOpen bounds the calls that a result is compared with, which keeps reading linear.
const maxOpen = 64

func readResult(item rawjson.Value) transcript.Result {
	return transcript.Result{
		CallID: item.Get("call_id").Str(), Tool: item.Get("name").Str(),
		Content: transcript.Content(item.Get("result")), IsError: item.Get("is_error").True(), Source: item,
	}
}

func (Dialect) Part(source rawjson.Value) transcript.Part {
	switch kind(source) {
	case "text":
		return transcript.Part{Kind: transcript.TextPart, Data: source.Get("text")}
	case "image", "audio", "video", "document":
		return transcript.Part{Kind: transcript.MediaPart, Data: source.Get("data"), Type: source.Get("mime_type")}
	}
	return transcript.Part{}
}

// Items is empty, since a request cannot refer to a step.
func (Dialect) Items(rawjson.Value) map[string]string { return nil }

func (Dialect) Inline(*rawjson.Patch, *dialect.Request, map[string]string) {}

func (Dialect) Redirect(p *rawjson.Patch, r *dialect.Request, previous, steps string) {
	dialect.SetString(p, r.Root.Get("previous_interaction_id"), previous)
	r.Surround(p, dialect.Raws(rawjson.Lenient(steps)), nil)
}
