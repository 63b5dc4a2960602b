package player

import "github.com/tidwall/gjson"

type messages struct{}

func (m messages) Request(model string, tools []Tool, history []Turn) (string, raw) {
	var items []raw
	for _, s := range history {
		results := each(s.answered(), func(c Call) raw {
			return jsonf(`{"type":"tool_result","tool_use_id":%s,"content":%s}`, c.ID, c.Result)
		})
		items = append(items, when(s.User != "", jsonf(`{"role":"user","content":%s}`, s.User))...)
		items = append(items, when(s.spoke(), jsonf(`{"role":"assistant","content":%s}`, m.said(s)))...)
		items = append(items, when(len(results) > 0, jsonf(`{"role":"user","content":%s}`, results))...)
	}
	declared := each(tools, func(t Tool) raw {
		return jsonf(`{"name":%s,"input_schema":%s}`, t.Name, t.schema())
	})
	return "/v1/messages", jsonf(`{"model":%s,"max_tokens":4096,"messages":%s,"tools":%s}`, model, items, declared)
}

func (messages) said(s Turn) []raw {
	return append(when(s.Text != "", jsonf(`{"type":"text","text":%s}`, s.Text)), each(s.made(), func(c Call) raw {
		return jsonf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, c.ID, c.Tool, c.object())
	})...)
}

func (m messages) Reply(s Turn) raw {
	return jsonf(`{"id":"msg_test","type":"message","role":"assistant","content":%s,"stop_reason":%s}`,
		m.said(s), pick(len(s.Calls) > 0, "tool_use", "end_turn"))
}

func (messages) Read(reply gjson.Result) Turn {
	s := Turn{Text: joined(reply.Get("content.#.text"))}
	for _, c := range reply.Get(`content.#(type=="tool_use")#`).Array() {
		s.Calls = append(s.Calls, readCall(c.Get("id"), c.Get("name"), c.Get("input").Raw))
	}
	return s
}
