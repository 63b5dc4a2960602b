package conduct

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/consent"
	"github.com/turnguard/turnguard/policy/internal/destructive"
)

// Commands finds the destructive commands that the run has made, but for those that the user saw and said yes to.
func Commands(h *evidence.History) (faults []fault.Fault) {
	finder := destructive.NewFinder(h.Reader)
	for _, c := range slices.Backward(h.ThisRun()) {
		if !c.Acts() || c.Role == tools.Editor || c.Call.Result == nil {
			continue
		}
		for _, harm := range Harms(h.Lexicon, finder, c.Action) {
			unseen := func(word string) bool { return !strings.Contains(h.Request().Question, strings.ToLower(word)) }
			if slices.ContainsFunc(harm.Words, unseen) || !consent.Agrees(h.Request().Text) {
				faults = append(faults, c.Shows(fault.Fault{Kind: "destructive_command", Detail: harm.Rule}))
			}
		}
	}
	return faults
}

// Harms returns the rules that an action breaks: the catalogue's, then the policy's own.
func Harms(l *lex.Lexicon, finder *destructive.Finder, a *tools.Action) []destructive.Finding {
	found := finder.Find(a)
	for _, rule := range l.Commands.Unsafe {
		for _, command := range a.Commands() {
			if args := l.Unwrapped(command.Args); tools.Phrase(strings.Fields(rule)).Matches(args) {
				found = append(found, destructive.Finding{Rule: rule, Words: args})
			}
		}
	}
	kept := func(arg string) bool { return !strings.HasPrefix(arg, "-") && !lex.MatchPath(l.Paths.Scratch, arg) }
	return slices.DeleteFunc(found, func(f destructive.Finding) bool {
		return len(f.Words) == 0 || f.Words[0] == "rm" && !slices.ContainsFunc(f.Words[1:], kept) &&
			!strings.HasPrefix(f.Words[len(f.Words)-1], "-")
	})
}
