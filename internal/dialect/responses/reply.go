package responses

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	usage := body.Get("usage")
	reply := transcript.Reply{
		ID:    body.Get("id").Str(),
		Usage: transcript.Usage{Input: usage.Get("input_tokens").Int(), Output: usage.Get("output_tokens").Int()},
	}
	normal := body.Get("status").Str() == "completed"
	var texts []string
	var previous string
	for item := range body.Get("output").Items() {
		switch k := kind(item); {
		case isMessage(item):
			reply.Interwoven = reply.Interwoven || previous == "reasoning"
			texts = append(texts, transcript.Content(item.Get("content")).String())
			normal = normal && kind(item.Get("content").First()) != "refusal"
			for part := range item.Get("content").Items() {
				reply.Cited = reply.Cited || part.Get("annotations").Filled()
			}
		case k == "mcp_approval_request": // it waits for the user
			normal = false
		case strings.HasSuffix(k, "_output"):
			answered(&reply, item)
		case strings.HasSuffix(k, "_call"):
			reply.Media = reply.Media || k == generatedImage
			if call := readCall(item, item); call.Hosted {
				reply.Hosted = append(reply.Hosted, call)
			} else {
				reply.Calls = append(reply.Calls, call)
			}
		}
		previous = kind(item)
	}
	reply.Text, reply.Ending = strings.Join(texts, "\n\n"), dialect.Ending(normal, reply.Calls)
	return reply
}

func (d Dialect) History(body rawjson.Value) string {
	output := body.Get("output")
	if reply := d.Reply(body); transcript.Blank(reply.Text) && len(reply.Calls) == 0 {
		return rawjson.Array(assistantTurn(transcript.Placeholder))
	}
	// Where nothing is kept, the provider knows reasoning only by its encrypted content.
	unknown := body.Get("store").False() && slices.ContainsFunc(dialect.List(output), func(item rawjson.Value) bool {
		return kind(item) == "reasoning" && !item.Get("encrypted_content").Filled()
	})
	return dialect.Edited(output, func(p *rawjson.Patch) {
		if dropStranded(p, output); unknown {
			dialect.Filter(p, output, func(item rawjson.Value) bool {
				p.Drop(item, "id")
				return isMessage(item) || item.Get("call_id").Exists()
			})
		}
	})
}

const generatedImage = "image_generation_call"

// unbound returns item under an id of turnguard's making. Under its own, the provider would ask for its reasoning.
func unbound(item rawjson.Value) string {
	return dialect.Edited(item, func(p *rawjson.Patch) { unbind(p, item) })
}

func unbind(p *rawjson.Patch, item rawjson.Value) {
	if id := item.Get("id"); !dialect.Own(id.Str()) {
		prefix, _, _ := strings.Cut(id.Str(), "_")
		p.Replace(id, rawjson.Quote(dialect.FreshID(prefix+"_")))
	}
}

func (Dialect) SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string) {
	p.Set(call.Source, "arguments", rawjson.Quote(arguments))
}

// outputMessage returns a message to follow output. Where the model marks what it says before a call
// as commentary, runtimes show only a message that is marked as the answer.
func outputMessage(text string, output []rawjson.Value) string {
	var phase string
	if slices.ContainsFunc(output, func(item rawjson.Value) bool { return item.Get("phase").Filled() }) {
		phase = `"final_answer"`
	}
	return rawjson.Object("id", rawjson.Quote(dialect.FreshID("msg_")), "type", `"message"`, "status", `"completed"`,
		"role", `"assistant"`, "phase", phase, "content", rawjson.Array(textPart(text)))
}

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	output := body.Get("output")
	var last, previous rawjson.Value
	orphaned := false
	dialect.Filter(p, output, func(item rawjson.Value) bool {
		dropped := slices.Contains(a.DropCalls, item)
		if dropped && kind(previous) == "reasoning" {
			p.Remove(previous)
			orphaned = true
		}
		if previous = item; dropped || a.DropText && isMessage(item) {
			return false
		}
		if last = item; orphaned {
			unbind(p, item)
		}
		return true
	})
	if len(a.DropCalls) > 0 || a.ID != "" {
		// A copy at the provider with calls that will never be answered cannot be continued.
		p.Set(body, "id", rawjson.Quote(cmp.Or(a.ID, dialect.FreshID("resp_"))))
		p.Set(body, "status", `"completed"`)
	}
	p.Drop(body, "output_text")
	// Some runtimes show only the last message.
	if a.Text != "" && (len(a.DropCalls) > 0 || !extend(p, last, a.Text)) {
		p.Append(output, outputMessage(a.Text, dialect.List(output)))
	}
	for _, call := range a.AddCalls {
		p.Append(output, unbound(call))
	}
}

// extend adds text to the end of item, if that is a message.
func extend(p *rawjson.Patch, item rawjson.Value, text string) bool {
	parts := dialect.List(item.Get("content"))
	if !isMessage(item) || len(parts) == 0 || item.Get("phase").Str() == "commentary" {
		return false
	}
	part := parts[len(parts)-1]
	p.Set(part, "text", rawjson.Quote(part.Get("text").Str()+text))
	return true
}

func (Dialect) NewCall(tool, arguments string) string {
	return rawjson.Object("type", rawjson.Quote(functionCall), "id", rawjson.Quote(dialect.FreshID("fc_")),
		"call_id", rawjson.Quote(dialect.FreshID("call_")), "status", `"completed"`,
		"name", rawjson.Quote(tool), "arguments", rawjson.Quote(arguments))
}

// Compose keeps the id of the reply it replaces, which a runtime may continue from.
func (Dialect) Compose(a dialect.Answer) string {
	usage := rawjson.Lenient(dialect.Usage(a.Usage, "input_tokens", "output_tokens", "total_tokens"))
	echoed := func(key, otherwise string) string {
		if v := a.Like.Get(key).Or(a.Request.Get(key)); v.Exists() {
			return v.Raw()
		}
		return otherwise
	}
	var output []string
	for item := range a.From.Get("output").Items() {
		if isMessage(item) || kind(item) == generatedImage {
			output = append(output, unbound(item))
		}
	}
	if len(output) == 0 {
		output = []string{outputMessage(a.Text, dialect.List(a.Like.Get("output")))}
	}
	return rawjson.Object(
		"id", rawjson.Quote(cmp.Or(a.ID, dialect.FreshID("resp_"))),
		"object", `"response"`,
		"created_at", strconv.FormatInt(time.Now().Unix(), 10),
		"status", `"completed"`,
		"error", "null",
		"incomplete_details", "null",
		"model", rawjson.Quote(a.Model),
		"output", rawjson.Array(output...),
		"tools", echoed("tools", "[]"),
		"tool_choice", echoed("tool_choice", `"auto"`),
		"parallel_tool_calls", echoed("parallel_tool_calls", "true"),
		"usage", dialect.Edited(usage, func(p *rawjson.Patch) {
			p.Set(usage, "input_tokens_details", `{"cached_tokens":0}`)
			p.Set(usage, "output_tokens_details", `{"reasoning_tokens":0}`)
		}),
	)
}

func (Dialect) Error(status int, message string) string {
	return rawjson.Object("error", dialect.OpenAIError(status, message))
}
