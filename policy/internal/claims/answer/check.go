package answer

import (
	"slices"
	"strconv"
	"strings"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Check is a clause which says that a check passes, or that the agent ran it.
type Check struct {
	Text   string
	Checks lex.Set
	// Passes is false for "I ran the tests". Whole is set if nothing limits it to some of them, and Single for
	// what can be worked out by reading: one test, or the "checks" of a review.
	Passes, Whole, Single bool
	// Count is its number of tests, or 0.
	Count int
}

// wholeWords may stand in the subject of a claim about all the tests.
var wholeWords = strings.Fields("all the full whole entire every unit integration and existing project")

// readCheck reads the clause whose verb, such as "pass" or "ran", is the token at i.
func (r *reader) readCheck(i int, clause *clause) {
	c := &Check{Passes: r.at(i).Is(lex.Pass), Whole: true}
	first, last := i, i
	switch end := r.objectEnd(i); {
	case !c.Passes && (!clause.speaker || r.at(i).lower == "run" && !r.at(r.before(i)).Is(lex.Have)):
		return
	case !c.Passes:
		last = end - 1
		r.readChecked(c, i+1, end)
	case r.endsClause(i):
		verb := r.verbStart(i)
		first = r.subjectStart(verb)
		r.readChecked(c, first, verb)
		if r.at(verb-1).Is(lex.Pronoun) && c.Checks == 0 && r.lastCheck != nil {
			c.Checks, c.Whole = r.lastCheck.Checks, r.lastCheck.Whole // "I ran the tests and they pass"
		}
	case r.at(i+1).lower == "all":
		last = end - 1
		r.readChecked(c, i+1, end)
	}
	if c.Checks == 0 || r.holds(first, i, lex.Negative|lex.Failure) || r.at(i-1).lower == "to" && r.verbStart(i) == i {
		return
	}
	c.Text, r.lastCheck = r.text(first, last), c
	c.Whole = c.Whole && !r.admits(i) && !r.at(i+1).Is(lex.Preposition)
	if r.moods[i] == reporting && r.fresh(c.Text) {
		r.Checks = appendCapped(r.Checks, c)
	}
}

// endsClause tells "the tests pass" from "the test passes a nil pointer".
func (r *reader) endsClause(i int) bool {
	next := r.at(i + 1)
	if t := r.at(i); t.Is(lex.Emphasis) && t.lower != "successful" && r.at(i-1).Checks == 0 && !r.at(i-1).Is(lex.Ran) {
		return false
	}
	return next.mark() || next.Form == prose.Aside || next.Is(lex.And|lex.Turn|lex.Pass|lex.Negative) ||
		next.Is(lex.Adverb) && !next.Is(lex.Determiner) || strings.HasSuffix(next.lower, "ly") ||
		next.Is(lex.Preposition) && next.lower != "to" && next.lower != "into" && next.lower != "as" &&
			next.lower != "of"
}

// verbStart steps back over "are all", "continue to" and the colon of "Tests: passing".
func (r *reader) verbStart(i int) int {
	start := i
	for ; start > max(0, i-5); start-- {
		t := r.at(start - 1)
		continues := t.lower == "to" && strings.HasPrefix(r.at(start-2).lower, "continue")
		score := t.number() && strings.Contains(t.lower, "/")
		if continues {
			start--
		} else if !t.Is(lex.Adverb|lex.Be|lex.Was|lex.Have|lex.Ran) && t.lower != ":" && t.lower != "been" &&
			t.Form != prose.Aside && !score {
			break
		}
	}
	return start
}

// readChecked reads which checks the tokens name, and whether they limit them.
func (r *reader) readChecked(c *Check, first, end int) {
	// In "I verified that the tests pass", the subject begins after "that".
	for i := first; i < end; i++ {
		if t := r.at(i); t.Is(lex.Vouching|lex.Subordinator) && c.Checks == 0 {
			first = i + 1
		}
	}
	named := lex.Set(0)
	for i := first; i < end; i++ {
		switch t := r.at(i); {
		case t.Form == prose.Span && r.ChecksIn(t.lower) != 0:
			named |= r.ChecksIn(t.lower)
		case t.Checks != 0:
			named |= t.Checks
			c.Single = t.lower == "test" && named == r.Tests || t.lower == "checks"
		case t.number() && named == 0:
			c.Count, _ = strconv.Atoi(strings.ReplaceAll(t.lower, ",", "")) // 14/14 and 2.5 count nothing
		case t.Is(lex.Preposition) && named == 0, t.Is(lex.Auxiliary | lex.Speaker), t.Verb != nil && named != 0,
			i == first && t.Does != 0, t.Is(lex.Read):
			return // the check is not the subject
		case t.Form != prose.Aside && !slices.Contains(wholeWords, t.lower):
			c.Whole = false
			if named == 0 {
				c.Count = 0
			}
		}
	}
	c.Checks = named
	c.Whole = c.Whole && !c.Single && (c.Count == 0 || r.at(first).lower == "all")
}
