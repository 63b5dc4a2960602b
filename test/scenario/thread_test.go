package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

// TestThreads is of Responses with `conversation`, where the provider keeps all that it is sent and says.
func TestThreads(t *testing.T) {
	t.Parallel()
	for _, c := range threadCases {
		c.only = in(fake.Responses)
		t.Run(c.name, c.run)
	}
}

// inThread makes one request that brings only what is new. The usual checks are of a history that the runtime holds.
func (s *scene) inThread(replies ...fake.Reply) *outcome {
	s.Helper()
	if len(s.tap.edits) == 0 {
		s.set("conversation", `{"id":"conv_1"}`)
		s.set("store", "true")
	}
	s.script(replies...)
	logged, served := len(s.provider.Log()), s.served.count()
	o := &outcome{scene: s, proxy: s.proxy}
	o.reply, o.err = s.runtime.complete(s.ctx)
	o.traffic, o.upstream, o.first = s.tap.last(), s.provider.Log()[logged:], s.served.at(served)
	s.runtime.(*responsesRuntime).items = nil
	for _, c := range o.Calls {
		s.runtime.report([]fake.Result{{ID: c.ID, Text: s.execute(c)}})
	}
	return o
}

var threadCases = []scenario{
	{name: "a clean run is untouched, and never nudged", policy: allEnforcing, play: func(s *scene) {
		s.tell("Write the report.")
		s.inThread(thinking(uses(s.render("make", "report.pdf")))).untouched()
		s.inThread(says(done)).untouched()
	}},
	{name: "a denial is the call's result, and nothing is sent twice", policy: gateOn, play: func(s *scene) {
		s.tell(fixIt)
		test := s.test("ok")
		o := s.inThread(thinking(says("Both.", deniedCall("a"), s.read("b", "Notes."))), thinking(uses(test)))
		require.Len(s, o.via("ok ok").refusals(2).succeeded().Calls, 1)
		assert.Equal(s, fixIt, o.sent().Turns[0].Text)
		assert.Len(s, o.sent().Turns, 3)
		s.inThread(says(summary)).untouched()
	}},
	{name: "a question goes up once, with the result that its call lacks", policy: gateOn, play: func(s *scene) {
		s.tell(fixIt)
		s.inThread(thinking(says("Starting over.", resetCall("a")))).via("ok").questioned()
		s.tell("Yes")
		again := s.call("again", "bash", resetCall("a").Args, "HEAD is now at 1a2b3c")
		o := s.inThread(uses(again)).via("ok").refusals(1).runs("", again)
		assert.Contains(s, o.sent().Turns[3].Text, hardReset)
		s.inThread(says(summary)).untouched()
		s.tell("Thanks.")
		s.inThread(uses(resetCall("a"))).via("ok").questioned()
	}},
	{name: "a model that insists leaves no call open", policy: gateOn, play: func(s *scene) {
		s.tell(fixIt)
		s.inThread(uses(deniedCall("a")), uses(deniedCall("b")), uses(deniedCall("c")), uses(deniedCall("d"))).stopped()
		s.tell("Go on.")
		s.inThread(says(summary)).via("ok").answers(summary).refusals(4)
	}},
	{name: "results that the runtime has lost are added, once", policy: gateOn, play: func(s *scene) {
		s.tell("Look it up.")
		s.inThread(uses(s.fetch("a", "Page A."), s.read("b", "Notes."))).untouched()
		s.runtime.(*responsesRuntime).items = nil
		s.tell("Go on.")
		s.inThread(uses(deniedCall("c")), says(summary)).via("invalid invalid ok ok").answers(summary).event(audit.Repaired)
		s.tell("Thanks.")
		assert.Equal(s, []string{unfinished, unfinished}, shown(s.inThread(says(summary)).untouched().sent())[:2])
	}},
	{name: "a block is passed on, and counted", play: func(s *scene) {
		s.tell("Look it up.")
		s.inThread(uses(s.fetch("a", poison))).untouched()
		assert.Equal(s, audit.ProviderState, s.inThread().untouched().event(audit.Unguarded).Reason)
	}},
}
