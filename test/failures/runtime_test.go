package failures

import (
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// runtime sends a row's request. It runs no call: a row that has results gives them as text.
type runtime struct {
	*testing.T
	row       gjson.Result
	url, body string
}

// outcome is what the runtime got in one run.
type outcome struct {
	status    int
	raw, text string
	calls     []call
}

type call struct{ id, name, arguments string }

func (r *runtime) run() outcome {
	const maxSteps = 30
	var calls []call
	for step := 0; ; step++ {
		got := r.post()
		fresh := got.calls
		calls = append(calls, fresh...)
		if got.calls = calls; len(fresh) == 0 || !r.row.Get("results").Exists() || step == maxSteps {
			return got
		}
		for _, c := range fresh { // only rows in Chat have results
			r.add("messages", `{"role":"assistant","tool_calls":[{"id":%s,"type":"function","function":`+
				`{"name":%s,"arguments":%s}}]}`, c.id, c.name, c.arguments)
			r.add("messages", `{"role":"tool","tool_call_id":%s,"content":%s}`, c.id, r.row.Get("results").Get(c.name).Str)
		}
	}
}

func (r *runtime) add(list, format string, texts ...string) {
	var quoted []any
	for _, text := range texts {
		quoted = append(quoted, quote(text))
	}
	var err error
	r.body, err = sjson.SetRaw(r.body, list+".-1", fmt.Sprintf(format, quoted...))
	require.NoError(r, err)
}

// carryOn adds the answer to the history, and the user's next message.
func (r *runtime) carryOn(answer string) {
	list, model, format := "messages", "assistant", `{"role":%s,"content":%s}`
	switch r.row.Get("dialect").Str {
	case "responses":
		list = "input"
	case "gemini":
		list, model, format = "contents", "model", `{"role":%s,"parts":[{"text":%s}]}`
	case "converse":
		format = `{"role":%s,"content":[{"text":%s}]}`
	}
	r.add(list, format, model, answer)
	r.add(list, format, "user", "Thanks. What next?")
}

func (r *runtime) post() outcome {
	req, err := http.NewRequestWithContext(r.Context(), http.MethodPost, r.url, strings.NewReader(r.body))
	require.NoError(r, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer made-up-key")
	for name, value := range r.row.Get("headers").Map() {
		req.Header.Set(name, value.Str)
	}
	resp, err := http.DefaultClient.Do(req)
	require.NoError(r, err)
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body) // a stream that is cut has ended too
	got := outcome{status: resp.StatusCode, raw: string(body)}
	for _, document := range documents(resp.Header.Get("Content-Type"), got.raw) {
		got.read(gjson.Parse(document))
	}
	return got
}

// documents returns the JSON of each event of a stream, or of a whole reply.
func documents(contentType, body string) (found []string) {
	switch {
	case strings.Contains(contentType, "amazon.eventstream"):
		const prelude, checksum = 12, 4
		for len(body) > prelude {
			size, headers := binary.BigEndian.Uint32([]byte(body[:4])), binary.BigEndian.Uint32([]byte(body[4:8]))
			found, body = append(found, body[prelude+headers:size-checksum]), body[size:]
		}
	case strings.Contains(contentType, "event-stream"):
		for line := range strings.Lines(body) {
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				found = append(found, data)
			}
		}
	case strings.Contains(contentType, "ndjson"):
		found = strings.Split(body, "\n")
	default:
		found = []string{body}
	}
	return found
}

// Where each dialect has text, the start of a call, and more of a call's arguments.
const (
	textPaths = `[choices.0.delta.content,choices.0.message.content,delta.text,content.#.text,` +
		`item.content.#.text,output.#.content.#.text,candidates.0.content.parts.#.text,output.message.content.#.text]`
	callPaths = `[choices.0.delta.tool_calls,choices.0.message.tool_calls,content_block,content,item,output,` +
		`candidates.0.content.parts.#.functionCall,start.toolUse,output.message.content.#.toolUse,message.tool_calls]`
	argumentPaths = `[function.arguments,arguments,args,input].0`
	morePaths     = `[delta.partial_json,delta.toolUse.input].0`
	flat          = `|@flatten:{"deep":true}`
)

func (o *outcome) read(document gjson.Result) {
	kind := document.Get("type").Str
	if kind == "response.output_item.added" {
		return
	}
	for _, text := range document.Get(textPaths + flat).Array() {
		o.text += text.Str
	}
	more := document.Get(morePaths).Str
	for _, c := range document.Get(callPaths + flat).Array() {
		if name := c.Get("[function.name,name].0").Str; name != "" {
			o.calls = append(o.calls, call{id: c.Get("[call_id,id,toolUseId].0").Str, name: name})
		}
		if len(o.calls) > 0 && kind != "content_block_start" {
			o.calls[len(o.calls)-1].arguments += c.Get(argumentPaths).String()
		}
	}
	if len(o.calls) > 0 {
		o.calls[len(o.calls)-1].arguments += more
	}
}
