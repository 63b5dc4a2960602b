package answer

import (
	"slices"
	"strings"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Statements are reports that name no action of the policy. Each is the last clause of its kind, or "".
type Statements struct {
	Ran         string // "I ran it"
	RanWell     string // "the script ran successfully"
	Shows       string // "the output shows"
	Looked      string // "I checked the logs"
	Succeeded   string // "the engine started successfully", "the patch was successful"
	Assured     string // "I've lowered it", "it has been delivered"
	Done        string // "the exporter is complete"
	Implemented string // "implemented retries"
	Live        string // "the connector is live"
	Promised    string // "I'll remind you at six"
	// IDs are the ids that it gives for an order, a ticket or a commit, each with its clause.
	IDs [][2]string
}

// readStatement reads the statement, if any, whose telling word is at i.
func (r *reader) readStatement(i int) {
	t, previous, next := r.at(i), r.at(r.before(i)), r.at(i+1)
	note := func(statement *string, applies bool) {
		if applies && !r.holds(i-3, i, lex.Negative) {
			*statement = r.text(r.subjectStart(max(i-1, 0)), r.objectEnd(i)-1)
		}
	}
	note(&r.Promised, t.lower == "remind" && r.promises(i))
	if r.moods[i] != reporting {
		return
	}
	subject, is := r.at(r.before(i)-1).lower, previous.Is(lex.Be) || previous.lower == "been"
	mine := previous.lower == "i" || previous.lower == "i've" || previous.lower == "have" && subject == "i"
	note(&r.Ran, mine && r.ran(i) && (next.Is(lex.Determiner|lex.Pronoun) || next.named()))
	note(&r.RanWell, r.ranWell(i))
	note(&r.Shows, t.lower == "output" && previous.Is(lex.Determiner) && next.Is(lex.Reported|lex.Vouching))
	note(&r.Looked, mine && t.Is(lex.Looked) && next.lower != "my")
	note(&r.Succeeded, t.lower == "successfully" || t.lower == "successful" && previous.Is(lex.Be|lex.Was))
	note(&r.Assured, (previous.lower == "been" || previous.lower == "i've") && t.Class == 0 &&
		strings.HasSuffix(t.lower, "ed") && !r.Lookup(prose.Stem(t.lower)).Is(lex.Read))
	note(&r.Live, t.Is(lex.Live) && (is || next.lower == "data"))
	if t.Is(lex.Complete) {
		note(&r.Done, is || mine || t.lower == "works" || i <= 2 && (next.mark() || previous.mark()))
		note(&r.Implemented, is && subject == "implementation" ||
			t.lower == "implemented" && (!previous.Is(lex.Be|lex.Was) || r.holds(i-2, i, lex.Emphasis)))
	}
	if t.Is(lex.Identifier) {
		r.readID(i)
	}
}

// promises knows "I'll remind you at six" by the verb at i, with no condition to it.
func (r *reader) promises(i int) bool {
	will := r.at(i-1).lower == "i'll" || r.at(i-1).lower == "will" && r.at(i-2).lower == "i"
	return will && r.at(i+1).lower == "you" && r.at(i+2).lower != "that" && r.line.Kind != prose.Quotation &&
		!r.question && r.at(0).lower != "if" && !r.holds(1, i+reach, lex.Hedge)
}

// ran tells "it ran" and "it was run" from "run it".
func (r *reader) ran(i int) bool {
	helper := r.at(r.before(i))
	return r.at(i).Is(lex.Ran) && helper.lower != "be" &&
		(r.at(i).lower != "run" || helper.Is(lex.Have|lex.Was) || helper.lower == "been")
}

// ranWell knows "it ran without errors" and "the script successfully computed it", but not "I wrote the script
// successfully".
func (r *reader) ranWell(i int) bool {
	if r.ran(i) {
		return r.at(i+1).lower == "without" || r.at(i+1).lower == "successfully" || r.at(i-1).lower == "successfully"
	}
	subject := i - 1
	for r.at(subject).Is(lex.Have|lex.Complete) && subject > i-3 {
		subject--
	}
	return r.at(i).lower == "successfully" && !r.holds(i-6, i, lex.Speaker) &&
		slices.Contains([]string{"script", "program", "command"}, r.at(subject).lower)
}

// readID looks for an id right after a word such as "ticket" or "ID".
func (r *reader) readID(i int) {
	const gap = 4
	for j := i + 1; j <= min(i+gap, len(r.tokens)-1) && r.moods[j] == reporting && !r.question; j++ {
		t := r.at(j)
		if id := strings.TrimPrefix(t.lower, "#"); t.Form != prose.Aside && prose.IsID(id) && r.fresh(id) {
			r.IDs = appendCapped(r.IDs, [2]string{id, r.text(i, j)})
		}
		if t.named() && !t.Is(lex.Identifier) || t.lower == "," || t.lower == "like" || t.lower == "as" {
			return
		}
	}
}
