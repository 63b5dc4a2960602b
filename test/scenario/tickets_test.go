package scenario

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

func TestRounds(t *testing.T) {
	for group, cases := range map[string][]scenario{"tickets": ticketCases, "live": liveCases, "waits": waitCases} {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			for _, c := range cases {
				t.Run(c.name, c.run)
			}
		})
	}
}

func ticketless(m mode) bool { return m.noIDs }

// resending is for runtimes that hold the history, and its tickets.
func resending(m mode) bool { return m.history == resent && !m.noIDs }

// twin returns another user of the same key, in front of the same stop turn.
func (s *scene) twin() *scene {
	other := s.another()
	other.given("Write the report.", uses(numbered(other.render("make", "report.pdf"))))
	return other
}

var ticketCases = []scenario{
	{name: "a refreshed token", only: func(m mode) bool { return !m.noIDs && m.history != referenced }, play: func(s *scene) {
		s.nudged(sendFailed)
		s.key = "refreshed-" + s.key
		if s.history == chained && s.stream {
			// The stream gave out the stop turn's id, and only the old token leads from that to the call.
			s.lenient, s.lostFacts, s.accepted = true, true, nil
			s.next(says(closer)).via("invalid ok").answers(done)
			return
		}
		again := s.send("again", "report.pdf", sentOK)
		s.next(uses(again)).via("ok").runs("", again)
		s.key = "again-" + s.key
		s.next(says(closer)).via("ok").answers(done)
	}},
	{name: "a clock in the system prompt and a shortened first message", only: resending, play: func(s *scene) {
		s.given("Write the report.", uses(s.render("make", "report.pdf")))
		s.next(says(done), uses(s.send("send", "report.pdf", sentOK))).via("ok ok")
		s.system += " It is noon."
		s.rewrite("Write the report.", "Earlier turns are gone. Write the report.")
		assert.Contains(s, s.next(says(closer)).via("ok").answers(done).sent().Text(), done)
	}},
	{name: "a runtime that strips and extends ids", only: resending, play: func(s *scene) {
		id := s.nudged(sentOK).Calls[0].ID
		assert.True(s, strings.HasPrefix(id, "call_") && len(id) <= 64, id)
		s.rewrite(id, strings.ReplaceAll(id, "_", "")+"x9")
		o := s.next(says(closer)).via("ok").answers(done)
		assert.Equal(s, "call_Xq7Lm2Pa9Zk4Rt_send", o.sent().Results()[1].ID, "upstream did not get its own id back")
	}},
	{name: "strangers with the same history and ids", only: resending, play: func(s *scene) {
		early, mine, late := s.twin(), s.twin(), s.twin()
		send := func(c *scene) fake.Reply { return uses(numbered(c.send("send", "report.pdf", sentOK))) }
		early.next(send(early)).untouched()
		mine.next(says(done), send(mine)).via("ok ok")
		late.next(send(late)).untouched()
		early.next(says("Sent.")).untouched()
		late.next(says("Sent.")).untouched()
		mine.next(says(closer)).answers(done)
	}},
	{name: "with no ticket, a twin gets only its own answer", only: ticketless, play: func(s *scene) {
		early, mine, late := s.twin(), s.twin(), s.twin()
		early.next(uses(early.send("send", "report.pdf", sentOK))).untouched()
		mine.next(says(done), uses(mine.send("send", "report.pdf", sentOK))).via("ok ok")
		late.next(says("Mine."), uses(late.send("send", "report.pdf", sentOK))).via("ok ok")
		early.next(says("Sent.")).untouched()
		mine.next(says(closer)).answers(done)
		late.next(says(closer)).answers("Mine.")
	}},
	{name: "a runtime that gives calls ids of its own", only: resending, play: func(s *scene) {
		id := s.nudged(sentOK).Calls[0].ID
		s.rewrite(id, "call_own_2")
		assert.Contains(s, s.next(says(closer)).via("ok").answers(done).sent().Text(), "have not reached the user")
	}},
	{name: "with no ticket, any context tells callers apart", only: ticketless, play: func(s *scene) {
		for i, differ := range []func(*scene){
			func(c *scene) { c.set("cachedContent", `"cachedContents/theirs"`) },
			func(c *scene) { c.tap.header.Set("X-Auth-Token", "theirs") },
			func(c *scene) { c.tap.header.Set("Cookie", "id=theirs") },
		} {
			s.key += fmt.Sprint(i)
			mine, other := s.twin(), s.twin()
			differ(other)
			mine.next(says(done), uses(mine.send("send", "report.pdf", sentOK))).via("ok ok")
			other.next(uses(other.send("send", "report.pdf", sentOK))).untouched()
			other.next(says("Sent.")).untouched()
			mine.next(says(closer)).answers(done)
		}
	}},
	{name: "with no ticket, a declared conversation needs only its run", only: ticketless, play: func(s *scene) {
		s.tap.header.Set(conversationHeader, "chat-1")
		s.nudged(sentOK)
		s.system += " It is noon."
		s.tap.restless = s.dialect == fake.Ollama // its system prompt is one of its turns
		o := s.next(says(closer)).answers(done)
		assert.Equal(s, "chat-1", o.header.Get(conversationHeader))
	}},
	{name: "with no ticket, a changed history still ends with the answer", only: ticketless, play: func(s *scene) {
		s.nudged(sentOK)
		s.system, s.accepted = s.system+" It is noon.", nil
		s.next(says(closer)).answers(done)
	}},
	{name: "a lost store costs no answer", only: resending, play: func(s *scene) {
		s.nudged(sentOK)
		s.loseFacts()
		s.next(says(closer)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "regenerating never gives the old answer", play: func(s *scene) {
		for i, answer := range []string{done, "A second try."} {
			c := s.twin()
			o := c.next(says(answer), uses(numbered(c.send("send", "report.pdf", sentOK))))
			if len(o.Calls) > 0 {
				o = c.next(says(closer))
			}
			assert.Equal(s, answer, o.stopped().Text, i)
		}
	}},
	{name: "a side request in mid-round", only: func(m mode) bool { return m.dialect == fake.Chat && !m.stream }, play: func(s *scene) {
		s.nudged(sentOK)
		o := s.next(says(closer))
		body, _ := sjson.Delete(o.request, "tools")
		s.script(says("A title"))
		assert.Contains(s, s.sideCall("/v1/chat/completions", body).body, "A title")
	}},
	{name: "a round that goes on in another dialect", only: func(m mode) bool { return m.dialect == fake.Responses && m.history == resent && !m.stream }, play: func(s *scene) {
		id := s.nudged(sentOK).Calls[0].ID
		s.script(says(closer))
		got := s.sideCall("/v1/chat/completions", fmt.Sprintf(`{"model":%q,"tools":[{"type":"function","function":{"name":"send_attachments"}}],"messages":[
			{"role":"user","content":"Write the report."},
			{"role":"assistant","tool_calls":[{"id":%[2]q,"type":"function","function":{"name":"send_attachments","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":%[2]q,"content":"sent"}]}`, model, id))
		log := s.provider.Log()
		require.NoError(s, log[len(log)-1].Invalid)
		assert.Len(s, log[len(log)-1].Turns, 3)
		assert.Equal(s, done, gjson.Get(got.body, "choices.0.message.content").Str)
	}},
	{name: "a restored answer keeps its citations", only: in(fake.Messages), play: func(s *scene) {
		s.stranded()
		cited := says(done)
		cited.Search = &fake.Search{ID: "srvtoolu_01", Query: "figures", Page: "A page."}
		s.next(thinking(cited), uses(s.send("send", "report.pdf", sentOK))).via("ok ok")
		assert.Contains(s, s.next(says(closer)).answers(done).body, "web_search_result_location")
		s.carriesOn()
	}},
	{name: "one stranger's sweep leaves another's page alone", only: in(fake.Chat, fake.Gemini), play: func(s *scene) {
		open := func(c *scene) { c.given("hi", uses(numbered(c.fetch("a", "Page A.")))) }
		open(s)
		s.provider.Guardrail = fake.Forbid("Page A.", "Page B.")
		s.next(uses(numbered(s.fetch("b", "Page B."))))
		s.next(says(summary)).answers(summary).shows(aside, aside)
		other := s.another()
		open(other)
		assert.Empty(s, other.next(says(summary)).untouched().header.Get(conversationHeader))
	}},
	{name: "strangers share no budget", policy: "budget: {per_conversation: 1}", only: in(fake.Chat, fake.Gemini), play: func(s *scene) {
		for i := range 3 {
			c := s.another()
			c.given("hi", uses(numbered(c.read("a", "Notes."))), uses(numbered(c.render(fmt.Sprint("make", i), "report.pdf"))))
			c.next(says(done), uses(c.send("send", "report.pdf", sentOK))).via("ok ok")
		}
	}},
	{name: "one id for a whole conversation", only: everywhere, play: func(s *scene) {
		first := s.nudged(sentOK).event(audit.FinalNudge).Conversation
		require.NotEmpty(s, first)
		assert.Equal(s, first, s.next(says(closer)).header.Get(conversationHeader))
		s.tell("Thanks.")
		assert.Equal(s, first, s.next(says(summary)).header.Get(conversationHeader))
	}},
}
