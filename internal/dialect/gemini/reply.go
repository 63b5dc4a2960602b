package gemini

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

func candidate(body rawjson.Value) rawjson.Value { return body.Get("candidates").First() }

func partsOf(body rawjson.Value) rawjson.Value { return candidate(body).Get("content").Get("parts") }

func (Dialect) Reply(body rawjson.Value) transcript.Reply {
	var turn transcript.Turn
	for candidate := range body.Get("candidates").Items() {
		readParts(&turn, candidate.Get("content").Get("parts"))
	}
	usage := body.Get("usageMetadata")
	reply := transcript.Reply{ID: body.Get("responseId").Str(), Calls: turn.Calls, Usage: transcript.Usage{
		Input:  usage.Get("promptTokenCount").Int(),
		Output: usage.Get("candidatesTokenCount").Int() + usage.Get("thoughtsTokenCount").Int(),
	}}
	reply.Several = body.Get("candidates").Len() > 1
	var text strings.Builder
	normal := candidate(body).Get("finishReason").Str() == "STOP" && !reply.Several
	for part := range partsOf(body).Items() {
		if piece, ok := transcript.PartText(part); ok {
			text.WriteString(piece.Str())
		} else if ran := part.Get("codeExecutionResult"); ran.Exists() {
			result := &transcript.Result{Content: transcript.Content(ran.Get("output")), IsError: ran.Get("outcome").Str() != "OUTCOME_OK"}
			reply.Hosted = append(reply.Hosted, transcript.Call{Tool: "code_execution", Hosted: true, Result: result})
		}
		reply.Media = reply.Media || isMedia(part)
	}
	reply.Cited = candidate(body).Get("groundingMetadata").Or(candidate(body).Get("citationMetadata")).Filled()
	reply.Text, reply.Ending = text.String(), dialect.Ending(normal, reply.Calls)
	return reply
}

func isMedia(part rawjson.Value) bool {
	return part.Get("inlineData").Or(part.Get("fileData")).Exists() && !part.Get("thought").True()
}

func (d Dialect) History(body rawjson.Value) string {
	var parts []string
	for part := range partsOf(body).Items() {
		if text := part.Get("text"); !text.Exists() || text.Filled() {
			parts = append(parts, part.Raw())
		}
	}
	if reply := d.Reply(body); transcript.Blank(reply.Text) && len(reply.Calls) == 0 {
		parts = append(parts, textPart(transcript.Placeholder))
	}
	return rawjson.Array(content("model", parts...))
}

func (Dialect) Amend(p *rawjson.Patch, body rawjson.Value, a dialect.Amendment) {
	var firstCall, lastText, orphan rawjson.Value
	dialect.Filter(p, partsOf(body), func(part rawjson.Value) bool {
		_, isText := transcript.PartText(part)
		switch {
		case slices.Contains(a.DropCalls, part) || isText && a.DropText:
			orphan = orphan.Or(thoughtSignature.of(part))
			return false
		case isText:
			lastText = part
		case functionCall.of(part).Exists():
			firstCall = firstCall.Or(part)
		}
		return true
	})
	// Only a turn's first part may be signed, and its first call must be.
	if orphan.Exists() && !thoughtSignature.of(firstCall).Exists() {
		p.Set(firstCall, thoughtSignature.camel, orphan.Raw())
	}
	if len(a.DropCalls) > 0 && candidate(body).Get("finishReason").Exists() {
		p.Set(candidate(body), "finishReason", `"STOP"`)
	}
	if a.DropText {
		p.Drop(candidate(body), "groundingMetadata", "citationMetadata", "logprobsResult")
	}
	var added []string
	switch {
	case a.Text == "":
	case firstCall.Exists():
		p.Insert(firstCall, textPart(a.Text))
	case lastText.Exists():
		p.Set(lastText, "text", rawjson.Quote(lastText.Get("text").Str()+a.Text))
	default:
		added = append(added, textPart(a.Text))
	}
	for _, call := range a.AddCalls {
		added = append(added, call.Raw())
	}
	if partsOf(body).IsArray() {
		p.Append(partsOf(body), added...)
	} else if len(added) > 0 {
		p.Set(candidate(body), "content", content("model", added...))
	}
}

func (Dialect) SetArguments(p *rawjson.Patch, call *transcript.Call, arguments string) {
	p.Set(functionCall.of(call.Source), "args", arguments)
}

func (Dialect) NewCall(tool, arguments string) string {
	return rawjson.Object(functionCall.camel, rawjson.Object("name", rawjson.Quote(tool), "args", arguments))
}

func (Dialect) Compose(a dialect.Answer) string {
	var parts []string
	for part := range partsOf(a.From).Items() {
		if text, ok := transcript.PartText(part); ok && text.Filled() || isMedia(part) {
			parts = append(parts, part.Raw())
		}
	}
	if len(parts) == 0 {
		parts = []string{textPart(a.Text)}
	}
	from := candidate(a.From)
	return rawjson.Object(
		"candidates", rawjson.Array(rawjson.Object("content", content("model", parts...), "finishReason", `"STOP"`, "index", "0",
			"groundingMetadata", from.Get("groundingMetadata").Raw(), "citationMetadata", from.Get("citationMetadata").Raw())),
		"usageMetadata", dialect.Usage(a.Usage, "promptTokenCount", "candidatesTokenCount", "totalTokenCount"),
		"modelVersion", rawjson.Quote(a.Model),
		"responseId", rawjson.Quote(dialect.FreshID("")),
	)
}

var statusNames = map[int]string{
	http.StatusUnauthorized:       "UNAUTHENTICATED",
	http.StatusForbidden:          "PERMISSION_DENIED",
	http.StatusNotFound:           "NOT_FOUND",
	http.StatusTooManyRequests:    "RESOURCE_EXHAUSTED",
	http.StatusBadGateway:         "UNAVAILABLE",
	http.StatusServiceUnavailable: "UNAVAILABLE",
	http.StatusGatewayTimeout:     "DEADLINE_EXCEEDED",
}

func (Dialect) Error(status int, message string) string {
	name := "INVALID_ARGUMENT"
	if status >= http.StatusInternalServerError {
		name = "INTERNAL"
	}
	return rawjson.Object("error", rawjson.Object(
		"code", strconv.Itoa(status), "message", rawjson.Quote(message), "status", rawjson.Quote(cmp.Or(statusNames[status], name))))
}
