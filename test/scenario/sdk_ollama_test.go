package scenario

import (
	"context"
	"net/http"
	"net/url"

	"github.com/ollama/ollama/api"

	"github.com/turnguard/turnguard/internal/fake"
)

type ollamaRuntime struct {
	scene    *scene
	messages []api.Message
}

func (o *ollamaRuntime) tell(text string) {
	o.messages = append(o.messages, api.Message{Role: "user", Content: text})
}

func (o *ollamaRuntime) report(results []fake.Result) {
	for _, r := range results {
		o.messages = append(o.messages, api.Message{Role: "tool", Content: r.Text, ToolName: r.Name, ToolCallID: r.ID})
	}
}

// RoundTrip adds the key, for which the client has no setting.
func (o *ollamaRuntime) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+o.scene.key)
	return o.scene.tap.RoundTrip(req)
}

func (o *ollamaRuntime) complete(ctx context.Context) (reply, error) {
	s := o.scene
	request := &api.ChatRequest{Model: model, Messages: append([]api.Message{{Role: "system", Content: s.system}}, o.messages...)}
	if !s.stream {
		request.Stream = new(false)
	}
	for _, name := range s.tools {
		request.Tools = append(request.Tools, api.Tool{Type: "function", Function: api.ToolFunction{Name: name}})
	}
	base, err := url.Parse(s.baseURL())
	if err != nil {
		return reply{}, err
	}
	var last api.ChatResponse
	said := api.Message{Role: "assistant"}
	err = api.NewClient(base, &http.Client{Transport: o}).Chat(ctx, request, func(line api.ChatResponse) error {
		if last.Done || line.Message.Role != said.Role || line.Model != model {
			return malformed("a line after the last, or of nobody's: %+v", line)
		}
		last, said.Content, said.Thinking = line, said.Content+line.Message.Content, said.Thinking+line.Message.Thinking
		said.ToolCalls = append(said.ToolCalls, line.Message.ToolCalls...)
		return nil
	})
	if err != nil {
		return reply{}, err
	}
	stop, known := map[string]fake.Stop{"stop": fake.Finished, "length": fake.CutOff, "content_filter": fake.Refused}[last.DoneReason]
	if !known || !last.Done {
		return reply{}, malformed("done %t, for the reason %q", last.Done, last.DoneReason)
	}
	o.messages = append(o.messages, said)
	got := reply{Turn: fake.Turn{Role: fake.Assistant, Text: said.Content, Thinking: said.Thinking}, stop: stop, inputTokens: last.PromptEvalCount}
	for _, call := range said.ToolCalls {
		got.Calls = append(got.Calls, fake.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments.String()})
	}
	return got, nil
}
