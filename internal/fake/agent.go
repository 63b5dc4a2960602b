package fake

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

// Tools are a runtime's tools by name. Each gives the result of a call.
type Tools map[string]func(Call) string

// Returns is a tool whose result is always the same.
func Returns(result string) func(Call) string { return func(Call) string { return result } }

// Agent is a minimal runtime: a tool loop over unstreamed Chat Completions.
type Agent struct {
	// URL is the server's root, without /v1. It may change between steps.
	URL   string
	Tools Tools
	// Key is the API key, and so the tenant. It has a default.
	Key    string
	Header http.Header
	Client *http.Client

	// Turns is the history, as the runtime holds it.
	Turns []Turn
	// Actions collects X-Turnguard-Action from every response that has one.
	Actions []string

	messages []raw
}

// StatusError is a response other than 200.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message) }

// Ask adds a user turn and runs to the answer.
func (a *Agent) Ask(ctx context.Context, text string) (string, error) {
	a.Tell(text)
	return a.Run(ctx)
}

// Tell adds a user turn.
func (a *Agent) Tell(text string) {
	a.Turns = append(a.Turns, Turn{Role: User, Text: text})
	a.messages = append(a.messages, jsonf(`{"role":"user","content":%s}`, text))
}

// Run steps until a reply has no calls, and returns its text.
func (a *Agent) Run(ctx context.Context) (string, error) {
	const maxSteps = 50
	for range maxSteps {
		if turn, err := a.Step(ctx); err != nil || len(turn.Calls) == 0 {
			return turn.Text, err
		}
	}
	return "", fmt.Errorf("no answer after %d steps", maxSteps)
}

// Step makes one request, and runs the calls in the reply. On an error the history is unchanged.
func (a *Agent) Step(ctx context.Context) (Turn, error) {
	message, err := a.complete(ctx)
	if err != nil {
		return Turn{}, err
	}
	var read Request
	if err := new(chat).readMessage(&read, message); err != nil {
		return Turn{}, fmt.Errorf("reply %s: %w", message.Raw, err)
	}
	turn := read.Last()
	a.messages = append(a.messages, raw(message.Raw))
	for _, call := range turn.Calls {
		result := "Error: no such tool"
		if tool := a.Tools[call.Name]; tool != nil {
			result = tool(call)
		}
		read.addResult(Result{ID: call.ID, Text: result})
		a.messages = append(a.messages, jsonf(`{"role":"tool","tool_call_id":%s,"content":%s}`, call.ID, result))
	}
	a.Turns = append(a.Turns, read.Turns...)
	return turn, nil
}

func (a *Agent) complete(ctx context.Context) (gjson.Result, error) {
	var tools []raw
	for _, name := range slices.Sorted(maps.Keys(a.Tools)) {
		tools = append(tools, jsonf(`{"type":"function","function":{"name":%s,"parameters":{"type":"object"}}}`, name))
	}
	body := jsonf(`{"model":"fake","messages":%s}`, a.messages)
	if tools != nil {
		body = jsonf(`{"model":"fake","tools":%s,"messages":%s}`, tools, a.messages)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.URL+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+cmp.Or(a.Key, "fake-key"))
	maps.Copy(req.Header, a.Header)
	resp, err := cmp.Or(a.Client, http.DefaultClient).Do(req)
	if err != nil {
		return gjson.Result{}, err
	}
	defer resp.Body.Close()
	a.Actions = append(a.Actions, resp.Header.Values("X-Turnguard-Action")...)
	reply, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = &StatusError{resp.StatusCode, gjson.GetBytes(reply, "error.message").Str}
	}
	return gjson.GetBytes(reply, "choices.0.message"), err
}
