package fake

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// storage is what the provider keeps of its Responses replies.
type storage struct {
	// histories holds, by response id, all items up to the end of that response.
	histories table[[]gjson.Result]
	items     table[gjson.Result]
	// follower and reasoning link a reasoning item's id and the id of the item after it.
	follower, reasoning table[string]
}

type table[V any] struct{ m sync.Map }

func (t *table[V]) put(id string, v V) { t.m.Store(id, v) }

func (t *table[V]) get(id string) (V, bool) {
	found, _ := t.m.Load(id)
	v, ok := found.(V)
	return v, ok
}

type responses struct {
	id     string
	stored *storage
	store  bool
	// thread is the conversation to which the request and its reply are added, if any.
	thread  string
	history []gjson.Result
}

func (s *responses) read(r *Request, body gjson.Result) error {
	r.MaxTokens, r.System = int(body.Get("max_output_tokens").Int()), body.Get("instructions").Str
	r.Tools, r.Chosen = stringsAt(body, "tools.#.name"), stringsAt(body, "tool_choice.name", "tool_choice.tools.#.name")
	s.store = body.Get("store").Type != gjson.False
	if r.MaxTokens > 0 && r.MaxTokens < minOutputTokens {
		return fmt.Errorf("max_output_tokens must be at least %d", minOutputTokens)
	}
	if err := s.resolve(body); err != nil {
		return err
	}
	if id := s.awaited(); id != "" && s.thread != "" {
		return errors.New("No tool output found for function call " + id + ".") //nolint:staticcheck,revive // OpenAI's words.
	}
	for i, item := range s.history {
		if err := cmp.Or(s.checkID(i), s.readItem(r, item)); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return nil
}

// awaited returns the id of the first call that has no output, or "".
func (s *responses) awaited() string {
	for i, call := range s.history {
		id := call.Get("call_id").Str
		answers := func(item gjson.Result) bool { return item.Get("call_id").Str == id }
		if call.Get("type").Str == "function_call" && !slices.ContainsFunc(s.history[i+1:], answers) {
			return id
		}
	}
	return ""
}

// resolve gathers the items that the request holds or refers to.
func (s *responses) resolve(body gjson.Result) error {
	if s.thread = cmp.Or(body.Get("conversation").Str, body.Get("conversation.id").Str); s.thread != "" {
		history, _ := s.stored.histories.get(s.thread)
		s.history = slices.Clone(history)
	}
	if id := body.Get("previous_response_id").Str; id != "" {
		history, ok := s.stored.histories.get(id)
		if !ok {
			return fmt.Errorf("previous response with id %q not found", id)
		}
		s.history = slices.Clone(history)
	}
	for _, item := range body.Get("input").Array() {
		if item.Type == gjson.String {
			item = gjson.ParseBytes(jsonf(`{"role":"user","content":%s}`, item.Str))
		}
		id, kind := item.Get("id").Str, item.Get("type").Str
		if kind == "item_reference" || kind == "reasoning" && item.Get("encrypted_content").Str+item.Get("content.0.text").Str == "" {
			var ok bool
			if item, ok = s.stored.items.get(id); !ok {
				return fmt.Errorf("item with id %q not found", id)
			}
		}
		s.history = append(s.history, item)
	}
	return nil
}

func (s *responses) checkID(i int) error {
	idAt := func(i int) string {
		if i < 0 || i >= len(s.history) {
			return ""
		}
		return s.history[i].Get("id").Str
	}
	id := idAt(i)
	if id == "" {
		return nil
	}
	if prefix := map[string]string{"message": "msg", "function_call": "fc", "reasoning": "rs"}[s.history[i].Get("type").Str]; !strings.HasPrefix(id, prefix) {
		return fmt.Errorf("expected an id that begins with %q, got %q", prefix, id)
	}
	if slices.ContainsFunc(s.history[:i], func(item gjson.Result) bool { return item.Get("id").Str == id }) {
		return fmt.Errorf("duplicate item found with id %q", id)
	}
	if follower, ok := s.stored.follower.get(id); ok && !s.holds(i+1, follower) {
		return fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", id)
	}
	if reasoning, ok := s.stored.reasoning.get(id); ok && idAt(i-1) != reasoning {
		return fmt.Errorf("item %q was provided without its required reasoning item %q", id, reasoning)
	}
	return nil
}

// holds reports whether item i can be the one with this id. The real API takes a call without its id, but not a message.
func (s *responses) holds(i int, id string) bool {
	if i >= len(s.history) {
		return false
	}
	item := s.history[i]
	return item.Get("id").Str == id || !item.Get("id").Exists() && item.Get("type").Str == "function_call" && strings.HasPrefix(id, "fc")
}

func (*responses) readItem(r *Request, item gjson.Result) error {
	switch kind := item.Get("type").Str; kind {
	case "", "message":
		text, other := textOf(item.Get("content"))
		role := Role(item.Get("role").Str)
		if part := item.Get("content.0.type").Str; part == "input_text" && role == Assistant || part == "output_text" && role != Assistant {
			return fmt.Errorf("a %s message cannot hold %s", role, part)
		}
		if role != User && role != Assistant {
			r.System += text
			break
		}
		t := r.turn(role)
		t.Text, t.Other = t.Text+text, append(t.Other, other...)
	case "reasoning":
		text, _ := textOf(item.Get("summary"))
		r.turn(Assistant).Thinking += text
	case "function_call":
		args := item.Get("arguments").Str
		if !isObject(args) {
			return errors.New("arguments must be a JSON object in a string")
		}
		t := r.turn(Assistant)
		t.Calls = append(t.Calls, Call{item.Get("call_id").Str, item.Get("name").Str, canonical(args)})
	case "custom_tool_call":
		t := r.turn(Assistant)
		input := string(jsonf("%s", item.Get("input").Str))
		t.Calls = append(t.Calls, Call{item.Get("call_id").Str, item.Get("name").Str, input})
	case "additional_tools":
		r.Tools = append(r.Tools, stringsAt(item, `tools.#(type!="namespace")#.name`, "tools.#.tools.#.name|@flatten")...)
	case "function_call_output", "custom_tool_call_output":
		text, other := textOf(item.Get("output"))
		r.addResult(Result{ID: item.Get("call_id").Str, Text: text}, other...)
	default:
		t := r.turn(User)
		t.Other = append(t.Other, kind)
	}
	return nil
}

func (s *responses) object(model, status string, output []raw, incomplete, usage raw) raw {
	return jsonf(`{"id":%s,"object":"response","created_at":1,"model":%s,"status":%s,"error":null,"incomplete_details":%s,"store":%s,"output":%s,"usage":%s}`,
		s.id, model, status, incomplete, s.store, output, usage)
}

func (s *responses) render(r *Request, reply Reply) (raw, []event) {
	if r.housekeeping() {
		return jsonf(`{"id":%s,"object":"response.compaction","created_at":1,"output":[],"input_tokens":%s}`, s.id, reply.InputTokens), nil
	}
	out := &responseOutput{suffix: strings.TrimPrefix(s.id, "resp"), items: []raw{}}
	for _, kind := range []string{"response.created", "response.in_progress"} {
		out.emit(Opening, `{"type":%s,"response":%s}`, kind, s.object(r.Model, "in_progress", out.items, nil, nil))
	}
	out.reasoning(reply.Thinking)
	out.message(reply.Text)
	for _, call := range reply.Calls {
		out.call(call)
	}
	status, incomplete := "completed", raw(nil)
	if reply.Stop != Finished {
		status, incomplete = "incomplete", jsonf(`{"reason":%s}`, map[Stop]string{CutOff: "max_output_tokens", Refused: "content_filter"}[reply.Stop])
	}
	whole := s.object(r.Model, status, out.items, incomplete,
		jsonf(`{"input_tokens":%s,"output_tokens":%s,"total_tokens":%s}`, reply.InputTokens, outputTokens, reply.InputTokens+outputTokens))
	out.emit(Closing, `{"type":%s,"response":%s}`, "response."+status, whole)
	s.keep(gjson.GetBytes(whole, "output").Array())
	return whole, out.events
}

func (s *responses) keep(output []gjson.Result) {
	if len(output) > 1 && output[0].Get("type").Str == "reasoning" {
		s.stored.follower.put(output[0].Get("id").Str, output[1].Get("id").Str)
		s.stored.reasoning.put(output[1].Get("id").Str, output[0].Get("id").Str)
	}
	if s.store {
		s.stored.histories.put(cmp.Or(s.thread, s.id), slices.Concat(s.history, output))
		for _, item := range output {
			s.stored.items.put(item.Get("id").Str, item)
		}
	}
}

func (s *responses) failure(f *Failure, n int) (raw, event) {
	return openAIError(f), named(Closing,
		`{"type":"response.failed","sequence_number":%s,"response":{"id":%s,"object":"response","created_at":1,"status":"failed","error":{"code":%s,"message":%s},"output":[]}}`,
		n, s.id, cmp.Or(f.Code, "server_error"), f.Message)
}

func (*responses) block() *Failure {
	return &Failure{Status: http.StatusBadRequest, Code: "invalid_prompt", Message: "Invalid prompt: your prompt was flagged as potentially violating our usage policy."}
}
