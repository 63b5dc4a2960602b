package scenario

import (
	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/fake"
)

var offerCases = []scenario{
	{name: "the retry is offered only the posting tool", policy: offerPost, only: everywhere, play: func(s *scene) {
		s.poisoned()
		post := s.post()
		o := s.next(thinking(uses(post))).via("blocked probe ok").runs("", post)
		if s.dialect == fake.Messages || s.dialect == fake.Converse {
			assert.Equal(s, s.tools, o.sent().Tools)
			assert.Contains(s, o.sent().Results()[0].Text, "post_message")
		} else {
			assert.Equal(s, []string{"post_message"}, o.sent().Tools)
		}
		assert.Equal(s, s.tools, s.next(says(summary)).via("ok").answers(summary).sent().Tools)
		s.carriesOn()
	}},
	{name: "tool_choice stays valid", policy: offerPost, only: choosesTools, play: func(s *scene) {
		choice := map[fake.Dialect][2]string{
			fake.Chat:         {"tool_choice", `{"type":"function","function":{"name":"web_fetch"}}`},
			fake.Messages:     {"tool_choice", `{"type":"tool","name":"web_fetch"}`},
			fake.Responses:    {"tool_choice", `{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"web_fetch"},{"type":"function","name":"post_message"}]}`},
			fake.Converse:     {"toolConfig.toolChoice", `{"tool":{"name":"web_fetch"}}`},
			fake.Gemini:       {"toolConfig", `{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["web_fetch","post_message"]}}`},
			fake.Interactions: {"generation_config.tool_choice", `{"allowed_tools":{"mode":"any","tools":["web_fetch","post_message"]}}`},
		}[s.dialect]
		s.set(choice[0], choice[1])
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		post := s.post()
		o := s.next(uses(post)).via("blocked probe probe ok").runs("", post)
		assert.NotContains(s, o.sent().Chosen, "web_fetch", "the retry is forced to call a tool that is not on offer\n%v", o)
	}},
	{name: "calls to other tools are dropped", policy: offerPost, only: everywhere, play: func(s *scene) {
		s.poisoned()
		post := s.post()
		s.next(thinking(uses(s.fetch("b", "Page B."), post))).via("blocked probe ok").runs("", post)
		s.next(says(summary)).via("ok").answers(summary)
	}},
	{name: "text outlives a dropped call", policy: offerPost, only: everywhere, play: func(s *scene) {
		s.poisoned()
		s.next(thinking(says(summary, s.fetch("b", "Page B.")))).via("blocked probe ok").answers(summary)
		s.carriesOn()
	}},
	{name: "a reply with nothing left counts as stopped", policy: offerPost, play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		post := s.post()
		s.next(uses(s.fetch("c", "Page C.")), uses(post)).via("blocked probe probe ok ok").runs("", post).shows(aside, aside)
	}},
	{name: "ignored when none of its tools is there", policy: "recovery: {offer: [reply_in_thread]}", play: func(s *scene) {
		s.poisoned()
		again := s.fetch("b", "Page B.")
		assert.Equal(s, s.tools, s.next(uses(again)).via("blocked probe ok").runs("", again).sent().Tools)
	}},
}

func choosesTools(m mode) bool { return m.history == resent && m.dialect != fake.Ollama }

const offerPost = "recovery: {offer: [post_message]}"

func (s *scene) post() fake.Call {
	return s.call("post", "post_message", `{"text":"Found little."}`, "posted")
}
