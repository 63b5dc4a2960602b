package fake

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

type interactions struct {
	id      string
	stored  *storage
	store   bool
	history []gjson.Result
	// signed is set once the model's current turn has a signature, and unsigned if a call of this run came before one.
	signed, unsigned bool
}

func (s *interactions) read(r *Request, body gjson.Result) error {
	r.MaxTokens, r.System = int(body.Get("generation_config.max_output_tokens").Int()), body.Get("system_instruction").Str
	r.Tools, r.Chosen = stringsAt(body, "tools.#.name"), stringsAt(body, "generation_config.tool_choice.allowed_tools.tools")
	s.store = body.Get("store").Type != gjson.False
	if id := body.Get("previous_interaction_id").Str; id != "" {
		history, ok := s.stored.histories.get(id)
		if !ok {
			return fmt.Errorf("interaction %q not found", id)
		}
		s.history = slices.Clone(history)
	}
	input := body.Get("input")
	if input.Type == gjson.String {
		input = gjson.ParseBytes(jsonf(`[{"type":"text","text":%s}]`, input.Str))
	}
	if input.Get("0.type").Str == "text" {
		input = gjson.ParseBytes(jsonf(`[{"type":"user_input","content":%s}]`, raw(input.Raw)))
	}
	s.history = append(s.history, input.Array()...)
	for i, step := range s.history {
		if err := s.readStep(r, step); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	if s.unsigned {
		return errors.New("function call is missing a thought_signature")
	}
	return nil
}

func (s *interactions) readStep(r *Request, step gjson.Result) error {
	switch kind := step.Get("type").Str; kind {
	case "user_input", "model_output":
		role := Assistant
		if kind == "user_input" {
			role, s.signed, s.unsigned = User, false, false
		}
		text, other := textOf(step.Get("content"))
		if !step.Get("content.0").Exists() || text == "" && other == nil {
			return errors.New("content must not be empty")
		}
		t := r.turn(role)
		t.Text, t.Other = t.Text+text, append(t.Other, other...)
		return onlyKeys(step, "type", "content")
	case "thought":
		if signature := step.Get("signature").Str; signature != thoughtSignature && signature != skipSignature {
			return errors.New("corrupted thought signature")
		}
		text, _ := textOf(step.Get("summary"))
		r.turn(Assistant).Thinking += text
		s.signed = true
	case "function_call":
		if !step.Get("arguments").IsObject() {
			return errors.New("arguments must be an object")
		}
		t := r.turn(Assistant)
		t.Calls = append(t.Calls, Call{step.Get("id").Str, step.Get("name").Str, canonical(step.Get("arguments").Raw)})
		s.unsigned = s.unsigned || !s.signed
		return onlyKeys(step, "type", "id", "name", "arguments")
	case "function_result":
		text, other := textOf(step.Get("result"))
		r.addResult(Result{ID: step.Get("call_id").Str, Text: text}, other...)
		s.signed = false
		return onlyKeys(step, "type", "call_id", "name", "result", "is_error")
	default:
		return fmt.Errorf("unknown type of step %q", kind)
	}
	return nil
}

// steps builds a reply's steps and the events that announce them.
type steps struct {
	whole  []raw
	events []event
}

func (o *steps) emit(stage Stage, format string, args ...any) {
	data := jsonf(format, args...)
	o.events = append(o.events, event{stage, gjson.GetBytes(data, "event_type").Str, data})
}

func (o *steps) add(stage Stage, start, whole raw, changes ...raw) {
	o.emit(stage, `{"index":%s,"step":%s,"event_type":"step.start"}`, len(o.whole), start)
	for _, change := range changes {
		o.emit(stage, `{"index":%s,"delta":%s,"event_type":"step.delta"}`, len(o.whole), change)
	}
	o.emit(stage, `{"index":%s,"event_type":"step.stop"}`, len(o.whole))
	o.whole = append(o.whole, whole)
}

func (s *interactions) render(r *Request, reply Reply) (raw, []event) {
	out := &steps{whole: []raw{}}
	const head = `"id":%s,"object":"interaction","model":%s,"status":%s`
	out.emit(Opening, `{"interaction":{`+head+`},"event_type":"interaction.created"}`, s.id, r.Model, "in_progress")
	out.emit(Opening, `{"interaction_id":%s,"status":"in_progress","event_type":"interaction.status_update"}`, s.id)
	signature := jsonf(`{"type":"thought_signature","signature":%s}`, thoughtSignature)
	if summary := jsonf(`{"type":"text","text":%s}`, reply.Thinking); reply.Thinking != "" {
		out.add(Content, raw(`{"type":"thought"}`), jsonf(`{"type":"thought","signature":%s,"summary":[%s]}`, thoughtSignature, summary),
			jsonf(`{"type":"thought_summary","content":%s}`, summary), signature)
	} else if len(reply.Calls) > 0 {
		out.add(Content, raw(`{"type":"thought"}`), jsonf(`{"type":"thought","signature":%s}`, thoughtSignature), signature)
	}
	if reply.Text != "" {
		out.add(Content, raw(`{"type":"model_output"}`), jsonf(`{"type":"model_output","content":[{"type":"text","text":%s}]}`, reply.Text),
			each(`{"type":"text","text":%s}`, reply.Text)...)
	}
	status := map[Stop]string{Finished: "completed", CutOff: "incomplete", Refused: "failed"}[reply.Stop]
	for _, c := range reply.Calls {
		const call = `{"type":"function_call","id":%s,"name":%s,"arguments":%s}`
		out.add(Calling, jsonf(call, c.ID, c.Name, raw("{}")), jsonf(call, c.ID, c.Name, raw(c.Args)),
			each(`{"type":"arguments_delta","arguments":%s}`, c.Args)...)
		if reply.Stop == Finished {
			status = "requires_action"
		}
	}
	usage := jsonf(`{"total_input_tokens":%s,"total_output_tokens":%s}`, reply.InputTokens, outputTokens)
	out.emit(Closing, `{"interaction":{`+head+`,"usage":%s},"event_type":"interaction.completed"}`, s.id, r.Model, status, usage)
	whole := jsonf(`{`+head+`,"usage":%s,"steps":%s}`, s.id, r.Model, status, usage, out.whole)
	if s.store {
		s.stored.histories.put(s.id, slices.Concat(s.history, gjson.GetBytes(whole, "steps").Array()))
	}
	return whole, append(out.events, event{Closing, "done", raw("[DONE]")})
}

func (*interactions) failure(f *Failure, _ int) (raw, event) {
	detail := jsonf(`{"code":%s,"message":%s}`, cmp.Or(f.Code, "api_error"), f.Message)
	return jsonf(`{"error":%s}`, detail), event{name: "error", data: jsonf(`{"error":%s,"event_type":"error"}`, detail)}
}

func (*interactions) block() *Failure {
	return &Failure{Status: http.StatusBadRequest, Code: "content_blocked", Message: "Input blocked: This request was blocked by Gemini's filters."}
}
