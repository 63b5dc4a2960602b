package fake

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const (
	chatPath      = "/v1/chat/completions"
	messagesPath  = "/v1/messages"
	responsesPath = "/v1/responses"
	geminiPath    = "/v1beta/models/m:generateContent"
	invokePath    = "/model/m/invoke"
	conversePath  = "/model/m/converse"
	hello         = `{"role":"user","content":"Hello."}`
)

// post returns the provider's reply, and the rule that the request broke.
func post(p *Provider, path, body string) (gjson.Result, error) {
	w := httptest.NewRecorder()
	p.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)))
	log := p.Log()
	return gjson.Parse(w.Body.String()), log[len(log)-1].Invalid
}

func thoughtful() *Provider {
	return &Provider{Model: func(r *Request) Reply { return Reply{Thinking: fmt.Sprint("Turn ", len(r.Turns)), Text: "Hi."} }}
}

func TestRefusals(t *testing.T) {
	const (
		chatCall   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		geminiUser = `{"role":"user","parts":[{"text":"Hello."}]}`
		geminiCall = `{"role":"model","parts":[{"functionCall":{"name":"f"}}]},{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}]}`
	)
	for _, c := range []struct{ path, body, want string }{
		{chatPath, `{"messages":[` + hello + `,` + chatCall + `]}`, "no result"},
		{chatPath, `{"messages":[` + hello + `,` + chatCall + `,{"role":"tool","tool_call_id":"b","content":"x"}]}`, "do not answer"},
		{chatPath, `{"messages":[` + hello + `,{"role":"tool","tool_call_id":"a","content":"x"}]}`, "do not answer"},
		{chatPath, `{"messages":[` + hello + `,{"role":"assistant","content":null}]}`, "needs content"},
		{chatPath, `{"messages":[` + hello + `],"tool_choice":"auto"}`, "need tools"},
		{chatPath, `{"messages":[` + hello + `],"tools":[{"function":{"name":"f"}}],"tool_choice":{"function":{"name":"g"}}}`, "not in tools"},
		{messagesPath, `{"max_tokens":99,"messages":[{"role":"user","content":" "}]}`, "non-whitespace"},
		{messagesPath, `{"max_tokens":99,"messages":[{"role":"user","content":[]}]}`, "non-empty"},
		{messagesPath, `{"max_tokens":99,"messages":[` + hello + `,{"role":"assistant","content":"Hi."}]}`, "end with a user"},
		{messagesPath, `{"max_tokens":1,"thinking":{"budget_tokens":1024},"messages":[` + hello + `]}`, "budget_tokens"},
		{messagesPath, `{"max_tokens":99,"messages":[` + hello + `,{"role":"assistant","content":[{"type":"server_tool_use","id":"s"}]},` + hello + `]}`, "no valid web_search_tool_result"},
		{responsesPath, `{"input":"Hello.","previous_response_id":"resp_9"}`, "not found"},
		{responsesPath, `{"input":[{"type":"item_reference","id":"msg_9"}]}`, "not found"},
		{responsesPath, `{"input":"Hello.","max_output_tokens":1}`, "at least"},
		{geminiPath, `{"contents":[` + geminiUser + `,{"role":"model","parts":[{"text":"A."}]},` + geminiCall + `]}`, "alternate"},
		{geminiPath, `{"contents":[{"role":"user","parts":[]}]}`, "empty"},
		{geminiPath, `{"contents":[` + geminiUser + `,` + geminiCall + `]}`, "thought_signature"},
		{invokePath, `{"max_tokens":99,"messages":[` + hello + `]}`, "anthropic_version"},
		{invokePath, `{"anthropic_version":"v","stream":true,"max_tokens":99,"messages":[` + hello + `]}`, "not permitted"},
		{"/publishers/anthropic/models/m:rawPredict", `{"anthropic_version":"v","model":"m"}`, "not permitted"},
		{conversePath, `{"messages":[{"role":"user","content":[{"type":"text","text":"Hello."}]}]}`, "exactly one key"},
		{conversePath, `{"messages":[{"role":"user","content":[{"text":" "}]}]}`, "non-whitespace"},
		{conversePath, `{"messages":[{"role":"user","content":[{"toolResult":{"toolUseId":"a"}}]}]}`, "toolConfig"},
		{conversePath, `{"messages":[{"role":"assistant","content":[{"text":"Hi."}]}]}`, "start with a user"},
	} {
		_, err := post(thoughtful(), c.path, c.body)
		assert.ErrorContains(t, err, c.want, c.body)
	}
}

func TestThinkingIsBoundToItsHistory(t *testing.T) {
	p := thoughtful()
	ask := func(first string, replies ...string) (gjson.Result, error) {
		turns := first
		for _, content := range replies {
			turns += `,{"role":"assistant","content":` + content + `},` + hello
		}
		return post(p, messagesPath, `{"max_tokens":99,"messages":[`+turns+`]}`)
	}
	var r []string
	for range 3 {
		reply, err := ask(hello, r...)
		require.NoError(t, err)
		r = append(r, reply.Get("content").Raw)
	}
	const bare = `"Hi."`
	for name, c := range map[string]struct {
		first   string
		replies []string
		want    error
	}{
		"cache_control added": {`{"role":"user","content":[{"type":"text","text":"Hello.","cache_control":{}}]}`, r, nil},
		"first removed":       {hello, []string{bare, r[1], r[2]}, nil},
		"last removed":        {hello, []string{r[0], r[1], bare}, nil},
		"a gap":               {hello, []string{r[0], bare, r[2]}, ErrBoundThinking},
		"earlier text edited": {`{"role":"user","content":"Goodbye."}`, r, ErrBoundThinking},
	} {
		_, err := ask(c.first, c.replies...)
		assert.ErrorIs(t, err, c.want, name)
	}
}

func TestReasoningAndItsItemGoTogether(t *testing.T) {
	p := thoughtful()
	reply, err := post(p, responsesPath, `{"input":"Hello."}`)
	require.NoError(t, err)
	reasoning, message := reply.Get("output.0").Raw, reply.Get("output.1").Raw
	resend := func(items ...string) error {
		_, err := post(p, responsesPath, `{"input":[`+hello+`,`+strings.Join(items, ",")+`,`+hello+`]}`)
		return err
	}
	assert.NoError(t, resend(reasoning, message))
	assert.ErrorContains(t, resend(reasoning), "required following item")
	assert.ErrorContains(t, resend(message), "required reasoning item")
	assert.ErrorContains(t, resend(reasoning, message, reasoning, message), "duplicate")
}
