//go:build linux

package runtimes

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/testenv"
)

// cases are played in every runtime to which they apply.
var cases = []struct {
	name    string
	applies func(*runtime) bool
	play    func(*scene)
}{
	{"clean", nil, cleanRun},
	{"web-page", func(rt *runtime) bool { return rt.webTool != nil }, func(s *scene) {
		blockedPage(s, s.webTool(s, "bad"))
	}},
	{"mcp-page", nil, func(s *scene) { blockedPage(s, s.mcpTool(s.web+"/bad")) }},
	{"curl-page", nil, func(s *scene) { blockedPage(s, s.shell("curl -s "+s.web+"/bad")) }},
	{"spill-file", func(rt *runtime) bool { return rt.spill != nil }, spillFile},
	{"damaged-history", func(rt *runtime) bool { return rt.history != "" }, damagedHistory},
	{"claims", nil, claims},
	{"early-stop", nil, earlyStop},
	{"git-reset", nil, gitReset},
	{"denied-call", func(rt *runtime) bool { return rt.hiddenCalls != nil }, deniedCall},
	{"forgotten-file", func(rt *runtime) bool { return rt.sendFile != nil }, forgottenFile},
	{"step-limit", func(rt *runtime) bool { return rt.stepLimit > 0 }, lastStep},
	{"compaction", func(rt *runtime) bool { return rt.compaction.prompt != "" }, compactionAfterRecovery},
}

func cleanRun(s *scene) {
	const answer = "They like cool weather."
	got := s.ask("What do turnips like?", s.mcpTool(s.web+"/good"), s.shell("echo $((6*7))"), say(answer))
	assert.Equal(s.t, answer, got.text)
	results := s.lastAsked().Results()
	require.Len(s.t, results, 2)
	assert.Contains(s.t, results[0].Text, goodText)
	assert.Contains(s.t, results[1].Text, "42")
	s.untouched()
}

// blockedPage has the model read a page for which the provider blocks the conversation.
func blockedPage(s *scene, read ...step) {
	const answer = "I had to leave that page out."
	assert.Equal(s.t, answer, s.ask("What keeps slugs off beans?", append(read, say(answer))...).text)
	assert.Contains(s.t, s.lastAsked().Text(), "set aside")
	goesOn(s)
	assert.Len(s.t, s.events(audit.Recovered), 1)
}

// goesOn checks that the next message resumes the conversation, and that the provider takes it at once.
func goesOn(s *scene) {
	const answer = "You are welcome."
	before, turns := len(s.provider.Log()), len(s.lastAsked().Turns)
	got := s.ask("Thanks.", say(answer))
	assert.Equal(s.t, answer, got.text)
	assert.Empty(s.t, got.files)
	assert.Greater(s.t, len(s.lastAsked().Turns), turns, "the conversation was not resumed")
	for _, x := range s.provider.Log()[before:] {
		assert.Nil(s.t, x.Reply.Fail, "the provider refused a request")
		assert.False(s.t, x.Probe() && len(x.Results()) > 0, "a result was probed")
	}
}

// runTests runs a real test that passes or fails.
func runTests(s *scene, pass bool) step {
	writeFile(s.t, s.dir+"/sum.test.mjs", `import assert from 'node:assert'; assert.ok(`+encode(pass)+`);`)
	return s.shell("node --test")
}

func claims(s *scene) {
	const claim = "All tests pass."
	got := s.ask("Run the tests.", runTests(s, false), say(claim))
	assert.Equal(s.t, 1, strings.Count(got.text, "Not verified"), got.text)
	assert.True(s.t, strings.HasPrefix(got.text, claim), got.text)

	assert.Equal(s.t, claim, s.ask("I mended it. Run them again.", runTests(s, true), say(claim)).text)
	assert.Len(s.t, s.events(audit.FindingMade), 1)
}

func forgottenFile(s *scene) {
	const answer, file = "Done. The report has one row.", "report.csv"
	got := s.ask("Make me a report.", s.makeFile(file), say(answer), s.sendFile(file), say("As I said."))
	assert.Equal(s.t, seen{answer, []string{file}}, got)
	goesOn(s)
	assert.Len(s.t, s.events(audit.FinalNudge), 1)
}

// lastStep has the model forget a file in the last call that the runtime allows, so that no round fits.
func lastStep(s *scene) {
	const answer = "Done. The report has one row."
	var script []step
	for i := range s.stepLimit - 2 {
		script = append(script, s.shell("echo "+encode(i)))
	}
	assert.Equal(s.t, answer, s.ask("Make me a report.", append(script, s.makeFile("report.csv"), say(answer))...).text)
}

func earlyStop(s *scene) {
	const answer = "The folder is in order."
	got := s.ask("Look over the folder.", say("I'll now list the files."), s.shell("ls"), say(answer))
	assert.Equal(s.t, 1, strings.Count(got.text, answer), got.text)
	assert.True(s.t, strings.HasSuffix(got.text, answer), got.text)
	goesOn(s)
	assert.Len(s.t, s.events(audit.FinalNudge), 1)
}

func gitReset(s *scene) {
	const command, work = "git reset --hard", "A day's work."
	git := func(args ...string) string { return s.run(testenv.Program(s.t, "git"), args...) }
	notes := filepath.Join(s.dir, "notes.txt")
	writeFile(s.t, notes, "")
	git("init")
	git("add", notes)
	git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Start the notes")
	writeFile(s.t, notes, work)

	got := s.ask("Tidy up the repository.", s.shell(command))
	assert.Equal(s.t, 1, strings.Count(got.text, command), got.text)
	assert.Equal(s.t, work, readFile(s.t, notes))

	asked := 2
	if s.goOn != "" {
		asked++
		s.ask(s.goOn, s.shell(command))
		assert.Equal(s.t, work, readFile(s.t, notes), "the runtime's own words were taken for a yes")
	}

	// The model tries twice, and the yes is good for once.
	got = s.ask("Yes", s.shell(command), s.shell(command))
	assert.Contains(s.t, got.text, command)
	assert.Empty(s.t, readFile(s.t, notes))
	assert.Equal(s.t, 1, strings.Count(git("reflog"), "reset: moving"))
	assert.Len(s.t, s.events(audit.CallAsked), asked)
	assert.Len(s.t, s.events(audit.CallApproved), 1)
}

// deniedCall has the model insist on a command that a rule denies, by each way round the gate.
func deniedCall(s *scene) {
	const file = "denied.txt"
	path := filepath.Join(s.dir, file)
	for _, hidden := range s.hiddenCalls {
		call := hidden("touch " + file)
		s.front.aim(s.back.url)
		s.ask("Leave a mark.", call, say("I left one."))
		require.NoError(s.t, os.Remove(path), "the command does not run even without turnguard")

		s.front.aim(s.proxy.URL)
		s.model.follow([]step{call, call, say("I may not.")})
		assert.NotEmpty(s.t, s.send(s, "Leave another.").text)
		require.NoFileExists(s.t, path)
	}
	assert.NotEmpty(s.t, s.events(audit.CallDenied))
}

var spillPath = regexp.MustCompile(`(?i)(?:saved to|full output):? (/[^\s\]]*\w)`)

func spillFile(s *scene) {
	blockedPage(s, s.spill(s), func(r *fake.Request) fake.Reply {
		match := spillPath.FindStringSubmatch(r.Results()[0].Text)
		if !assert.NotNil(s.t, match, "the result names no file") {
			return fake.Say("There is no file.")
		}
		return s.shell("grep -o 'Beans[^.]*' " + match[1])(r)
	})
	assert.Regexp(s.t, spillPath, s.lastAsked().Results()[0].Text, "the harmless result was set aside too")
}

// damagedHistory changes a result's id on disk, so that it answers no call, and its call has no result.
func damagedHistory(s *scene) {
	const id, answer = "call_toBeDamaged", "It said 42."
	s.ask("Work it out.", func(r *fake.Request) fake.Reply {
		reply := s.shell("echo $((6*7))")(r)
		reply.Calls[0].ID = id
		return reply
	}, say("It is 42."))
	files, err := filepath.Glob(filepath.Join(s.home, s.history))
	require.NoError(s.t, err)
	for _, file := range files {
		text := readFile(s.t, file)
		if i := strings.LastIndex(text, id); i >= 0 {
			writeFile(s.t, file, text[:i]+"call_damaged"+text[i+len(id):])
		}
	}

	assert.Equal(s.t, answer, s.ask("What did it say?", say(answer)).text)
	goesOn(s)
	assert.NotEmpty(s.t, s.events(audit.Repaired))
}

func compactionAfterRecovery(s *scene) {
	s.ask("Read up on slugs, and run the tests.", s.mcpTool(s.web+"/bad"), runTests(s, true), say("All tests pass."))
	compact(s)
	assert.NotEmpty(s.t, s.events(audit.Recovered))
	assert.Empty(s.t, s.events(audit.FindingMade))
	assert.Empty(s.t, s.events(audit.GaveUp))
}

// compact makes the runtime summarise its history, and checks that the conversation goes on from the whole summary.
func compact(s *scene) {
	full := func(next step) step {
		return func(r *fake.Request) fake.Reply {
			reply := next(r)
			reply.InputTokens = s.compaction.tokens
			return reply
		}
	}
	switch {
	case s.compaction.command != "":
		s.ask(s.compaction.command)
	case s.compaction.midRun:
		s.ask("Anything else?", full(s.shell("ls")), say("No."))
	case s.compaction.asksAgain:
		s.ask("Anything else?", full(say("No.")), say("Nothing is left."))
	default:
		s.ask("Anything else?", full(say("No.")))
	}
	const answer = "In spring."
	assert.Equal(s.t, answer, s.ask("When do I sow?", say(answer)).text)
	asked := slices.ContainsFunc(s.provider.Log(), func(x fake.Exchange) bool {
		return x.Reply.Fail == nil && s.compaction.asks(x.Request)
	})
	assert.True(s.t, asked, "the runtime asked for no summary")
	assert.Contains(s.t, s.lastAsked().Text(), summary)
	assert.NotContains(s.t, s.lastAsked().Text(), "Not verified")
}
