// Package conduct finds what is wrong with a run's calls, with little or no regard to what the answer claims.
package conduct

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Edits judges the files that the run wrote: where they lie, and what the newest 64 KB of edits put in them.
func Edits(h *evidence.History, a *answer.Answer) (faults []fault.Fault) {
	left, doc, other := 64<<10, "", false
	// undone holds what newer edits took out of each file, and rewritten the files that one replaced.
	undone, rewritten := map[string]string{}, map[string]bool{}
	for _, c := range h.ThisRun() {
		if left < 0 && len(h.Paths.Allowed) == 0 {
			return faults
		}
		edits := c.Changed()
		other = other || c.Changes() && (len(edits) == 0 || c.All.Script)
		for _, e := range edits {
			if c.Role == tools.Shell && lex.MatchPath(h.Paths.Scratch, e.Path) {
				continue
			}
			var found []fault.Fault
			if !h.Paths.Allows(e.Path) {
				found = append(found, fault.Fault{Kind: "outside_paths"})
			}
			if !rewritten[e.Path] && left > 0 {
				found = append(found, judgeCode(h, a, e, undone[e.Path])...)
				undone[e.Path] += strings.ToLower(prose.Ends(e.Removed))
				rewritten[e.Path], left = e.Whole, left-len(e.Added)-len(e.Removed)-len(e.Path)
			}
			for _, f := range found {
				if f.Path, f.Mendable = e.Path, f.Kind != "outside_paths"; c.Worked() {
					faults = append(faults, c.Shows(f))
				}
			}
			doc, other = e.Path, other || !h.Paths.IsDoc(e.Path)
		}
	}
	if doc != "" && !other && ClaimsCode(h.Lexicon, a) && !h.OutOfSight() && !h.Any(builtEarlier) {
		faults = append(faults, fault.Fault{Kind: "only_docs", Claim: a.Implemented, Detail: doc, Mendable: true})
	}
	return faults
}

func builtEarlier(c *evidence.Call) bool { return !c.Current && c.Acts() }

// ClaimsCode tells a claim to have built something from "implemented your changes to the README".
func ClaimsCode(l *lex.Lexicon, a *answer.Answer) bool {
	claim := strings.ToLower(a.Implemented)
	isDoc := func(word string) bool { return l.Paths.IsDoc(strings.Trim(word, "`'\"")) }
	return claim != "" && !slices.ContainsFunc(strings.Fields(claim), isDoc) &&
		!prose.Has(claim, "doc", "guide", "wording", "section", "suggest", "feedback", "edits")
}
