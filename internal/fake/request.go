package fake

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Dialect names a wire format.
type Dialect string

// The dialects.
const (
	Chat         Dialect = "chat"
	Messages     Dialect = "messages"
	Responses    Dialect = "responses"
	Gemini       Dialect = "gemini"
	Converse     Dialect = "converse"
	Ollama       Dialect = "ollama"
	Interactions Dialect = "interactions"
)

// Role says whose turn it is.
type Role string

// The roles. Results make a Tool turn, whatever role the dialect gives them.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Call is a tool call. Args is a JSON object, or in Responses a JSON string: the input of a custom tool.
type Call struct{ ID, Name, Args string }

// Result answers the Call with the same ID.
type Result struct{ ID, Name, Text string }

// Search is a web search that the provider ran itself. Only Messages carries one.
type Search struct{ ID, Query, Page string }

// Turn is one step of a history.
type Turn struct {
	Role     Role
	Thinking string
	Text     string
	Searches []Search
	Calls    []Call
	Results  []Result
	// Other lists the types of the parts that are none of the above, such as images.
	Other []string
}

// Request is what the provider was sent, and the same in neutral terms.
type Request struct {
	Dialect Dialect
	URL     *url.URL
	Header  http.Header
	// Body is decompressed.
	Body string

	Model     string
	Stream    bool
	MaxTokens int
	System    string
	Tools     []string
	// Chosen are the tools that the request's tool choice names.
	Chosen []string
	// Turns include those that the request only refers to.
	Turns []Turn
}

// Probe reports whether the request leaves no room for an answer, or asks for none.
func (r *Request) Probe() bool {
	return r.MaxTokens > 0 && r.MaxTokens <= minOutputTokens ||
		len(r.Turns) > 0 && strings.HasSuffix(r.Turns[0].Text, "say only OK.")
}

// Last is the newest turn.
func (r *Request) Last() Turn { return r.Turns[len(r.Turns)-1] }

// Offers reports whether the model may call tool.
func (r *Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// Calls lists every call in the history.
func (r *Request) Calls() (calls []Call) {
	for _, t := range r.Turns {
		calls = append(calls, t.Calls...)
	}
	return calls
}

// Results lists every result in the history.
func (r *Request) Results() (results []Result) {
	for _, t := range r.Turns {
		results = append(results, t.Results...)
	}
	return results
}

// Text is all that a guardrail could read: system text, prose, reasoning, arguments and results.
func (r *Request) Text() string {
	texts := []string{r.System}
	for _, t := range r.Turns {
		texts = append(texts, t.Thinking, t.Text)
		for _, s := range t.Searches {
			texts = append(texts, s.Query, s.Page)
		}
		for _, c := range t.Calls {
			texts = append(texts, c.Args)
		}
		for _, res := range t.Results {
			texts = append(texts, res.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// turn returns the newest turn if it has this role, or else starts one.
func (r *Request) turn(role Role) *Turn {
	if len(r.Turns) == 0 || r.Last().Role != role {
		r.Turns = append(r.Turns, Turn{Role: role})
	}
	return &r.Turns[len(r.Turns)-1]
}

func (r *Request) addResult(result Result, other ...string) {
	for _, c := range r.Calls() {
		if c.ID != "" && c.ID == result.ID {
			result.Name = c.Name
		}
	}
	t := r.turn(Tool)
	t.Results, t.Other = append(t.Results, result), append(t.Other, other...)
}

// check applies the rules that all providers share.
func (r *Request) check() error {
	if len(r.Turns) == 0 {
		return fmt.Errorf("the history is empty")
	}
	for _, name := range r.Chosen {
		if !r.Offers(name) {
			return fmt.Errorf("the tool choice names %q, which is not in tools", name)
		}
	}
	var open []Call
	for i, t := range r.Turns {
		if !slices.EqualFunc(open, t.Results, func(c Call, res Result) bool { return c.ID == res.ID && c.Name == res.Name }) {
			return fmt.Errorf("turn %d has %d results that do not answer, in order, the %d calls before it", i, len(t.Results), len(open))
		}
		open = t.Calls
	}
	if len(open) > 0 {
		return fmt.Errorf("no result for call %q", open[0].ID)
	}
	return nil
}
