package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/turnguard/turnguard/internal/fake"
)

// errMalformed marks a reply that one of a dialect's stricter clients would refuse.
var errMalformed = errors.New("malformed reply")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errMalformed, fmt.Sprintf(format, args...))
}

func (s *scene) openAI() *openai.Client {
	client := openai.NewClient(option.WithBaseURL(s.baseURL()+"/v1"), option.WithAPIKey(s.key),
		option.WithHTTPClient(s.tap.client()), option.WithMaxRetries(s.retries))
	return &client
}

type chatRuntime struct {
	scene    *scene
	messages []openai.ChatCompletionMessageParamUnion
}

func (c *chatRuntime) tell(text string) { c.messages = append(c.messages, openai.UserMessage(text)) }

func (c *chatRuntime) report(results []fake.Result) {
	for _, r := range results {
		c.messages = append(c.messages, openai.ToolMessage(r.Text, r.ID))
	}
}

func (c *chatRuntime) complete(ctx context.Context) (reply, error) {
	params := openai.ChatCompletionNewParams{
		Model:    model,
		Messages: append([]openai.ChatCompletionMessageParamUnion{openai.SystemMessage(c.scene.system)}, c.messages...),
	}
	for _, name := range c.scene.tools {
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: name}))
	}
	completion, err := c.send(ctx, params)
	if err != nil {
		return reply{}, err
	}
	if len(completion.Choices) != 1 || completion.ID == "" {
		return reply{}, malformed("%d choices, id %q", len(completion.Choices), completion.ID)
	}
	choice := completion.Choices[0]
	r := reply{Turn: fake.Turn{Role: fake.Assistant, Text: choice.Message.Content}, inputTokens: int(completion.Usage.PromptTokens)}
	for _, call := range choice.Message.ToolCalls {
		r.Calls = append(r.Calls, fake.Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	stop, known := map[string]fake.Stop{"stop": fake.Finished, "tool_calls": fake.Finished, "length": fake.CutOff, "content_filter": fake.Refused}[choice.FinishReason]
	if !known || choice.Message.Role != "assistant" || (choice.FinishReason == "tool_calls") != (len(r.Calls) > 0) {
		return reply{}, malformed("role %q, finish reason %q, %d calls", choice.Message.Role, choice.FinishReason, len(r.Calls))
	}
	r.stop = stop
	c.messages = append(c.messages, choice.Message.ToParam())
	return r, nil
}

func (c *chatRuntime) send(ctx context.Context, params openai.ChatCompletionNewParams) (*openai.ChatCompletion, error) {
	if !c.scene.stream {
		return c.scene.openAI().Chat.Completions.New(ctx, params)
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	stream := c.scene.openAI().Chat.Completions.NewStreaming(ctx, params)
	defer stream.Close()
	var acc openai.ChatCompletionAccumulator
	var role, finished bool
	for stream.Next() {
		chunk := stream.Current()
		if !acc.AddChunk(chunk) {
			return nil, malformed("the accumulator refused %s", chunk.RawJSON())
		}
		for _, choice := range chunk.Choices {
			if finished {
				return nil, malformed("a choice after the finish reason: %s", chunk.RawJSON())
			}
			role, finished = role || choice.Delta.Role != "", choice.FinishReason != ""
		}
	}
	if err := stream.Err(); err != nil {
		return nil, err
	}
	if done := strings.Count(c.scene.tap.last().body, "\ndata: [DONE]"); done != 1 || !role {
		return nil, malformed("%d end markers, role given: %t", done, role)
	}
	return &acc.ChatCompletion, nil
}
