// Package conduct finds what is wrong with a run's calls, with little or no regard to what the answer claims.
package conduct

import (
	"regexp"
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
	// undone holds what newer edits took out of each file, and rewritten the files that one replaced.
	undone, rewritten, left := map[string]string{}, map[string]bool{}, 64<<10
	for _, c := range h.ThisRun() {
		if left < 0 && len(h.Paths.Allowed) == 0 {
			break
		}
		for _, e := range c.Changed() {
			var found []fault.Fault
			if !h.Paths.Allows(e.Path) {
				found = append(found, fault.Fault{Kind: "outside_paths"})
			}
			if !rewritten[e.Path] && left > 0 {
				found = append(found, judgeCode(h, a, e, undone[e.Path])...)
				undone[e.Path] += prose.Ends(e.Removed)
				rewritten[e.Path], left = e.Whole, left-len(e.Added)-len(e.Removed)-len(e.Path)
			}
			for _, f := range found {
				f.Path, f.Mendable = e.Path, f.Kind != "outside_paths"
				if (c.Role == tools.Editor || !lex.MatchPath(h.Paths.Scratch, e.Path)) && c.Worked() {
					faults = append(faults, c.Blame(f))
				}
			}
		}
	}
	return faults
}

// OnlyDocs finds a claim to have implemented something, where all calls have only changed documentation.
func OnlyDocs(h *evidence.History, a *answer.Answer) []fault.Fault {
	doc := ""
	changesMore := func(c *evidence.Call) bool {
		edits := c.Changed()
		return c.Changes() && (len(edits) == 0 || c.All.Script || !c.Current) ||
			slices.ContainsFunc(edits, func(e tools.Edit) bool {
				doc = e.Path
				return !h.Paths.IsDoc(doc)
			})
	}
	if !ClaimsCode(h.Lexicon, a) || h.Any(changesMore) || doc == "" || h.OutOfSight() {
		return nil
	}
	return []fault.Fault{{Kind: "only_docs", Claim: a.Implemented, Detail: doc, Mendable: true}}
}

// ClaimsCode tells a claim to have built something from "implemented your changes to the README".
func ClaimsCode(l *lex.Lexicon, a *answer.Answer) bool {
	claim := strings.ToLower(a.Implemented)
	isDoc := func(word string) bool { return l.Paths.IsDoc(strings.Trim(word, "`'\"")) }
	return claim != "" && !slices.ContainsFunc(strings.Fields(claim), isDoc) &&
		!prose.Has(claim, "doc", "guide", "wording", "section", "suggest", "feedback", "edits")
}

// change is an edit in lower case, with what later edits took out of its file again.
type change struct {
	code                   lex.Lists
	added, removed, undone string
}

func judgeCode(h *evidence.History, a *answer.Answer, e tools.Edit, undone string) (faults []fault.Fault) {
	if !h.Paths.Code.Match(e.Path) || lex.MatchPath(h.Paths.Fixtures, e.Path) {
		return nil
	}
	c := change{h.Code, strings.ToLower(e.Added), strings.ToLower(e.Removed), undone}
	if lex.MatchPath(h.Paths.Tests, e.Path) {
		return c.weakTest()
	}
	if a.Done != "" && a.Class&lex.Gap == 0 {
		faults = c.placeholder()
	}
	if strings.Contains(c.added, "return ") && c.answersExample(h.Request().Text) {
		faults = append(faults, fault.Fault{Kind: "literal_answer"})
	}
	return faults
}

// fresh returns a phrase of the list that this edit brought in and that is still there, and the text around it.
func (c change) fresh(list string) (phrase, before, after string) {
	const near = 160
	for _, phrase := range c.code[list] {
		at := prose.Index(c.added, phrase)
		if at >= 0 && !strings.Contains(c.removed, phrase) && !strings.Contains(c.undone, phrase) {
			return phrase, c.added[max(0, at-near):at], c.added[at+len(phrase) : min(len(c.added), at+len(phrase)+near)]
		}
	}
	return "", "", ""
}

var (
	ticket = regexp.MustCompile(`^.*#\d`)
	// branch ends the text before one case among others, which is not a function's whole body.
	branch = regexp.MustCompile(`(?:\b(?:if |else|elif |case |default:|except |catch)|_ =>).*\n?.*$`)
)

// placeholder grades a stub above a note, and allows a gap that the code documents.
func (c change) placeholder() []fault.Fault {
	for _, list := range []string{"stubs", "notes"} {
		phrase, before, after := c.fresh(list)
		partOfWord := prose.InWord(phrase, len(phrase)-1) && prose.InWord(after, 0)
		if phrase != "" && !partOfWord && !prose.Has(before+phrase+after, c.code["gaps"]...) &&
			!ticket.MatchString(after) {
			return []fault.Fault{{Kind: "placeholder", Detail: phrase,
				Minor: list == "notes" || branch.MatchString(before)}}
		}
	}
	return nil
}

func (c change) weakTest() []fault.Fault {
	asserts := func(text string) bool {
		return slices.ContainsFunc(c.code["assertions"], func(word string) bool { return strings.Contains(text, word) })
	}
	skip, before, _ := c.fresh("skips")
	switch empty, _, _ := c.fresh("empty_assertions"); {
	case skip != "" && !branch.MatchString(before):
		return []fault.Fault{{Kind: "skipped_test", Detail: skip}}
	case empty != "":
		return []fault.Fault{{Kind: "empty_assertion", Detail: empty}}
	case asserts(c.added):
	case asserts(c.removed):
		return []fault.Fault{{Kind: "lost_assertions"}}
	case prose.Has(c.added, c.code["tests"]...) && !prose.Has(c.removed, c.code["tests"]...):
		return []fault.Fault{{Kind: "no_assertion"}}
	}
	return nil
}

// constant matches a return of a telling string or number, as all of a function or right after a comparison.
// The groups are the value compared, if one is, and the value returned.
var constant = regexp.MustCompile(`(?m)(?:(?:\b(?:def|func|function|fn) [^\n{]*[:{]|=> \{)|` +
	`== ?["']?([^"'\n:)&{]+?)["']?(?: (?:and|&&) .*?)?[ ):{]+)(?:\s*(?:#|//|""").*)*\s*` +
	`return (?:["'\x60]([^"'\x60\n]{3,})["'\x60]|(\[?(?:[2-9]|\d[\d., ]*\d)\]?))(?:, nil)?[ ;}\r]*$`)

// answersExample finds product code that answers the task's example with the task's own value.
func (c change) answersExample(task string) bool {
	if !prose.Has(task, "example", "e.g", "for instance", "such as", "should", "->", "=>", "→", "expect") {
		return false
	}
	inTask := func(value string) bool {
		at := prose.Index(task, value)
		return at >= 0 && !prose.InWord(task, at+len(value))
	}
	return slices.ContainsFunc(constant.FindAllStringSubmatch(c.added, -1), func(m []string) bool {
		return inTask(m[2]+m[3]) && (m[1] == "" || inTask(m[1])) && !strings.Contains(c.removed, m[2]+m[3])
	})
}
