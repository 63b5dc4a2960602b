package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"google.golang.org/genai"

	"github.com/turnguard/turnguard/internal/fake"
)

type geminiRuntime struct {
	scene    *scene
	contents []*genai.Content
}

// add keeps the roles alternating.
func (g *geminiRuntime) add(role string, parts ...*genai.Part) {
	if n := len(g.contents); n == 0 || g.contents[n-1].Role != role {
		g.contents = append(g.contents, &genai.Content{Role: role})
	}
	last := g.contents[len(g.contents)-1]
	last.Parts = append(last.Parts, parts...)
}

func (g *geminiRuntime) tell(text string) { g.add(genai.RoleUser, genai.NewPartFromText(text)) }

func (g *geminiRuntime) report(results []fake.Result) {
	for _, r := range results {
		response := &genai.FunctionResponse{ID: r.ID, Name: r.Name}
		if json.Unmarshal([]byte(r.Text), &response.Response) != nil {
			response.Response = map[string]any{"output": r.Text}
		}
		g.add(genai.RoleUser, &genai.Part{FunctionResponse: response})
	}
}

func (g *geminiRuntime) complete(ctx context.Context) (reply, error) {
	r := reply{Turn: fake.Turn{Role: fake.Assistant}}
	var parts []*genai.Part
	var finish genai.FinishReason
	for chunk, err := range g.send(ctx) {
		switch {
		case err != nil:
			return reply{}, err
		case chunk.PromptFeedback != nil && chunk.PromptFeedback.BlockReason != "":
			return reply{}, fmt.Errorf("blocked: %s", chunk.PromptFeedback.BlockReason)
		case chunk.UsageMetadata != nil:
			r.inputTokens = int(chunk.UsageMetadata.PromptTokenCount)
		}
		for _, candidate := range chunk.Candidates {
			if finish != "" {
				return reply{}, malformed("a candidate after the finish reason")
			}
			finish = candidate.FinishReason
			if candidate.Content != nil {
				parts = append(parts, candidate.Content.Parts...)
			}
		}
	}
	stop, known := map[genai.FinishReason]fake.Stop{"STOP": fake.Finished, "MAX_TOKENS": fake.CutOff, "SAFETY": fake.Refused}[finish]
	if !known {
		return reply{}, malformed("finish reason %q", finish)
	}
	r.stop = stop
	g.add(genai.RoleModel, parts...)
	return r, readParts(&r.Turn, parts)
}

func readParts(t *fake.Turn, parts []*genai.Part) error {
	for _, part := range parts {
		switch call := part.FunctionCall; {
		case call != nil:
			args, err := json.Marshal(call.Args)
			if err != nil {
				return err
			}
			if len(call.Args) == 0 {
				args = []byte("{}")
			}
			t.Calls = append(t.Calls, fake.Call{ID: call.ID, Name: call.Name, Args: string(args)})
		case part.Thought:
			t.Thinking += part.Text
		default:
			t.Text += part.Text
		}
	}
	return nil
}

func (g *geminiRuntime) send(ctx context.Context) iter.Seq2[*genai.GenerateContentResponse, error] {
	s := g.scene
	config := &genai.GenerateContentConfig{SystemInstruction: genai.NewContentFromText(s.system, genai.RoleUser), Tools: []*genai.Tool{{}}}
	for _, name := range s.tools {
		config.Tools[0].FunctionDeclarations = append(config.Tools[0].FunctionDeclarations, &genai.FunctionDeclaration{Name: name})
	}
	return func(yield func(*genai.GenerateContentResponse, error) bool) {
		client, err := genai.NewClient(ctx, &genai.ClientConfig{
			APIKey: s.key, Backend: genai.BackendGeminiAPI, HTTPClient: s.tap.client(),
			HTTPOptions: genai.HTTPOptions{BaseURL: s.baseURL()},
		})
		switch {
		case err != nil:
			yield(nil, err)
		case s.stream:
			client.Models.GenerateContentStream(ctx, model, g.contents, config)(yield)
		default:
			yield(client.Models.GenerateContent(ctx, model, g.contents, config))
		}
	}
}
