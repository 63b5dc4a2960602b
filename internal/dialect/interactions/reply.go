package interactions

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	usage := body.Get("usage")
	reply := transcript.Reply{ID: body.Get("id").Str(), Usage: transcript.Usage{
		Input:  usage.Get("total_input_tokens").Int(),
		Output: usage.Get("total_output_tokens").Int() + usage.Get("total_thought_tokens").Int(),
	}}
	var turn transcript.Turn
	failed := false
	for item := range body.Get("steps").Items() {
		if kind(item) == userInput { // some replies begin with what they answer
			continue
		}
		add(&turn, item)
		failed = failed || kind(item) == modelOutput && item.Get("error").Exists()
		for part := range item.Get("content").Items() {
			reply.Media, reply.Cited = reply.Media || kind(part) != "text", reply.Cited || part.Get("annotations").Filled()
		}
	}
	for _, call := range turn.Calls {
		if call.Hosted {
			reply.Hosted = append(reply.Hosted, call)
		} else {
			reply.Calls = append(reply.Calls, call)
		}
	}
	var normal bool
	switch body.Get("status").Str() {
	case "completed":
		normal = true
	case "requires_action":
		normal = len(reply.Calls) > 0
	case "incomplete", "requires_continuation", "budget_exceeded", "failed", "cancelled", "in_progress", "queued", "":
	default:
		reply.Strange = true
	}
	reply.Text, reply.Ending = turn.Text.Written(), dialect.Ending(normal && !failed, reply.Calls)
	return reply
}

func (d Dialect) History(body rawjson.Value) string {
	var steps []string
	for item := range body.Get("steps").Items() {
		empty := kind(item) == modelOutput && !item.Get("content").Filled()
		if kind(item) != userInput && !empty {
			steps = append(steps, item.Raw())
		}
	}
	if reply := d.Reply(body); transcript.Blank(reply.Text) && len(reply.Calls) == 0 && !reply.Media {
		return rawjson.Array(step(modelOutput, textPart(transcript.Placeholder)))
	}
	return rawjson.Array(steps...)
}

// status returns that of a reply which has ended normally.
func status(hasCalls bool) string {
	if hasCalls {
		return `"requires_action"`
	}
	return `"completed"`
}

func freshID(id string) string { return rawjson.Quote(cmp.Or(id, dialect.FreshID("v1_"))) }

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	steps := body.Get("steps")
	var firstCall, lastOutput rawjson.Value
	dialect.Filter(p, steps, func(item rawjson.Value) bool {
		switch k := kind(item); {
		case slices.Contains(a.DropCalls, item) || a.DropText && k == modelOutput:
			return false
		case k == modelOutput:
			lastOutput = item
		case k == functionCall:
			firstCall = firstCall.Or(item)
		}
		return true
	})
	var added []string
	switch parts := dialect.List(lastOutput.Get("content")); {
	case a.Text == "":
	case len(parts) > 0 && kind(parts[len(parts)-1]) == "text": // the SDKs' output_text is the last step's
		last := parts[len(parts)-1]
		p.Set(last, "text", rawjson.Quote(last.Get("text").Str()+a.Text))
	case firstCall.Exists():
		p.Insert(firstCall, step(modelOutput, textPart(a.Text)))
	default:
		added = append(added, step(modelOutput, textPart(a.Text)))
	}
	for _, item := range withThought(a.AddCalls, steps) {
		added = append(added, item.Raw())
	}
	if p.Append(steps, added...); !steps.IsArray() {
		p.Set(body, "steps", rawjson.Array(added...))
	}
	if len(a.DropCalls) > 0 || a.ID != "" {
		// A copy at the provider with calls that will never be answered cannot be continued.
		p.Set(body, "id", freshID(a.ID))
	}
	if len(a.DropCalls)+len(a.AddCalls) > 0 {
		p.Set(body, "status", status(firstCall.Exists() || len(a.AddCalls) > 0))
		p.Drop(body, "continuation_token")
	}
}

// withThought returns the steps that add calls to a reply which has own. Calls from another reply
// bring the signature of its thought, without which they could not be sent back, but not its words.
func withThought(calls []rawjson.Value, own rawjson.Value) []rawjson.Value {
	if len(calls) == 0 {
		return nil
	}
	for item := range calls[0].Root().Get("steps").Items() {
		if signed := signature(item); kind(item) == thought && signed.Filled() && !strings.Contains(own.Raw(), signed.Raw()) {
			bare := rawjson.Lenient(rawjson.Object("type", rawjson.Quote(thought), "signature", signed.Raw()))
			return append([]rawjson.Value{bare}, calls...)
		}
	}
	return calls
}

func (Dialect) SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string) {
	p.Set(call.Source, "arguments", arguments)
}

func (Dialect) NewCall(tool, arguments string) string {
	return callStep(dialect.FreshID("call_"), tool, arguments)
}

// Compose keeps the id of the reply it replaces, which a runtime may continue from.
func (Dialect) Compose(a dialect.Answer) string {
	var steps []string
	for item := range a.From.Get("steps").Items() {
		if kind(item) == modelOutput {
			steps = append(steps, item.Raw())
		}
	}
	if len(steps) == 0 {
		steps = []string{step(modelOutput, textPart(a.Text))}
	}
	now := rawjson.Quote(time.Now().UTC().Format(time.RFC3339))
	return rawjson.Object("id", freshID(a.ID), "object", `"interaction"`, "model", rawjson.Quote(a.Model),
		"status", status(false), "created", now, "updated", now, "steps", rawjson.Array(steps...),
		"usage", dialect.Usage(a.Usage, "total_input_tokens", "total_output_tokens", "total_tokens"))
}

var errorCodes = map[int]string{
	http.StatusUnauthorized:       "authentication",
	http.StatusForbidden:          "permission_denied",
	http.StatusNotFound:           "not_found",
	http.StatusTooManyRequests:    "rate_limit_exceeded",
	http.StatusBadGateway:         "service_unavailable",
	http.StatusServiceUnavailable: "service_unavailable",
	http.StatusGatewayTimeout:     "deadline_exceeded",
}

func (Dialect) Error(status int, message string) string {
	code := "invalid_request"
	if status >= http.StatusInternalServerError {
		code = "api_error"
	}
	code = cmp.Or(errorCodes[status], code)
	return rawjson.Object("error", rawjson.Object("code", rawjson.Quote(code), "message", rawjson.Quote(message)))
}
