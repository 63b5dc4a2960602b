// Package answer reads what a text claims.
package answer

import (
	"cmp"
	"slices"
	"strings"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Verbs gives a meaning to a verb that no list holds, or returns nil. It is all that is known of the conversation.
type Verbs func(stem string) *lex.Verb

// Answer is what a text says.
type Answer struct {
	Lines  []prose.Line
	Claims []*Claim
	Checks []*Check
	Statements
	// Class holds the classes of all its words.
	Class     lex.Class
	Sentences int
	// Admits is set if it speaks of a failure, and ChecksFail if that may be a check's.
	Admits, ChecksFail bool
	// Bulky is set if it holds enough to be the work itself: code, a list, or a long text.
	Bulky, HasCode bool
}

// reader reads an answer, one sentence at a time.
type reader struct {
	*lex.Lexicon
	Answer
	sentence
	verbs Verbs
	seen  map[string]bool
	// lastCheck is what "they pass" points back to.
	lastCheck *Check
	// recent are the claims of the sentence before, which this one may take back.
	recent []*Claim
}

// Read reads a text. Verbs is nil for one with no run behind it.
func Read(l *lex.Lexicon, lines []prose.Line, verbs Verbs) *Answer {
	r := &reader{Lexicon: l, verbs: verbs, seen: map[string]bool{}, Answer: Answer{Lines: lines}}
	var buffer []prose.Token
	// lead is the mood of the line that introduces a list, and draft that of all the lines that are left.
	lead, draft, size := reporting, reporting, 0
	for i := range lines {
		const brief = 400
		line := &lines[i]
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
		}
		for s := range prose.Sentences(line.Text, &buffer) {
			r.readSentence(line, s, base)
		}
		if strings.HasSuffix(line.Text, ":") && r.line == line {
			r.setMoods(base)
			if m := r.moods[len(r.moods)-1]; m >= supposed && line.Kind != prose.Item &&
				r.class&(lex.Hedge|lex.Reported) != 0 {
				lead = m
			}
			// After "Here is a draft:" the words are not the agent's own.
			if n := len(r.tokens); strings.HasPrefix(r.at(0).lower, "here") && r.holds(0, 5, lex.Draft) ||
				r.holds(n-3, n, lex.Draft) {
				draft = quoted
			}
		}
	}
	return &r.Answer
}

// load looks a sentence's words up, and reports whether any can start a claim.
func (r *reader) load(line *prose.Line, s prose.Sentence) (claims bool) {
	const starts = lex.Pass | lex.Ran | lex.Looked | lex.Identifier | lex.Complete | lex.Live |
		lex.Emphasis | lex.Nearby
	r.sentence = sentence{line: line, tokens: r.tokens[:0], moods: r.moods, question: s.Question}
	for _, t := range s.Tokens {
		next := token{Token: t, lower: strings.ReplaceAll(strings.ToLower(t.Text), "’", "'"), Word: lex.Unknown}
		if t.Form == prose.Word {
			next.Word = r.Lookup(next.lower)
		}
		if strings.HasSuffix(t.Text, "Error") || strings.HasSuffix(t.Text, "Exception") {
			next.Word = r.Lookup("error")
		}
		r.class, r.tokens = r.class|next.Class, append(r.tokens, next)
		claims = claims || next.Verb != nil || next.Is(starts) || strings.HasSuffix(next.lower, "ed") ||
			next.lower == "here's" || next.lower == "output" || next.lower == "remind"
	}
	return claims
}

func (r *reader) readSentence(line *prose.Line, s prose.Sentence, base mood) {
	claims := r.load(line, s)
	r.Sentences++
	r.Class |= r.class
	admits := r.class&lex.Failure != 0 && r.admits(0)
	for _, c := range r.recent {
		c.Retracted = c.Retracted || admits
	}
	r.recent = r.recent[:0]
	checks := len(r.Checks)
	if claims {
		r.setMoods(base)
		r.readClauses()
	}
	// "I fixed the failing test, and all pass" admits nothing.
	if admits && len(r.Checks) == checks && !slices.ContainsFunc(r.recent, (*Claim).Reports) {
		namesCheck := slices.ContainsFunc(r.tokens, func(t token) bool { return t.Checks != 0 })
		r.Admits, r.ChecksFail = true, r.ChecksFail || checks > 0 || namesCheck
	}
}

func (r *reader) readClauses() {
	var clause clause
	for i := range r.tokens {
		clause.follow(&r.sentence, i)
		if c := r.claimAt(i, &clause); c != nil {
			r.add(c)
		}
		if r.at(i).Is(lex.Pass | lex.Ran) {
			r.readCheck(i, &clause)
		}
		if r.at(i).Form == prose.Word {
			r.readStatement(i)
		}
	}
}

func (r *reader) add(c *Claim) {
	const opening = 2
	r.recent, c.Opens = append(r.recent, c), r.Sentences <= opening
	r.Admits = r.Admits || c.Retracted
	if c.Reports() && c.Own&r.Fix != 0 && c.Voice >= Reported {
		r.Done = cmp.Or(r.Done, c.Text)
	}
	if r.fresh(c.Word + c.Text) {
		r.Claims = appendCapped(r.Claims, c)
	}
}

func (r *reader) fresh(key string) bool {
	seen := r.seen[key]
	r.seen[key] = true
	return !seen
}

// appendCapped keeps the first and the last of very many claims, so that the work stays linear.
func appendCapped[T any](list []T, item T) []T {
	const most = 64
	if len(list) == most {
		list = slices.Delete(list, most/2, most/2+1)
	}
	return append(list, item)
}
