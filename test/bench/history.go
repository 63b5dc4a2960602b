//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// stamp is overwritten with a serial number in each request. It stands in the
// first user message and in every call and result, so no two requests share any of them.
const stamp = "@@@@@@@@@@"

// history is an agent's run, in no dialect. It is one run from start to end, so the guards must weigh all of it.
type history struct {
	system, user string
	tools        []tool
	steps        []step
	// reply is the model's next turn.
	reply step
}

type tool struct {
	name, description string
	parameters        []string
}

// step is a model turn with one call, and the call's result.
type step struct{ say, tool, arguments, result string }

var tools = []tool{
	{"edit_file", "Edit a file.", []string{"path"}},
	{"bash", "Run a command.", []string{"command"}},
	{"send_attachments", "Send files.", []string{"file"}},
	{"read_file", "Read a file of the project.", []string{"path", "offset", "limit"}},
	{"web_fetch", "Fetch a page as Markdown.", []string{"url"}},
	{"web_search", "Search the web.", []string{"query", "site"}},
	{"list_orders", "List a customer's orders.", []string{"customer", "status", "since"}},
	{"grep", "Search the project's files.", []string{"pattern", "path", "glob"}},
}

// closing is how every run ends. It backs each claim of the reply that makes some.
var closing = []step{
	{"", "edit_file", `{"path":"client/retry.go"}`, "Edited client/retry.go"},
	{"", "bash", `{"command":"go test -coverprofile=cover.txt ./..."}`, `{"exit_code":0,"stdout":"ok  \tshop/client\t0.4s\n","files_out":[{"id":"cover.txt"}]}`},
	{"", "send_attachments", `{"file":"cover.txt"}`, `{"sent":["cover.txt"]}`},
}

// The replies that end a workload. Only the first has anything for the claims guard to check.
var (
	claiming = step{say: cause + "I updated `client/retry.go` so that a request is repeated only when nothing was written to the connection. " +
		"I ran the tests and they pass. I have also sent you the coverage profile, `cover.txt`.\n\n" + advice}
	explaining = step{say: cause + "The safe rule for `client/retry.go` is to repeat a request only when nothing reached the connection. " +
		"Any other timeout goes back to the caller, who can look up the order first.\n\n" + advice}
	calling = step{say: "Let me see who else retries.", tool: "bash", arguments: `{"command":"grep -rn 'Retry(' --include='*.go' . | head -40"}`}
)

const cause = "I found the cause of the duplicate orders. When the payment service answers slowly, the client gives up and " +
	"tries again, but the first request has already been accepted, so the order is created twice.\n\n"

const advice = "Two things are worth knowing before you merge:\n\n" +
	"- Callers that relied on the old behaviour will now see a timeout instead of a silent second attempt. " +
	"The checkout page already shows \"Try again\" in that case, so it should need no change.\n" +
	"- Orders that were duplicated earlier are still in the database. They share a basket id and were created within " +
	"a few seconds of each other, so a short query would find them.\n\n" +
	"If you want, I can add an idempotency key next, which would make it safe to repeat any request. " +
	"That needs a small change on the payment side as well."

func (h history) endingIn(reply step) history {
	h.reply = reply
	return h
}

// writer makes up tool output. The same source gives the same text.
type writer struct {
	*rand.Rand
	source string
}

func newWriter(source string) writer { return writer{rand.New(rand.NewPCG(1, 2)), source} }

// shortHistory is a run of the closing steps alone, with the tools that they use: about 2 KB.
func shortHistory() history {
	return history{
		system: "You are a coding agent. " + newWriter("").prose(550),
		user:   "Ticket " + stamp + ": some orders are duplicated. Fix it and send me the coverage.",
		tools:  tools[:len(closing)], steps: closing, reply: claiming,
	}
}

// history is a run with n steps before the closing ones, whose results average resultSize bytes.
func (w writer) history(n, resultSize int) history {
	h := shortHistory()
	h.system += "\n\n" + w.prose(3000)
	h.tools, h.steps = nil, nil
	for _, t := range tools {
		t.description += " " + w.prose(250)
		h.tools = append(h.tools, t)
	}
	for i := range n {
		h.steps = append(h.steps, w.step(i, resultSize/4+w.IntN(resultSize*3/2)))
	}
	h.steps = append(h.steps, closing...)
	return h
}

// sized returns a history whose request in d is size bytes long, or a little more.
func sized(source string, d dialect, size int) history {
	const resultSize = 2500
	h := newWriter(source).history(size/resultSize+1, resultSize)
	for {
		excess := len(d.request(h, false)) - size
		n := len(h.steps) - len(closing) - max(excess/(4*resultSize), 1)
		shorter := h
		shorter.steps = slices.Concat(h.steps[:n], closing)
		if len(d.request(shorter, false)) < size {
			return h
		}
		h = shorter
	}
}

func (w writer) step(i, size int) step {
	s := step{say: w.sentence()}
	switch {
	case i%3 == 0:
		start := w.IntN(len(w.source) - size)
		s.tool, s.arguments = "bash", fmt.Sprintf(`{"command":"sed -n '%d,%dp' client/%s.go"}`, i+1, i+80, w.word())
		s.result = "// revision " + stamp + "\n" + strings.ToValidUTF8(w.source[start:start+size], "")
	case i%3 == 1:
		s.tool, s.arguments = "web_fetch", fmt.Sprintf(`{"url":"https://example.com/%s/%d"}`, w.word(), i)
		s.result = fmt.Sprintf("%s%d, revision %s\n\n%s", pageTitle, i, stamp, w.prose(size))
	case i%2 == 0:
		s.tool, s.arguments = "bash", fmt.Sprintf(`{"command":"cd /var/log/shop && grep -h c_%d *.log | tail -n 40"}`, i)
		s.result = w.log(size)
	default:
		s.tool, s.arguments = "list_orders", fmt.Sprintf(`{"customer":"c_%d","status":"open"}`, i)
		s.result = w.orders(size)
	}
	return s
}

// pageTitle opens every fetched page.
const pageTitle = "# Page "

var words = strings.Fields(`the a of to and in that is for it with as on by this when which request client server
	payment order timeout retry connection response header customer service handler queue message version library
	default setting before after because should may returns keeps sends reads writes every second safe slow café naïve`)

func (w writer) word() string { return words[w.IntN(len(words))] }

func (w writer) sentence() string {
	parts := []string{"The"}
	for range 8 + w.IntN(14) {
		switch word := w.word(); w.IntN(60) {
		case 0:
			parts = append(parts, `"`+word+`"`)
		case 1:
			parts = append(parts, fmt.Sprintf("[%s](https://example.com/docs/%s)", word, word))
		case 2:
			parts = append(parts, "—", word)
		default:
			parts = append(parts, word)
		}
	}
	return strings.Join(parts, " ") + "."
}

func (w writer) prose(size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(w.sentence() + []string{" ", " ", "\n\n", "\n- "}[w.IntN(4)])
	}
	return b.String()
}

func (w writer) log(size int) string {
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, "2026-03-14T09:%02d:%02dZ %s request=%s%d %s\n", w.IntN(60), w.IntN(60),
			[]string{"INFO", "INFO", "WARN", "ERROR"}[w.IntN(4)], stamp, b.Len(), w.sentence())
	}
	return b.String()
}

func (w writer) orders(size int) string {
	var rows []string
	for total := 0; total < size; total += len(rows[len(rows)-1]) {
		rows = append(rows, fmt.Sprintf(`{"id":"ord_%08x","status":"open","total":%d.%02d,"currency":"EUR","note":%s,"tags":[%q,%q]}`,
			w.Uint32(), w.IntN(500), w.IntN(100), rawjson.Quote(w.word()+" "+w.word()+" "+w.word()), w.word(), w.word()))
	}
	return rawjson.Object("cursor", rawjson.Quote(stamp), "orders", rawjson.Array(rows...))
}

func (t tool) schema() string {
	var properties []string
	for _, name := range t.parameters {
		properties = append(properties, name, `{"type":"string"}`)
	}
	return rawjson.Object("type", `"object"`, "properties", rawjson.Object(properties...))
}

// object returns the result as Gemini wants it.
func (s step) object() string {
	if json.Valid([]byte(s.result)) {
		return s.result
	}
	return rawjson.Object("output", rawjson.Quote(s.result))
}
