package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/fake"
)

type responsesRuntime struct {
	scene    *scene
	items    responses.ResponseInputParam
	previous string
}

func (r *responsesRuntime) tell(text string) {
	r.items = append(r.items, responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleUser))
}

func (r *responsesRuntime) add(format string, args ...any) {
	r.items = append(r.items, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(fmt.Sprintf(format, args...))))
}

func (r *responsesRuntime) report(results []fake.Result) {
	for _, result := range results {
		r.add(`{"type":"function_call_output","call_id":%q,"output":%s}`, result.ID, gjson.AppendJSONString(nil, result.Text))
	}
}

func (r *responsesRuntime) complete(ctx context.Context) (reply, error) {
	params := responses.ResponseNewParams{Model: model, Instructions: openai.String(r.scene.system)}
	params.Input.OfInputItemList = r.items
	if r.scene.history == resent {
		params.Store = openai.Bool(false)
	}
	if r.previous != "" {
		params.PreviousResponseID = openai.String(r.previous)
	}
	for _, name := range r.scene.tools {
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{Name: name}})
	}
	response, err := r.send(ctx, params)
	if err != nil {
		return reply{}, err
	}
	if response.Status == "failed" {
		return reply{}, errors.New(response.Error.Message)
	}
	stop, known := map[string]fake.Stop{"completed": fake.Finished, "incompletemax_output_tokens": fake.CutOff, "incompletecontent_filter": fake.Refused}[string(response.Status)+response.IncompleteDetails.Reason]
	if !known || response.ID == "" {
		return reply{}, malformed("id %q, status %q", response.ID, response.Status)
	}
	r.remember(response)
	got := reply{Turn: fake.Turn{Role: fake.Assistant, Text: response.OutputText()}, stop: stop, inputTokens: int(response.Usage.InputTokens)}
	for _, item := range response.Output {
		for _, summary := range item.Summary {
			got.Thinking += summary.Text
		}
		if item.Type == "function_call" {
			call := item.AsFunctionCall()
			got.Calls = append(got.Calls, fake.Call{ID: call.CallID, Name: call.Name, Args: call.Arguments})
		}
	}
	return got, nil
}

func (r *responsesRuntime) remember(response *responses.Response) {
	if r.scene.history == chained {
		r.items, r.previous = nil, response.ID
		return
	}
	for _, item := range response.Output {
		if r.scene.history == referenced {
			r.add(`{"type":"item_reference","id":%q}`, item.ID)
		} else {
			r.add("%s", item.RawJSON())
		}
	}
}

func (r *responsesRuntime) send(ctx context.Context, params responses.ResponseNewParams) (*responses.Response, error) {
	if !r.scene.stream {
		return r.scene.openAI().Responses.New(ctx, params)
	}
	stream := r.scene.openAI().Responses.NewStreaming(ctx, params)
	defer stream.Close()
	var acc responses.ResponseAccumulator
	var grammar responsesGrammar
	for stream.Next() {
		raw := stream.Current().RawJSON()
		if stream.Current().Type == "error" {
			return nil, errors.New(raw)
		}
		var event responses.ResponsesServerEventUnion
		if err := errors.Join(json.Unmarshal([]byte(raw), &event), acc.AddEvent(event), grammar.add(gjson.Parse(raw))); err != nil {
			return nil, malformed("%v: %s", err, raw)
		}
	}
	if err := stream.Err(); err != nil {
		return nil, err
	}
	response, err := acc.ReconstructedResponse()
	if err != nil {
		return nil, malformed("%v", err)
	}
	return response, nil
}

// responsesGrammar demands what the Node SDK and Codex do, and the Go accumulator forgives.
type responsesGrammar struct {
	events int64
	ended  bool
	// added are item ids, and deltas the text or arguments streamed for each.
	added, deltas []string
	done          []string
}

func (g *responsesGrammar) add(e gjson.Result) error {
	kind, index := e.Get("type").Str, int(e.Get("output_index").Int())
	if g.ended || e.Get("sequence_number").Int() != g.events || (kind == "response.created") != (g.events == 0) {
		return fmt.Errorf("out of sequence as event %d", g.events)
	}
	g.events++
	if kind == "response.output_item.added" {
		g.added, g.deltas = append(g.added, e.Get("item.id").Str), append(g.deltas, "")
	}
	if e.Get("output_index").Exists() && (index != len(g.added)-1 || g.added[index] != e.Get("item_id").Str+e.Get("item.id").Str) {
		return errors.New("not about the open item")
	}
	switch kind {
	case "response.output_text.delta", "response.function_call_arguments.delta":
		g.deltas[index] += e.Get("delta").Str
	case "response.output_item.done":
		whole := e.Get("item.arguments").Str
		for _, text := range e.Get("item.content.#.text").Array() {
			whole += text.Str
		}
		if whole != g.deltas[index] {
			return fmt.Errorf("the item's deltas were %q", g.deltas[index])
		}
		g.done = append(g.done, sortedJSON(e.Get("item").Raw))
	case "response.failed":
		g.ended = true
	case "response.completed", "response.incomplete":
		g.ended = true
		same := func(done string, item gjson.Result) bool { return done == sortedJSON(item.Raw) }
		if len(g.done) != len(g.added) || !slices.EqualFunc(g.done, e.Get("response.output").Array(), same) {
			return fmt.Errorf("the output disagrees with the items %v", g.done)
		}
	}
	return nil
}
