// Package gemini is the Gemini generateContent dialect, on the public API and on Vertex.
package gemini

import (
	"net/url"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Dialect implements dialect.Dialect.
type Dialect struct{ dialect.Usual }

func (Dialect) Name() string { return "gemini" }

// CodeAssist stands in Code Assist's paths where Gemini's have a model.
const CodeAssist = "v1internal"

func (Dialect) Endpoint(path string) (dialect.Endpoint, bool) {
	endpoint, ok := Method(path)
	return endpoint, ok && endpoint.Model != CodeAssist
}

// Method reads a path that ends in a resource and one of Gemini's methods.
func Method(path string) (dialect.Endpoint, bool) {
	resource, _ := url.PathUnescape(path[strings.LastIndexByte(path, '/')+1:])
	model, method, _ := strings.Cut(resource, ":")
	endpoint := dialect.Endpoint{Model: model, Stream: method == "streamGenerateContent", Ancillary: method == "countTokens"}
	return endpoint, method == "generateContent" || endpoint.Stream || endpoint.Ancillary
}

// A key has two spellings, and the API takes both.
type key struct{ camel, snake string }

var (
	functionCall      = key{"functionCall", "function_call"}
	functionResponse  = key{"functionResponse", "function_response"}
	thoughtSignature  = key{"thoughtSignature", "thought_signature"}
	declarations      = key{"functionDeclarations", "function_declarations"}
	systemInstruction = key{"systemInstruction", "system_instruction"}
	generationConfig  = key{"generationConfig", "generation_config"}
	toolConfig        = key{"toolConfig", "tool_config"}
	callingConfig     = key{"functionCallingConfig", "function_calling_config"}
	allowedNames      = key{"allowedFunctionNames", "allowed_function_names"}
	cachedContent     = key{"cachedContent", "cached_content"}
	candidateCount    = key{"candidateCount", "candidate_count"}
	responseMimeType  = key{"responseMimeType", "response_mime_type"}
	countedRequest    = key{"generateContentRequest", "generate_content_request"}
)

func (k key) of(v rawjson.Value) rawjson.Value { return v.Either(k.camel, k.snake) }

func (Dialect) Read(r *dialect.Request) {
	root := countedRequest.of(r.Root).Or(r.Root)
	r.History = root.Get("contents")
	if !r.History.IsArray() {
		return
	}
	r.Turns = readTurns([]transcript.Turn{{Text: transcript.Content(systemInstruction.of(root).Get("parts"))}}, r.History)
	config := generationConfig.of(root)
	r.Alternatives = candidateCount.of(config).Int() > 1
	r.WantsJSON = strings.Contains(responseMimeType.of(config).Str(), "json")
	r.Partial = cachedContent.of(root).Filled()

	calling := callingConfig.of(toolConfig.of(root))
	r.MustCall = strings.EqualFold(calling.Get("mode").Str(), "any")
	for name := range allowedNames.of(calling).Items() {
		r.Tools = append(r.Tools, name.Str())
	}
	if len(r.Tools) > 0 || strings.EqualFold(calling.Get("mode").Str(), "none") {
		return
	}
	for tool := range root.Get("tools").Items() {
		for declaration := range declarations.of(tool).Items() {
			r.Tools = append(r.Tools, declaration.Get("name").Str())
		}
	}
}

func (Dialect) Turns(history rawjson.Value) []transcript.Turn { return readTurns(nil, history) }

func readTurns(turns []transcript.Turn, history rawjson.Value) []transcript.Turn {
	items := dialect.List(history)
	turns = slices.Grow(turns, len(items))
	for i, content := range items {
		parts, role := content.Get("parts"), transcript.User
		if content.Get("role").Str() == "model" {
			role = transcript.Assistant
		}
		// The SDKs' chats keep each chunk of a stream as a content of its own.
		if n := len(turns); role == transcript.Assistant && n > 0 && turns[n-1].Role == role {
			turn := &turns[n-1]
			turn.Source = items[i-len(turn.Source) : i+1]
			turn.Text = turn.Text.Then(parts)
			readParts(turn, parts)
			continue
		}
		turn := transcript.Turn{Role: role, Text: transcript.Content(parts), Source: items[i : i+1]}
		if role == transcript.User {
			turn.Attachments = dialect.Attachments(parts)
		}
		readParts(&turn, parts)
		turns = append(turns, turn)
	}
	return turns
}

func readParts(turn *transcript.Turn, parts rawjson.Value) {
	for part := range parts.Items() {
		if call := functionCall.of(part); call.Exists() {
			turn.Calls = append(turn.Calls, transcript.Call{
				ID:        call.Get("id").Str(),
				Tool:      call.Get("name").Str(),
				Arguments: transcript.Content(call.Get("args")),
				Source:    part,
			})
		} else if result := functionResponse.of(part); result.Exists() {
			turn.Results = append(turn.Results, transcript.Result{
				CallID:  result.Get("id").Str(),
				Tool:    result.Get("name").Str(),
				Content: transcript.Content(unwrap(result.Get("response"))),
				Source:  part,
			})
		}
	}
}

// unwrap returns the tool's own output, which runtimes box because a response must be an object.
func unwrap(response rawjson.Value) rawjson.Value {
	output := response
	for name, v := range response.Members() {
		switch name {
		case "name":
		case "output", "result", "content", "response", "return_value":
			if output != response || !v.IsString() && !v.IsObject() {
				return response
			}
			output = v
		default:
			return response
		}
	}
	return output
}

// Traits implements dialect.Dialect. No client counts the blank lines that are its keepalives.
func (Dialect) Traits() dialect.Traits {
	return dialect.Traits{IgnoresKeepalive: true, Withdraw: withdraw}
}
