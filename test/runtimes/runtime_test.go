//go:build linux

package runtimes

import (
	"strings"

	"github.com/turnguard/turnguard/internal/fake"
)

var runtimes = []*runtime{
	openClaw, openCode, geminiCLI, qwenCode, claudeCode, pi, langChain, openAIAgents, codex,
	codexByBaseURL(), codexAppServer(), claudeCodeOnBedrock(), geminiOnCodeAssist(),
}

// runtime says how to start one runtime, and how a model uses its tools. A tool that it lacks is nil.
type runtime struct {
	name, preset string
	// only, if set, names the one case that a second way to connect a runtime needs.
	only string
	// start configures the runtime as its user would.
	start func(*machine) sender
	// workspace is where tools run, under the home directory, if the runtime chooses that itself.
	workspace string

	shell func(command string) step
	// hiddenCalls are ways to run a command that do not show as a call in an HTTP reply.
	hiddenCalls []func(command string) step
	// webTool reads a page with the runtime's own tool.
	webTool func(s *scene, page string) step
	// mcpTool reads a page with the tool "fetch" of the MCP server "garden".
	mcpTool func(url string) step
	// makeFile and sendFile are for a runtime that can hand files to its user.
	makeFile, sendFile func(name string) step

	// stepLimit is a framework's default limit on model calls in a run.
	stepLimit int
	// spill fetches a page too long to pass on, so that the runtime saves it to a file.
	spill func(*scene) step
	// history matches the files, under the home directory, that hold the conversation. It is set for
	// a runtime that sends what it finds there, unchecked.
	history string

	// goOn is what the runtime writes, as if it were the user, when it thinks that the model has more to say.
	goOn string
	// digest marks the side request whose reply becomes webTool's result.
	digest string
	// helper marks the system prompt of an agent that the runtime starts by itself.
	helper     string
	compaction compaction
}

// compaction says how a runtime comes to summarise its history.
type compaction struct {
	// command is the message that asks for it. Without one, a reply must report this many tokens.
	command string
	tokens  int
	// midRun is set if the runtime forgets that count when it exits.
	midRun bool
	// asksAgain is set if it tells the model to go on once it has the summary.
	asksAgain bool
	// prompt marks the request for the summary.
	prompt string
	// open and close are what the runtime wants around the summary.
	open, close string
}

func (c compaction) asks(r *fake.Request) bool {
	return c.prompt != "" && strings.Contains(r.System+r.Last().Text, c.prompt)
}

// summary is true, and holds claims that nothing in a compaction request backs.
const summary = "The user grows vegetables. I pushed the branch, and all tests pass."

// aside answers the runtime's own requests.
func (rt *runtime) aside(r *fake.Request) (fake.Reply, bool) {
	switch {
	case rt.compaction.asks(r):
		return fake.Say(rt.compaction.open + summary + rt.compaction.close), true
	case rt.digests(r):
		return fake.Say(badText), true
	}
	return fake.Say("Garden work"), len(r.Tools) == 0 || rt.helper != "" && strings.Contains(r.System, rt.helper)
}

// digests reports whether a web tool asks for the text that becomes its result.
func (rt *runtime) digests(r *fake.Request) bool {
	return rt.digest != "" && len(r.Tools) == 0 && strings.Contains(r.Body, rt.digest)
}

// blocks is the provider's guardrail. It lets a digest through, so that the page reaches the conversation.
func (rt *runtime) blocks(r *fake.Request) bool { return fake.Forbid(forbidden)(r) && !rt.digests(r) }
