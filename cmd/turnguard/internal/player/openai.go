package player

import "github.com/tidwall/gjson"

type chat struct{}

func (c chat) Request(model string, tools []Tool, history []Turn) (string, raw) {
	var items []raw
	for _, s := range history {
		items = append(items, when(s.User != "", jsonf(`{"role":"user","content":%s}`, s.User))...)
		items = append(items, when(s.spoke(), c.said(s))...)
		items = append(items, each(s.answered(), func(c Call) raw {
			return jsonf(`{"role":"tool","tool_call_id":%s,"content":%s}`, c.ID, c.Result)
		})...)
	}
	declared := each(tools, func(t Tool) raw {
		return jsonf(`{"type":"function","function":{"name":%s,"parameters":%s}}`, t.Name, t.schema())
	})
	return "/v1/chat/completions", jsonf(`{"model":%s,"messages":%s,"tools":%s}`, model, items, declared)
}

func (chat) said(s Turn) raw {
	if len(s.made()) == 0 {
		return jsonf(`{"role":"assistant","content":%s}`, s.Text)
	}
	return jsonf(`{"role":"assistant","content":%s,"tool_calls":%s}`, s.Text, each(s.made(), func(c Call) raw {
		return jsonf(`{"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`, c.ID, c.Tool, c.Arguments)
	}))
}

func (c chat) Reply(s Turn) raw {
	return jsonf(`{"id":"chatcmpl-test","object":"chat.completion","choices":[{"message":%s,"finish_reason":%s}]}`,
		c.said(s), pick(len(s.Calls) > 0, "tool_calls", "stop"))
}

func (chat) Read(reply gjson.Result) Turn {
	message := reply.Get("choices.0.message")
	s := Turn{Text: message.Get("content").Str}
	for _, c := range message.Get("tool_calls").Array() {
		s.Calls = append(s.Calls, readCall(c.Get("id"), c.Get("function.name"), c.Get("function.arguments").Str))
	}
	return s
}

type responses struct{}

func (r responses) Request(model string, tools []Tool, history []Turn) (string, raw) {
	var items []raw
	for _, s := range history {
		items = append(items, when(s.User != "", jsonf(`{"role":"user","content":%s}`, s.User))...)
		items = append(items, r.said(s)...)
		items = append(items, each(s.answered(), func(c Call) raw {
			return jsonf(`{"type":"function_call_output","call_id":%s,"output":%s}`, c.ID, c.Result)
		})...)
	}
	declared := each(tools, func(t Tool) raw {
		return jsonf(`{"type":"function","name":%s,"parameters":%s}`, t.Name, t.schema())
	})
	return "/v1/responses", jsonf(`{"model":%s,"store":false,"input":%s,"tools":%s}`, model, items, declared)
}

func (responses) said(s Turn) []raw {
	text := jsonf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}`, s.Text)
	return append(when(s.Text != "", text), each(s.made(), func(c Call) raw {
		return jsonf(`{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`, c.ID, c.Tool, c.Arguments)
	})...)
}

func (r responses) Reply(s Turn) raw {
	return jsonf(`{"id":"resp_test","object":"response","status":"completed","output":%s}`, r.said(s))
}

func (responses) Read(reply gjson.Result) Turn {
	s := Turn{Text: joined(reply.Get("output.#.content.#.text|@flatten"))}
	for _, c := range reply.Get(`output.#(type=="function_call")#`).Array() {
		s.Calls = append(s.Calls, readCall(c.Get("call_id"), c.Get("name"), c.Get("arguments").Str))
	}
	return s
}
