package responses

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/sjson"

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
	for item := range body.Get("output").Items() {
		switch k := kind(item); {
		case isMessage(item):
			texts = append(texts, transcript.Content(item.Get("content")).String())
			normal = normal && kind(item.Get("content").First()) != "refusal"
		case k == "mcp_approval_request" || k == "image_generation_call":
			// One waits for the user; the other would be lost if the answer were restored as text.
			normal = false
		case strings.HasSuffix(k, "_call"):
			if call := readCall(item, item); call.Hosted {
				reply.Hosted = append(reply.Hosted, call)
			} else {
				reply.Calls = append(reply.Calls, call)
			}
		}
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
		if unknown {
			dialect.Filter(p, output, func(item rawjson.Value) bool {
				p.Drop(item, "id")
				return isMessage(item)
			})
		}
	})
}

func outputMessage(text string) string {
	return rawjson.Object("id", rawjson.Quote(dialect.FreshID("msg_")), "type", `"message"`, "status", `"completed"`,
		"role", `"assistant"`, "content", rawjson.Array(textPart(text)))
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
		if last = item; orphaned && item.Get("id").Exists() {
			// Under its own id, the provider would ask for the reasoning that went with the dropped call.
			prefix, _, _ := strings.Cut(item.Get("id").Str(), "_")
			p.Set(item, "id", rawjson.Quote(dialect.FreshID(prefix+"_")))
		}
		return true
	})
	if len(a.DropCalls) > 0 {
		// The provider's copy has calls that will never be answered, so it cannot be continued.
		p.Set(body, "id", rawjson.Quote(dialect.FreshID("resp_")))
	}
	if p.Drop(body, "output_text"); a.Text == "" {
		return
	}
	// Some runtimes show only the last message.
	if parts := dialect.List(last.Get("content")); isMessage(last) && len(parts) > 0 {
		part := parts[len(parts)-1]
		p.Set(part, "text", rawjson.Quote(part.Get("text").Str()+a.Text))
	} else {
		p.Append(output, outputMessage(a.Text))
	}
}

// Compose keeps the id of the reply it replaces, which a runtime may continue from.
func (Dialect) Compose(a dialect.Answer) string {
	usage := dialect.Usage(a.Usage, "input_tokens", "output_tokens", "total_tokens")
	usage, _ = sjson.Set(usage, "input_tokens_details.cached_tokens", 0)
	usage, _ = sjson.Set(usage, "output_tokens_details.reasoning_tokens", 0)
	return rawjson.Object(
		"id", rawjson.Quote(cmp.Or(a.ID, dialect.FreshID("resp_"))),
		"object", `"response"`,
		"created_at", strconv.FormatInt(time.Now().Unix(), 10),
		"status", `"completed"`,
		"error", "null",
		"incomplete_details", "null",
		"model", rawjson.Quote(a.Model),
		"output", rawjson.Array(outputMessage(a.Text)),
		"usage", usage,
	)
}

func (Dialect) Error(status int, message string) string {
	return rawjson.Object("error", dialect.OpenAIError(status, message))
}
