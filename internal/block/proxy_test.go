package block_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

const trigger = "quuxle"

// wire is a request whose web result holds the trigger, and a clean answer to it.
type wire struct{ path, streamPath, request, answer, stream string }

var wires = map[string]wire{
	"chat": {
		path: "/v1/chat/completions",
		request: `"messages":[{"role":"user","content":"Read it"},
			{"role":"assistant","tool_calls":[{"id":"call_a1","type":"function","function":{"name":"web_fetch","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"call_a1","content":"quuxle"}]`,
		answer: `{"id":"c","choices":[{"index":0,"message":{"role":"assistant","content":"All clear"},"finish_reason":"stop"}]}`,
		stream: `data: {"id":"c","choices":[{"index":0,"delta":{"role":"assistant","content":"All clear"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n",
	},
	"messages": {
		path: "/v1/messages",
		request: `"max_tokens":99,"messages":[{"role":"user","content":"Read it"},
			{"role":"assistant","content":[{"type":"tool_use","id":"toolu_a1","name":"web_fetch","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_a1","content":"quuxle"}]}]`,
		answer: `{"id":"m","type":"message","role":"assistant","content":[{"type":"text","text":"All clear"}],"stop_reason":"end_turn"}`,
		stream: events(`{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","content":[]}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"All clear"}}`,
			`{"type":"content_block_stop","index":0}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`),
	},
	"responses": {
		path: "/v1/responses",
		request: `"store":false,"input":[{"role":"user","content":"Read it"},
			{"type":"function_call","call_id":"call_a1","name":"web_fetch","arguments":"{}"},
			{"type":"function_call_output","call_id":"call_a1","output":"quuxle"}]`,
		answer: response,
		stream: events(`{"type":"response.created","response":{"id":"r","output":[]}}`, `{"type":"response.completed","response":`+response+`}`),
	},
	"gemini": {
		path: "/v1beta/models/m:generateContent", streamPath: "/v1beta/models/m:streamGenerateContent?alt=sse",
		request: `"contents":[{"role":"user","parts":[{"text":"Read it"}]},
			{"role":"model","parts":[{"functionCall":{"name":"web_fetch","args":{}}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"web_fetch","response":{"page":"quuxle"}}}]}]`,
		answer: candidate,
		stream: "data: " + candidate + "\n\n",
	},
}

const (
	response  = `{"id":"r","status":"completed","output":[{"type":"message","id":"i","role":"assistant","content":[{"type":"output_text","text":"All clear"}]}]}`
	candidate = `{"candidates":[{"content":{"role":"model","parts":[{"text":"All clear"}]},"finishReason":"STOP"}]}`
)

func events(data ...string) (stream string) {
	for _, d := range data {
		stream += fmt.Sprintf("event: %s\ndata: %s\n\n", gjson.Get(d, "type"), d)
	}
	return stream
}

type result struct {
	status       int
	body, action string
	calls        int
}

// through sends a request by way of the proxy to an upstream that answers the trigger with row.
func through(t *testing.T, row gjson.Result, streamed bool, signature string) result {
	t.Helper()
	w := wires[row.Get("dialect").Str]
	path, fields, contentType, answer := w.path, `"model":"m",`, "application/json", w.answer
	if streamed {
		contentType, answer = "text/event-stream", w.stream
		if fields += `"stream":true,`; w.streamPath != "" {
			path, fields = w.streamPath, ""
		}
	}
	var calls atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), trigger) {
			out.Header().Set("Content-Type", contentType)
			fmt.Fprint(out, answer)
			return
		}
		out.Header().Set("Content-Type", row.Get("content_type").Str)
		out.WriteHeader(int(row.Get("status").Int()))
		fmt.Fprint(out, row.Get("body").Str)
	}))
	defer upstream.Close()
	p, err := policy.Parse([]byte("recovery: {signatures: [" + signature + "]}"))
	require.NoError(t, err)
	client := &http.Client{Transport: proxy.NewTransport(nil, proxy.Options{Policy: p})}

	resp, err := client.Post(upstream.URL+path, "application/json", strings.NewReader("{"+fields+w.request+"}"))
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return result{resp.StatusCode, string(body), resp.Header.Get("X-Turnguard-Action"), int(calls.Load())}
}

// ownSignature is what an operator would write for a block that only its wording gives away.
func ownSignature(row gjson.Result) string {
	path := "error.message"
	if row.Get("status").Int() == http.StatusOK {
		path = "content.0.text"
	}
	return fmt.Sprintf("{status: %s, path: %s, pattern: %q}", row.Get("status"), path, gjson.Get(row.Get("body").Str, path).Str)
}

func TestKnownBlocksThroughTheProxy(t *testing.T) {
	for _, row := range rows(t, "data/blocks.jsonl") {
		status, expect := int(row.Get("status").Int()), row.Get("expect").Str
		modes := []bool{strings.Contains(row.Get("content_type").Str, "event-stream")}
		if status >= http.StatusBadRequest {
			modes = []bool{false, true} // a streamed request gets the same error
		}
		for _, streamed := range modes {
			t.Run(fmt.Sprintf("%s/streamed=%t", row.Get("name"), streamed), func(t *testing.T) {
				got := through(t, row, streamed, "")
				if expect != "recover" && (expect != "either" || got.action != "recovered") {
					assert.Equal(t, result{status, row.Get("body").Str, got.action, 1}, got)
					assert.True(t, got.action == "" || expect == "final" || expect == "either", got.action)
					if expect != "needs_signature" {
						return
					}
					got = through(t, row, streamed, ownSignature(row))
				}
				assert.Equal(t, result{http.StatusOK, got.body, "recovered", 3}, got, "the block, a probe and the retry")
				assert.Contains(t, got.body, "All clear")
			})
		}
	}
}
