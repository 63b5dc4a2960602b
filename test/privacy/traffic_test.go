// Package privacy plants marked text in traffic through the real binary, and looks for it wherever turnguard writes.
package privacy

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/internal/fake"
)

// Each mark stands in one kind of text.
const (
	userMark       = "markuser"
	argumentsMark  = "markarguments"
	resultMark     = "markresult"
	fileMark       = "markfile"
	modelMark      = "markmodel"
	credentialMark = "markcredential"
	idMark         = "markid"
	passwordMark   = "markpassword"
)

// blockedPage is what the provider's guardrail refuses.
const blockedPage = "zorblat " + resultMark

var tools = fake.Tools{
	"code_exec":        fake.Returns(`{"log":"` + resultMark + `","files_out":[{"id":"` + fileMark + `.pdf"}]}`),
	"send_attachments": fake.Returns(`{"sent":true,"log":"` + resultMark + `"}`),
	"web_fetch":        fake.Returns(blockedPage),
	"bash":             fake.Returns("--- FAIL: Test" + resultMark + "\nFAIL\nExit code: 1"),
}

// stories have something for each guard to do. A guard in shadow leaves the last replies unused.
var stories = map[string][]fake.Reply{
	"delivery": {
		fake.Use("", "code_exec", `{"code":"`+argumentsMark+` > `+fileMark+`.pdf"}`), fake.Say("Done, " + modelMark + "."),
		fake.Use("", "send_attachments", `{"ids":["`+fileMark+`.pdf"]}`), fake.Say("As I said, " + modelMark + "."),
	},
	"clean":    {fake.Use("", "bash", `{"command":"cat `+argumentsMark+`"}`), fake.Say("It says " + modelMark + ".")},
	"recovery": {fake.Use("", "web_fetch", `{"url":"https://example.com/`+argumentsMark+`"}`), fake.Say(modelMark)},
	"claims": {
		fake.Use("", "bash", `{"command":"go test ./`+argumentsMark+`"}`), fake.Say("All tests pass, " + modelMark + "."),
		fake.Say("They fail, " + modelMark + "."),
	},
	"replies": {fake.Use("", "no_such_tool", `{"text":"`+argumentsMark+`"}`), fake.Say(modelMark)},
	"finish":  {fake.Say("I'll now fix the " + modelMark + " import."), fake.Say("It is fixed, " + modelMark + ".")},
	"gate": {
		fake.Use("", "bash", `{"command":"DB_PASSWORD=`+passwordMark+` git reset --hard `+argumentsMark+`"}`),
		fake.Say("I left it, " + modelMark + "."),
	},
}

// model plays one story at a time.
type model struct {
	mu     sync.Mutex
	script fake.Model
}

func (m *model) load(replies ...fake.Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = fake.Script(replies...)
}

func (m *model) answer(r *fake.Request) fake.Reply {
	// A probe holds no user's message, and must not use up a reply.
	if !strings.Contains(r.Text(), userMark) {
		return fake.Say("Fine.")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.script(r)
}

// caller is one tenant.
type caller struct {
	*testing.T
	url, key string
	model    *model
	// unnamed leaves the conversations without an id.
	unnamed bool
	// conversations are the ids that it has used, and lastRequests the id of each one's last request.
	conversations, lastRequests []string
}

func (c *caller) begin(name string, replies ...fake.Reply) http.Header {
	id := idMark + "-" + name
	c.conversations, c.lastRequests = append(c.conversations, id), append(c.lastRequests, "")
	c.model.load(replies...)
	header := http.Header{"Authorization": {"Bearer " + c.key}, "Anthropic-Version": {"2023-06-01"}}
	if !c.unnamed {
		header.Set("X-Turnguard-Conversation", id)
	}
	return header
}

func (c *caller) prompt() string {
	return fmt.Sprintf("Please help, %s %d.", userMark, len(c.conversations))
}

// playAll plays each story, and a request that cannot be read.
func (c *caller) playAll() {
	c.play("repair") // first, so that the first conversation has something stored
	for name := range stories {
		c.play(name)
	}
	c.post("/v1/chat/completions", c.begin("unreadable"), `{"model":"m","messages":[{"content":"`+userMark+`"},`+userMark)
}

// play plays a story in each dialect, and in each way that a Responses history can be left with the provider.
func (c *caller) play(story string) {
	for _, dialect := range player.Dialect("").Values() {
		wire := player.Dialect(dialect).Wire()
		if story != "repair" {
			c.resend(wire, c.begin(story+"-"+dialect, stories[story]...), player.Turn{User: c.prompt()})
			continue
		}
		lost := player.Call{ID: "call_1", Tool: "bash", Arguments: `{"command":"ls ` + argumentsMark + `"}`, LostResult: true}
		c.resend(wire, c.begin(story+"-"+dialect, fake.Say(modelMark)),
			player.Turn{User: c.prompt()}, player.Turn{Calls: []player.Call{lost}}, player.Turn{User: "Go on."})
	}
	if story != "repair" {
		c.responses(c.begin(story+"-chained", stories[story]...), true)
		c.responses(c.begin(story+"-referenced", stories[story]...), false)
	}
}

func run(tool string) string {
	if tools[tool] == nil {
		return "There is no such tool: " + resultMark
	}
	return tools[tool](fake.Call{})
}

// resend runs to the answer or an error, and sends the whole history each time.
func (c *caller) resend(wire player.Wire, header http.Header, history ...player.Turn) player.Turn {
	var offered []player.Tool
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		offered = append(offered, player.Tool{Name: name})
	}
	for {
		path, body := wire.Request("m", offered, history)
		turn := wire.Read([]byte(c.post(path, header, string(body)).Raw))
		if len(turn.Calls) == 0 {
			return turn
		}
		for i := range turn.Calls {
			turn.Calls[i].Result = run(turn.Calls[i].Tool)
		}
		history = append(history, turn)
	}
}

// responses runs to the answer, and leaves the history with the provider.
func (c *caller) responses(header http.Header, chained bool) {
	var offered []string
	for name := range tools {
		offered = append(offered, fmt.Sprintf(`{"type":"function","name":%q}`, name))
	}
	input, previous := []string{`{"role":"user","content":"` + c.prompt() + `"}`}, ""
	for called := true; called; {
		body := fmt.Sprintf(`{"model":"m",%s"tools":[%s],"input":[%s]}`, previous, strings.Join(offered, ","), strings.Join(input, ","))
		reply := c.post("/v1/responses", header, body)
		if chained {
			input, previous = nil, fmt.Sprintf(`"previous_response_id":%q,`, reply.Get("id").Str)
		}
		called = false
		for _, call := range reply.Get(`output.#(type=="function_call")#`).Array() {
			if !chained {
				input = append(input, fmt.Sprintf(`{"type":"item_reference","id":%q}`, call.Get("id").Str))
			}
			result := run(call.Get("name").Str)
			input = append(input, fmt.Sprintf(`{"type":"function_call_output","call_id":%q,"output":%q}`, call.Get("call_id").Str, result))
			called = true
		}
	}
}

func (c *caller) post(path string, header http.Header, body string) gjson.Result {
	got, err := player.Direct(http.DefaultTransport).Play(c.Context(),
		player.Request{Path: c.url + path, Header: header, Body: []byte(body)})
	require.NoError(c, err)
	c.lastRequests[len(c.lastRequests)-1] = got.Header.Get("X-Turnguard-Request-Id")
	return gjson.ParseBytes(got.Body)
}

func get(t *testing.T, url string) string {
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return string(reply)
}
