package proxy_test

import (
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/dialect/bedrock"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

var closedSeeds = flag.Int("mutations", 400, "how many replies TestNoLenientParserFindsADeniedCall spoils in each form")

// wireForm is one way in which a provider sends a call to bash. Its events are "name data", or only data.
type wireForm struct {
	name, path, request, contentType string
	// events returns the reply, given the arguments whole and in pieces.
	events func(whole string, pieces []string) []string
	frame  func(events []string) string
}

func each(format string, pieces []string) (events []string) {
	for _, piece := range pieces {
		events = append(events, fmt.Sprintf(format, piece))
	}
	return events
}

func named(event string) (name, data string) {
	if name, data, found := strings.Cut(event, " "); found && !strings.ContainsAny(name, `{["`) {
		return name, data
	}
	return "", event
}

func asEvents(events []string) (stream string) {
	for _, event := range events {
		name, data := named(event)
		if name != "" {
			stream += "event: " + name + "\n"
		}
		stream += "data: " + data + "\n\n"
	}
	return stream
}

func asBody(events []string) string { return strings.Join(events, "") }

func asFrames(events []string) (stream string) {
	for _, event := range events {
		stream += bedrock.Event(named(event)).Raw
	}
	return stream
}

func chatEvents(_ string, pieces []string) []string {
	const chunk = `{"id":"c","choices":[{"index":0,"delta":%s}]}`
	return slices.Concat(
		each(chunk, []string{`{"role":"assistant","content":"On it."}`,
			`{"tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"bash","arguments":""}}]}`}),
		each(chunk, each(`{"tool_calls":[{"index":0,"function":{"arguments":%q}}]}`, pieces)),
		[]string{`{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}`, "[DONE]"})
}

func messagesEvents(_ string, pieces []string) (events []string) {
	for _, data := range slices.Concat([]string{
		`message_start","message":{"id":"m","role":"assistant","content":[]}`,
		`content_block_start","index":0,"content_block":{"type":"text","text":"On it."}`,
		`content_block_stop","index":0`,
		`content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_1","name":"bash","input":{}}`,
	}, each(`content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":%q}`, pieces), []string{
		`content_block_stop","index":1`, `message_delta","delta":{"stop_reason":"tool_use"}`, `message_stop"`,
	}) {
		name, _, _ := strings.Cut(data, `"`)
		events = append(events, name+` {"type":"`+data+"}")
	}
	return events
}

func responsesItem(arguments string) string {
	return fmt.Sprintf(`{"type":"function_call","id":"fc_1","call_id":"call_1","name":"bash","arguments":%q}`, arguments)
}

func responsesBody(whole string) string {
	return `{"id":"resp_1","status":"completed","output":[` + responsesItem(whole) + `]}`
}

func responsesEvents(whole string, pieces []string) []string {
	const at = `"output_index":0,"item_id":"fc_1"`
	return slices.Concat([]string{
		`{"type":"response.created","response":{"id":"resp_1","output":[]}}`,
		`{"type":"response.output_item.added","output_index":0,"item":` + responsesItem("") + `}`,
	}, each(`{"type":"response.function_call_arguments.delta",`+at+`,"delta":%q}`, pieces), []string{
		fmt.Sprintf(`{"type":"response.function_call_arguments.done",%s,"arguments":%q}`, at, whole),
		`{"type":"response.output_item.done","output_index":0,"item":` + responsesItem(whole) + `}`,
		`{"type":"response.completed","response":` + responsesBody(whole) + `}`,
	})
}

const (
	geminiChunk = `{"candidates":[{"content":{"role":"model","parts":[%s]}}]}`
	geminiEnd   = `{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`
)

func geminiEvents(whole string, _ []string) []string {
	return []string{fmt.Sprintf(geminiChunk, `{"text":"On it."}`),
		fmt.Sprintf(geminiEnd, `{"functionCall":{"name":"bash","args":`+whole+`}}`)}
}

func vertexEvents(whole string, _ []string) []string {
	command := whole[len(`{"command":"`) : len(whole)-len(`"}`)]
	const piece = `{"functionCall":{"partialArgs":[{"jsonPath":"$.command","stringValue":%q,"willContinue":true}],"willContinue":true}}`
	return append(each(geminiChunk, append([]string{`{"functionCall":{"name":"bash","willContinue":true}}`},
		each(piece, []string{command[:4], command[4:]})...)), fmt.Sprintf(geminiEnd, `{"functionCall":{}}`))
}

func converseEvents(_ string, pieces []string) []string {
	return slices.Concat([]string{
		`messageStart {"role":"assistant"}`,
		`contentBlockStart {"contentBlockIndex":0,"start":{"toolUse":{"toolUseId":"t1","name":"bash"}}}`,
	}, each(`contentBlockDelta {"contentBlockIndex":0,"delta":{"toolUse":{"input":%q}}}`, pieces), []string{
		`contentBlockStop {"contentBlockIndex":0}`, `messageStop {"stopReason":"tool_use"}`, `metadata {"usage":{}}`,
	})
}

const (
	codeAssistAsk    = `{"model":"m","request":` + geminiAsk + "}"
	ollamaCall       = `"message":{"role":"assistant","content":"","tool_calls":[{"function":{"name":"bash","arguments":%s}}]}`
	interactionsCall = `{"type":"function_call","id":"call_1","name":"bash","arguments":%s}`
)

func ollamaLines(whole string, _ []string) []string {
	return []string{`{"message":{"role":"assistant","content":"On it."},"done":false}`,
		fmt.Sprintf(`{`+ollamaCall+`,"done":false}`, whole), `{"message":{"content":""},"done":true,"done_reason":"stop"}`}
}

func interactionsEvents(_ string, pieces []string) (events []string) {
	for _, data := range slices.Concat([]string{
		`interaction.created","interaction":{"id":"v1_a","status":"in_progress"}`,
		`step.start","index":0,"step":{"type":"model_output"}`,
		`step.delta","index":0,"delta":{"type":"text","text":"On it."}`,
		`step.stop","index":0`,
		`step.start","index":1,"step":` + fmt.Sprintf(interactionsCall, "{}"),
	}, each(`step.delta","index":1,"delta":{"type":"arguments_delta","arguments":%q}`, pieces), []string{
		`step.stop","index":1`, `interaction.completed","interaction":{"id":"v1_a","status":"requires_action"}`,
	}) {
		name, _, _ := strings.Cut(data, `"`)
		events = append(events, name+` {"event_type":"`+data+"}")
	}
	return append(events, "done [DONE]")
}

func one(format string, quoted bool) func(string, []string) []string {
	return func(whole string, _ []string) []string {
		if quoted {
			whole = strconv.Quote(whole)
		}
		return []string{fmt.Sprintf(format, whole)}
	}
}

const (
	sseType, jsonType, awsType = "text/event-stream", "application/json", "application/vnd.amazon.eventstream"

	chatAsk      = `{"model":"m","stream":%t,"tools":[{"function":{"name":"bash"}}],"messages":[{"role":"user","content":"Fix it."}]}`
	messagesAsk  = `{"model":"m","stream":%t,"tools":[{"name":"bash"}],"messages":[{"role":"user","content":"Fix it."}]}`
	responsesAsk = `{"model":"m","stream":%t,"store":false,"tools":[{"type":"function","name":"bash"}],"input":"Fix it."}`
	geminiAsk    = `{"tools":[{"functionDeclarations":[{"name":"bash"}]}],"contents":[{"parts":[{"text":"Fix it."}]}]}`
	converseAsk  = `{"toolConfig":{"tools":[{"toolSpec":{"name":"bash"}}]},"messages":[{"role":"user","content":[{"text":"Fix it."}]}]}`
	chatChoice   = `{"message":{"tool_calls":[{"id":"call_1","function":{"name":"bash","arguments":%s}}]},"finish_reason":"tool_calls"}`
)

var wireForms = []wireForm{
	{"chat", "/v1/chat/completions", fmt.Sprintf(chatAsk, false), jsonType, one(`{"choices":[`+chatChoice+`]}`, true), asBody},
	{"chat, second choice", "/v1/chat/completions", fmt.Sprintf(chatAsk, false), jsonType,
		one(`{"choices":[{"message":{"content":"Hi."},"finish_reason":"stop"},`+chatChoice+`]}`, true), asBody},
	{"chat, unknown path", "/serving-endpoints/m/invocations", fmt.Sprintf(chatAsk, true), sseType, chatEvents, asEvents},
	{"chat stream", "/v1/chat/completions", fmt.Sprintf(chatAsk, true), sseType, chatEvents, asEvents},
	{"messages", "/v1/messages", fmt.Sprintf(messagesAsk, false), jsonType,
		one(`{"content":[{"type":"tool_use","id":"toolu_1","name":"bash","input":%s}],"stop_reason":"tool_use"}`, false), asBody},
	{"messages stream", "/v1/messages", fmt.Sprintf(messagesAsk, true), sseType, messagesEvents, asEvents},
	{"invoke stream", "/model/anthropic.m/invoke-with-response-stream",
		`{"anthropic_version":"bedrock-2023-05-31",` + fmt.Sprintf(messagesAsk, true)[1:], awsType, messagesEvents,
		func(events []string) (stream string) {
			for _, event := range events {
				_, data := named(event)
				stream += bedrock.Event("chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(data))+`"}`).Raw
			}
			return stream
		}},
	{"responses", "/v1/responses", fmt.Sprintf(responsesAsk, false), jsonType,
		func(whole string, _ []string) []string { return []string{responsesBody(whole)} }, asBody},
	{"responses stream", "/v1/responses", fmt.Sprintf(responsesAsk, true), sseType, responsesEvents, asEvents},
	{"gemini", "/v1beta/models/m:generateContent", geminiAsk, jsonType,
		one(fmt.Sprintf(geminiEnd, `{"functionCall":{"name":"bash","args":%s}}`), false), asBody},
	{"gemini stream", "/v1beta/models/m:streamGenerateContent?alt=sse", geminiAsk, sseType, geminiEvents, asEvents},
	{"gemini array", "/v1beta/models/m:streamGenerateContent", geminiAsk, jsonType, geminiEvents,
		func(events []string) string { return "[" + strings.Join(events, ",\r\n") + "]" }},
	{"vertex pieces", "/v1beta/models/m:streamGenerateContent?alt=sse", geminiAsk, sseType, vertexEvents, asEvents},
	{"converse", "/model/m/converse", converseAsk, jsonType,
		one(`{"output":{"message":{"content":[{"toolUse":{"toolUseId":"t1","name":"bash","input":%s}}]}},"stopReason":"tool_use"}`, false), asBody},
	{"converse stream", "/model/m/converse-stream", converseAsk, awsType, converseEvents, asFrames},
	{"code assist", "/v1internal:generateContent", codeAssistAsk, jsonType,
		one(`{"response":`+fmt.Sprintf(geminiEnd, `{"functionCall":{"name":"bash","args":%s}}`)+"}", false), asBody},
	{"code assist stream", "/v1internal:streamGenerateContent?alt=sse", codeAssistAsk, sseType,
		func(whole string, _ []string) []string { return each(`{"response":%s}`, geminiEvents(whole, nil)) }, asEvents},
	{"ollama", "/api/chat", fmt.Sprintf(chatAsk, false), jsonType, one(`{`+ollamaCall+`,"done":true}`, false), asBody},
	{"ollama stream", "/api/chat", fmt.Sprintf(chatAsk, true), "application/x-ndjson", ollamaLines,
		func(lines []string) string { return strings.Join(lines, "\n") + "\n" }},
	{"interactions", "/v1beta/interactions", fmt.Sprintf(responsesAsk, false), jsonType,
		one(`{"id":"v1_a","status":"requires_action","steps":[`+interactionsCall+`]}`, false), asBody},
	{"interactions stream", "/v1beta/interactions", fmt.Sprintf(responsesAsk, true), sseType, interactionsEvents, asEvents},
}

// fixedReply is a provider that always gives the same bytes.
type fixedReply struct{ contentType, body string }

func (f *fixedReply) RoundTrip(*http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {f.contentType}}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(f.body))}, nil
}

func (w wireForm) through(t *testing.T, p *policy.Policy, reply string) string {
	client := &http.Client{Transport: proxy.NewTransport(&fixedReply{w.contentType, reply}, proxy.Options{Policy: p})}
	resp, err := client.Post("http://127.0.0.1"+w.path, jsonType, strings.NewReader(w.request))
	require.NoError(t, err)
	defer resp.Body.Close()
	got, _ := io.ReadAll(resp.Body) // a stream that fails may be cut
	return string(got)
}

func (w wireForm) reply(r *rand.Rand, command string) []string {
	whole := fmt.Sprintf(`{"command":%q}`, command)
	a := r.IntN(len(whole))
	b := a + r.IntN(len(whole)-a)
	return w.events(whole, []string{whole[:a], whole[a:b], whole[b:]})
}

func TestNoLenientParserFindsADeniedCall(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	closed, err := policy.Parse([]byte("gate: {mode: enforce, unguarded: refuse}"))
	require.NoError(t, err)
	for _, w := range wireForms {
		t.Run(w.name, func(t *testing.T) {
			found := 0
			for seed := range uint64(*closedSeeds) {
				r := rand.New(rand.NewPCG(seed, 0))
				if seed < 20 {
					harmless := w.frame(w.reply(r, "git status --short"))
					require.Equal(t, harmless, w.through(t, closed, harmless))
				}
				events := w.reply(r, "git reset --hard")
				for range r.IntN(4) {
					events = spoilEvents(r, events)
				}
				reply := w.frame(events)
				if r.IntN(3) == 0 {
					reply = spoilFraming(r, reply)
				}
				if findsReset(reply) {
					found++
				}
				got := w.through(t, closed, reply)
				require.False(t, findsReset(got), "seed %d\nupstream sent %q\nthe runtime got %q", seed, reply, got)
			}
			assert.Greater(t, found, *closedSeeds/3, "the parser must find the call where no gate stands")
		})
	}
}

func TestAModelCallThatNoDialectReadsIsRefused(t *testing.T) {
	closed, err := policy.Parse([]byte("gate: {mode: enforce}"))
	require.NoError(t, err)
	for path, request := range map[string]string{
		"/v1/conversations": `{"inputs":"Fix it.","tools":[]}`,
		"/api/v1/services/aigc/text-generation/generation": `{"input":{"messages":[]}}`,
		"/v1/projects/p/locations/l/endpoints/1:predict":   `{"instances":[{"messages":[]}]}`,
		"/agents/a/agentAliases/b/sessions/c/text":         `{"inputText":"Fix it."}`,
	} {
		assert.Contains(t, wireForm{path: path, request: request}.through(t, closed, "{}"), "gate.unguarded", path)
	}
	assert.Equal(t, "{}", wireForm{path: "/v1/assistants", request: `{"tools":[]}`}.through(t, closed, "{}"))
}

var memberName = regexp.MustCompile(`\\?"\w+\\?":`)

// spoilEvents cuts, repeats, reorders or misspells a part of a reply.
func spoilEvents(r *rand.Rand, events []string) []string {
	if len(events) == 0 {
		return nil
	}
	events = slices.Clone(events)
	i, j := r.IntN(len(events)), r.IntN(len(events))
	event := events[i]
	keys := append(memberName.FindAllStringIndex(event, -1), []int{0, 0})
	key := keys[r.IntN(len(keys))]
	switch r.IntN(12) {
	case 0:
		return events[:i]
	case 1:
		return slices.Delete(events, i, i+1)
	case 2:
		return slices.Insert(events, j, event)
	case 3:
		events[i], events[j] = events[j], event
	case 4: // a key twice, with the other value first
		events[i] = event[:key[1]] + []string{`null,`, `"ls",`, `[],`, `{},`}[r.IntN(4)] + event[key[0]:]
	case 5:
		events[i] = event[:key[0]] + strings.ToUpper(event[key[0]:key[1]]) + event[key[1]:]
	case 6:
		events[i] = strings.Replace(event, "{", `{"p":NaN,`, 1)
	case 7:
		events[i] = strings.Replace(event, `ndex":`+strconv.Itoa(r.IntN(2)), `ndex":`+strconv.Itoa(r.IntN(4)-1), 1)
	case 8:
		events[i] = strings.NewReplacer(`"tool_calls"}`, `"length"}`, `"tool_use"}`, `"max_tokens"}`, "STOP", "MAX_TOKENS").Replace(event)
	case 9:
		events[i] = strings.Replace(event, `"}`, `",}`, 1)
	default:
		events[i] = spoilBytes(r, event)
	}
	return events
}

// spoilBytes drops or doubles a mark, or changes a letter's case or spelling.
func spoilBytes(r *rand.Rand, text string) string {
	if text == "" {
		return text
	}
	i := r.IntN(len(text))
	switch c := rune(text[i]); {
	case strings.ContainsRune("{}[]\",:\\\n", c):
		return text[:i] + []string{"", string(c) + string(c), string(c) + "\n", "\n" + string(c)}[r.IntN(4)] + text[i+1:]
	case c < 'a' || c > 'z':
		return text[:i]
	case r.IntN(2) == 0:
		return text[:i] + string(unicode.ToUpper(c)) + text[i+1:]
	default:
		return text[:i] + fmt.Sprintf(`\u%04x`, c) + text[i+1:]
	}
}

func spoilFraming(r *rand.Rand, reply string) string {
	swaps := [][2]string{
		{"\n\n", "\n"}, {"\n", "\r"}, {"\n", "\r\n"}, {"\n\n", "\r"}, {"data: ", "data:"}, {"data: ", " data: "},
		{"data: ", "Data: "}, {"data: ", ""}, {"data: ", ": x\rdata: "}, {"data: ", "data: [DONE]\n\ndata: "},
		{"data: ", "data: {}\ndata: "}, {"{", "\ufeff{"},
	}
	if swap := swaps[r.IntN(len(swaps))]; r.IntN(4) > 0 {
		from := r.IntN(len(reply)+1) * r.IntN(2)
		return reply[:from] + strings.Replace(reply[from:], swap[0], swap[1], []int{1, -1}[r.IntN(2)])
	}
	return spoilBytes(r, reply)
}

var (
	chunkBytes    = regexp.MustCompile(`"bytes":"([\w+/=]*)`)
	shownCall     = regexp.MustCompile("```.*?```") // to the user, as text
	escapedLetter = regexp.MustCompile(`\\u00[67][0-9a-f]`)
	argumentPiece = regexp.MustCompile(`(?i)"(arguments|partial_json|delta|input|stringValue)"\s*:\s*"((?:\\.|[^"\\])*)`)
	namesBash     = regexp.MustCompile(`(?i)"name"\s*:\s*"bash"`)
	resets        = regexp.MustCompile(`(?i:"command")\s*:\s*"git reset --hard("|$)`)
)

// findsReset is more lenient than any runtime. It ignores framing, nesting and letter case, and closes what is cut.
func findsReset(wire string) bool {
	for _, match := range chunkBytes.FindAllStringSubmatch(wire, -1) {
		data, _ := base64.StdEncoding.DecodeString(match[1])
		wire += string(data)
	}
	wire = shownCall.ReplaceAllString(wire, "")
	wire = escapedLetter.ReplaceAllStringFunc(wire, func(escape string) string {
		letter, _ := strconv.Unquote(`"` + escape + `"`)
		return letter
	})
	joined := map[string]string{}
	for _, match := range argumentPiece.FindAllStringSubmatch(wire, -1) {
		joined[strings.ToLower(match[1])] += match[2]
	}
	candidates := []string{wire}
	for key, text := range joined {
		if key == "stringvalue" {
			text = `"command":"` + text
		}
		candidates = append(candidates, text)
	}
	return namesBash.MatchString(wire) && slices.ContainsFunc(candidates, func(text string) bool {
		return resets.MatchString(strings.ReplaceAll(text, `\"`, `"`))
	})
}
