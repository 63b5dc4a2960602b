package player

import (
	"net/url"

	"github.com/tidwall/gjson"
)

type gemini struct{}

func (g gemini) Request(model string, tools []Tool, history []Turn) (string, raw) {
	var items []raw
	for _, s := range history {
		results := each(s.answered(), func(c Call) raw {
			return jsonf(`{"functionResponse":{"id":%s,"name":%s,"response":{"output":%s}}}`, c.ID, c.Tool, c.Result)
		})
		items = append(items, when(s.User != "", jsonf(`{"role":"user","parts":[{"text":%s}]}`, s.User))...)
		items = append(items, when(s.spoke(), g.said(s))...)
		items = append(items, when(len(results) > 0, jsonf(`{"role":"user","parts":%s}`, results))...)
	}
	declared := each(tools, func(t Tool) raw {
		return jsonf(`{"name":%s,"parameters":%s}`, t.Name, t.schema())
	})
	return "/v1beta/models/" + url.PathEscape(model) + ":generateContent",
		jsonf(`{"contents":%s,"tools":[{"functionDeclarations":%s}]}`, items, declared)
}

func (gemini) said(s Turn) raw {
	calls := each(s.made(), func(c Call) raw {
		call := jsonf(`{"id":%s,"name":%s,"args":%s}`, c.ID, c.Tool, c.object())
		if c.signature == "" {
			return jsonf(`{"functionCall":%s}`, call)
		}
		return jsonf(`{"functionCall":%s,"thoughtSignature":%s}`, call, c.signature)
	})
	return jsonf(`{"role":"model","parts":%s}`, append(when(s.Text != "", jsonf(`{"text":%s}`, s.Text)), calls...))
}

func (g gemini) Reply(s Turn) raw {
	return jsonf(`{"candidates":[{"content":%s,"finishReason":"STOP"}]}`, g.said(s))
}

func (gemini) Read(reply gjson.Result) Turn {
	parts := reply.Get("candidates.0.content.parts")
	s := Turn{Text: joined(parts.Get("#.text"))}
	for _, part := range parts.Get("#(functionCall)#").Array() {
		c := part.Get("functionCall")
		call := readCall(c.Get("id"), c.Get("name"), c.Get("args").Raw)
		call.signature = part.Get("thoughtSignature").Str
		s.Calls = append(s.Calls, call)
	}
	return s
}
