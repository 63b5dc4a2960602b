package dialect

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Probes makes the requests that show a provider some results of a history, and nothing else of it.
type Probes interface {
	// ProbeStep returns a maker of the history items in which the model calls a tool with no arguments, and gets result.
	ProbeStep(r *Request) func(result *transcript.Result) []string
	// Probe trims the rest of r to suit a history of such steps. It keeps the switches that a server may insist on,
	// such as stream, store and thinking, and every field that it does not know, since one may select a guardrail.
	Probe(p *rawjson.Patch, r *Request)
	// Declare makes r's tools ones with these names and no parameters. The description may be "".
	Declare(p *rawjson.Patch, r *Request, tools []string, description string)
}

const (
	// ProbePrompt opens a probe, since providers want the user to speak first.
	ProbePrompt = "Use the tool, then " + ProbeEnding
	// ProbeEnding ends the user's turn in every probe.
	ProbeEnding = "say only OK."
)

// NoParameters is the schema of a probe's tool.
const NoParameters = `{"type":"object","properties":{}}`

// probeTokens is the least limit on a reply that every provider takes.
const probeTokens = 16

// ProbeLimit is probeTokens as JSON.
const ProbeLimit = "16"

// Probe returns a minimal request that holds results alone. One that is not the request's own is given as text.
func (r *Request) Probe(results ...*transcript.Result) []byte {
	p := r.Patch()
	r.Dialect.Probe(p, r)
	if r.WritesCalls() { // its model may know no other calls, and its filter sees results as the user's text
		var text strings.Builder
		for _, result := range results {
			text.WriteString(result.Content.String() + "\n\n")
		}
		p.Replace(r.History, rawjson.Array(r.UserTurn(text.String()+"Now "+ProbeEnding)))
		return p.Bytes()
	}
	items, declared := []string{r.UserTurn(ProbePrompt)}, map[string]bool{}
	var tools []string
	step := r.Dialect.ProbeStep(r)
	for _, result := range results {
		shown := *result
		shown.Tool = cmp.Or(shown.Tool, "tool")
		if !shown.Source.Exists() {
			call := &transcript.Call{ID: shown.CallID, Tool: shown.Tool}
			shown.Source = rawjson.Lenient(r.Dialect.Result(call, shown.Content.String()))
		}
		if !declared[shown.Tool] {
			declared[shown.Tool], tools = true, append(tools, shown.Tool)
		}
		items = append(items, step(&shown)...)
	}
	r.Dialect.Declare(p, r, tools, "")
	p.Replace(r.History, rawjson.Array(items...))
	return p.Bytes()
}

// Shorten lowers a probe's limit on its reply, as far as a budget for thinking allows.
// It adds no limit, since servers disagree on its name and refuse the wrong one.
func Shorten(p *rawjson.Patch, limit, budget rawjson.Value) {
	if least := probeTokens + max(budget.Int(), 0); limit.Int() > least {
		p.Replace(limit, strconv.Itoa(least))
	}
}

// ToolList returns a list of tools. Declare is given the members that name and describe one, and adds the rest.
func ToolList(tools []string, description string, declare func(members ...string) string) string {
	if description != "" {
		description = rawjson.Quote(description)
	}
	declared := make([]string, len(tools))
	for i, tool := range tools {
		declared[i] = declare("name", rawjson.Quote(tool), "description", description)
	}
	return rawjson.Array(declared...)
}
