package scenario

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"
	"google.golang.org/genai/interactions/models/interactions"
	"google.golang.org/genai/interactions/models/operations"
	"google.golang.org/genai/interactions/retry"

	"github.com/turnguard/turnguard/internal/fake"
)

type interactionsRuntime struct {
	scene    *scene
	steps    []interactions.Step
	previous *string
}

func textContent(text string) []interactions.Content {
	return []interactions.Content{interactions.NewContent(interactions.TextContent{Text: text})}
}

func (r *interactionsRuntime) tell(text string) {
	r.steps = append(r.steps, interactions.NewStep(interactions.UserInputStep{Content: textContent(text)}))
}

func (r *interactionsRuntime) report(results []fake.Result) {
	for _, result := range results {
		r.steps = append(r.steps, interactions.NewStep(interactions.FunctionResultStep{
			CallID: result.ID, Name: &result.Name, Result: interactions.NewFunctionResultStepResultUnion(result.Text),
		}))
	}
}

// input gives a lone message to a chained conversation as its bare parts, as applications do.
func (r *interactionsRuntime) input() interactions.InteractionsInput {
	if r.scene.history == chained && len(r.steps) == 1 && r.steps[0].UserInputStep != nil {
		return interactions.NewInteractionsInput(r.steps[0].UserInputStep.Content)
	}
	return interactions.NewInteractionsInput(r.steps)
}

func (r *interactionsRuntime) send(ctx context.Context) (*interactions.Interaction, error) {
	s := r.scene
	body := interactions.CreateModelInteraction{
		Model: model, Input: new(r.input()), SystemInstruction: &s.system, Stream: &s.stream, PreviousInteractionID: r.previous,
	}
	if s.history == resent {
		body.Store = new(false)
	}
	for _, name := range s.tools {
		body.Tools = append(body.Tools, interactions.NewTool(interactions.Function{Name: &name}))
	}
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		APIKey: s.key, Backend: genai.BackendGeminiAPI, HTTPClient: s.tap.client(), HTTPOptions: genai.HTTPOptions{BaseURL: s.baseURL()},
	})
	if err != nil {
		return nil, err
	}
	request := operations.CreateInteractionRequest{Body: operations.NewCreateInteractionRequestBody(body)}
	response, err := client.Interactions.Create(ctx, request, operations.WithRetries(retry.Config{Strategy: "none"}))
	if err != nil {
		return nil, err
	}
	events := response.InteractionSSEStreamEvent
	if events == nil {
		return response.Interaction, nil
	}
	defer events.Close()
	var assembly stepAssembly
	for events.Next() {
		if err := assembly.add(events.Value().Data); err != nil {
			return nil, err
		}
	}
	return &assembly.Interaction, events.Err()
}

func (r *interactionsRuntime) complete(ctx context.Context) (reply, error) {
	whole, err := r.send(ctx)
	if err != nil {
		return reply{}, err
	}
	got := reply{Turn: fake.Turn{Role: fake.Assistant}}
	for _, step := range whole.Steps {
		data, err := json.Marshal(step)
		if err != nil {
			return reply{}, err
		}
		for _, text := range gjson.GetBytes(data, "content.#.text").Array() {
			got.Text += text.Str
		}
		got.Thinking += gjson.GetBytes(data, "summary.0.text").Str
		if call := step.FunctionCallStep; call != nil {
			got.Calls = append(got.Calls, fake.Call{ID: call.ID, Name: call.Name, Args: gjson.GetBytes(data, "arguments").Raw})
		}
	}
	finished := map[bool]interactions.InteractionStatus{false: "completed", true: "requires_action"}[len(got.Calls) > 0]
	stop, known := map[interactions.InteractionStatus]fake.Stop{finished: fake.Finished, "incomplete": fake.CutOff, "failed": fake.Refused}[whole.Status]
	if !known || whole.ID == nil || whole.Usage == nil {
		return reply{}, malformed("status %q with %d calls, or no id or usage", whole.Status, len(got.Calls))
	}
	got.stop, got.inputTokens = stop, *whole.Usage.TotalInputTokens
	if r.steps = append(r.steps, whole.Steps...); r.scene.history == chained {
		r.steps, r.previous = nil, whole.ID
	}
	return got, nil
}

// stepAssembly makes an interaction of its events, which the SDK leaves to its user. It wants them in strict order.
type stepAssembly struct {
	interactions.Interaction
	open bool
	// text is what the deltas of the open step have brought.
	text string
}

func (a *stepAssembly) add(e interactions.InteractionSSEEvent) error {
	last := len(a.Steps) - 1
	switch {
	case e.ErrorEvent != nil:
		return errors.New(*e.ErrorEvent.Error.Message)
	case e.InteractionCreatedEvent != nil && a.ID == nil:
		a.ID = &e.InteractionCreatedEvent.Interaction.ID
	case a.ID == nil || a.Status != "":
		return malformed("%s before the stream's start or after its end", e.Type)
	case e.InteractionStatusUpdate != nil:
	case e.StepStart != nil && !a.open && e.StepStart.Index == last+1:
		a.Steps, a.open, a.text = append(a.Steps, e.StepStart.Step), true, ""
	case e.StepDelta != nil && a.open && e.StepDelta.Index == last:
		a.extend(a.Steps[last], e.StepDelta.Delta)
	case e.StepStop != nil && a.open && e.StepStop.Index == last:
		a.open = false
		if call := a.Steps[last].FunctionCallStep; call != nil {
			return json.Unmarshal([]byte(a.text), &call.Arguments)
		}
	case e.InteractionCompletedEvent != nil && !a.open && e.InteractionCompletedEvent.Interaction.ID == *a.ID:
		end := e.InteractionCompletedEvent.Interaction
		a.Status, a.Usage = interactions.InteractionStatus(end.Status), end.Usage
	default:
		return malformed("%s out of sequence", e.Type)
	}
	return nil
}

func (a *stepAssembly) extend(step interactions.Step, delta interactions.StepDeltaData) {
	switch {
	case delta.TextDelta != nil:
		a.text += delta.TextDelta.Text
		step.ModelOutputStep.Content = textContent(a.text)
	case delta.ArgumentsDelta != nil:
		a.text += *delta.ArgumentsDelta.Arguments
	case delta.ThoughtSummaryDelta != nil:
		summary := interactions.NewThoughtSummaryContent(*delta.ThoughtSummaryDelta.Content.TextContent)
		step.ThoughtStep.Summary = append(step.ThoughtStep.Summary, summary)
	case delta.ThoughtSignatureDelta != nil:
		step.ThoughtStep.Signature = delta.ThoughtSignatureDelta.Signature
	}
}
