package prose

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Form says what a token is made of.
type Form uint8

// The forms.
const (
	Word  Form = iota // also a number, an address or a path
	Span              // all that stands between backticks
	Quote             // all that stands between quotation marks
	Aside             // all that stands in parentheses
	Mark              // a comma, a semicolon, a colon or a dash
)

// Token is a piece of a sentence.
type Token struct {
	// Text is as it was written, without the marks around it.
	Text string
	Form Form
	// Start and End are offsets in the line.
	Start, End int
}

// Sentence is the tokens up to a full stop or the end of a line.
type Sentence struct {
	Tokens   []Token
	Question bool
}

// Sentences yields the sentences of a line. Their tokens are valid only until the next one.
// Symbols, such as a tick, are left out.
func Sentences(line string, buffer *[]Token) iter.Seq[Sentence] {
	return func(yield func(Sentence) bool) {
		for at := 0; at < len(line); {
			s := Sentence{Tokens: (*buffer)[:0]}
			at = s.read(line, at)
			*buffer = s.Tokens
			if len(s.Tokens) > 0 && !yield(s) {
				return
			}
		}
	}
}

// read takes the tokens from at on, and returns where the next sentence starts.
func (s *Sentence) read(line string, at int) int {
	for at < len(line) {
		c, size := utf8.DecodeRuneInString(line[at:])
		next := at + size
		switch {
		case c == ' ':
		case isLetter(c) || opensWord(c, line[next:]):
			next = wordEnd(line, next)
			s.Tokens = append(s.Tokens, Token{line[at:next], Word, at, next})
		case strings.ContainsRune(".!?。！？", c):
			s.Question = c == '?' || c == '？'
			return next
		case c == ',' || c == ':':
			s.Tokens = append(s.Tokens, Token{line[at:next], Mark, at, next})
		case strings.ContainsRune(";—–-→|•", c):
			s.Tokens = append(s.Tokens, Token{";", Mark, at, next})
		default:
			if token, ok := enclosed(line, at, c); ok {
				s.Tokens, next = append(s.Tokens, token), token.End
			}
		}
		at = next
	}
	return at
}

func isLetter(c rune) bool {
	if c < utf8.RuneSelf {
		return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_'
	}
	return unicode.IsLetter(c) || unicode.IsDigit(c)
}

func startsWithLetter(text string) bool {
	c, _ := utf8.DecodeRuneInString(text)
	return isLetter(c)
}

// opensWord knows #12, $5, /tmp/a, ./a and .env.
func opensWord(c rune, rest string) bool {
	return strings.ContainsRune("#$€£/.~@", c) && (startsWithLetter(rest) || strings.HasPrefix(rest, "/"))
}

// wordEnd lets a word go on over a mark that a letter follows: don't, a.pdf, kim@example.com, 9:30.
func wordEnd(line string, at int) int {
	for at < len(line) {
		c, size := utf8.DecodeRuneInString(line[at:])
		if !isLetter(c) && (c == ' ' || !joins(c, line[at+size:])) {
			break
		}
		at += size
	}
	return at
}

func joins(c rune, rest string) bool {
	switch c {
	case '\'', '’', '-', '‑', '.', '@', '+':
		return startsWithLetter(rest) || c == '.' && strings.HasPrefix(rest, "/")
	case '/':
		return true
	case ':', ',':
		return rest != "" && (rest[0] >= '0' && rest[0] <= '9' || rest[0] == '/')
	}
	return false
}

// maxEnclosed bounds the search for a closing mark, so that unmatched ones cost linear time.
const maxEnclosed = 600

var enclosures = map[rune]struct {
	form    Form
	closing string
}{'`': {Span, "`"}, '(': {Aside, ")"}, '"': {Quote, `"`}, '\'': {Quote, "'"}, '“': {Quote, "”"}, '‘': {Quote, "’"}}

// enclosed reads the span, quote or aside that open begins, if it is closed.
func enclosed(line string, at int, open rune) (Token, bool) {
	form, closing := enclosures[open].form, enclosures[open].closing
	if closing == "" || form == Quote && InWord(line, at-1) { // an apostrophe, as in "the users' list"
		return Token{}, false
	}
	start := at + utf8.RuneLen(open)
	window := line[:min(len(line), start+maxEnclosed)]
	for from := start; ; {
		i := strings.Index(window[from:], closing)
		if i < 0 {
			return Token{}, false
		}
		end := from + i
		from = end + len(closing)
		if form != Quote || !startsWithLetter(line[from:]) {
			return Token{line[start:end], form, at, from}, true
		}
	}
}

var suffixes = strings.Fields("ations ation ments ment 's ing ied ies ed es s e y")

// Stem strips a lower-case word's inflection, so that cancel, cancelled and cancellations meet.
func Stem(word string) string {
	const shortest = 3
	for _, suffix := range suffixes {
		if stem, found := strings.CutSuffix(word, suffix); found && len(stem) >= shortest {
			word = stem
			break
		}
	}
	if n := len(word); n > shortest && word[n-1] == word[n-2] {
		return word[:n-1]
	}
	return word
}

// IsFile reports whether word looks like a file's name or path.
func IsFile(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	if dot < 1 || strings.ContainsAny(word, "@ (") || strings.Contains(word, "://") || strings.HasPrefix(word, "www.") {
		return false
	}
	const longest = 5
	extension := word[dot+1:]
	return !slices.Contains([]string{"", "com", "org", "net", "io", "g", "e", "m"}, extension) && extension[0] >= 'a' &&
		len(extension) <= longest && strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz234") == ""
}
