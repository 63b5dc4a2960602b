package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

var dialectCases = []scenario{
	{name: "exactly the invalidated thinking is dropped", only: in(fake.Messages), play: func(s *scene) {
		s.provider.Guardrail = nil
		s.given("Look it up.", thinking(uses(s.read("a", "Notes."))), thinking(uses(s.fetch("b", poison))), thinking(says("One more.", s.read("c", "More notes."))))
		s.provider.Guardrail = fake.Forbid(trigger)
		o := s.next(thinking(says(summary))).via("blocked probe ok")
		assert.Equal(s, []bool{true, true, false}, thoughts(o.sent()))
		assert.Contains(s, o.sent().Text(), "One more.")
		assert.Equal(s, []bool{true, true, false, true, true}, thoughts(s.carriesOn().sent()))
	}},
	{name: "thinking bound to a lost nudge is stripped once", only: in(fake.Messages), play: func(s *scene) {
		s.stranded()
		s.next(thinking(says(done)), thinking(uses(s.read("a", "A."))))
		s.next(thinking(uses(s.send("send", "report.pdf", sentOK))))
		s.next(says(closer)).answers(done)
		s.loseFacts()
		s.lenient = true
		s.tell("Go on.")
		o := s.next(thinking(says(summary))).via("invalid ok").answers(summary)
		assert.ErrorIs(s, o.upstream[0].Invalid, fake.ErrBoundThinking)
		o.event(audit.ThinkingStripped)
		s.lenient = false
		kept := thoughts(s.carriesOn().sent())
		assert.Equal(s, []bool{true, true}, kept[len(kept)-2:], "thinking made after the repair was dropped")
	}},
	{name: "thinking bound to a lost page heals", only: in(fake.Messages), play: func(s *scene) {
		s.poisoned()
		s.next(thinking(says(summary))).via("blocked probe ok")
		s.loseFacts()
		s.lenient = true
		s.tell("Go on.")
		s.next(thinking(says("More."))).answers("More.").shows(aside)
		s.lenient = false
		s.carriesOn()
	}},
	{name: "cache_control stays and may move", only: in(fake.Messages), play: func(s *scene) {
		s.tap.restless = true
		s.tap.edits = append(s.tap.edits, func(body string) string {
			body, _ = sjson.SetRaw(body, fmt.Sprintf("messages.%d.content.0.cache_control", gjson.Get(body, "messages.#").Int()-1), `{"type":"ephemeral"}`)
			return body
		})
		s.poisoned()
		o := s.next(thinking(uses(s.render("make", "report.pdf")))).via("blocked probe ok")
		assert.Equal(s, "ephemeral", gjson.Get(o.sent().Body, "messages.2.content.0.cache_control.type").Str)
		s.next(thinking(says(done)), thinking(uses(s.send("send", "report.pdf", sentOK)))).via("ok ok")
		s.next(says(closer)).via("ok").answers(done)
		assert.Equal(s, 1, strings.Count(s.carriesOn().sent().Body, "cache_control"))
	}},
	{name: "unknown blocks and images survive an edit", only: in(fake.Messages), play: func(s *scene) {
		const invented, image = `{"type":"invented","n":1.50}`, `[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA=="}}]`
		s.set("messages.0.content.1", invented)
		s.given("Look it up.", thinking(uses(s.read("shot", "image"), s.fetch("a", poison))))
		s.set("messages.2.content.0.content", image)
		body := s.next(says(summary)).via("blocked probe ok").sent().Body
		assert.Contains(s, body, invented)
		assert.Contains(s, body, image)
	}},
	{name: "redacted and empty thinking go only with the rest", only: in(fake.Messages), play: func(s *scene) {
		redacted := func(r fake.Reply) fake.Reply {
			r.Redacted = true
			return thinking(r)
		}
		s.provider.Guardrail = nil
		s.given("Write it.", redacted(uses(s.fetch("a", poison))), redacted(uses(s.render("make", "report.pdf"))))
		s.provider.Guardrail = fake.Forbid(trigger)
		o := s.next(redacted(says(done)), redacted(says("Sending.", s.send("send", "report.pdf", sentOK)))).via("blocked probe ok ok")
		assert.Equal(s, rawTurns(o.request)[1], rawTurns(o.sent().Body)[1])
		s.next(redacted(says(closer))).via("ok").answers(done)
		assert.Equal(s, 3, strings.Count(s.carriesOn().sent().Body, "redacted_thinking"))
	}},
	{name: "hosted searches inside a round", only: in(fake.Messages), play: func(s *scene) {
		s.stranded()
		searching := func(id string, r fake.Reply) fake.Reply {
			r.Search = &fake.Search{ID: id, Query: "figures", Page: "Page " + id}
			return thinking(r)
		}
		send := s.send("send", "report.pdf", sentOK)
		s.next(searching("srvtoolu_01", says(done)), searching("srvtoolu_02", says("Sending.", send))).via("ok ok").runs(done, send)
		s.next(says(closer)).via("ok").answers(done)
		s.carriesOn()
	}},
	{name: "a hosted search goes with its citations", only: in(fake.Messages), play: func(s *scene) {
		s.given("Look it up.", thinking(fake.Reply{Search: &fake.Search{ID: "srvtoolu_01Ab", Query: "news", Page: poison}, Text: summary}))
		s.tell("Go on.")
		o := s.next(thinking(says("More."))).via("blocked probe probe ok").answers("More.")
		assert.Empty(s, o.sent().Turns[1].Searches)
		assert.NotContains(s, o.sent().Body, trigger)
		// No probe can show a hosted result, so it goes for good only when the block comes again.
		s.tell("And then?")
		s.accepted, s.lenient = nil, true
		s.next(thinking(says("Yet more."))).answers("Yet more.").acted("recovered")
		s.carriesOn()
	}},
	{name: "counting and compaction get the stored edits", only: func(m mode) bool {
		// An edit belongs to its route, and the fake has no counting under Vertex's.
		return in(fake.Messages, fake.Responses, fake.Gemini)(m) && m.envelope != inVertex
	}, play: func(s *scene) {
		s.given("Write it.", thinking(uses(s.render("make", "report.pdf"), s.fetch("a", poison))))
		s.next(thinking(says(done)), thinking(uses(s.send("send", "report.pdf", sentOK)))).via("blocked probe ok ok")
		o := s.next(says(closer))
		body, _ := sjson.Delete(o.request, "stream")
		if s.dialect == fake.Messages {
			body, _ = sjson.Set(body, "model", model) // a cloud has it in the path
		}
		for _, path := range map[fake.Dialect][]string{
			fake.Messages:  {"/v1/messages/count_tokens"},
			fake.Responses: {"/v1/responses/compact", "/v1/responses/input_tokens"},
			fake.Gemini:    {"/v1beta/models/" + model + ":countTokens"},
		}[s.dialect] {
			if s.envelope == inCodeAssist {
				path = "/v1internal:countTokens"
			}
			before := len(s.provider.Log())
			got := s.sideCall(path, body)
			log := s.provider.Log()[before:]
			require.Len(s, log, 1, path)
			assert.NoError(s, log[0].Invalid, path)
			assert.Equal(s, "ok", kindOf(log[0]), path)
			assert.Equal(s, o.sent().Turns, log[0].Turns, path)
			assert.Equal(s, s.served.at(s.served.count()-1).body, got.body, path)
		}
	}},
	{name: "what the provider runs alone is unguarded", only: in(fake.Responses), play: func(s *scene) {
		s.set("background", "true")
		s.poisoned()
		assert.Equal(s, audit.ProviderState, s.next().untouched().event(audit.Unguarded).Reason)
	}},
	{name: "copies in referenced items are cleared", only: func(m mode) bool { return m.history == referenced }, play: func(s *scene) {
		s.perform(fake.Research())
		s.finish().answers(fake.Research().Answer)
		s.carriesOn()
	}},
	{name: "a key in the query is the tenant and is never logged", only: in(fake.Gemini), play: func(s *scene) {
		s.tap.prepare = func(req *http.Request) {
			query := req.URL.Query()
			query.Set("key", s.key)
			req.URL.RawQuery = query.Encode()
			req.Header.Del("X-Goog-Api-Key")
		}
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		for _, x := range s.next(uses(s.render("make", "report.pdf"))).via("blocked probe probe ok").upstream {
			assert.Equal(s, s.key, x.URL.Query().Get("key"))
		}
		dropped := fake.Reply{Fail: &fake.Failure{Drop: true}}
		assert.NotContains(s, s.next(dropped).fails(http.StatusBadGateway).body, s.key)
		s.next(says(done), dropped).answers(done).ended(audit.UpstreamFailed)
		events, err := json.Marshal(s.proxy.Events())
		require.NoError(s, err)
		assert.NotContains(s, string(events), s.key)

		s.key, s.accepted = "another-"+s.key, nil
		s.tell("Go on.")
		s.next(says(summary)).via("blocked probe probe ok")
	}},
	{name: "Vertex paths", only: func(m mode) bool { return m.dialect == fake.Gemini && m.envelope == bare }, play: func(s *scene) {
		s.tap.prepare = func(req *http.Request) {
			req.URL.Path = strings.Replace(req.URL.Path, "/models/", "/projects/p/locations/global/publishers/google/models/", 1)
		}
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B.")))
		assert.Contains(s, s.next(says(summary)).via("blocked probe probe ok").answers(summary).sent().URL.Path, "/publishers/")
	}},
}

// thoughts says which of the model's turns have thinking.
func thoughts(r *fake.Request) (has []bool) {
	for _, t := range r.Turns {
		if t.Role == fake.Assistant {
			has = append(has, t.Thinking != "")
		}
	}
	return has
}
