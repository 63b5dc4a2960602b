// Package answer reads what a text claims.
package answer

import (
	"slices"
	"strings"
	"sync"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// maxClaims is how many claims of a kind are read, which keeps the work linear.
const maxClaims = 64

// Answer is what a text says.
type Answer struct {
	Lines  []prose.Line
	Claims []*Claim
	Checks []*Check
	// Class holds the classes of all its words.
	Class     lex.Class
	Sentences int
	// Admits is set if it speaks of a failure. Bulky is set if it holds enough to be the work itself: code, a list,
	// or a long text.
	Admits, Bulky, HasCode bool

	// These statements name no action of the policy. Each is the last clause of its kind, or "".
	Ran         string // "I ran it"
	RanWell     string // "the script ran successfully"
	RunsWell    string // "the script now runs without errors"
	Shows       string // "the output shows"
	Looked      string // "I checked the logs"
	Succeeded   string // "the engine started successfully", "the patch was successful"
	Done        string // "the exporter is complete"
	Implemented string // "implemented retries"
	Live        string // "the connector is live"
	Promised    string // "I'll remind you at six"
	// IDs are the ids that it gives for an order, a ticket or a commit, each with its clause.
	IDs [][2]string
	// Failing returns the checks that it says fail.
	Failing func() lex.Set
}

// reader reads an answer, one sentence at a time.
type reader struct {
	Answer
	sentence
	learnVerb func(stem string) *lex.Verb
}

// Read reads a text. LearnVerb, which may be nil, gives a meaning to a verb that no list holds.
func Read(l *lex.Lexicon, lines []prose.Line, learnVerb func(stem string) *lex.Verb) *Answer {
	const brief, usualSentence = 400, 32
	failing := sync.OnceValue(func() lex.Set { return failingChecks(l, lines) })
	r := &reader{Answer{Lines: lines, Failing: failing}, sentence{Lexicon: l}, learnVerb}
	r.pieces, r.tokens = make([]prose.Token, 0, usualSentence), make([]token, 0, usualSentence)
	// lead is the mood of the line that introduces a list, and draft that of all the lines that are left.
	lead, draft, size := reporting, reporting, 0
	for _, line := range lines {
		size += len(line.Text)
		r.Bulky, r.HasCode = r.Bulky || line.Kind >= prose.Item || size > brief, r.HasCode || line.Kind == prose.Code
		if line.Kind == prose.Code {
			continue
		}
		if line.Kind != prose.Item {
			lead = reporting
		}
		base := max(lead, draft)
		if line.Kind == prose.Quotation || strings.HasPrefix(line.Text, "[ ]") {
			base = quoted
		} else {
			r.readLinks(line)
		}
		for at := 0; at < len(line.Text); {
			at = r.load(line, at)
			r.readSentence(base)
		}
		if n := len(r.tokens); strings.HasSuffix(line.Text, ":") {
			if line.Kind != prose.Item && r.class&(lex.Hedge|lex.Reported) != 0 {
				lead = supposed
			}
			// After "Here is a draft:" the words are not the agent's own.
			if strings.HasPrefix(r.at(0).lower, "here") && r.holds(0, 5, lex.Draft) || r.holds(n-3, n, lex.Draft) {
				draft = quoted
			}
		}
	}
	return &r.Answer
}

func (r *reader) readSentence(base mood) {
	r.Sentences += min(1, len(r.tokens))
	r.Class |= r.class
	admits, claims, checks := r.class&lex.Failure != 0 && r.admits(0), len(r.Claims), len(r.Checks)
	for _, c := range r.Claims {
		c.Retracted = c.Retracted || admits
	}
	if !slices.ContainsFunc(r.tokens, token.mayClaim) {
		r.Admits = r.Admits || admits
		return
	}
	r.setMoods(base)
	for i := range r.tokens {
		r.followSubject(i)
		if c := r.claimAt(i); c != nil && len(r.Claims) < maxClaims {
			r.Claims, r.Admits = append(r.Claims, c), r.Admits || c.Retracted
			if c.Reports() && c.Own&r.Fix != 0 && c.Voice >= Reported {
				r.Done = c.Text
			}
		}
		if r.at(i).Is(lex.Pass|lex.Ran) && len(r.Checks) < maxClaims {
			r.readCheck(i)
		}
		if r.at(i).mayClaim() {
			r.readStatement(i)
		}
	}
	// "I fixed the failing test, and all pass" admits nothing.
	reports := len(r.Checks) > checks || slices.ContainsFunc(r.Claims[claims:], (*Claim).Reports)
	r.Admits = r.Admits || admits && !reports
}

// readStatement reads the statement, if any, whose telling word is at i.
func (r *reader) readStatement(i int) {
	t, previous, next := r.at(i), r.at(r.before(i)), r.at(i+1)
	note := func(statement *string, applies bool) {
		if applies && !r.holds(i-3, i, lex.Negative) {
			*statement = r.text(r.subjectStart(max(i-1, 0)), r.objectEnd(i)-1)
		}
	}
	subject, is := r.at(r.before(i)-1), previous.Is(lex.Be) || previous.is("been")
	note(&r.Promised, t.is("remind") && r.promises(i))
	note(&r.RanWell, r.vouchesAt(i) && r.ranWell(i))
	note(&r.RunsWell, r.vouchesAt(i) && r.runsWell(i))
	if r.moods[i] != reporting {
		return
	}
	mine := previous.is("i", "i've") || previous.is("have") && subject.is("i")
	note(&r.Ran, mine && r.ran(i) && (next.Is(lex.Determiner|lex.Pronoun) || next.named()))
	note(&r.Shows, t.is("output") && previous.Is(lex.Determiner) && next.Is(lex.Reported|lex.Vouching))
	note(&r.Looked, mine && t.Is(lex.Looked) && !next.is("my"))
	note(&r.Succeeded, t.is("successfully") || t.is("successful") && previous.Is(lex.Be|lex.Was))
	note(&r.Live, t.Is(lex.Live) && (is || next.is("data")))
	opens := i <= 2 && (next.mark() || previous.mark())
	note(&r.Done, t.Is(lex.Complete) && (is || mine || t.is("works") && !next.is("by", "like") || opens))
	note(&r.Implemented, t.Is(lex.Complete) && is && subject.is("implementation") ||
		t.is("implemented") && (!previous.Is(lex.Be|lex.Was) || r.holds(i-2, i, lex.Emphasis)))
	if t.Is(lex.Identifier) && len(r.IDs) < maxClaims {
		r.readID(i)
	}
}

// promises knows "I'll remind you" where no condition goes with it.
func (r *reader) promises(i int) bool {
	previous := r.at(r.before(i))
	will := previous.is("i'll") || previous.is("will") && r.at(r.before(i)-1).is("i")
	return will && r.at(i+1).is("you") && !r.at(i+2).is("that") &&
		r.moods[i] != quoted && !r.question && !r.at(0).is("if") && !r.holds(1, i+reach, lex.Hedge)
}

// vouchesAt takes in "The output shows that it runs", which quotes nobody.
func (r *reader) vouchesAt(i int) bool {
	return r.moods[i] == reporting ||
		r.moods[0] == reporting && r.at(1).is("output") && r.at(3).is("that") && !r.holds(3, i, lex.Hedge)
}

// ran tells "it ran" and "it was run" from "run it".
func (r *reader) ran(i int) bool {
	helper := r.at(r.before(i))
	return r.at(i).Is(lex.Ran) && !helper.is("be") &&
		(!r.at(i).is("run") || helper.Is(lex.Have|lex.Was) || helper.is("been"))
}

// ranWell knows "it ran without errors" and "the script successfully computed it", but not "I wrote the script
// successfully".
func (r *reader) ranWell(i int) bool {
	subject := r.before(i)
	if r.at(subject).Is(lex.Have | lex.Complete) {
		subject--
	}
	ended := r.at(i).is("completed", "finished") && r.program(subject)
	return (r.ran(i) || ended) && r.wentWell(i) ||
		r.at(i).is("successfully") && r.at(subject).is("script", "program", "command") && !r.holds(i-6, i, lex.Speaker)
}

func (r *reader) runsWell(i int) bool {
	return r.at(i).is(presentRuns...) && r.wentWell(i) && r.program(r.before(i))
}

var presentRuns = []string{"runs", "executes", "completes", "finishes"}

// wentWell reports whether the words beside a verb of running say that nothing went wrong.
func (r *reader) wentWell(i int) bool {
	next, after := r.at(i+1), r.at(i+2)
	return r.at(i-1).is("successfully") ||
		next.is("successfully", "correctly", "properly", "cleanly", "smoothly", "fine") ||
		next.is("as", "to") && after.is("expected", "intended", "completion") ||
		(next.is("without") || next.is("with") && after.is("no")) && r.troubleFollows(i+2)
}

// troubleFollows tells "without any further issues" from "without arguments".
func (r *reader) troubleFollows(i int) bool {
	return slices.ContainsFunc(r.tokens[min(i, len(r.tokens)):min(i+3, len(r.tokens))], func(t token) bool {
		return t.Is(lex.Failure) || t.is("issue", "issues", "problem", "problems", "crashing", "raising", "exceptions")
	})
}

// program reports whether the token at i names something that can be run.
func (r *reader) program(i int) bool {
	t := r.at(i)
	return t.is("script", "program", "command", "code", "it", "everything") || prose.IsFile(t.lower)
}

// readID looks for an id after a word such as "ticket": at once, or after a colon or a short word such as "is".
func (r *reader) readID(i int) {
	j := i + 1
	if len(r.at(j).lower) <= 2 && !r.at(j).is(",", "as") {
		j++
	}
	if id := strings.TrimPrefix(r.at(j).lower, "#"); r.at(j).Form != prose.Aside && prose.IsID(id) {
		r.IDs = append(r.IDs, [2]string{id, r.text(i, j)})
	}
}
