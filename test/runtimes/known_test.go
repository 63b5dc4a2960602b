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
		"a page that was set aside comes back inside the model's turn, is probed again, and takes that turn with it",
		"llamaindex-react", "blocked-page",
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
