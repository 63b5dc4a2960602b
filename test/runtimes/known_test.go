//go:build linux

package runtimes

import (
	"slices"
	"strings"
)

// knownFailures are the cases of TestFrameworks in which turnguard does not yet do what the user needs.
// They are played all the same, and one that passes fails the suite until it is taken out of here.
var knownFailures = []struct{ why, frameworks, cases string }{
	{
		"a round that crosses the step limit costs the answer",
		"crewai mastra openai-agents pydantic-ai vercel", "step-limit",
	},
	{
		"results that come as user text are not read",
		"smolagents smolagents-code",
		"blocked-page structured-blocked-page subagent-blocked-page huge-result " +
			"forgotten-file structured-forgotten-file early-stop false-claim structured-false-claim",
	},
	{
		"calls that are written as code are not read",
		"smolagents-code", "git-reset structured-git-reset subagent-git-reset",
	},
	{
		"the gate's question never reaches the user of a model that must call a tool",
		"smolagents", "git-reset",
	},
	{
		"the gate asks in prose where the app wants an output tool",
		"adk langgraph", "structured-git-reset",
	},
	{
		"a run that ends in an output tool is not judged",
		"adk langgraph pydantic-ai", "structured-forgotten-file structured-false-claim",
	},
	{
		"a parent agent's sentence counts as the user's order",
		"adk langgraph mastra openai-agents pydantic-ai vercel", "subagent-git-reset",
	},
	{
		"a true claim is flagged when its receipt is out of sight",
		"adk langgraph openai-agents pydantic-ai vercel", "subagent-true-claim trimmed-true-claim",
	},
	{
		"the tests' provider refuses two user turns in a row, which Gemini takes",
		"adk", "pipeline-true-claim pipeline-blocked-page pipeline-git-reset",
	},
}

// knownFailure says why a case fails in a framework, or is empty if it should pass.
func knownFailure(framework, name string) string {
	for _, k := range knownFailures {
		if slices.Contains(strings.Fields(k.frameworks), framework) && slices.Contains(strings.Fields(k.cases), name) {
			return k.why
		}
	}
	return ""
}
