package player

import (
	"net/url"

	"github.com/tidwall/gjson"
)

type converse struct{}

func (c converse) Request(model string, tools []Tool, history []Turn) (string, raw) {
	var items []raw
	for _, s := range history {
		results := each(s.answered(), func(c Call) raw {
			return jsonf(`{"toolResult":{"toolUseId":%s,"content":[{"text":%s}]}}`, c.ID, c.Result)
		})
		items = append(items, when(s.User != "", jsonf(`{"role":"user","content":[{"text":%s}]}`, s.User))...)
		items = append(items, when(s.spoke(), c.said(s))...)
		items = append(items, when(len(results) > 0, jsonf(`{"role":"user","content":%s}`, results))...)
	}
	declared := each(tools, func(t Tool) raw {
		return jsonf(`{"toolSpec":{"name":%s,"inputSchema":{"json":%s}}}`, t.Name, t.schema())
	})
	return "/model/" + url.PathEscape(model) + "/converse",
		jsonf(`{"messages":%s,"toolConfig":{"tools":%s}}`, items, declared)
}

func (converse) said(s Turn) raw {
	calls := each(s.made(), func(c Call) raw {
		return jsonf(`{"toolUse":{"toolUseId":%s,"name":%s,"input":%s}}`, c.ID, c.Tool, c.object())
	})
	return jsonf(`{"role":"assistant","content":%s}`, append(when(s.Text != "", jsonf(`{"text":%s}`, s.Text)), calls...))
}

func (c converse) Reply(s Turn) raw {
	return jsonf(`{"output":{"message":%s},"stopReason":%s}`, c.said(s), pick(len(s.Calls) > 0, "tool_use", "end_turn"))
}

func (converse) Read(reply gjson.Result) Turn {
	content := reply.Get("output.message.content")
	s := Turn{Text: joined(content.Get("#.text"))}
	for _, c := range content.Get("#.toolUse").Array() {
		s.Calls = append(s.Calls, readCall(c.Get("toolUseId"), c.Get("name"), c.Get("input").Raw))
	}
	return s
}
