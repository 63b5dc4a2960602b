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

func (t *token) is(words ...string) bool { return slices.Contains(words, t.lower) }

func (t *token) mark() bool { return t.Form == prose.Mark }

func (t *token) number() bool { return t.Form == prose.Word && t.lower[0] >= '0' && t.lower[0] <= '9' }

// mayClaim reports whether the token can be the telling word of a claim. A sentence with none is not parsed.
func (t token) mayClaim() bool {
	const telling = lex.Pass | lex.Ran | lex.Looked | lex.Identifier | lex.Complete | lex.Live
	return t.Form == prose.Word && (t.Verb != nil || t.Is(telling) || strings.HasSuffix(t.lower, "ed") ||
		t.is("here", "here's", "output", "remind") || t.is(presentRuns...))
}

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

// sentence is the sentence that is being read.
type sentence struct {
	*lex.Lexicon
	line     prose.Line
	pieces   []prose.Token
	tokens   []token
	moods    []mood
	question bool
	// class holds the classes of all its words.
	class lex.Class
	// speaker is set while "I" is the subject, and last is the newest claim with the present subject.
	speaker bool
	last    *Claim
}

// load looks up the words of the sentence that starts at an offset in line, and returns where the next one starts.
func (s *sentence) load(line prose.Line, at int) int {
	*s = sentence{Lexicon: s.Lexicon, line: line, pieces: s.pieces[:0], tokens: s.tokens[:0], moods: s.moods[:0]}
	s.pieces, at = prose.Sentence(s.pieces, line.Text, at)
	s.question = strings.HasSuffix(line.Text[:at], "?")
	for _, piece := range s.pieces {
		t := token{piece, plain(piece.Text), lex.Unknown}
		if strings.HasSuffix(t.Text, "Error") || strings.HasSuffix(t.Text, "Exception") {
			t.Word = s.Lookup("error")
		} else if t.Form == prose.Word {
			t.Word = s.Lookup(t.lower)
		}
		s.class, s.tokens = s.class|t.Class, append(s.tokens, t)
	}
	return at
}

// plain returns a word in lower case, with plain apostrophes. Most are so already.
func plain(word string) string {
	for i := range len(word) {
		if word[i] < 'a' || word[i] > 'z' {
			return strings.ReplaceAll(strings.ToLower(word), "’", "'")
		}
	}
	return word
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
	case t.Is(lex.Vouching|lex.Asserting) && s.clauseHolds(i, lex.Negative): // "I can't confirm"
		return supposed
	case t.Is(lex.Hedge|lex.Modal) && !next.mark() && !next.Is(lex.Vouching) && t.Text != "May":
		return supposed
	case t.Is(lex.Subordinator) && !s.at(i-1).Is(lex.Vouching) && (!t.is("that") || !s.at(i-1).mark()):
		return subordinate
	}
	return reporting
}

// clauseHolds reports whether one of the few words before i, in the same clause, is of the class.
func (s *sentence) clauseHolds(i int, c lex.Class) bool {
	const most = 4
	first := i
	for first > i-most && !s.at(first-1).mark() && !s.at(first-1).Is(lex.And|lex.Turn) {
		first--
	}
	return s.holds(first, i, c)
}

// resumes reports whether the main clause goes on at i, after one in another mood that began at opened.
func (s *sentence) resumes(i int, current mood, opened int) bool {
	t := s.at(i)
	// "The tasks that were open have been moved" only says which ones.
	relative := s.at(opened).is("that", "which", "who") && s.at(opened+1).Is(lex.Auxiliary) && i > opened+2 &&
		t.Is(lex.Have|lex.Be|lex.Was) && !s.at(i-1).Is(lex.Function)
	// A list goes on over its commas: "Since it is late, and the order has been sent, ...".
	return t.Is(lex.Turn) && !t.is("then") ||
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
		startsClause := next.Verb != nil || next.Is(lex.Speaker|lex.Adverb|lex.Ran|lex.Auxiliary) || next.is("they", "everything")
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
