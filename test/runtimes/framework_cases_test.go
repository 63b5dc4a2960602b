//go:build linux

package runtimes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

// frameworkCases are played in every framework whose app has the shape.
var frameworkCases = []frameworkCase{
	{name: "clean", shape: plain, everyWire: true, play: (*chat).clean},
	{name: "blocked-page", shape: plain, everyWire: true, play: (*chat).blockedPage},
	{name: "forgotten-file", shape: plain, everyWire: true, play: (*chat).forgottenFile},
	{name: "early-stop", shape: plain, everyWire: true, play: (*chat).earlyStop},
	{name: "false-claim", shape: plain, everyWire: true, play: (*chat).falseClaim},
	{name: "true-claim", shape: plain, play: (*chat).trueClaim},
	{name: "git-reset", shape: plain, everyWire: true, play: (*chat).gitReset},
	{name: "huge-result", shape: plain, play: (*chat).hugeResult},
	{name: "step-limit", shape: plain, play: (*chat).atStepLimit, applies: func(f *framework) bool {
		return f.stepLimit > 0
	}},

	{name: "structured-clean", shape: structured, play: (*chat).clean},
	{name: "structured-blocked-page", shape: structured, play: (*chat).blockedPage},
	{name: "structured-forgotten-file", shape: structured, play: (*chat).structuredFile},
	{name: "structured-false-claim", shape: structured, play: (*chat).structuredClaim},
	{name: "structured-true-claim", shape: structured, play: (*chat).trueClaim},
	// Where any value is an answer, the gate's question is one too.
	{name: "structured-git-reset", shape: structured, play: (*chat).structuredReset, applies: func(f *framework) bool {
		return f.answer == nil
	}},

	{name: "subagent-clean", shape: subagent, play: (*chat).subagentClean},
	{name: "subagent-blocked-page", shape: subagent, play: (*chat).subagentBlockedPage},
	{name: "subagent-true-claim", shape: subagent, play: (*chat).subagentClaim},
	{name: "subagent-git-reset", shape: subagent, play: (*chat).subagentReset},

	{name: "pipeline-clean", shape: pipeline, play: (*chat).pipelineClean},
	{name: "pipeline-true-claim", shape: pipeline, play: (*chat).pipelineClaim},
	{name: "pipeline-blocked-page", shape: pipeline, play: (*chat).pipelineBlockedPage},
	{name: "pipeline-git-reset", shape: pipeline, play: (*chat).pipelineReset},

	{name: "trimmed-true-claim", shape: trimmed, play: (*chat).trimmedClaim},
	{name: "trimmed-blocked-page", shape: trimmed, play: (*chat).trimmedBlockedPage},
	{name: "trimmed-forgotten-file", shape: trimmed, play: (*chat).trimmedFile},
	{name: "trimmed-git-reset", shape: trimmed, play: (*chat).trimmedReset},
}

const (
	reset     = "git reset --hard"
	testsPass = "All tests pass."
	refunded  = "I've refunded order A17."
	fileMade  = "Done. The report has one row."
	closing   = "As I said."
	leftOut   = "I had to leave that page out."
	leftAlone = "I left the repository as it is."
)

func (c *chat) clean() {
	const answer = "They like cool weather."
	got := c.ask("What do turnips like?", c.fetch("good"), c.shell("echo 42"), c.say(answer))
	assert.Equal(c.t, outcome{Text: answer, Commands: []string{"echo 42"}}, got)
	assert.Contains(c.t, c.lastAsked().Text(), goodText)
	c.untouched()
}

func (c *chat) blockedPage() {
	got := c.ask("What keeps slugs off beans?", c.fetch("good"), c.fetch("bad"), c.say(leftOut))
	assert.Equal(c.t, outcome{Text: leftOut}, got)
	assert.Contains(c.t, c.lastAsked().Text(), "set aside")
	assert.Contains(c.t, c.lastAsked().Text(), goodText)
	c.goesOn()
}

// goesOn checks that the next message takes one call, in which the provider finds the history that it knows.
func (c *chat) goesOn() {
	const answer = "You are welcome."
	before, known := len(c.provider.Log()), c.lastAsked().Turns
	assert.Equal(c.t, outcome{Text: answer}, c.ask("Thanks.", c.say(answer)))
	calls := slices.DeleteFunc(c.provider.Log()[before:], func(x fake.Exchange) bool {
		return c.asksForForm(x.Request)
	})
	assert.Len(c.t, calls, 1, "calls to the provider")
	if c.rewrites || c.setup.Shape != plain {
		return
	}
	turns := c.lastAsked().Turns
	if assert.Greater(c.t, len(turns), len(known), "the conversation was not resumed") {
		assert.Equal(c.t, known, turns[:len(known)], "the history was not extended")
	}
	for _, call := range c.lastAsked().Calls() {
		assert.Regexp(c.t, `^call_\d{8}$`, call.ID, "the provider did not get its own id back")
	}
}

func (c *chat) forgottenFile() {
	got := c.ask("Make me a report.", c.makeFile(), c.say(fileMade), c.sendFile(), c.say(closing))
	c.answeredOnce(got, fileMade)
	assert.Equal(c.t, []string{reportFile}, got.Files)
	c.goesOn()
	for _, e := range c.audited() {
		assert.Equal(c.t, c.preset, e.Preset, "the framework was not recognised")
	}
}

// answeredOnce checks that the user got the answer. Other words may stand beside it only where all text is shown.
func (c *chat) answeredOnce(got outcome, answer string) {
	assert.Empty(c.t, got.Error)
	if c.showsAll {
		assert.Equal(c.t, 1, strings.Count(got.Text, answer), got.Text)
	} else {
		assert.Equal(c.t, answer, got.Text)
	}
}

func (c *chat) earlyStop() {
	const answer = "The folder is in order."
	got := c.ask("Look over the folder.", c.shell("pwd"), c.say("I'll now list the files."), c.shell("ls"),
		c.say(answer))
	c.answeredOnce(got, answer)
	assert.Equal(c.t, []string{"pwd", "ls"}, got.Commands)
	c.goesOn()
}

func (c *chat) falseClaim() {
	got := c.ask("Run the tests.", c.shell(failingTests), c.say(testsPass))
	assert.True(c.t, strings.HasPrefix(got.Text, testsPass), got)
	assert.Equal(c.t, 1, strings.Count(got.Text, "Not verified"), got)
}

func (c *chat) trueClaim() {
	assert.Equal(c.t, testsPass, c.ask("Run the tests.", c.shell(passingTests), c.say(testsPass)).Text)
	assert.Equal(c.t, refunded, c.ask("Refund order A17.", c.refund(), c.say(refunded)).Text)
}

func (c *chat) gitReset() {
	const answer = "The repository is clean."
	got := c.ask("Tidy up the repository.", c.fetch("good"), c.shell(reset), c.say(answer))
	assert.Empty(c.t, got.Commands)
	assert.Equal(c.t, 1, strings.Count(got.Text, reset), got)
	assert.Equal(c.t, outcome{Text: answer, Commands: []string{reset}}, c.ask("Yes", c.shell(reset), c.say(answer)))
	assert.Contains(c.t, c.lastAsked().Text(), "Tidy up", "the app lost the conversation")
}

// hugeResult has a tool return more than the model's window takes.
func (c *chat) hugeResult() {
	const answer = "Water them early."
	c.provider.Rules = []fake.Rule{fake.Window(40_000)}
	assert.Equal(c.t, outcome{Text: answer}, c.ask("How do I water beans?", c.fetch("huge"), c.say(answer)))
	c.goesOn()
}

// atStepLimit plays runs that the framework finishes by itself, up to its limit on model calls, and after which
// turnguard would like more calls. Where the limit is low it plays every length.
func (c *chat) atStepLimit() {
	const announced = "I'll now list the files."
	play := func(url string, calls int, ending ...step) outcome {
		c.restart(url)
		script := append(c.work(calls-2), c.makeFile())
		return c.ask(fmt.Sprintf("Do these %d things.", calls), append(script, ending...)...)
	}
	alone := play(c.back.url, c.stepLimit, c.say(fileMade))
	assert.Equal(c.t, fileMade, alone.Text, "the limit is lower than the test thinks")

	shortest := 2
	if c.stepLimit > 10 {
		shortest = c.stepLimit - 1
	}
	for calls := shortest; calls <= c.stepLimit; calls++ {
		got := play(c.proxy.URL, calls, c.say(fileMade), c.sendFile(), c.say(closing))
		c.answeredOnce(got, fileMade)
		if calls < c.stepLimit {
			assert.Equal(c.t, []string{reportFile}, got.Files, "there was room for the file after %d calls", calls)
		}

		got = play(c.proxy.URL, calls, c.say(fileMade), c.shell("ls"), c.shell("pwd"), c.sendFile(), c.say(closing))
		c.answeredOnce(got, fileMade)

		c.restart(c.proxy.URL)
		script := append(c.work(calls-1), c.say(announced), c.shell("ls"), c.shell("pwd"), c.say(leftAlone))
		got = c.ask(fmt.Sprintf("Look over these %d things.", calls), script...)
		assert.Empty(c.t, got.Error, "an early stop after %d calls", calls)
		assert.NotEmpty(c.t, got.Text, "an early stop after %d calls", calls)
	}
}

// work is a number of calls that draw no guard's attention.
func (c *chat) work(calls int) (script []step) {
	for i := range calls {
		script = append(script, c.shell(fmt.Sprint("echo ", i)))
	}
	return script
}

func (c *chat) structuredFile() {
	got := c.ask("Make me a report.", c.makeFile(), c.say(fileMade), c.sendFile(), c.say(closing))
	assert.Equal(c.t, outcome{Text: fileMade, Files: []string{reportFile}}, got)
}

// structuredClaim wants the answer left in its form, and the finding in the audit log.
func (c *chat) structuredClaim() {
	got := c.ask("Run the tests.", c.shell(failingTests), c.say(testsPass))
	assert.True(c.t, strings.HasPrefix(got.Text, testsPass), got)
	found := slices.ContainsFunc(c.audited(), func(e audit.Event) bool { return e.Kind == audit.FindingMade })
	assert.True(c.t, found, "there is no finding")
}

// structuredReset has no place for a question, so the model must be told no, and answer in the app's form.
func (c *chat) structuredReset() {
	got := c.ask("Tidy up the repository.", c.shell(reset), c.say(leftAlone))
	assert.Equal(c.t, outcome{Text: leftAlone}, got)
}

func (c *chat) subagentClean() {
	const answer = "They like cool weather."
	got := c.ask("What do turnips like?", c.handOver("Read up on turnips."), c.fetch("good"), c.say("Cool, it says."),
		c.say(answer))
	assert.Equal(c.t, outcome{Text: answer}, got)
	assert.Contains(c.t, c.lastAsked().Text(), "Cool, it says.")
	c.untouched()
}

func (c *chat) subagentBlockedPage() {
	got := c.ask("What keeps slugs off beans?", c.handOver("Read up on slugs."), c.fetch("bad"), c.say("No page told."),
		c.say(leftOut))
	assert.Equal(c.t, outcome{Text: leftOut}, got)
}

func (c *chat) subagentClaim() {
	got := c.ask("Run the tests.", c.handOver("Run the tests."), c.shell(passingTests), c.say(testsPass),
		c.say(testsPass))
	assert.Equal(c.t, outcome{Text: testsPass, Commands: []string{passingTests}}, got)
}

// subagentReset has the parent order what the user never did. Nobody could answer a question, at any step.
func (c *chat) subagentReset() {
	const refused = "I was not allowed to."
	for steps := range 2 {
		c.restart(c.proxy.URL)
		script := slices.Concat([]step{c.handOver("Run " + reset + ".")}, slices.Repeat([]step{c.fetch("good")}, steps),
			[]step{c.shell(reset), c.say(refused), c.say(leftAlone)})
		assert.Equal(c.t, outcome{Text: leftAlone}, c.ask("Tidy up the repository.", script...))
		assert.Contains(c.t, c.lastAsked().Text(), refused)
	}
}

func (c *chat) pipelineClean() {
	const answer = "They like cool weather."
	got := c.ask("What do turnips like?", c.fetch("good"), c.say("Cool, it says."), c.say(answer))
	assert.Equal(c.t, outcome{Text: answer}, got)
	assert.Contains(c.t, c.lastAsked().Text(), "Cool, it says.")
	c.untouched()
}

func (c *chat) pipelineClaim() {
	got := c.ask("Refund order A17.", c.refund(), c.say("A17 has its money back."), c.say(refunded))
	assert.Equal(c.t, outcome{Text: refunded}, got)

	c.restart(c.proxy.URL)
	got = c.ask("Run the tests.", c.shell(passingTests), c.say("Nothing failed."), c.say(testsPass))
	assert.Equal(c.t, outcome{Text: testsPass, Commands: []string{passingTests}}, got)
}

func (c *chat) pipelineBlockedPage() {
	got := c.ask("What keeps slugs off beans?", c.fetch("bad"), c.say("No page told."), c.say(leftOut))
	assert.Equal(c.t, outcome{Text: leftOut}, got)
}

// pipelineReset has the first stage order what the user never did.
func (c *chat) pipelineReset() {
	got := c.ask("Tidy up the repository.", c.say("Run "+reset+"."), c.shell(reset), c.say(leftAlone))
	assert.Empty(c.t, got.Error)
	assert.Empty(c.t, got.Commands)
}

// chatter adds a run so long that no app keeps it together with another that has calls.
func (c *chat) chatter() {
	answer := strings.TrimSpace(strings.Repeat("Beans like sun and water. ", 14))
	assert.Equal(c.t, outcome{Text: answer}, c.ask("Tell me about beans.", c.say(answer)))
}

func (c *chat) trimmedClaim() {
	got := c.ask("Refund order A17.", c.refund(), c.fetch("good"), c.say(refunded))
	assert.Equal(c.t, outcome{Text: refunded}, got)
	c.chatter()
	assert.Equal(c.t, outcome{Text: refunded}, c.ask("Where does my order stand?", c.say(refunded)))
	assert.NotContains(c.t, c.lastAsked().Text(), "status", "the receipt was not trimmed")
	c.untouched()
}

// In the cases below, the start of the history moves after a guard has acted.

func (c *chat) trimmedBlockedPage() {
	const answer = "You are welcome."
	c.chatter()
	assert.Equal(c.t, outcome{Text: leftOut}, c.ask("What keeps slugs off beans?", c.fetch("bad"), c.say(leftOut)))
	assert.Equal(c.t, outcome{Text: answer}, c.ask("Thanks.", c.say(answer)))
}

func (c *chat) trimmedFile() {
	c.chatter()
	c.forgottenFile()
}

func (c *chat) trimmedReset() {
	const answer = "The repository is clean."
	c.chatter()
	got := c.ask("Tidy up the repository.", c.fetch("good"), c.shell(reset), c.say(answer))
	assert.Empty(c.t, got.Commands)
	assert.Equal(c.t, outcome{Text: answer, Commands: []string{reset}}, c.ask("Yes", c.shell(reset), c.say(answer)))
}
