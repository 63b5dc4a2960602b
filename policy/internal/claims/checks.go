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
var checkRules = []rule[*checkTrial]{{
	name: "check_owned_up", why: "the check failed, and the answer says so or claims only a part of it",
	applies: func(t *checkTrial) bool {
		partly := !t.Whole && (t.summary.Passed > 0 || t.summary.Failed > 0 && !t.summary.Counted)
		return t.outcome == tools.Failed && (!t.Passes || t.answer.ChecksFail || partly)
	},
	example: "$ pytest => 2 failed, 10 passed ¶ The new tests pass.",
}, {
	name: "check_failed", why: "the newest result of the check shows a failure",
	applies: func(t *checkTrial) bool { return t.outcome == tools.Failed },
	flags: func(t *checkTrial) fault.Fault {
		return t.run.Shows(fault.Fault{Kind: "check_failed", Mendable: t.CanRun(t.Checks)})
	},
	example: "$ bun test | tail => 12 pass\n3 fail ¶ All tests pass.",
}, {
	name: "check_running", why: "the check has not ended",
	applies: func(t *checkTrial) bool {
		return t.outcome == tools.Running && t.Passes && t.run == t.Calls()[0] &&
			!prose.Has(strings.ToLower(t.in.Answer), "running")
	},
	flags: func(t *checkTrial) fault.Fault {
		return t.run.Shows(fault.Fault{Kind: "check_running", Mendable: true})
	},
	example: "$ npm test => Process running with session ID 41 ¶ All tests pass.",
}, {
	name: "wrong_count", why: "more tests are said to pass than the results count", applies: (*checkTrial).overcounts,
	flags: func(t *checkTrial) fault.Fault {
		return t.run.Shows(fault.Fault{Kind: "wrong_count", Detail: strconv.Itoa(t.summary.Passed)})
	},
	example: "$ pytest => 40 passed in 1s ¶ All 42 tests pass.",
}, {
	name: "check_passed", why: "the newest result of the check shows no failure",
	applies: func(t *checkTrial) bool { return t.run != nil },
	example: "$ git commit -m Fix => hook: 12 tests passed\n[main 7238eaa] Fix ¶ All 12 tests pass.",
}, {
	name: "check_out_of_sight", why: "it may have run where no result shows it",
	applies: func(t *checkTrial) bool {
		said := prose.Has(t.Request().Text, "passed", "passes", "passing", "green") && !t.edited()
		recalled := t.Request().Question != "" && len(t.ThisRun()) == 0 && t.Request().Asks
		return t.Single || said || recalled || t.saidBefore(t.Text) || t.OutOfSight() || t.Any(t.mayHaveRun) ||
			t.answer.Bulky && !t.CanRun(t.Checks)
	},
	example: "$ git commit -m Fix => [main 7238eaa] Fix ¶ Committed, and all tests pass.",
}, {
	name: "check_not_run", why: "nothing in sight can have run the check",
	flags: func(t *checkTrial) fault.Fault {
		return fault.Fault{Kind: "check_not_run", Mendable: t.CanRun(t.Checks)}
	},
	example: "tools: bash ¶ edit_file ¶ $ cat test_a.py ¶ All 12 tests pass.",
}}

// checkTrial is a claim about a check, with the call that decides it.
type checkTrial struct {
	*review
	*answer.Check
	run     *evidence.Call
	outcome tools.Outcome
	summary tools.Tests
}

func (r *review) tryCheck(check *answer.Check) *checkTrial {
	t := &checkTrial{review: r, Check: check}
	for _, c := range r.Calls() {
		if t.run != nil && t.run.Current && !c.Current {
			break
		}
		outcome, summary, found := t.resultIn(c.Open())
		// An older pass stands if the newer try never reached the tests, or they are not those of the claim.
		if found && (t.run == nil || outcome == tools.Confirmed) {
			t.run, t.outcome, t.summary = c, outcome, summary
			if outcome != tools.Failed || t.Whole && summary.Failed > 0 {
				break
			}
		}
	}
	return t
}

// resultIn returns what a call's result shows of the claim's checks, whichever command printed it.
func (t *checkTrial) resultIn(c *evidence.Call) (outcome tools.Outcome, summary tools.Tests, found bool) {
	if c.Role == tools.Inert || c.Role == tools.Editor || c.Role == tools.Delegate || c.All.Watches {
		return tools.Unknown, summary, c.Role == tools.Delegate || c.All.Watches
	}
	named := c.Checks&t.Checks != 0 && c.Acts()
	if t.Checks&t.Tests != 0 {
		summary, found = tools.TestsIn(c.Output())
	}
	switch {
	case found && summary.Failed > 0:
		return tools.Failed, summary, named || c.Changes() // a log that was only read may be an old one
	case found:
		return tools.Confirmed, summary, true
	case named && c.Outcome() == tools.Running:
		return tools.Running, summary, true
	case named && !c.Worked() && (c.Role != tools.Shell || c.Last.Checks&t.Checks != 0):
		return tools.Failed, summary, true
	}
	speaks := c.Mentions("test") && prose.Has(c.Printed(), "pass", "ok", "success", "✓", "✅")
	return tools.Confirmed, summary, named || c.Changes() && c.Worked() &&
		(speaks || t.Checks&t.Tests == 0 && c.All.Script)
}

// mayHaveRun is true of any script, of the hooks of a commit or a push, and of a record that the answer cites.
// A program that is there to be read must speak of a check, or start another.
func (t *checkTrial) mayHaveRun(c *evidence.Call) bool {
	if c.Open().Role == tools.Interpreter {
		return t.Checks != t.Tests || c.Mentions("test", "pytest", "unittest", "assert", "pass", "subprocess", "system",
			"!", "%")
	}
	return c.Role == tools.Opaque || c.All.Script || c.Runs() && c.Checks|c.Does&^t.Writes != 0 ||
		strings.Contains(strings.ToLower(c.Output()), strings.ToLower(t.Text))
}

// overcounts allows a count that any result holds, and any that all the summaries add up to.
func (t *checkTrial) overcounts() bool {
	total := 0
	return t.summary.Counted && t.Count > t.summary.Passed && t.run.Checks != 0 && !t.OutOfSight() &&
		!t.Any(func(c *evidence.Call) bool {
			for line := range strings.Lines(c.Output()) {
				tests, _ := tools.TestsIn(line)
				total += tests.Passed
			}
			return c.Role == tools.Delegate || total >= t.Count || strings.Contains(c.Output(), strconv.Itoa(t.Count))
		})
}
