package repair_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	ollama = "/api/chat"
	extra  = ": Extra inputs are not permitted"
)

func beside(members string) string { return `{` + hello + `,` + members + `}` }

func TestRefusedMembers(t *testing.T) {
	stamped := history(`{"role":"user","id":"u","status":"seen","content":"Go."}`,
		chatCall("a", "read", `{"status":1}`), chatResult("a", "Page."))
	playAll(t, map[string]exchange{
		"a runtime's own record": {
			path: chat, body: stamped, words: "'messages.0' : property 'status' is unsupported, did you mean 'id'?",
			want: map[string]string{"messages.0.status": "", "messages.0.id": `"u"`},
		},
		"a message's id, and not a call's": {
			path: chat, body: stamped, words: "property 'id' is unsupported",
			want: map[string]string{"messages.0.id": "", "messages.1.tool_calls.0.id": `"a"`},
		},
		"a result's name, and not a speaker's": {
			path: chat, words: "messages.2.name" + extra, want: map[string]string{"messages.#.name": `["Ann"]`},
			body: history(`{"role":"user","name":"Ann","content":"Go."}`, chatCall("a", "read", "{}"),
				`{"role":"tool","tool_call_id":"a","name":"read","content":"Page."}`),
		},
		"a word that is there by chance": {path: chat, body: stamped, words: "Unexpected status from upstream"},
		"only in the kind of item that is named": {
			path: responses, words: "Unknown parameter: 'input[0].status'.",
			body: `{"input":[{"type":"reasoning","status":null,"encrypted_content":"x"},
				{"type":"web_search_call","status":"completed"},` + say("user", "Go.") + `]}`,
			want: map[string]string{"input.#.status": `["completed"]`, "input.0.encrypted_content": `"x"`},
		},
		"not what the path leads through": {
			path: messages, words: "system.0.cache_control.ephemeral.scope" + extra,
			body: beside(`"system":[{"type":"text","text":"Be.","cache_control":{"type":"ephemeral","scope":"global"}}]`),
			want: map[string]string{"system.0.cache_control": `{"type":"ephemeral"}`},
		},
		"a tool stays": {
			path: messages, words: "tools.1.custom.input_examples" + extra,
			body: beside(`"tools":[{"name":"a","input_schema":{}},{"name":"b","input_schema":{},"input_examples":[{}]}]`),
			want: map[string]string{"tools.1": `{"name":"b","input_schema":{}}`},
		},
		"a tool's limit stays": {
			path: messages, words: "tools.0.allowed_domains" + extra,
			body: beside(`"tools":[{"type":"web_search_20250305","name":"web_search","allowed_domains":["a.test"]}]`),
		},
		"content stays": {
			path: chat, words: "messages.1.tool_calls" + extra,
			body: history(say("user", "Go."), chatCall("a", "read", "{}"), chatResult("a", "Page.")),
		},
		"what the error echoes is not its own word": {
			path: chat, body: history(say("user", "Go."), `{"role":"assistant","content":"A.","note":"a filter"}`, say("user", "B.")),
			words: "Extra inputs are not permitted, field: 'messages[1].note', value: 'a filter'",
			want:  map[string]string{"messages.1.note": ""},
		},
		"one of two ways to sample": {
			path: messages, body: beside(`"temperature":0.2,"top_p":0.4`), want: map[string]string{"temperature": "0.2", "top_p": ""},
			words: "`temperature` and `top_p` cannot both be specified for this model.",
		},
		"not the settings that are listed as good": {
			path: chat, body: beside(`"top_k":4,"temperature":0`), want: map[string]string{"temperature": "0", "top_k": ""},
			words: "unknown field `top_k`, expected one of `model`, `temperature`",
		},
		"in another spelling": {
			path: chat, body: beside(`"reasoning_effort":"high"`), want: map[string]string{"reasoning_effort": ""},
			words: "Argument not supported on this model: reasoningEffort",
		},
		"a low effort caps cost": {
			path: chat, body: beside(`"reasoning_effort":"low"`), words: "Unsupported parameter: 'reasoning_effort'",
		},
		"one call at a time": {
			path: chat, body: beside(`"parallel_tool_calls":false`), words: "Unsupported parameter: 'parallel_tool_calls'",
		},
		"a guess at what was meant": {
			path: chat, body: beside(`"store":false,"stop":["x"]`), words: "property 'store' is unsupported, did you mean 'stop'?",
		},
		"an unknown error is still vague": {
			path: chat, body: history(say("user", "Go."), say("system", "Be.")), words: "Unknown error",
			want: map[string]string{"messages.0.role": `"system"`}, retries: 2,
		},
	})
}

func TestOnlyAnUnknownSettingIsDroppedForEveryConversation(t *testing.T) {
	for words, general := range map[string]bool{
		"Unknown parameter: 'temperature'.": true, "`temperature` may only be set to 1 when thinking is enabled.": false,
	} {
		m := mend(t, chat, beside(`"temperature":0`), refusing(400, "temperature", words))
		assert.NotEmpty(t, m.sent)
		assert.Equal(t, general, strings.Contains(string(m.stored), `"general":true`), words)
	}
}

func TestBudgetsAndCacheMarks(t *testing.T) {
	marked := func(ttls ...string) string {
		var parts []string
		for i, ttl := range ttls {
			parts = append(parts, `{"type":"text","text":"`+strconv.Itoa(i)+`","cache_control":{"ttl":"`+ttl+`"}}`)
		}
		return history(object("role", `"user"`, "content", array(parts...)))
	}
	const budget = "`max_tokens` must be greater than `thinking.budget_tokens`."
	playAll(t, map[string]exchange{
		"the budget gives way": {
			path: messages, body: beside(`"max_tokens":8000,"thinking":{"budget_tokens":8000}`), words: budget,
			want: map[string]string{"max_tokens": "8000", "thinking.budget_tokens": "4000"},
		},
		"the cap never does": {path: messages, body: beside(`"max_tokens":50,"thinking":{"budget_tokens":1024}`), words: budget},
		"five marks": {
			path: messages, body: marked("5m", "5m", "5m", "5m", "5m"),
			words: "A maximum of 4 blocks with cache_control may be provided. Found 5.",
			want:  map[string]string{"messages.0.content.#(cache_control)#.text": `["0","2","3","4"]`},
		},
		"a long life after a short one": {
			path: messages, body: marked("1h", "5m", "1h"),
			words: "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.",
			want:  map[string]string{"messages.0.content.#.cache_control.ttl": `["1h","5m"]`},
		},
	})
}

func TestMessagesInAnotherForm(t *testing.T) {
	called := func(arguments string) string {
		call := `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"read","arguments":` + arguments + `}}]}`
		return history(say("user", "Go."), call, chatResult("a", "Page."))
	}
	const at = "messages.1.tool_calls.0.function.arguments"
	document := func(name string) string {
		return `{"document":{"format":"txt","name":"` + name + `","source":{"bytes":"QQ=="}}}`
	}
	playAll(t, map[string]exchange{
		"a list of texts": {
			path: chat, body: history(`{"role":"user","content":[{"type":"text","text":"A."},{"type":"text","text":"B."}]}`),
			words: "messages[0]: invalid type: sequence, expected a string", want: map[string]string{"messages.0.content": `"A.\n\nB."`},
		},
		"a list with an image": {
			path: chat, body: history(`{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://a.test"}}]}`),
			words: "messages[0]: invalid type: sequence, expected a string",
		},
		"no content beside a call": {
			path: chat, body: called(`"{}"`), words: "messages[1]: missing field `content`",
			want: map[string]string{"messages.1.content": `""`},
		},
		"reasoning with no summary": {
			path: responses, body: `{"input":[{"type":"reasoning","encrypted_content":"x"},` + say("user", "Go.") + `]}`,
			words: "`input[0]` missing required field `summary`", want: map[string]string{"input.0.summary": "[]"},
		},
		"an answer that has lost its reasoning costs no other its own": {
			path: responses, words: "Item 'msg_2' of type 'message' was provided without its required 'reasoning' item",
			body: object("input", array(`{"type":"reasoning","id":"rs_1"}`, `{"role":"assistant","id":"msg_1","content":"A."}`,
				say("user", "B."), `{"role":"assistant","id":"msg_2","content":"C."}`, say("user", "D."))),
			want: map[string]string{"input.#.id": `["rs_1","msg_1"]`},
		},
		"arguments in a string": {
			path: ollama, body: called(`"{\"path\":\"a\"}"`), want: map[string]string{at: `{"path":"a"}`},
			words: "json: cannot unmarshal string into Go struct field ChatRequest.messages.tool_calls.function.arguments",
		},
		"arguments as an object": {
			path: chat, body: called(`{"path":"a"}`), want: map[string]string{at: `"{\"path\":\"a\"}"`},
			words: "Invalid type for 'messages[1].tool_calls[0].function.arguments': expected a string, but got an object.",
		},
		"documents keep their place, under legal names": {
			path: converse, words: "Messages can't contain duplicate document names.",
			body: history(`{"role":"user","content":[`+document("a")+","+document("a")+","+document("b://c.txt")+`]}`,
				`{"role":"assistant","content":[{"text":"Seen."}]}`, `{"role":"user","content":[{"text":"More."}]}`),
			want: map[string]string{"messages.0.content.#.document.name": `["a","a (2)","b c txt"]`},
		},
	})
}

func TestDeclarations(t *testing.T) {
	function := func(members string) string { return `{"type":"function","function":{` + members + `}}` }
	offering := func(tools ...string) string { return beside(`"tools":` + array(tools...)) }
	read := function(`"name":"read","parameters":{"type":"object"}`)
	const unique, at = "tools: Tool names must be unique.", "tools.0.function.parameters.properties"
	page := strings.Repeat("word ", 400)
	playAll(t, map[string]exchange{
		"a tool twice":          {path: chat, body: offering(read, read), words: unique, want: map[string]string{"tools.#": "1"}},
		"two tools of one name": {path: chat, body: offering(read, function(`"name":"read","parameters":{}`)), words: unique},
		"one name in two namespaces": {
			path: chat, body: offering(`{"name":"a","tools":[`+read+`]}`, `{"name":"b","tools":[`+read+`]}`), words: unique,
		},
		"no parameters": {
			path: chat, body: offering(function(`"name":"list"`)), words: "invalid params, function parameters is empty (2013)",
			want: map[string]string{at: "{}"},
		},
		"no tools, in Mistral's words": {
			path: chat, body: offering(), words: `Extra inputs are not permitted ["body","tools"]`, want: map[string]string{"tools": ""},
		},
		"an empty description": {
			path: chat, body: offering(function(`"name":"read","description":"","parameters":{}`)),
			words: "Value '' at 'toolConfig.tools.1.member.toolSpec.description' failed: Member must have length greater than 0",
			want:  map[string]string{"tools.0.function.description": `"read"`},
		},
		"a long description costs no result and no tool": {
			path: chat,
			body: object("messages", array(say("user", "Go."), chatCall("a", "read", "{}"), chatResult("a", page)),
				"tools", array(read, function(`"name":"plan","parameters":{},"description":`+q(page)))),
			words: "Invalid 'tools[1].function.description': string too long. Expected a string with maximum length 1024",
			want:  map[string]string{"tools.1.function.description": q(page[:1023] + "…"), "messages.2.content": q(page)},
		},
		"types": {
			path: chat, words: "tools.function.parameters is not a valid moonshot flavored json schema: type is not defined",
			body: offering(function(`"name":"set","parameters":{"type":"object","properties":{"a":{"enum":["x"]},"b":true,
				"c":{"type":"string","anyOf":[{"maxLength":1},{"type":"null"}]}}}`)),
			want: map[string]string{
				at + ".a.type": `"string"`, at + ".b.type.#": "6",
				at + ".c": `{"anyOf":[{"maxLength":1,"type":"string"},{"type":"null"}]}`,
			},
		},
	})
}

func TestOnlyTheFilesAtFaultGo(t *testing.T) {
	image := func(name string) string {
		return `[{"type":"image_url","image_url":{"url":"https://a.test/` + name + `"}}]`
	}
	turns := []string{object("role", `"user"`, "content", image("design")), say("assistant", "Seen."), say("user", "Go.")}
	for _, id := range []string{"a", "b", "c"} {
		turns = append(turns, chatCall(id, "shoot", "{}"), object("role", `"tool"`, "tool_call_id", q(id), "content", image(id)))
	}
	exchanges := map[string]exchange{}
	for words, left := range map[string][]string{
		"request contains 4 images, exceeding the maximum of 3 allowed per request": {"design", "b", "c"},
		"At most 1 image(s) may be provided in one request.":                        {"c"},
		"Too many images in request.":                                               {"design", "c"},
		"`function_response.parts` is not supported for this model":                 {"design"},
		"Images are supported in user messages only":                                {"design"},
	} {
		for i, name := range left {
			left[i] = q("https://a.test/" + name)
		}
		want := map[string]string{"messages.#.content.0.image_url.url": array(left...)}
		exchanges[words] = exchange{path: chat, body: history(turns...), words: words, want: want}
	}
	playAll(t, exchanges)
}
