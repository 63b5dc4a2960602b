package answer

import (
	"cmp"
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
var wholeWords = strings.Fields("all both the full whole entire every unit integration and existing project cases")

// readCheck reads the clause whose verb, such as "pass" or "ran", is the token at i.
func (r *reader) readCheck(i int) {
	c, first, last := &Check{Passes: r.at(i).Is(lex.Pass), Whole: true}, i, i
	switch {
	case !c.Passes && r.speaker && (!r.at(i).is("run") || r.at(r.before(i)).Is(lex.Have)):
		last = r.objectEnd(i) - 1
		r.readChecked(c, i+1, last+1)
	case c.Passes && r.endsClause(i):
		for r.helpsVerb(first-1) && first > i-5 {
			first--
		}
		verb := first
		first = r.subjectStart(verb)
		r.readChecked(c, first, verb)
		if n := len(r.Checks); r.at(verb-1).Is(lex.Pronoun) && c.Checks == 0 && n > 0 {
			c.Checks, c.Whole = r.Checks[n-1].Checks, r.Checks[n-1].Whole // "I ran the tests and they pass"
		}
	}
	if c.Checks == 0 || r.moods[i] != reporting || r.holds(first, i, lex.Negative|lex.Failure) ||
		r.at(i-1).is("to") && !r.helpsVerb(i-1) {
		return
	}
	// "On Linux" limits the claim, unlike "in 2s". "With 0 failures" is said of a whole run.
	after := r.at(i + 2)
	noneFail := after.Is(lex.Negative) && strings.HasPrefix(r.at(i+3).lower, "fail")
	limited := c.Single || c.Count > 0 && !r.at(first).is("all") ||
		r.at(i+1).Is(lex.Preposition) && !after.number() && !after.Is(lex.Negative)
	c.Text, c.Whole = r.text(first, last), c.Whole && (noneFail || !limited) && r.class&lex.Excuse == 0
	r.Checks = append(r.Checks, c)
}

// helpsVerb knows the words between a check and "pass": "are all", "continue to", and those of "Tests: 14/14".
func (r *reader) helpsVerb(i int) bool {
	t := r.at(i)
	return t.Is(lex.Adverb|lex.Be|lex.Was|lex.Have|lex.Ran) || t.is(":", "been", "continue", "continues") ||
		t.is("to") && r.at(i-1).is("continue", "continues") || t.Form == prose.Aside ||
		t.number() && strings.Contains(t.lower, "/")
}

// endsClause tells "the tests pass" from "the test passes a nil pointer", and "the tests were added successfully".
func (r *reader) endsClause(i int) bool {
	next := r.at(i + 1)
	if r.at(i).is("successfully") && r.at(i-1).Checks == 0 && !r.at(i-1).Is(lex.Ran) {
		return false
	}
	return next.mark() || next.Form == prose.Aside || strings.HasSuffix(next.lower, "ly") ||
		next.Is(lex.And|lex.Turn|lex.Negative|lex.Adverb|lex.Preposition) &&
			!next.is("all", "both", "to", "into", "as", "of")
}

// readChecked reads which checks the tokens name, and whether they limit them.
func (r *reader) readChecked(c *Check, first, end int) {
	named := lex.Set(0)
	for i := first; i < end; i++ {
		switch t := r.at(i); {
		case t.Form == prose.Span && r.ChecksIn(t.lower) != 0:
			named |= r.ChecksIn(t.lower)
		case t.Checks != 0:
			named |= t.Checks
			c.Single = t.is("test") && named == r.Tests && !r.at(i+1).is("cases") || t.is("checks")
		case t.number() && named == 0:
			c.Count, _ = strconv.Atoi(strings.ReplaceAll(t.lower, ",", "")) // 14/14 and 2.5 count nothing
		case t.Is(lex.Preposition) && named == 0, t.Is(lex.Auxiliary | lex.Speaker | lex.Read),
			t.Verb != nil && named != 0, i == first && t.Does != 0:
			return // the check is not the subject
		case t.Form != prose.Aside && !slices.Contains(wholeWords, t.lower):
			c.Whole, c.Count = false, 0
		}
	}
	c.Checks = named
}

var withoutAsides = strings.NewReplacer("(", ", ", ")", ", ")

// failingChecks returns the checks that a text says fail.
func failingChecks(l *lex.Lexicon, lines []prose.Line) (failing lex.Set) {
	s := sentence{Lexicon: l}
	for _, line := range lines {
		line.Text = withoutAsides.Replace(line.Text)
		for at := 0; at < len(line.Text); {
			at = s.load(line, at)
			failing |= s.failingChecks()
		}
	}
	return failing
}

// failingChecks takes a failure that is counted or excused, with no check named, to be any check's: "two still fail",
// "the error is unrelated". A word such as "timeout" alone says nothing of a check.
func (s *sentence) failingChecks() (named lex.Set) {
	fails, ofAnyCheck := false, s.class&lex.Excuse != 0 && s.class&(lex.Failure|lex.Pass) != 0
	for i, t := range s.tokens {
		if named |= t.Checks; strings.Contains(t.lower, "test") {
			named |= s.Tests
		}
		if !t.Is(lex.Failure) || s.holds(i-2, i, lex.Negative|lex.Earlier) || s.clauseHolds(i, lex.Mended) {
			continue
		}
		// "The test run ended in an error" admits one, and "the tests cover error handling" does not.
		fails = fails || !t.Is(lex.Topic) || named != 0 && s.class&lex.Pass == 0 && s.at(i+1).mark()
		ofAnyCheck = ofAnyCheck || t.is("failure", "failures") && s.clauseHolds(i, lex.Determiner) ||
			!t.is("error", "timeout") && (s.clauseHolds(i, lex.Count) || s.at(i-1).number())
	}
	if ofAnyCheck {
		return cmp.Or(named, lex.All)
	} else if !fails {
		return 0
	}
	return named
}
