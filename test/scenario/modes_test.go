package scenario

import (
	"fmt"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/audit"
)

const (
	shadow = "recovery: {mode: shadow}, delivery: {mode: shadow}, claims: {mode: shadow}, repair: {mode: shadow}"
	off    = "recovery: {mode: off}, delivery: {mode: off}, claims: {mode: off}, repair: {mode: off}, finish: {mode: off}, gate: {mode: off}"
)

var modeCases = []scenario{
	{name: "shadow audits and changes nothing", policy: shadow, only: everywhere, play: func(s *scene) {
		s.poisoned()
		assert.Equal(s, "shadow", s.next().untouched().event(audit.GuardBlock).Mode)
		other := s.another()
		other.stranded()
		o := other.next(says(falseClaim)).untouched()
		assert.Equal(s, "shadow", o.event(audit.FinalNudge).Mode)
		if s.history != chained {
			assert.Equal(s, "shadow", o.event(audit.FindingMade).Mode)
		}
	}},
	{name: "off does nothing", policy: off, only: everywhere, play: func(s *scene) {
		s.poisoned()
		s.next().untouched()
		other := s.another()
		other.stranded()
		other.next(says(falseClaim)).untouched()
		assert.Empty(s, s.proxy.Events())
	}},
	{name: "claims is in shadow by default", play: func(s *scene) {
		s.edited()
		assert.Equal(s, "shadow", s.next(says(falseClaim)).untouched().event(audit.FindingMade).Mode)
	}},
	{name: "shadow replays edits and finishes a round", later: shadow, only: everywhere, play: survivesPolicyChange},
	{name: "off replays edits and finishes a round", later: off, only: everywhere, play: survivesPolicyChange},
	{name: "a new notice leaves old edits alone", later: "recovery: {notice: Gone.}", play: survivesPolicyChange},

	{name: "a conversation's budget", policy: "budget: {per_conversation: 2}", play: func(s *scene) {
		s.poisoned()
		s.next(uses(s.render("make", "report.pdf"))).via("blocked probe ok")
		assert.Equal(s, audit.OverBudget, s.next(says(done)).via("ok").asItCame().event(audit.Unguarded).Reason)
		other := s.another()
		other.stranded()
		other.nudges()
	}},
	{name: "probes count against the budget", policy: "budget: {per_conversation: 2}", play: func(s *scene) {
		s.given("Look it up.", uses(s.fetch("a", poison), s.fetch("b", "Page B."), s.fetch("c", "Page C."), s.fetch("d", "Page D.")))
		assert.LessOrEqual(s, len(s.next(says(summary)).upstream), 3)
	}},
	{name: "a tenant's budget", policy: "budget: {per_tenant_per_minute: 1}", play: func(s *scene) {
		// The minute may turn once while this runs, so the limit allows two recoveries in all.
		recovered := 0
		for i := range 4 {
			c := s.another()
			c.given(fmt.Sprint("Question ", i), uses(c.fetch("a", poison)))
			if o := c.next(says(summary)); o.err == nil {
				recovered++
			} else {
				o.via("blocked").asItCame()
			}
		}
		assert.Contains(s, []int{1, 2}, recovered)
		other := s.stranger()
		other.poisoned()
		other.next(says(summary)).answers(summary)
	}},
}

func survivesPolicyChange(s *scene) {
	s.given("Write it.", thinking(uses(s.render("make", "report.pdf"), s.fetch("a", poison))))
	s.next(thinking(says(done)), thinking(uses(s.send("send", "report.pdf", sentOK)))).via("blocked probe ok ok")
	s.switchPolicy()
	s.next(says(closer)).via("ok").answers(done)
	assert.Equal(s, aside, shown(s.carriesOn().sent())[1])
}
