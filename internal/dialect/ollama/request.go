// Package ollama is the dialect of Ollama's own /api/chat. Its history is Chat's, with plain strings for
// content, objects for arguments, and images in a list of their own.
package ollama

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect implements dialect.Dialect.
type Dialect struct{ chat.Dialect }

func (Dialect) Name() string { return "ollama" }

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	return dialect.Endpoint{}, strings.HasSuffix(path, "/api/chat")
}

func (Dialect) Traits() dialect.Traits { return dialect.Traits{Restarts: true} }

func (Dialect) Layout() transcript.Layout {
	return transcript.Layout{Content: "content", Strings: true, Calls: "tool_calls", Files: "images"}
}

func (d Dialect) Read(r *dialect.Request) {
	root := r.Root
	r.History, r.Model = root.Get("messages"), root.Get("model").Str()
	r.Foreign = r.Model == "" // many applications serve a chat of their own on this path
	r.Turns = d.Turns(r.History)
	r.Stream = !root.Get("stream").False()
	r.WantsJSON = root.Get("format").Filled()
	for tool := range root.Get("tools").Items() {
		r.Tools = append(r.Tools, tool.Get("function").Get("name").Str())
	}
	if !r.History.Exists() && len(r.Tools) == 0 { // it only loads or unloads the model
		r.Turns = make([]transcript.Turn, 1)
	}
}

// Turns gives each result its tool, since Ollama asks for neither a name nor an id, and goes by order.
func (d Dialect) Turns(history rawjson.Value) []transcript.Turn {
	turns := d.Dialect.Turns(history)
	var waiting []transcript.Call
	for i := range turns {
		turn := &turns[i]
		if turn.Role == transcript.Assistant {
			waiting = slices.Clone(turn.Calls)
		}
		for j := range turn.Results {
			result := &turn.Results[j]
			result.Tool = cmp.Or(result.Source.Get("tool_name").Str(), result.Tool)
			if at := slices.IndexFunc(waiting, func(call transcript.Call) bool { return answers(result, call) }); at >= 0 {
				result.Tool = waiting[at].Tool
				waiting = slices.Delete(waiting, at, at+1)
			}
		}
	}
	return turns
}

func answers(result *transcript.Result, call transcript.Call) bool {
	if result.CallID != "" && call.ID != "" {
		return result.CallID == call.ID
	}
	return result.Tool == "" || result.Tool == call.Tool
}

// optional returns text as JSON, or "" if it is empty.
func optional(text string) string {
	if text == "" {
		return ""
	}
	return rawjson.Quote(text)
}

func (Dialect) Result(call *transcript.Call, text string) string {
	return rawjson.Object("role", `"tool"`, "content", rawjson.Quote(text),
		"tool_name", rawjson.Quote(call.Tool), "tool_call_id", optional(call.ID))
}

func (Dialect) SetAside(p *rawjson.Patch, _ *dialect.Request, result *transcript.Result, notice string) {
	p.Set(result.Source, "content", rawjson.Quote(notice))
	p.Drop(result.Source, "images")
}

func (d Dialect) Change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	if change == transcript.Clear {
		d.Dialect.Change(p, turn, change)
		d.DropReasoning(p, turn)
	}
}

// imageTypes stands in for the type that a request does not declare. Text in an image's place is a broken PNG.
var imageTypes = rawjson.Lenient(
	`{"image/png":"png","image/jpeg":"jpeg","image/gif":"gif","image/webp":"webp","text":"png"}`,
)

// Part classes an element of a message's images, which is bare base64.
func (Dialect) Part(source rawjson.Value) transcript.Part {
	const sniffed = 64
	head, _ := base64.StdEncoding.DecodeString(source.Opening(sniffed)) // what does not decode is no image
	found := http.DetectContentType(head)
	if strings.HasPrefix(found, "text/") {
		found = "text"
	}
	return transcript.Part{Kind: transcript.MediaPart, Data: source, Type: imageTypes.Get(found)}
}

func (Dialect) ResultParts(result *transcript.Result) rawjson.Value {
	return result.Source.Get("images")
}

func (Dialect) Garbled(call *transcript.Call) bool {
	arguments := call.Arguments.Value()
	return arguments.Exists() && !arguments.IsObject()
}

func (Dialect) Reasons(turn *transcript.Turn) bool { return turn.Source[0].Get("thinking").Filled() }

func (Dialect) DropReasoning(p *rawjson.Patch, turn *transcript.Turn) {
	p.Drop(turn.Source[0], "thinking")
}

func (d Dialect) Lacks(turn *transcript.Turn, defect transcript.Defect) bool {
	return defect == transcript.MissingReasoning && !d.Reasons(turn)
}

func (d Dialect) StandIn(p *rawjson.Patch, turn *transcript.Turn, defect transcript.Defect, change transcript.Change) {
	if d.Lacks(turn, defect) || defect == transcript.MissingReasoning && change == transcript.Clear {
		p.Set(turn.Source[0], "thinking", dialect.Placeholder)
	}
}

func (Dialect) ProbeStep(*dialect.Request) func(*transcript.Result) []string {
	return func(result *transcript.Result) []string {
		return []string{message("", "", toolCall(result.CallID, result.Tool, "{}")), result.Source.Raw()}
	}
}

// Probe keeps the other options, since a change to most of them makes Ollama load the model again.
func (Dialect) Probe(p *rawjson.Patch, r *dialect.Request) {
	p.Drop(r.Root, "format")
	if options := r.Root.Get("options"); options.IsObject() {
		p.Set(options, "num_predict", dialect.ProbeLimit)
	} else {
		p.Set(r.Root, "options", rawjson.Object("num_predict", dialect.ProbeLimit))
	}
}
