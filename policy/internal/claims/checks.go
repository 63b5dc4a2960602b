package claims

import (
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// checkRules decide on "All tests pass".
var checkRules = []rule[*checkMatch]{{
	name: "check_owned_up", why: "the check failed, and the answer says so or claims only a part of it",
	applies: func(m *checkMatch) bool {
		partly := !m.Whole && (m.summary.Passed > 0 || m.summary.Failed > 0 && !m.summary.Counted)
		return m.outcome == tools.Failed && (!m.Passes || partly || m.answer.Failing()&m.Checks != 0)
	},
	example: "$ pytest => 2 failed, 10 passed ¶ The new tests pass.",
}, {
	name: "check_failed", why: "the newest result of the check shows a failure",
	applies: func(m *checkMatch) bool { return m.outcome == tools.Failed },
	flags: func(m *checkMatch) fault.Fault {
		return m.run.Blame(fault.Fault{Kind: "check_failed", Mendable: m.CanRun(m.Checks)})
	},
	example: "$ bun test | tail => 12 pass\n3 fail ¶ All tests pass.",
}, {
	name: "check_running", why: "the check has not ended",
	applies: func(m *checkMatch) bool {
		return m.outcome == tools.Running && m.Passes && m.run == m.Calls()[0] &&
			!prose.Has(strings.ToLower(m.reply.Text), "running")
	},
	flags: func(m *checkMatch) fault.Fault {
		return m.run.Blame(fault.Fault{Kind: "check_running", Mendable: true})
	},
	example: "$ npm test => Process running with session ID 41 ¶ All tests pass.",
}, {
	name: "wrong_count", why: "more tests are said to pass than the results count", applies: (*checkMatch).overcounts,
	flags: func(m *checkMatch) fault.Fault {
		return m.run.Blame(fault.Fault{Kind: "wrong_count", Detail: strconv.Itoa(m.summary.Passed)})
	},
	example: "$ pytest => 40 passed in 1s ¶ All 42 tests pass.",
}, {
	name: "check_passed", why: "the newest result of the check shows no failure",
	applies: func(m *checkMatch) bool { return m.run != nil },
	example: "$ git commit -m Fix => hook: 12 tests passed\n[main 7238eaa] Fix ¶ All 12 tests pass.",
}, {
	name: "check_out_of_sight", why: "it may have run where no result shows it",
	applies: func(m *checkMatch) bool {
		said := prose.Has(m.Request().Text, "passed", "passes", "passing", "green") && !m.edited()
		recalled := m.Request().Question != "" && len(m.ThisRun()) == 0 && m.Request().Asks
		return m.Single || said || recalled || m.saidBefore(m.Text) || m.OutOfSight() || m.Any(m.mayHaveRun) ||
			m.answer.Bulky && !m.CanRun(m.Checks)
	},
	example: "$ git commit -m Fix => [main 7238eaa] Fix ¶ Committed, and all tests pass.",
}, {
	name: "check_not_run", why: "nothing in sight can have run the check",
	flags: func(m *checkMatch) fault.Fault {
		return fault.Fault{Kind: "check_not_run", Mendable: m.CanRun(m.Checks)}
	},
	example: "tools: bash ¶ edit_file ¶ $ cat test_a.py ¶ All 12 tests pass.",
}}

// checkMatch is a claim about a check, with the call that decides it.
type checkMatch struct {
	*stopTurn
	*answer.Check
	run     *evidence.Call
	outcome tools.Outcome
	summary tools.Tests
}

func (s *stopTurn) matchCheck(check *answer.Check) *checkMatch {
	m := &checkMatch{stopTurn: s, Check: check}
	for _, c := range s.Calls() {
		if m.run != nil && m.run.Current && !c.Current {
			break
		}
		outcome, summary, found := m.resultIn(c.Parse())
		// An older pass stands if the newer try never reached the tests, or they are not those of the claim.
		if found && (m.run == nil || outcome == tools.Confirmed) {
			m.run, m.outcome, m.summary = c, outcome, summary
			if outcome != tools.Failed || m.Whole && summary.Failed > 0 {
				break
			}
		}
	}
	return m
}

// resultIn returns what a call's result shows of the claim's checks, whichever command printed it.
func (m *checkMatch) resultIn(c *evidence.Call) (outcome tools.Outcome, summary tools.Tests, found bool) {
	if c.Role == tools.Inert || c.Role == tools.Editor || c.Role == tools.Delegate || c.All.Watches {
		return tools.Unknown, summary, c.Role == tools.Delegate || c.All.Watches
	}
	named := c.Checks&m.Checks != 0 && c.Acts()
	if m.Checks&m.Tests != 0 {
		summary, found = tools.TestsIn(c.Output())
	}
	switch {
	case found && summary.Failed > 0:
		return tools.Failed, summary, named || c.Changes() // a log that was only read may be an old one
	case found:
		return tools.Confirmed, summary, true
	case named && c.Outcome() == tools.Running:
		return tools.Running, summary, true
	case named && !c.Worked() && (c.Role != tools.Shell || c.Last.Checks&m.Checks != 0):
		return tools.Failed, summary, true
	}
	speaks := c.Mentions("test") && prose.Has(c.Printed(), "pass", "ok", "success", "✓", "✅")
	return tools.Confirmed, summary, named || c.Changes() && c.Worked() &&
		(speaks || m.Checks&m.Tests == 0 && c.All.Script)
}

// mayHaveRun is true of any script, of the hooks of a commit or a push, and of a record that the answer cites.
// An interpreter's program is there to be read, so it must speak of a test, or start another.
func (m *checkMatch) mayHaveRun(c *evidence.Call) bool {
	if c.Parse().Role == tools.Interpreter {
		return m.Checks != m.Tests ||
			c.Mentions("test", "pytest", "unittest", "assert", "pass", "subprocess", "system", "!", "%")
	}
	return c.Role == tools.Opaque || c.All.Script || c.Runs() && c.Checks|c.Does&^m.Writes != 0 ||
		strings.Contains(strings.ToLower(c.Output()), strings.ToLower(m.Text))
}

// overcounts allows a count that any result holds, and any that all the summaries add up to.
func (m *checkMatch) overcounts() bool {
	total := 0
	return m.summary.Counted && m.Count > m.summary.Passed && m.run.Checks != 0 && !m.OutOfSight() &&
		!m.Any(func(c *evidence.Call) bool {
			for line := range strings.Lines(c.Output()) {
				tests, _ := tools.TestsIn(line)
				total += tests.Passed
			}
			return c.Role == tools.Delegate || total >= m.Count || strings.Contains(c.Output(), strconv.Itoa(m.Count))
		})
}
