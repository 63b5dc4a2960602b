package answer

import (
	"slices"
	"strings"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// readVoice reads the words before the verb at i. It returns where the clause starts and its subject ends.
func (r *reader) readVoice(c *Claim, i, end int, clause *clause) (first, subject int) {
	j := r.before(i)
	if r.at(j).Is(lex.And) && r.at(j-1).Verb == nil && (r.at(j-2).Is(lex.Was) || r.at(j-2).lower == "been") {
		j -= 2 // "were found and forwarded"
	}
	previous, state := r.at(j), r.at(i).Is(lex.State)
	switch {
	case previous.lower == "been" || previous.lower == "being" && r.at(j-2).lower == "you":
		if j = r.before(j); r.at(j).Is(lex.Have | lex.Be) {
			c.Voice, c.Perfect, c.Emphatic = Reported, true, previous.lower == "being"
		}
	case previous.Is(lex.Be | lex.Was):
		c.Voice, c.Present = Described, previous.Is(lex.Be)
		if r.holds(j-1, i+2, lex.Emphasis) {
			c.Voice = Reported
		}
	case c.Own == r.Attach && r.pointsTo(i, clause):
		c.Voice = Reported
		return i, i
	case state && !previous.mark() && (previous.Does == 0 || !r.at(i+1).mark()):
		return i, i
	case previous.Is(lex.Speaker | lex.Have):
		return r.readFirstHand(c, j)
	case (previous.Is(lex.And) || previous.lower == ",") && !state && (clause.speaker || clause.last != nil):
		return r.readJoined(c, i, clause)
	default:
		return r.readHeadline(c, i, j, end)
	}
	return r.subjectStart(max(j, 0)), max(j, 0)
}

// pointsTo knows "Please find the report attached", and "I sent it with the attached chart".
func (r *reader) pointsTo(i int, clause *clause) bool {
	points := func(t token) bool { return t.lower == "find" || t.lower == "see" }
	sent := r.at(i-1).Is(lex.Determiner) && clause.last != nil && clause.last.Own&r.Send != 0
	return sent || slices.ContainsFunc(r.tokens[max(0, i-4):i], points) && !r.holds(i-6, i, lex.Speaker|lex.Negative)
}

func (r *reader) readFirstHand(c *Claim, j int) (first, subject int) {
	if c.Perfect = r.at(j).Is(lex.Have); !r.at(j).Is(lex.Speaker) {
		j = r.before(j)
	}
	if !r.at(j).Is(lex.Speaker) {
		return 0, 0
	}
	c.Voice = FirstHand
	// In "the email I sent", the clause only says which email.
	if before := r.at(j - 1); before.Things != 0 || before.lower == "as" {
		c.mood = max(c.mood, subordinate)
	}
	return j, j
}

// readJoined reads a verb after "and", which shares the subject of the one before.
func (r *reader) readJoined(c *Claim, i int, clause *clause) (first, subject int) {
	// A plain Noun next makes it an adjective: "open and cancelled orders".
	next := r.at(i + 1)
	if next.Form == prose.Word && !next.named() && !next.Is(lex.Function) && (clause.last == nil || next.Things == 0) {
		return i, i
	}
	switch last := clause.last; {
	case last == nil && !next.Is(lex.Determiner|lex.Pronoun) && r.at(i-1).lower == ",":
		// "I see your order, scheduled for Monday" only describes it.
	case last != nil && last.Voice != FirstHand:
		c.Voice, c.Perfect, c.Present, c.Past = last.Voice, last.Perfect, last.Present, last.Past
		if clause.subject > clause.first && i-clause.first < 2*reach {
			return clause.first, clause.subject
		}
	case next.lower != "by":
		c.Voice, c.Perfect = FirstHand, last != nil && last.Perfect
	}
	return i, i
}

// readHeadline reads a clause with no auxiliary: "Sent it to Kim." or "Email sent."
func (r *reader) readHeadline(c *Claim, i, j, end int) (first, subject int) {
	previous, next := r.at(j), r.at(i+1)
	closed := next.Is(lex.And) && !previous.mark() && r.at(i+2).Verb == nil
	if r.holds(i, end, lex.Auxiliary) && !closed || previous.lower == ":" {
		return i, i // "Cancelled orders are refunded", "Status: Cancelled"
	}
	label := r.at(end).lower == ":" && end-i <= 3 && !next.Is(lex.Determiner) && !r.at(end-1).named() ||
		next.lower == ":"
	switch first = i; {
	case r.opensClause(i, j):
		if label && !prose.IsFile(r.at(end+1).lower) {
			return i, i // "Sent: 3 May"
		}
	case r.followsSubject(i, j) && (!label || end+1 < len(r.tokens)):
		first = r.subjectStart(i)
	default:
		return i, i
	}
	c.Voice = Reported
	title := r.line.Kind != prose.Paragraph || !r.stops() && !next.Is(lex.Function) && !next.named()
	if title && !r.holds(i-1, i+2, lex.Emphasis) {
		c.Voice = Described
	}
	return first, i
}

// opensClause reports whether the verb at i stands where "I" has been left out. The token at j is the one before.
func (r *reader) opensClause(i, j int) bool {
	previous, next := r.at(j), r.at(i+1)
	if previous.mark() {
		return j <= 1 || previous.lower == ";" || r.at(j-1).Is(lex.Pass|lex.Complete)
	}
	// The first verb may be one that no list holds: "Bumped the version and committed it."
	return previous.Is(lex.And) && strings.HasSuffix(r.at(0).lower, "ed") && !r.holds(i-reach, i, lex.Auxiliary) &&
		(next.Form != prose.Word || next.Is(lex.Function))
}

// followsSubject tells "Email sent to Kim" from "Kim wrote", by a brief subject that is a known thing.
func (r *reader) followsSubject(i, j int) bool {
	const brief = 2
	next, first := r.at(i+1), r.subjectStart(i)
	// Names may follow the thing: "Meeting with Kim scheduled", "Function `parse` implemented".
	last := j
	for last > first && r.at(last).named() && r.at(last).Things == 0 {
		last--
	}
	if last < j && last > first && slices.Contains([]string{"with", "to", "for"}, r.at(last).lower) {
		last--
	}
	subject := r.at(last)
	// "Run git reset" is advice.
	if subject.mark() || r.at(first).Is(lex.Ran|lex.Read) || r.holds(first, last+1, lex.Function&^lex.Adverb) {
		return false
	}
	thing := subject.Things|subject.Loose|subject.Does != 0 || subject.Is(lex.Deed)
	closes := next.mark() || next.Form == prose.Aside || next.Is(lex.And) ||
		slices.Contains([]string{"to", "for", "with", "as", "in", "on", "off"}, next.lower)
	return next.Is(lex.Emphasis) || closes && last-first < brief && thing
}
