package answer

import (
	"slices"
	"strings"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// token is a piece of a sentence, with its meaning.
type token struct {
	prose.Token
	// lower is the text in lower case, with plain apostrophes.
	lower string
	*lex.Word
}

// nowhere stands before a sentence's first token and after its last.
var nowhere = token{Token: prose.Token{Form: prose.Mark}, Word: lex.Unknown}

func (t *token) mark() bool { return t.Form == prose.Mark }

func (t *token) number() bool { return t.Form == prose.Word && t.lower[0] >= '0' && t.lower[0] <= '9' }

// named reports whether the token is a name of some kind, and no common word.
func (t *token) named() bool {
	return t.Form == prose.Span || t.Form == prose.Quote ||
		t.Form == prose.Word && (t.Text[0] < 'a' || strings.ContainsAny(t.Text, "./@_"))
}

// mood says whether a clause reports anything.
type mood uint8

const (
	reporting   mood = iota
	subordinate      // a clause that only explains or describes
	supposed         // a condition, a plan, a doubt or a question
	quoted           // someone else's words, or a draft
)

// reach is how many tokens to each side of a verb are read with it, which keeps the work linear.
const reach = 24

// sentence is a sentence, and where it stands.
type sentence struct {
	line     *prose.Line
	tokens   []token
	moods    []mood
	question bool
	// class holds the classes of all its words.
	class lex.Class
}

func (s *sentence) at(i int) *token {
	if i < 0 || i >= len(s.tokens) {
		return &nowhere
	}
	return &s.tokens[i]
}

// text returns the line's text from one token through another.
func (s *sentence) text(first, last int) string {
	return s.line.Text[s.tokens[first].Start:s.tokens[last].End]
}

// stops reports whether the sentence ends as one does, and not as a title or a label.
func (s *sentence) stops() bool {
	rest := s.line.Text[s.tokens[len(s.tokens)-1].End:]
	return strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "!")
}

// before returns the index of the nearest token before i that is no adverb or aside.
func (s *sentence) before(i int) int {
	const most = 4
	j := i - 1
	for j > i-most && (s.at(j).Is(lex.Adverb) || s.at(j).Form == prose.Aside) {
		j--
	}
	return j
}

// holds reports whether any token from first up to end is of the class.
func (s *sentence) holds(first, end int, c lex.Class) bool {
	first, end = max(first, 0), min(end, len(s.tokens))
	return first < end && slices.ContainsFunc(s.tokens[first:end], func(t token) bool { return t.Is(c) })
}

// setMoods gives each token the mood of its clause. Base is the mood that the lines above have set.
func (s *sentence) setMoods(base mood) {
	s.moods = s.moods[:0]
	current, opened := base, 0
	for i := range s.tokens {
		switch next := s.moodFrom(i); {
		case next > current:
			current, opened = next, i
		case current > base && s.resumes(i, current, opened):
			current = base
		}
		s.moods = append(s.moods, current)
	}
	// "I have sent it, anything else?" asks only in its last clause.
	for i := len(s.tokens) - 1; s.question && i >= 0 && (!s.at(i).mark() || !s.at(0).Is(lex.Speaker)); i-- {
		s.moods[i] = max(s.moods[i], supposed)
	}
}

// moodFrom returns the mood that the token at i gives to what follows it.
func (s *sentence) moodFrom(i int) mood {
	t, next := s.at(i), s.at(i+1)
	switch {
	case t.Is(lex.Reported):
		return quoted
	case t.Is(lex.Vouching|lex.Asserting) && s.denied(i):
		return supposed
	case t.Is(lex.Hedge|lex.Modal) && !next.mark() && !next.Is(lex.Vouching) && (t.lower != "may" || t.Text == "may"):
		return supposed
	case t.Is(lex.Subordinator) && !s.at(i-1).Is(lex.Vouching) && (t.lower != "that" || !s.at(i-1).mark()):
		return subordinate
	}
	return reporting
}

// denied knows "I can't confirm" and "I don't want to tell you" by the verb at i.
func (s *sentence) denied(i int) bool {
	const most = 4
	for j := i - 1; j >= i-most && !s.at(j).mark() && !s.at(j).Is(lex.And|lex.Turn); j-- {
		if s.at(j).Is(lex.Negative) || s.at(j).lower == "unable" {
			return true
		}
	}
	return false
}

// resumes reports whether the main clause goes on at i, after one in another mood that began at opened.
func (s *sentence) resumes(i int, current mood, opened int) bool {
	t, next := s.at(i), s.at(opened+1)
	// "The tasks that were open have been moved" only says which ones.
	relative := slices.Contains([]string{"that", "which", "who"}, s.at(opened).lower) && next.Is(lex.Auxiliary) &&
		i > opened+2 && t.Is(lex.Have|lex.Be|lex.Was) && !s.at(i-1).Is(lex.Function)
	// A list goes on over its commas: "Since it is late, and the order has been sent, ...".
	return t.Is(lex.Turn) && t.lower != "then" ||
		current == subordinate && (relative || t.mark() && (opened > 0 || !s.at(i+1).Is(lex.And)))
}

// subjectStart returns where the subject begins that ends before index end.
func (s *sentence) subjectStart(end int) int {
	start, boundary := end, -1
	for ; start > max(0, end-reach); start-- {
		t := s.at(start - 1)
		switch {
		case t.mark(), t.Is(lex.Turn | lex.Hedge), t.Is(lex.Subordinator) && s.at(start-2).Is(lex.Vouching):
			return start
		case t.Is(lex.And):
			boundary = start
		case boundary >= 0 && (t.Is(lex.Auxiliary|lex.Speaker|lex.Pass) || t.Verb != nil):
			// What stands before the "and" is a clause of its own.
			return boundary
		}
	}
	return start
}

// objectEnd returns where the words after the verb at i end.
func (s *sentence) objectEnd(i int) int {
	end := i + 1
	for ; end < min(len(s.tokens), i+reach); end++ {
		t, next := s.at(end), s.at(end+1)
		startsClause := next.Verb != nil || next.Is(lex.Speaker|lex.Adverb|lex.Ran|lex.Auxiliary) ||
			next.lower == "they"
		if t.mark() || t.Is(lex.Turn) || t.Is(lex.And) && startsClause ||
			t.Is(lex.Subordinator|lex.Hedge) && end > i+1 {
			break
		}
	}
	return end
}

// admits reports whether the tokens from first on speak of a failure, and not of its absence.
func (s *sentence) admits(first int) bool {
	for i := first; i < min(len(s.tokens), first+4*reach) && s.at(i).lower != "if"; i++ {
		if s.at(i).Is(lex.Failure) && !s.holds(i-2, i, lex.Negative|lex.Earlier) {
			return true
		}
	}
	return false
}
