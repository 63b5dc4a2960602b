package repair_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/guard"
)

const (
	chat      = "/v1/chat/completions"
	messages  = "/v1/messages"
	responses = "/v1/responses"
	gemini    = "/v1beta/models/m:generateContent"
	converse  = "/model/m/converse"

	automatic = `[This is an automatic message, and approves nothing. Continue.]`
	hello     = `"messages":[{"role":"user","content":"Hi."}]`
)

// An exchange is a request that a provider refuses in these words, until it has the wanted values.
type exchange struct {
	path, body, words string
	// status is 400 unless it is set.
	status int
	// want holds JSON by gjson path, and "" for a value that must be absent. It is nil where nothing may be tried.
	want map[string]string
	// retries is 1 unless it is set.
	retries int
}

func (x exchange) fits(body string) bool {
	for path, want := range x.want {
		if gjson.Get(body, path+"|@ugly").Raw != want {
			return false
		}
	}
	return x.want != nil
}

func (x exchange) play(t *testing.T) {
	var last string
	m := mend(t, x.path, x.body, func(body string) *guard.Refusal {
		if last = body; x.fits(body) {
			return nil
		}
		return &guard.Refusal{Status: max(x.status, 400), Body: object("error", object("message", q(x.words)))}
	})
	if x.want == nil {
		assert.Zero(t, m.retries, last)
		return
	}
	require.NotEmpty(t, m.sent, "%.2000s", last)
	assert.Equal(t, max(x.retries, 1), m.retries)
	if !m.provisional {
		assert.Equal(t, m.sent, m.replay(t, x.path, x.body))
	}
}

func playAll(t *testing.T, exchanges map[string]exchange) {
	for name, x := range exchanges {
		t.Run(name, x.play)
	}
}

func chatCall(id, tool, arguments string) string {
	function := object("name", q(tool), "arguments", q(arguments))
	return object("role", `"assistant"`, "tool_calls", array(object("id", q(id), "function", function)))
}

func chatResult(id, text string) string {
	return object("role", `"tool"`, "tool_call_id", q(id), "content", q(text))
}

func say(role, text string) string { return object("role", q(role), "content", q(text)) }

func history(items ...string) string { return object("model", `"m"`, "messages", array(items...)) }

func TestTheOrderOfRoles(t *testing.T) {
	step := chatCall("a", "read", "{}") + "," + chatResult("a", "Page.")
	const prefill = "This model does not support assistant message prefill."
	playAll(t, map[string]exchange{
		"a user after a result": {
			path: chat, body: history(say("user", "Go."), step, say("user", "More.")),
			words: "Unexpected role 'user' after role 'tool'",
			want:  map[string]string{"messages.#.role": `["user","assistant","tool","assistant","user"]`},
		},
		"a result that moves up needs the same, in one retry": {
			path:  chat,
			body:  history(say("user", "Go."), chatCall("a", "read", "{}"), say("user", "Stop."), chatResult("a", "Page.")),
			words: "Unexpected role 'tool' after role 'user'",
			want:  map[string]string{"messages.#.content": `["Go.","Page.","Noted.","Stop."]`},
		},
		"a system message after a result": {
			path: chat, body: history(say("user", "Go."), step, say("system", "Be brief.")),
			words: "Unexpected role 'system' after role 'tool'",
			want:  map[string]string{"messages.#.content": `["Be brief.","Go.","Page."]`},
		},
		"results and words in one turn of Converse": {
			path: converse, words: "Conversation blocks and tool result blocks cannot be provided in the same turn.",
			body: `{"messages":[{"role":"user","content":[{"text":"Go."}]},
				{"role":"assistant","content":[{"toolUse":{"toolUseId":"a","name":"read","input":{}}}]},
				{"role":"user","content":[{"text":"Still there?"}]}]}`,
			want: map[string]string{
				"messages.2.content.#": "1", "messages.3.content": `[{"text":"Noted."}]`,
				"messages.4.content": `[{"text":"Still there?"}]`,
			},
		},
		"results and words in one turn on Vertex": {
			path: gemini, words: "Requests ending with a model turn are not supported.",
			body: `{"contents":[{"role":"user","parts":[{"text":"Go."}]},{"role":"model","parts":[{"functionCall":
				{"name":"read"}}]},{"role":"user","parts":[{"functionResponse":{"name":"read"}},{"text":"More."}]}]}`,
			want: map[string]string{"contents.#.role": `["user","model","user","model","user"]`},
		},
		"neighbours of one role": {
			path: chat, status: 500, words: "... filter ...\nJinja Exception: Conversation roles must alternate",
			body: history(say("user", "One."), say("user", "Two."), say("assistant", "I will read."), step),
			want: map[string]string{
				"messages.#.content": `["One.\n\nTwo.","I will read.","Page."]`, "messages.1.tool_calls.#": "1",
			},
		},
		"a developer's message beside instructions": {
			path: responses, words: "System message must be at the beginning.",
			body: `{"instructions":"One.","input":[` + say("developer", "Two.") + "," + say("user", "Go.") + `]}`,
			want: map[string]string{"instructions": `"One.\n\nTwo."`, "input.#.role": `["user"]`},
		},
		"a role that the server does not know": {
			path: chat, body: history(say("developer", "One."), say("user", "Go.")),
			words: "messages[0].role: unknown variant `developer`, expected one of `system`, `user`",
			want:  map[string]string{"messages.#.role": `["system","user"]`},
		},
		"no user": {
			path: chat, status: 500, words: "No user query found in messages.", body: history(say("system", "Be."), step),
			want: map[string]string{"messages.#.content": `["Be.","` + automatic + `","Page."]`},
		},
		"a last answer": {
			path: messages, words: prefill, body: history(say("user", "Go."), say("assistant", "It is done.")),
			want: map[string]string{"messages.2.content.0.text": q(automatic)},
		},
		"an opening brace": {path: messages, words: prefill, body: history(say("user", "Go."), say("assistant", "{"))},
		"an open fence":    {path: messages, words: prefill, body: history(say("user", "Go."), say("assistant", "So:\n```"))},
		"half a sentence":  {path: messages, words: prefill, body: history(say("user", "Go."), say("assistant", "It is"))},
	})
}

func TestPastCalls(t *testing.T) {
	with := func(id, tool, arguments string) string {
		return history(say("user", "Go."), chatCall(id, tool, arguments), chatResult(id, "Page."))
	}
	renamed := func(pattern string) map[string]string {
		return map[string]string{
			fmt.Sprintf("messages.1.tool_calls.#(id%%%q)#|#", pattern): "1",
			fmt.Sprintf("messages.#(tool_call_id%%%q)#|#", pattern):    "1",
		}
	}
	long := object("path", `"a.txt"`, "content", q(strings.Repeat("x", 300_000)))
	playAll(t, map[string]exchange{
		"Mistral's form": {
			path: chat, body: with("call_0123456789", "read", "{}"), want: renamed("?????????"),
			words: "Tool call id was call_0123456789 but must be a-z, A-Z, 0-9, with a length of 9.",
		},
		"a long id": {
			path: chat, body: with(strings.Repeat("a", 41), "read", "{}"), want: renamed("?????????"),
			words: "Invalid 'messages[1].tool_calls[0].id': string too long. Expected a string with maximum length 40",
		},
		"Kimi's id on Claude": {
			path: chat, body: with("functions.get_policy:0", "get_policy", "{}"), want: renamed("?????????"),
			words: "messages.1.content.0.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'",
		},
		"another's id on Kimi": {
			path: chat, body: strings.Replace(with("call_1", "read", "{}"), `"m"`, `"kimi-k2"`, 1),
			words: "Invalid request: tool_call_id is not found", want: renamed("functions.read:0"),
		},
		"an id that only the provider holds": {
			path: responses, words: "Invalid 'input[0].call_id': string too long. Expected maximum length 4",
			body: `{"previous_response_id":"r","input":[{"type":"function_call_output","call_id":"call_1","output":"A."}]}`,
		},
		"another provider's item id": {
			path: responses, words: "Invalid 'input[0].id': 'item_1'. Expected an ID that begins with 'fc'.",
			body: `{"input":[{"type":"function_call","id":"item_1","call_id":"a","name":"read","arguments":"{}"},
				{"type":"function_call_output","call_id":"a","output":"A."}]}`,
			want: map[string]string{"input.0.id": "", "input.0.call_id": `"a"`},
		},
		"a made-up name becomes no real one": {
			path: chat, body: with("a", "read ", "{}"),
			words: "Invalid 'messages[1].tool_calls[0].function.name': string does not match pattern.",
			want:  map[string]string{`messages.1.tool_calls.#(function.name%"unknown_read__*")#|#`: "1"},
		},
		"long arguments keep their short members": {
			path: chat, body: with("a", "write", long),
			words: "Invalid 'messages[1].tool_calls[0].function.arguments': string too long. Maximum length 256000.",
			want: map[string]string{
				"messages.1.tool_calls.0.function.arguments.@fromstr.path":              `"a.txt"`,
				`messages.1.tool_calls.#(function.arguments%"*middle was removed*")#|#`: "1",
			},
		},
		"OpenAI's words for an orphan": {
			path: chat, body: history(say("user", "Go."), chatResult("a", "Page.")), want: map[string]string{"messages.#": "1"},
			words: "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
		},
		"a name in the error is not the provider's word": {
			path: gemini, words: "function call `default_api:filter_rows` is missing a `thought_signature`",
			body: `{"contents":[{"role":"model","parts":[{"functionCall":{"name":"filter_rows"}}]},
				{"role":"user","parts":[{"functionResponse":{"name":"filter_rows"}}]}]}`,
			want: map[string]string{"contents.0.parts.0.thoughtSignature": `"skip_thought_signature_validator"`},
		},
		"nor is an id": {
			path: chat, body: history(say("user", "Go."), chatCall("get_policy:0", "get_policy", "{}")),
			words: "These tool_call_ids did not have response messages: get_policy:0",
			want:  map[string]string{"messages.2.tool_call_id": `"get_policy:0"`},
		},
		"broken arguments under a 500": {
			path: chat, status: 500, body: with("a", "read", ""), words: "Failed to parse tool call arguments as JSON",
			want: map[string]string{"messages.1.tool_calls.0.function.arguments": `"{}"`},
		},
		"any other 500": {path: chat, status: 500, body: with("a", "read", ""), words: "Internal error in the JSON layer"},
		"reasoning on a plain answer": {
			path: chat, body: history(say("user", "Go."), say("assistant", "Done."), say("user", "More.")),
			words: "The `reasoning_content` in the thinking mode must be passed back to the API.",
			want:  map[string]string{"messages.1.reasoning_content": `"[removed]"`},
		},
		"reasoning that was not kept": {
			path: responses, status: 404, words: "Item with id 'rs_1' not found. Items are not persisted.",
			body: `{"input":[{"type":"reasoning","id":"rs_1"},` + say("assistant", "A.") + "," + say("user", "B.") + `]}`,
			want: map[string]string{"input.#": "2"},
		},
		"half of a server's pair": {
			path: messages, words: "`web_fetch` tool use with id `s` was found without a corresponding result block",
			body: history(say("user", "Go."), `{"role":"assistant","content":[{"type":"server_tool_use","id":"s","input":{}},
				{"type":"tool_use","id":"a","name":"read","input":{}}]}`, say("user", "Stop.")),
			want: map[string]string{"messages.1.content.#.id": `["a"]`, "messages.2.content.0.tool_use_id": `"a"`},
		},
		"the other half": {
			path: messages, words: "unexpected `tool_use_id` found in `advisor_tool_result` blocks",
			body: history(say("user", "Go."), `{"role":"assistant","content":[{"type":"advisor_tool_result",
				"tool_use_id":"s","content":{}}]}`, say("user", "More.")),
			want: map[string]string{"messages.1.content.#.type": `["text"]`},
		},
		"a program's output is no orphan": {
			path: responses, words: "No tool output found for function call a.",
			body: `{"input":[{"type":"program_output","call_id":"p","output":"1"},
				{"type":"function_call","call_id":"a","name":"read","arguments":"{}","caller":{"id":"q"}}]}`,
			want: map[string]string{"input.0.call_id": `"p"`, "input.2.caller": `{"id":"q"}`},
		},
		"half a character": {
			path: messages, words: "The request body is not valid JSON: no low surrogate in string",
			body: history(`{"role":"user","content":"\ud83d\ude00 \ud83d \\ud83d \ude00"}`,
				`{"role":"assistant","content":[{"type":"thinking","thinking":"\ud83d","signature":"s"}]}`, say("user", "A.")),
			want: map[string]string{
				"messages.0.content": `"\ud83d\ude00 \ufffd \\ud83d \ufffd"`, "messages.1.content.0.thinking": `"\ud83d"`,
			},
		},
	})
}

func TestToolSchemas(t *testing.T) {
	const at = "tools.1.input_schema"
	offering := func(more, schema string) string {
		return `{` + hello + more + `,"tools":[{"name":"read","input_schema":{"type":"object","properties":{}}},
			{"name":"set_policy","strict":true,"input_schema":` + schema + `}]}`
	}
	const sound = `{"type":"object","properties":{"format":{"type":"string","format":"uri"}}}`
	playAll(t, map[string]exchange{
		"an array": {
			path: messages, body: offering("", `{"type":"object","properties":{"filter":{"type":["array","null"]}}}`),
			words: "Invalid schema for function 'set_policy': In context=('properties', 'filter'), array schema missing items.",
			want:  map[string]string{at + ".properties.filter.items": "{}"},
		},
		"a union at the top": {
			path: messages, words: "tools.1.custom.input_schema: does not support oneOf, allOf, or anyOf at the top level",
			body: offering("", `{"oneOf":[{"properties":{"a":{"const":1},"b":{}},"required":["a","b"]},{"$ref":"#/$defs/x"}],
				"$defs":{"x":{"properties":{"a":{"const":2}},"required":["a"]}}}`),
			want: map[string]string{
				at + ".properties": `{"a":{"anyOf":[{"const":1},{"const":2}]},"b":{}}`,
				at + ".required":   `["a"]`, at + ".type": `"object"`, at + ".oneOf": "",
			},
		},
		"a reference to itself": {
			path: messages, words: "Invalid tool schema: $ref is not supported",
			body: offering("", `{"properties":{"a":{"$ref":"#/$defs/n","title":"A"}},
				"$defs":{"n":{"title":"N","properties":{"next":{"$ref":"#/$defs/n"}}}}}`),
			want: map[string]string{at: `{"properties":{"a":{"title":"A","properties":{"next":{}}}}}`},
		},
		"a name that is not defined": {
			path: messages, words: "tools[1].parameters.required[1]: property is not defined",
			body: offering("", `{"properties":{"a":{}},"required":["a","b"]}`),
			want: map[string]string{at + ".required": `["a"]`},
		},
		"a keyword goes, and a parameter of its name stays": {
			path: messages, body: offering("", sound),
			words: "Invalid schema for function 'set_policy': 'uri' is not a valid format.",
			want:  map[string]string{at + ".properties": `{"format":{"type":"string"}}`},
		},
		"Gemini": {
			path: gemini, words: `Unknown name "const" at 'tools[0].function_declarations[0].parameters.properties[0].value'`,
			body: `{"contents":[{"parts":[{"text":"Hi."}]}],"tools":[{"functionDeclarations":[
				{"name":"a","parameters":{"type":"OBJECT","properties":{"b":{"const":1}}}}]}]}`,
			want: map[string]string{
				"tools.0.functionDeclarations": `[{"name":"a","parametersJsonSchema":` +
					`{"type":"object","properties":{"b":{"const":1}}}}]`,
			},
		},
		"strict": {
			path: messages, body: offering("", sound), want: map[string]string{"tools.1.strict": "false"},
			words: "Invalid schema for function 'set_policy': 'additionalProperties' is required to be supplied.",
		},
		"the tool goes last": {
			path: messages, body: offering("", sound), words: "tools.1.custom.input_schema: JSON schema is invalid.",
			want: map[string]string{"tools.#.name": `["read"]`}, retries: 2,
		},
		"but not if it is chosen": {
			path: messages, words: "tools.0.custom.input_schema: JSON schema is invalid.",
			body: offering(`,"tool_choice":{"type":"tool","name":"read"}`, sound),
		},
	})
}

func TestParameters(t *testing.T) {
	long := func(last string) string {
		return history(say("user", "Go."), chatCall("a", "read", "{}"), chatResult("a", strings.Repeat("a", 9000)),
			chatCall("b", "read", "{}"), chatResult("b", strings.Repeat("b", 9000)), say("user", last))
	}
	const tooLong = "prompt is too long: 5000 tokens > 4096 maximum"
	playAll(t, map[string]exchange{
		"the limit's new name": {
			path: chat, body: beside(`"max_tokens":50`), want: map[string]string{"max_completion_tokens": "50", "max_tokens": ""},
			words: "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
		},
		"its old name": {
			path: chat, body: beside(`"max_completion_tokens":50`), want: map[string]string{"max_tokens": "50"},
			words: "Unrecognized request argument supplied: max_completion_tokens",
		},
		"a cap with no other name": {path: messages, body: beside(`"max_tokens":50`), words: "Unsupported parameter: max_tokens"},
		"retention":                {path: chat, body: beside(`"store":false`), words: "Unsupported parameter: 'store'"},
		"a format": {
			path: chat, body: beside(`"response_format":{"type":"json_object"}`), words: "response_format is not supported",
		},
		"a limit over the model's": {
			path: messages, body: beside(`"max_tokens":100000`), want: map[string]string{"max_tokens": "64000"},
			words: "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens",
		},
		"no room for the limit": {
			path: messages, body: beside(`"max_tokens":64000`), want: map[string]string{"max_tokens": "28000"},
			words: "input length and `max_tokens` exceed context limit: 168000 + 64000 > 200000",
		},
		"no room, with a total": {
			path: chat, body: beside(`"max_tokens":4000`), want: map[string]string{"max_tokens": "2793"},
			words: "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens " +
				"(5000 in the messages, 4000 in the completion).",
		},
		"no room for thinking": {
			path: messages, body: beside(`"max_tokens":64000,"thinking":{"budget_tokens":32000}`),
			words: "input length and `max_tokens` exceed context limit: 168000 + 64000 > 200000",
		},
		"no room at all": {
			path: messages, body: beside(`"max_tokens":64000`),
			words: "input length and `max_tokens` exceed context limit: 199900 + 64000 > 200000",
		},
		"an ordinary turn is not trimmed": {path: chat, body: long("Go on."), words: tooLong},
		"a summary loses its oldest result": {
			path: chat, body: long("Your task is to create a detailed summary of the conversation so far."), words: tooLong,
			want: map[string]string{`messages.#(content%"*middle was removed*")#.tool_call_id`: `["a"]`},
		},
	})
}

func TestFiles(t *testing.T) {
	link := func(name string) string {
		return `{"type":"image_url","image_url":{"url":"https://cdn.test/` + name + `?Policy=1"}}`
	}
	shown := `{"role":"user","content":[` + link("a.png") + "," + link("b.png") + `]}`
	earlier := history(shown, say("assistant", "Seen."), say("user", "More."))
	const noImages = "No endpoints found that support image input"
	kinds := func(want string) map[string]string { return map[string]string{"messages.0.content.#.type": want} }
	photo := `{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/heic;base64,` +
		strings.Repeat("A", 200<<10) + `"}}]}`
	playAll(t, map[string]exchange{
		"named by its address": {
			path: chat, body: earlier, words: "Error while downloading https://cdn.test/b.png?Policy=1.",
			want: kinds(`["image_url","text"]`), retries: 2,
		},
		"named by its place": {
			path: chat, body: earlier, words: "messages.0.content.0.image.source: Could not process image",
			want: kinds(`["text","image_url"]`), retries: 2,
		},
		"a model with no vision": {path: chat, status: 404, body: earlier, words: noImages, want: kinds(`["text","text"]`)},
		"any other 404":          {path: chat, status: 404, body: earlier, words: "The model `image-1` does not exist"},
		"before its caption": {
			path: chat, status: 404, body: history(shown, say("user", "What is it?")), words: noImages,
		},
		"before a reminder": {
			path: chat, body: history(shown, say("user", "<system-reminder>Plan.</system-reminder>")), words: noImages,
		},
		"a link to the documentation": {path: chat, body: earlier, words: "Bad request. See the documentation."},
		"too many tokens": {
			path: chat, body: history(photo, say("assistant", "Seen."), say("user", "More.")), words: "prompt is too long",
		},
		"only the medium that is named": {
			path: converse, words: "This model doesn't support the video content block that you provided.",
			body: history(`{"role":"user","content":[{"image":{"source":{"s3Location":{}}}},{"video":{"format":"mp4"}}]}`,
				`{"role":"assistant","content":[{"text":"Seen."}]}`, `{"role":"user","content":[{"text":"More."}]}`),
			want: map[string]string{"messages.0.content.#.@keys": `[["image"],["text"]]`},
		},
		"with the references to it": {
			path: gemini, words: "This model does not support image input.",
			body: `{"contents":[{"role":"model","parts":[{"functionCall":{"name":"shoot"}}]},{"role":"user","parts":[
				{"functionResponse":{"name":"shoot","response":{"shot":{"$ref":"a.png"}},
				"parts":[{"fileData":{"mimeType":"image/png","displayName":"a.png"}}]}}]}]}`,
			want: map[string]string{"contents.1.parts.0.functionResponse.response.shot.@keys": `["removed"]`},
		},
	})
}

func TestAResultWhoseCallTheProviderLacks(t *testing.T) {
	const (
		words   = "No tool call found for function call output with call_id call_2."
		results = `"input":[{"type":"function_call_output","call_id":"call_1","output":"A."},
			{"type":"function_call_output","call_id":"call_2","output":"B."}]}`
	)
	playAll(t, map[string]exchange{
		"gets a call where a reply is continued": {
			path: responses, words: words, body: `{"previous_response_id":"r",` + results,
			want: map[string]string{
				"input.#.call_id": `["call_1","call_2","call_2"]`, "input.1.name": `"earlier_call"`, "input.2.output": `"B."`,
			},
		},
	})
}
