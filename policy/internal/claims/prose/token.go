package prose

import (
	"regexp"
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
	// Text is as it was written, without the marks around it. Start and End are offsets in the line.
	Text       string
	Form       Form
	Start, End int
}

// Sentence appends the tokens of the sentence that starts at line[at], and returns where the next one starts.
// Symbols, such as a tick, are left out.
func Sentence(tokens []Token, line string, at int) ([]Token, int) {
	for at < len(line) {
		c, size := utf8.DecodeRuneInString(line[at:])
		next := at + size
		switch {
		case c == ' ':
		case isLetter(c) || strings.ContainsRune("#$€£/.~@", c) && continues(line[next:]): // #12, $5, ./a, .env
			next = wordEnd(line, next)
			tokens = append(tokens, Token{line[at:next], Word, at, next})
		case strings.ContainsRune(".!?。！？", c):
			return tokens, next
		case strings.ContainsRune(",:;—–-→|•", c):
			tokens = append(tokens, Token{line[at:next], Mark, at, next})
		default:
			if token, closed := enclosed(line, at, c); closed {
				tokens, next = append(tokens, token), token.End
			}
		}
		at = next
	}
	return tokens, at
}

func isLetter(c rune) bool { return c >= 'a' && c <= 'z' || c != ' ' && isOtherLetter(c) }

func isOtherLetter(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' }

// continues reports whether text opens with more of a word or a path.
func continues(text string) bool {
	c, _ := utf8.DecodeRuneInString(text)
	return isLetter(c) || c == '/'
}

// wordEnd lets a word go on over a mark that more of it follows: don't, a.pdf, kim@example.com, 9:30.
func wordEnd(line string, at int) int {
	for i, c := range line[at:] {
		if isLetter(c) || c == '/' {
			continue
		} else if c == ' ' {
			return at + i
		}
		rest := line[min(at+i+utf8.RuneLen(c), len(line)):]
		number := (c == ':' || c == ',') && rest != "" && rest[0] >= '/' && rest[0] <= '9'
		if !number && (!strings.ContainsRune("'’-‑.@+", c) || !continues(rest)) {
			return at + i
		}
	}
	return len(line)
}

var enclosures = map[rune]struct {
	form    Form
	closing string
}{'`': {Span, "`"}, '(': {Aside, ")"}, '"': {Quote, `"`}, '\'': {Quote, "'"}, '“': {Quote, "”"}, '‘': {Quote, "’"}}

// enclosed reads the span, quote or aside that open begins. It looks only so far for the closing mark, so that
// unmatched ones cost linear time.
func enclosed(line string, at int, open rune) (token Token, closed bool) {
	const longest = 600
	form, closing := enclosures[open].form, enclosures[open].closing
	if closing == "" || form == Quote && InWord(line, at-1) { // an apostrophe, as in "the users' list"
		return token, false
	}
	start := at + utf8.RuneLen(open)
	window := line[:min(len(line), start+longest)]
	for from := start; ; {
		i := strings.Index(window[from:], closing)
		if i < 0 {
			return token, false
		}
		if from += i + len(closing); form != Quote || !InWord(line, from) {
			return Token{line[start : from-len(closing)], form, at, from}, true
		}
	}
}

// Ends returns 2 KB from each end of a long text, in lower case. Tools and people say what matters first or last.
func Ends(text string) string {
	const edge = 2 << 10
	if len(text) > 2*edge {
		text = text[:edge] + "\n" + text[len(text)-edge:]
	}
	return strings.ToLower(text)
}

// InWord reports whether text has an ASCII letter or a digit at i.
func InWord(text string, i int) bool {
	return i >= 0 && i < len(text) && text[i] < utf8.RuneSelf && text[i] != '_' && isLetter(rune(text[i]))
}

// Index finds phrase where it starts a word, or returns -1.
func Index(text, phrase string) int {
	for from := 0; phrase != ""; from++ {
		i := strings.Index(text[from:], phrase)
		if i < 0 {
			break
		}
		if from += i; !InWord(phrase, 0) || !InWord(text, from-1) {
			return from
		}
	}
	return -1
}

// Has reports whether any of the phrases starts a word of text.
func Has(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return Index(text, phrase) >= 0 })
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

var (
	fileShape = regexp.MustCompile(`^[^@ (]+\.[a-z][a-z234]{0,4}$`)
	notAFile  = regexp.MustCompile(`://|^www\.|\.(?:com|org|net|io|g|e|m)$`) // sites, and "e.g", "i.e" and "p.m"
	idShape   = regexp.MustCompile(`^(?:[0-9a-f]{7,40}|\d{5,}|[a-z]{1,8}[-_]?\d{3,}[a-z\d_-]*|` +
		`[a-z]\w*(?:[-_]\w+)*[-_]\d{2,}|[a-z]+\d+[a-z]+[a-z\d]{2,}|\d+[a-z]+\d[a-z\d]{2,})$`)
)

// IsFile reports whether word looks like a file's name or path.
func IsFile(word string) bool {
	return strings.Contains(word, ".") && fileShape.MatchString(word) && !notAFile.MatchString(word)
}

// IsID knows a hash, a long number, w1234567, ops-41 and ab12cd, in lower case.
func IsID(word string) bool {
	return strings.ContainsAny(word, "0123456789") && idShape.MatchString(word)
}
