//go:build linux

package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect/bedrock"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// dialect writes a history and its answer as one provider's API has them.
type dialect struct {
	name, path, streamPath string
	request                func(h history, stream bool) string
	reply                  func(step) string
	// events has one event for each piece of the answer, between those that open and close it.
	events func(pieces []string) []string
	// streamType is the content type of those, unless they are server-sent events.
	streamType string
}

var dialects = []dialect{
	{"chat", "/v1/chat/completions", "/v1/chat/completions", chatRequest, chatReply, chatEvents, ""},
	{"messages", "/v1/messages", "/v1/messages", messagesRequest, messagesReply, messagesEvents, ""},
	{"responses", "/v1/responses", "/v1/responses", responsesRequest, responsesReply, responsesEvents, ""},
	{
		"gemini", "/v1beta/models/m:generateContent", "/v1beta/models/m:streamGenerateContent?alt=sse",
		geminiRequest, geminiReply, geminiEvents, "",
	},
	{
		"converse", "/model/m/converse", "/model/m/converse-stream",
		converseRequest, converseReply, converseEvents, "application/vnd.amazon.eventstream",
	},
}

var (
	quote  = rawjson.Quote
	array  = rawjson.Array
	object = rawjson.Object
)

const replyID = `"call_Zq81mT4xw0Lp"`

func callID(i int) string { return fmt.Sprintf(`"call_%s%d"`, stamp, i) }

func mapped[T any](items []T, f func(T) string) []string {
	var out []string
	for _, item := range items {
		out = append(out, f(item))
	}
	return out
}

// said lists what the model said in s, if anything, in the given format.
func said(s step, format string) []string {
	if s.say == "" {
		return nil
	}
	return []string{fmt.Sprintf(format, quote(s.say))}
}

// called lists the call of s, if it has one.
func called(s step, call string) []string {
	if s.tool == "" {
		return nil
	}
	return []string{call}
}

func ending(s step, stopped, called string) string {
	if s.tool == "" {
		return quote(stopped)
	}
	return quote(called)
}

func (t tool) declaration(schemaKey string, first ...string) string {
	return object(append(first, "name", quote(t.name), "description", quote(t.description), schemaKey, t.schema())...)
}

func event(name string, members ...string) string {
	return fmt.Sprintf("event: %s\ndata: %s\n\n", name, object(append([]string{"type", quote(name)}, members...)...))
}

func chatRequest(h history, stream bool) string {
	messages := []string{object("role", `"system"`, "content", quote(h.system)), object("role", `"user"`, "content", quote(h.user))}
	for i, s := range h.steps {
		messages = append(messages, chatTurn(s, callID(i)), object("role", `"tool"`, "tool_call_id", callID(i), "content", quote(s.result)))
	}
	declared := mapped(h.tools, func(t tool) string { return object("type", `"function"`, "function", t.declaration("parameters")) })
	return object("model", `"m"`, "messages", array(messages...), "tools", array(declared...), "stream", strconv.FormatBool(stream))
}

func chatTurn(s step, id string) string {
	calls := called(s, object("id", id, "type", `"function"`, "function", object("name", quote(s.tool), "arguments", quote(s.arguments))))
	if calls == nil {
		return object("role", `"assistant"`, "content", quote(s.say))
	}
	return object("role", `"assistant"`, "content", strings.Join(said(s, "%s"), ""), "tool_calls", array(calls...))
}

func chatReply(s step) string {
	return `{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"message":` + chatTurn(s, replyID) +
		`,"finish_reason":` + ending(s, "stop", "tool_calls") + `}],"usage":{"prompt_tokens":900,"completion_tokens":220,"total_tokens":1120}}`
}

func chatEvents(pieces []string) []string {
	chunk := func(delta, finish string) string {
		return `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":` +
			delta + `,"finish_reason":` + finish + "}]}\n\n"
	}
	events := []string{chunk(`{"role":"assistant","content":""}`, "null")}
	events = append(events, mapped(pieces, func(p string) string { return chunk(object("content", quote(p)), "null") })...)
	return append(events, chunk("{}", `"stop"`)+"data: [DONE]\n\n")
}

func messagesRequest(h history, stream bool) string {
	messages := []string{object("role", `"user"`, "content", quote(h.user))}
	for i, s := range h.steps {
		messages = append(messages,
			object("role", `"assistant"`, "content", messagesBlocks(s, callID(i))),
			object("role", `"user"`, "content", array(object("type", `"tool_result"`, "tool_use_id", callID(i), "content", quote(s.result)))))
	}
	declared := mapped(h.tools, func(t tool) string { return t.declaration("input_schema") })
	return object("model", `"m"`, "max_tokens", "4096", "system", quote(h.system), "messages", array(messages...),
		"tools", array(declared...), "stream", strconv.FormatBool(stream))
}

func message(content, stop string) string {
	return object("id", `"msg_1"`, "type", `"message"`, "role", `"assistant"`, "model", `"m"`, "content", content,
		"stop_reason", stop, "usage", `{"input_tokens":900,"output_tokens":220}`)
}

func messagesBlocks(s step, id string) string {
	use := called(s, object("type", `"tool_use"`, "id", id, "name", quote(s.tool), "input", s.arguments))
	return array(append(said(s, `{"type":"text","text":%s}`), use...)...)
}

func messagesReply(s step) string {
	return message(messagesBlocks(s, replyID), ending(s, "end_turn", "tool_use"))
}

func messagesEvents(pieces []string) []string {
	events := []string{event("message_start", "message", message("[]", "null")) +
		event("content_block_start", "index", "0", "content_block", `{"type":"text","text":""}`)}
	events = append(events, mapped(pieces, func(p string) string {
		return event("content_block_delta", "index", "0", "delta", object("type", `"text_delta"`, "text", quote(p)))
	})...)
	return append(events, event("content_block_stop", "index", "0")+
		event("message_delta", "delta", `{"stop_reason":"end_turn"}`, "usage", `{"output_tokens":220}`)+event("message_stop"))
}

func responsesRequest(h history, stream bool) string {
	input := []string{object("role", `"user"`, "content", quote(h.user))}
	for i, s := range h.steps {
		input = append(input, said(s, `{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}`)...)
		input = append(input, responsesCall(s, callID(i)), object("type", `"function_call_output"`, "call_id", callID(i), "output", quote(s.result)))
	}
	declared := mapped(h.tools, func(t tool) string { return t.declaration("parameters", "type", `"function"`) })
	return object("model", `"m"`, "instructions", quote(h.system), "input", array(input...), "tools", array(declared...),
		"store", "false", "stream", strconv.FormatBool(stream))
}

func outputText(text string) string {
	return object("type", `"output_text"`, "text", quote(text), "annotations", "[]")
}

func outputItem(status string, parts ...string) string {
	return object("id", `"msg_1"`, "type", `"message"`, "status", quote(status), "role", `"assistant"`, "content", array(parts...))
}

func response(status string, items ...string) string {
	return object("id", `"resp_1"`, "object", `"response"`, "created_at", "1", "status", quote(status), "model", `"m"`,
		"output", array(items...), "usage", `{"input_tokens":900,"output_tokens":220,"total_tokens":1120}`)
}

func responsesCall(s step, id string) string {
	return object("type", `"function_call"`, "call_id", id, "name", quote(s.tool), "arguments", quote(s.arguments))
}

func responsesReply(s step) string {
	return response("completed", append([]string{outputItem("completed", outputText(s.say))}, called(s, responsesCall(s, replyID))...)...)
}

func responsesEvents(pieces []string) []string {
	sequence, answer := -1, strings.Join(pieces, "")
	next := func(name string, members ...string) string {
		sequence++
		return event("response."+name, append(members, "sequence_number", strconv.Itoa(sequence))...)
	}
	part := func(name, key, value string) string {
		return next(name, "item_id", `"msg_1"`, "output_index", "0", "content_index", "0", key, value)
	}
	events := []string{next("created", "response", response("in_progress")) +
		next("output_item.added", "output_index", "0", "item", outputItem("in_progress")) + part("content_part.added", "part", outputText(""))}
	events = append(events, mapped(pieces, func(p string) string { return part("output_text.delta", "delta", quote(p)) })...)
	return append(events, part("output_text.done", "text", quote(answer))+part("content_part.done", "part", outputText(answer))+
		next("output_item.done", "output_index", "0", "item", outputItem("completed", outputText(answer)))+next("completed", "response", responsesReply(step{say: answer})))
}

func geminiRequest(h history, _ bool) string {
	content := func(role string, parts ...string) string {
		return object("role", quote(role), "parts", array(parts...))
	}
	contents := []string{content("user", object("text", quote(h.user)))}
	for i, s := range h.steps {
		call := object("functionCall", object("id", callID(i), "name", quote(s.tool), "args", s.arguments),
			"thoughtSignature", `"skip_thought_signature_validator"`)
		contents = append(contents,
			content("model", append(said(s, `{"text":%s}`), call)...),
			content("user", object("functionResponse", object("id", callID(i), "name", quote(s.tool), "response", s.object()))))
	}
	declared := mapped(h.tools, func(t tool) string { return t.declaration("parameters") })
	return object("systemInstruction", object("parts", array(object("text", quote(h.system)))), "contents", array(contents...),
		"tools", array(object("functionDeclarations", array(declared...))))
}

func candidate(text, finish string, calls ...string) string {
	parts := append([]string{object("text", quote(text))}, calls...)
	return object("candidates", array(object("content", object("role", `"model"`, "parts", array(parts...)), "finishReason", finish)),
		"usageMetadata", `{"promptTokenCount":900,"candidatesTokenCount":220,"totalTokenCount":1120}`, "modelVersion", `"m"`, "responseId", `"r1"`)
}

func geminiReply(s step) string {
	return candidate(s.say, `"STOP"`, called(s, object("functionCall", object("id", replyID, "name", quote(s.tool), "args", s.arguments)))...)
}

func geminiEvents(pieces []string) []string {
	events := mapped(pieces, func(p string) string { return "data: " + candidate(p, "") + "\r\n\r\n" })
	return append(events, "data: "+candidate("", `"STOP"`)+"\r\n\r\n")
}

func converseMessage(role string, blocks ...string) string {
	return object("role", quote(role), "content", array(blocks...))
}

func converseRequest(h history, _ bool) string {
	messages := []string{converseMessage("user", object("text", quote(h.user)))}
	for i, s := range h.steps {
		result := object("toolUseId", callID(i), "content", array(object("text", quote(s.result))))
		messages = append(messages, converseTurn(s, callID(i)), converseMessage("user", object("toolResult", result)))
	}
	declared := mapped(h.tools, func(t tool) string {
		return object("toolSpec", object("name", quote(t.name), "description", quote(t.description),
			"inputSchema", object("json", t.schema())))
	})
	return object("system", array(object("text", quote(h.system))), "messages", array(messages...),
		"toolConfig", object("tools", array(declared...)))
}

const converseUsage = `{"inputTokens":900,"outputTokens":220,"totalTokens":1120}`

func converseTurn(s step, id string) string {
	use := called(s, object("toolUse", object("toolUseId", id, "name", quote(s.tool), "input", s.arguments)))
	return converseMessage("assistant", append(said(s, `{"text":%s}`), use...)...)
}

func converseReply(s step) string {
	return object("output", object("message", converseTurn(s, replyID)), "stopReason", ending(s, "end_turn", "tool_use"), "usage", converseUsage)
}

func converseEvents(pieces []string) []string {
	frame := func(name string, members ...string) string { return bedrock.Event(name, object(members...)).Raw }
	events := []string{frame("messageStart", "role", `"assistant"`)}
	events = append(events, mapped(pieces, func(p string) string {
		return frame("contentBlockDelta", "contentBlockIndex", "0", "delta", object("text", quote(p)))
	})...)
	return append(events, frame("contentBlockStop", "contentBlockIndex", "0")+
		frame("messageStop", "stopReason", `"end_turn"`)+frame("metadata", "usage", converseUsage))
}
