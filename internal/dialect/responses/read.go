// Package responses is the OpenAI Responses dialect.
package responses

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect implements dialect.Dialect and dialect.Keeper.
type Dialect struct {
	dialect.Usual
	dialect.SSE
}

func (Dialect) Name() string { return "responses" }

func (Dialect) Traits() dialect.Traits {
	return dialect.Traits{Hosts: hosts, WordlessResult: wordlessResult}
}

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	if strings.HasSuffix(path, "/responses/compact") || strings.HasSuffix(path, "/responses/input_tokens") {
		return dialect.Endpoint{Ancillary: true, Compacts: strings.HasSuffix(path, "/compact")}, true
	}
	return dialect.Endpoint{}, strings.HasSuffix(path, "/responses")
}

func (d Dialect) Read(r *dialect.Request) {
	root := r.Root
	r.History = root.Get("input")
	r.Model = root.Get("model").Str()
	r.Stream = root.Get("stream").True()
	r.WantsJSON = strings.HasPrefix(kind(root.Get("text").Get("format")), "json")
	thread := root.Get("conversation")
	r.Thread = thread.Get("id").Or(thread).Str()
	r.Session = cmp.Or(dialect.Session(root), r.Thread)
	r.Opaque = thread.Exists() && r.Thread == "" || root.Get("background").True() || !r.History.Exists()
	r.Kept = !root.Get("store").False() && r.Thread == ""
	r.Previous = root.Get("previous_response_id").Str()
	choice := root.Get("tool_choice")
	r.MustCall = choice.Str() == "required" || choice.IsObject() && choice.Get("mode").Str() != "auto"
	if choice.Str() != "none" {
		if allowed := choice.Get("tools"); allowed.Exists() {
			offer(r, allowed)
		} else {
			for tools := range declared(r.Root) {
				offer(r, tools)
			}
		}
	}
	if r.History.Exists() || root.Get("prompt").Exists() {
		d.Recall(r, nil)
	}
}

// declared yields each list of tools in a request: its own, and those in its input items.
func declared(root rawjson.Value) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		if !yield(root.Get("tools")) {
			return
		}
		for item := range root.Get("input").Items() {
			if k := kind(item); (k == "additional_tools" || k == "tool_search_output") && !yield(item.Get("tools")) {
				return
			}
		}
	}
}

func offer(r *dialect.Request, tools rawjson.Value) {
	for tool := range tools.Items() {
		switch kind(tool) {
		case "namespace":
			offer(r, tool.Get("tools"))
			continue
		case "custom":
			if r.ToolText == nil {
				r.ToolText = map[string]transcript.Text{}
			}
			r.ToolText[toolName(tool)] = transcript.Content(tool.Get("description"))
		}
		r.Tools = append(r.Tools, toolName(tool))
	}
}

func kind(v rawjson.Value) string { return v.Get("type").Str() }

// toolName names a tool, a call or a choice. Built-in tools go by their type.
func toolName(v rawjson.Value) string {
	return cmp.Or(v.Get("name").Str(), strings.TrimSuffix(kind(v), "_call"))
}

func isReference(item rawjson.Value) bool {
	k := kind(item)
	return k == "item_reference" || k == "" && !item.Get("role").Exists() && item.Get("id").Exists()
}

func isMessage(item rawjson.Value) bool {
	return item.Get("role").Exists() && item.Get("content").Exists()
}

func (Dialect) Recall(r *dialect.Request, known map[string]string) {
	h := history{request: r, known: known}
	r.Partial = r.Previous+r.Thread != ""
	r.Turns = []transcript.Turn{{Text: transcript.Content(r.Root.Get("instructions"))}}
	if r.History.IsString() {
		r.Turns = append(r.Turns, transcript.Turn{Role: transcript.User, Text: transcript.Content(r.History), Source: []rawjson.Value{r.History}})
	}
	h.read(r.History)
}

func (Dialect) Turns(items rawjson.Value) []transcript.Turn {
	h := history{request: new(dialect.Request)}
	h.read(items)
	return h.request.Turns
}

// history reads items into a request's turns.
type history struct {
	request *dialect.Request
	known   map[string]string
}

func (h history) read(list rawjson.Value) {
	r, items := h.request, dialect.List(list)
	r.Turns = slices.Grow(r.Turns, len(items))
	for i, item := range items {
		role := roleOf(item)
		// The model's reasoning, text and calls are separate items of one turn.
		if n := len(r.Turns); role != transcript.Assistant || n == 0 || r.Turns[n-1].Role != role {
			r.Turns = append(r.Turns, transcript.Turn{Role: role})
		}
		turn := &r.Turns[len(r.Turns)-1]
		turn.Source = items[i-len(turn.Source) : i+1]
		h.add(turn, item)
	}
}

func roleOf(item rawjson.Value) transcript.Role {
	switch role, k := item.Get("role").Str(), kind(item); {
	case role == "user":
		return transcript.User
	case role != "" && role != "assistant", k == "compaction", k == "additional_tools":
		return transcript.System
	case k == "program_output": // the provider's own, like the program that it ends
	case strings.HasSuffix(k, "_output") && item.Get("call_id").Exists(), k == "mcp_approval_response":
		return transcript.Tool
	}
	return transcript.Assistant
}

func (h history) add(turn *transcript.Turn, source rawjson.Value) {
	r, item, id := h.request, source, source.Get("id").Str()
	r.RefersToOwn = r.RefersToOwn || dialect.Own(id)
	if n := len(turn.Source); n > 1 && strands(turn.Source[n-2], source) {
		r.Stranded = true
	}
	isReasoning, isText := strings.HasPrefix(id, "rs"), strings.HasPrefix(id, "msg") || isMessage(source)
	if isReasoning {
		turn.BareReasoning = id
	} else if isText {
		turn.BareReasoning = ""
	}
	if isReference(source) {
		item, r.Refers = rawjson.Lenient(h.known[id]), true
		// What text and reasoning said does not bear on a guard; an unknown call does.
		r.Partial = r.Partial || !item.Exists() && !isText && !isReasoning
	}
	switch k := kind(item); {
	case isMessage(item):
		turn.Text = turn.Text.Then(item.Get("content"))
		if turn.Role == transcript.User {
			turn.Attachments = dialect.Attachments(item.Get("content"))
		}
	case strings.HasSuffix(k, "_call"):
		turn.Calls = append(turn.Calls, readCall(item, source))
	case turn.Role == transcript.Tool:
		turn.Results = []transcript.Result{{
			CallID:  item.Get("call_id").Str(),
			Content: transcript.Content(item.Get("output")),
			IsError: item.Get("status").Str() == "failed",
			Source:  item,
		}}
	case k == "compaction":
		r.Partial = true
	}
}

func readCall(item, source rawjson.Value) transcript.Call {
	arguments := item.Get("arguments")
	for _, name := range [...]string{"input", "action", "actions", "operation", "code"} {
		if !arguments.Exists() {
			arguments = item.Get(name)
		}
	}
	call := transcript.Call{ID: item.Get("call_id").Str(), Tool: toolName(item), Arguments: transcript.Content(arguments), Source: source}
	call.Namespace, call.FreeText = item.Get("namespace").Str(), kind(item) != functionCall
	if arguments.IsArray() { // a computer's batch of actions
		call.Arguments = transcript.Plain(rawjson.Object("actions", arguments.Raw()))
	}
	if call.ID == "" && kind(item) != functionCall {
		// A hosted call holds its own outcome, and no page that could be set aside.
		call.Hosted = true
		call.Result = &transcript.Result{
			Tool:    call.Tool,
			Content: transcript.Content(item.Get("output").Or(item.Get("outputs"))),
			IsError: item.Get("status").Str() == "failed" || item.Get("error").Exists(),
		}
	}
	return call
}
