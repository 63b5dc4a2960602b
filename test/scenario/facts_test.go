package scenario

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/session"
)

const conversationHeader = "X-Turnguard-Conversation"

var factCases = []scenario{
	{name: "tenants share nothing", play: func(s *scene) {
		s.tap.header.Set(conversationHeader, "shared")
		s.poisoned()
		s.next(says(summary)).via("blocked probe ok")
		other := s.stranger()
		other.tap.header.Set(conversationHeader, "shared")
		other.provider.Guardrail = nil
		other.poisoned()
		other.next(says(summary)).untouched()
	}},
	{name: "another tenant never gets a hidden turn", session: "tenant_header: X-Team", play: func(s *scene) {
		s.tap.header.Set("X-Team", s.key)
		s.nudged(sentOK)
		s.tap.header.Set("X-Team", "another-"+s.key)
		s.accepted, s.lenient, s.lostFacts = nil, true, true
		last := done
		if s.noIDs {
			last = closer // with no ticket, only the store marks an answer
		}
		assert.NotContains(s, s.next(says(closer)).answers(last).sent().Text(), "have not reached the user")
	}},
	{name: "tenant_header outlives a token", session: "tenant_header: X-Team", play: func(s *scene) {
		s.tap.header.Set("X-Team", s.key)
		s.nudged(sentOK)
		s.key = "rotated"
		s.next(says(closer)).via("ok").answers(done)
	}},
	{name: "a subagent with the same id is left alone", play: func(s *scene) {
		s.tap.header.Set(conversationHeader, "shared")
		s.nudged(sentOK)
		sub := s.another()
		sub.given("Check the figures.", uses(sub.read("a", "A.")), says("They add up."))
		s.next(says(closer)).answers(done)
	}},
	{name: "a runtime's own id outlives the first message", play: func(s *scene) {
		s.tap.header.Set("X-Claude-Code-Session-Id", "7f3c")
		s.given("Look it up.", uses(s.fetch("a", poison)))
		s.next(says(summary)).via("blocked probe ok")
		s.rewrite("Look it up.", "Shortened. Look it up.")
		s.carriesOn().shows(aside)
	}},
	{name: "a reused call id does not spread an edit", play: func(s *scene) {
		s.given("Look it up.", uses(numbered(s.fetch("a", poison))))
		s.next(uses(numbered(s.fetch("b", "Page B.")))).via("blocked probe ok")
		s.next(says(summary)).via("ok").shows(aside, "Page B.")
	}},
	{name: "a reused call id never shows one user another's answer", play: func(s *scene) {
		s.given("Write the report.", uses(numbered(s.render("make", "report.pdf"))))
		s.next(says(done), uses(numbered(s.send("send", "report.pdf", sentOK)))).via("ok ok")
		other := s.another()
		other.system = "You work for somebody else."
		other.given("Write the report.", uses(numbered(other.render("make", "report.pdf"))),
			uses(numbered(other.send("send", "report.pdf", sentOK))), says("Sent."))
		s.next(says(closer)).answers(done)
	}},
	{name: "a repeated request gets the same answer", play: func(s *scene) {
		s.nudged(sentOK)
		first := s.next(says(closer)).answers(done)
		s.script(says("Once more."))
		again := s.sideCall(first.upstream[0].URL.RequestURI(), first.request)
		assert.Contains(s, again.body, "quarters")
		log := s.provider.Log()
		assert.Equal(s, first.sent().Body, log[len(log)-1].Body)
	}},
	{name: "a runtime that writes its JSON another way", play: func(s *scene) {
		s.given("Write it.", thinking(uses(s.render("make", "report.pdf"), s.fetch("a", poison+" é"))))
		s.next(thinking(says(done)), thinking(uses(s.send("send", "report.pdf", sentOK)))).via("blocked probe ok ok")
		s.tap.restless = true
		s.tap.edits = append(s.tap.edits, func(body string) string {
			body = strings.NewReplacer("é", `\u00e9`, `\"ids\":[`, `\"ids\": [`).Replace(body)
			return gjson.Get(body, `@pretty:{"sortKeys":true}`).Raw
		})
		s.next(says(closer)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "a runtime that prunes old results", only: func(m mode) bool { return m.history == resent && !m.noIDs }, play: func(s *scene) {
		s.given("Write it.", uses(s.read("old", "A long listing.")), uses(s.render("make", "report.pdf"), s.fetch("a", poison)))
		s.next(says(done), uses(s.send("send", "report.pdf", sentOK))).via("blocked probe ok ok")
		s.rewrite("A long listing.", "[Old tool result content cleared]")
		s.next(says(closer)).via("ok").answers(done)
	}},
	{name: "a lost page is set aside again", play: func(s *scene) {
		s.poisoned()
		s.next(says(summary)).via("blocked probe ok")
		s.loseFacts()
		s.tell("Go on.")
		s.next(says("More.")).via("blocked probe ok").answers("More.")
		s.carriesOn()
	}},
	{name: "a lost nudge does not kill the conversation", only: everywhere, play: func(s *scene) {
		s.nudged(sentOK)
		s.loseFacts()
		s.lenient = true
		if o := s.next(thinking(says(closer))); s.history == resent && !s.noIDs {
			o.answers(done)
		} else {
			o.answers(closer)
		}
		s.lenient = false
		s.carriesOn()
	}},
	{name: "facts lost after a round do not kill the conversation", only: everywhere, play: func(s *scene) {
		s.nudged(sentOK)
		s.next(says(closer)).answers(done)
		s.loseFacts()
		s.lenient = true
		s.tell("Go on.")
		s.next(thinking(says(summary))).answers(summary)
		s.lenient = false
		s.carriesOn()
	}},
	{name: "a panic costs the user nothing", play: func(s *scene) {
		s.proxy = servertest.StartWithStore(s.T, s.stage.config, panicking{session.NewMemory(session.Options{})})
		s.stranded()
		assert.Equal(s, audit.Panic, s.next(says(done)).untouched().event(audit.Unguarded).Reason)
	}},
	{name: "a restart in mid-round", redis: true, only: everywhere, play: func(s *scene) {
		s.proxy = s.replica()
		s.nudged(sentOK)
		s.proxy.Stop()
		s.proxy = s.replica()
		s.next(says(closer)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "two replicas take turns", redis: true, only: everywhere, play: func(s *scene) {
		replicas := []*servertest.Proxy{s.proxy, s.replica()}
		next := func(replies ...fake.Reply) *outcome {
			replicas[0], replicas[1] = replicas[1], replicas[0]
			s.proxy = replicas[0]
			return s.next(replies...)
		}
		s.poisoned()
		next(thinking(uses(s.render("make", "report.pdf")))).via("blocked probe ok")
		next(thinking(says(done)), thinking(uses(s.send("send", "report.pdf", sentOK)))).via("ok ok")
		next(says(closer)).via("ok").answers(done)
		for i := range 2 {
			s.tell(fmt.Sprint("Question ", i))
			next(thinking(says(summary))).via("ok").answers(summary)
		}
	}},
	{name: "giving up holds on every replica", redis: true, play: func(s *scene) {
		s.hopeless()
		s.next().via("blocked probe blocked").gaveUp()
		s.proxy = s.replica()
		s.next().via("blocked").asItCame()
	}},
	{name: "a round that cannot be stored goes on", redis: true, only: resending, play: func(s *scene) {
		s.stage.redis.Set("min-replicas-to-write", "0")
		s.proxy = s.replica()
		s.stranded()
		send := pausing(uses(s.send("send", "report.pdf", sentOK)), fake.Headers, func(context.Context) {
			s.stage.redis.Set("min-replicas-to-write", "1")
		})
		s.next(says(done), send).via("ok ok").runs(done, send.Calls...)
		s.accepted, s.lostFacts = nil, true
		s.next(says(closer)).answers(done)
	}},
	{name: "clean replies write nothing", redis: true, play: func(s *scene) {
		s.given("Hello.", says("Hello."))
		s.given("Look it up.", uses(s.fetch("a", "Page A.")), says(summary))
		assert.Empty(s, s.stage.redis.Client.Keys(s.ctx, "*").Val())
	}},
	{name: "with Redis down the answer goes out", redis: true, only: func(m mode) bool { return m.history == resent || m.history == chained }, play: func(s *scene) {
		s.stage.redis.Kill()
		s.stranded()
		o := s.next(says(done), uses(s.send("send", "report.pdf", sentOK))).succeeded()
		assert.Equal(s, done, o.Text)
		assert.Equal(s, audit.StoreError, o.event(audit.Unguarded).Reason)
	}},
}

// panicking stands for a fault in the guarding of a request.
type panicking struct{ session.Store }

func (panicking) Recall(context.Context, ...fact.Key) ([][]fact.Fact, error) { panic("a fault") }

// numbered gives a call the id that some servers give to every call.
func numbered(c fake.Call) fake.Call {
	c.ID = "call_0"
	return c
}

// sideCall sends body to path with the headers of the runtime's last request, outside the conversation.
func (s *scene) sideCall(path, body string) traffic {
	s.Helper()
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.baseURL()+path, strings.NewReader(body))
	assert.NoError(s, err)
	t := &tap{header: s.tap.sentHeader}
	if resp, err := t.RoundTrip(req); assert.NoError(s, err) {
		resp.Body.Close()
	}
	return t.last()
}
