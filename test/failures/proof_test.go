package failures

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/internal/testenv"
)

const (
	chatPath = "/v1/chat/completions"
	flagged  = "Your request was flagged as potentially violating our usage policy."
	answered = `{"choices":[{"message":{"role":"assistant","content":"Done."},"finish_reason":"stop"}]}`
)

// A bench is a proxy in front of a provider that answers all but what refuse has words for.
type bench struct {
	*testing.T
	config, url string

	mu     sync.Mutex
	refuse func(r *http.Request, body string) string
	answer string
	bodies []string
}

func newBench(t *testing.T, session string) *bench {
	b := &bench{T: t, answer: answered}
	upstream := httptest.NewServer(b)
	t.Cleanup(upstream.Close)
	b.config = fmt.Sprintf("session: {timeout: 10s, %s}\nroutes: [{prefix: /, upstream: %q}]", session, upstream.URL)
	b.restart()
	return b
}

func (b *bench) restart() { b.url = servertest.Start(b.T, b.config).URL }

func (b *bench) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bodies = append(b.bodies, string(body))
	w.Header().Set("Content-Type", "application/json")
	if words := b.refuse(r, string(body)); words != "" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"message":%s}}`, quote(words))
		return
	}
	_, _ = io.WriteString(w, b.answer)
}

// send makes one request as the tenant, and returns its status and the bodies that went upstream.
func (b *bench) send(tenant, path, body string) (int, []string) {
	req, err := http.NewRequestWithContext(b.Context(), http.MethodPost, b.url+path, strings.NewReader(body))
	require.NoError(b, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer made-up-"+tenant)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(b, err)
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	sent := b.bodies
	b.bodies = nil
	return resp.StatusCode, sent
}

var passingFaults = []string{
	"Provider returned error", "Bad request", "Request contains an invalid argument.",
	"Too many concurrent requests, please retry.", "Something went wrong. See the documentation.",
	"Timeout while downloading the image.", "Could not process image", flagged, flagged, flagged,
}

// realRequests returns recorded requests in every dialect that hold a result or a file, with their paths and replies.
func realRequests(t *testing.T) (requests [][3]string) {
	for _, name := range []string{"exchanges", "bedrock", "conversations"} {
		data, err := os.ReadFile(testenv.Shared(t, "data/"+name+".jsonl"))
		require.NoError(t, err)
		for line := range strings.Lines(string(data)) {
			row := gjson.Parse(line)
			if name == "conversations" {
				requests = append(requests, [3]string{chatPath, untilLastResult(row.Get("messages")), answered})
				continue
			}
			body, reply := row.Get("request").String(), row.Get("response").String()
			if row.Get("status").Int() == http.StatusOK && gjson.Valid(reply) && len(items(gjson.Parse(body))) > 2 {
				requests = append(requests, [3]string{row.Get("path").Str, body, reply})
			}
		}
	}
	return requests
}

// untilLastResult returns a run's request after its last result. Its tools become web tools, which recovery suspects.
func untilLastResult(messages gjson.Result) string {
	var raws []string
	end := 0
	for i, message := range messages.Array() {
		if raws = append(raws, message.Raw); role(message) == "tool" {
			end = i + 1
		}
	}
	body := `{"model":"m","messages":[` + strings.Join(raws[:end], ",") + `]}`
	for _, name := range gjson.Get(body, "messages.#.tool_calls.0.function.name").Array() {
		body = strings.ReplaceAll(body, `"name": `+name.Raw, `"name": "web_fetch"`)
	}
	return body
}

func TestOnePassingFaultCostsTheNextRequestNothing(t *testing.T) {
	requests, random := realRequests(t), rand.New(rand.NewPCG(24, 1))
	b := newBench(t, "")
	played, edited := 0, 0
	for _, i := range random.Perm(len(requests)) {
		path, body, fault := requests[i][0], requests[i][1], passingFaults[random.IntN(len(passingFaults))]
		if len(body) > 200<<10 {
			continue
		}
		b.answer, b.refuse = requests[i][2], func(*http.Request, string) string {
			if len(b.bodies) == 1 {
				return fault
			}
			return ""
		}
		_, sent := b.send(fmt.Sprint(i), path, body)
		if played++; sent[len(sent)-1] != body {
			edited++
		}
		if fault == flagged {
			assert.NotContains(t, sent[1:], body, "a blocked request was sent again unchanged")
		}
		b.refuse = func(*http.Request, string) string { return "" }
		_, sent = b.send(fmt.Sprint(i), path, body)
		assert.True(t, slices.Equal(sent, []string{body}), "request %d to %s was not whole after %q", i, path, fault)
	}
	t.Logf("%d requests, of which %d were edited for the one request", played, edited)
	assert.Greater(t, edited, played/20)
}

func step(id, result string) string {
	return fmt.Sprintf(`{"model":"small","max_tokens":50,"messages":[{"role":"user","content":"Look up %s."},
		{"role":"assistant","tool_calls":[{"id":"call_Xq7Lm2Pa9Z%[1]s","function":{"name":"web_fetch","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"call_Xq7Lm2Pa9Z%[1]s","content":%s}]}`, id, quote(result))
}

func TestWhatLosesContentIsBoundToTheRouteAndModel(t *testing.T) {
	for words, page := range map[string]string{
		flagged:               "A page about zorblat.",
		"Prompt is too long.": strings.Repeat("a ", 30_000) + "zorblat" + strings.Repeat(" z", 30_000),
	} {
		b, body := newBench(t, ""), step("a", page)
		b.refuse = func(r *http.Request, body string) string {
			if r.URL.Path == chatPath && strings.Contains(body, "small") && strings.Contains(body, "zorblat") {
				return words
			}
			return ""
		}
		status, _ := b.send("one", chatPath, body)
		require.Equal(t, http.StatusOK, status)

		other, _ := sjson.Set(body, "model", "large")
		_, sent := b.send("one", chatPath, other)
		assert.True(t, slices.Equal(sent, []string{other}), "another model")
		_, sent = b.send("one", "/elsewhere"+chatPath, body)
		assert.True(t, slices.Equal(sent, []string{body}), "another route")
		_, sent = b.send("one", chatPath, body)
		assert.Len(t, sent, 1, "the first model again")
	}
}

func TestWhatAModelNeedsIsPaidForOnce(t *testing.T) {
	b := newBench(t, fmt.Sprintf("redis: %q", redistest.Start(t).URL))
	b.refuse = func(_ *http.Request, body string) string {
		if strings.Contains(body, `"max_tokens"`) {
			return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
		}
		for _, call := range calls(gjson.Parse(body)) {
			if len(call["id"]) != 9 {
				return "Tool call id was " + call["id"] + " but must be a-z, A-Z, 0-9, with a length of 9."
			}
		}
		if strings.Contains(body, "zorblat") {
			return flagged
		}
		return ""
	}
	costs := func(tenant, body string) int {
		status, sent := b.send(tenant, chatPath, body)
		require.Equal(t, http.StatusOK, status)
		return len(sent)
	}
	assert.Equal(t, 3, costs("one", step("a", "Page.")))
	b.restart()
	assert.Equal(t, 1, costs("one", step("b", "Page.")), "another conversation, on another replica")
	assert.Equal(t, 1, costs("one", `{"model":"small","max_tokens":50,"messages":[{"role":"user","content":"Hi."}]}`))
	assert.Equal(t, 3, costs("one", step("c", "zorblat")), "a probe follows the rules too")
	assert.Equal(t, 1, costs("one", step("c", "zorblat")), "so it has proved the cause")
	assert.Equal(t, 3, costs("two", step("a", "Page.")), "another tenant")

	const accepted = `{"model":"small", "messages":[{"role":"user","content":"Hi."}]}`
	_, sent := b.send("one", chatPath, accepted)
	assert.Equal(t, []string{accepted}, sent)
}

func TestAFlattenedSummaryThatIsTooLongLosesItsOldestResults(t *testing.T) {
	b := newBench(t, "")
	b.refuse = func(_ *http.Request, body string) string {
		if len(body) > 25_000 {
			return "The total length of all messages is too long."
		}
		return ""
	}
	text := "<conversation>\n[User]: Read them all."
	for _, letter := range []string{"é", "b", "c"} {
		text += "\n[Tool result]: " + strings.Repeat(letter, 10_000)
	}
	status, sent := b.send("one", chatPath, `{"messages":[{"role":"user","content":`+quote(text)+`}]}`)
	require.Equal(t, http.StatusOK, status)
	assert.Regexp(t, `Read them all\..+é\\n\\n\[This result was too long[^b]+é\\n\[Tool result\]: b+\\n`, sent[len(sent)-1])
}

func TestACacheMarkOutlivesItsResult(t *testing.T) {
	b := newBench(t, "")
	b.refuse = func(_ *http.Request, body string) string {
		if strings.Contains(body, "zorblat") {
			return flagged
		}
		return ""
	}
	_, sent := b.send("one", "/v1/messages", `{"messages":[{"role":"user","content":"Go."},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"web_fetch","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a",
		"content":[{"type":"text","text":"zorblat","cache_control":{"type":"ephemeral"}}]}]}]}`)
	result := gjson.Get(sent[len(sent)-1], "messages.2.content.0")
	assert.Contains(t, result.Get("content").Str, "set aside")
	assert.Equal(t, "ephemeral", result.Get("cache_control.type").Str)
}
