// Package consent tells whether a user's message is a yes.
package consent

import (
	"slices"
	"strings"
	"unicode"
)

// Plain reports whether message says yes and nothing else.
func Plain(message string) bool { return Read(message, nil) >= Yes }

// Agrees reports whether message opens with a yes and takes none of it back:
// "Yes, please cancel the second order." It suits judging what has already
// happened. Only Read is strict enough to let something happen.
func Agrees(message string) bool {
	words := split(message[:min(len(message), 10*longest)])
	assented, rest := opening(words)
	if !assented {
		return false
	}
	return !slices.ContainsFunc(rest, func(word string) bool {
		return reservations[word] || strings.HasSuffix(word, "n't")
	})
}

// opening reads assent and courtesy from the start of words, and returns the words after them.
func opening(words []string) (assented bool, rest []string) {
	for len(words) > 0 {
		yes, polite := max(assent.longestAt(words), urging.longestAt(words)), courtesy.longestAt(words)
		if yes == 0 && polite == 0 {
			break
		}
		assented = assented || yes >= polite
		words = words[max(yes, polite):]
	}
	return assented, words
}

// split returns the words of text in lower case. An emoji is a word, since 👎 changes the meaning.
func split(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case r >= 'ａ' && r <= 'ｚ': // as an East Asian keyboard types them
			spaced.WriteRune(r - 'ａ' + 'a')
		case r == '’' || r == '\'':
			spaced.WriteByte('\'')
		case r == '\ufe0f' || r >= 0x1f3fb && r <= 0x1f3ff: // an emoji's style and skin tone
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			spaced.WriteRune(r)
		case unicode.Is(unicode.So, r):
			spaced.WriteString(" " + string(r) + " ")
		default:
			spaced.WriteByte(' ')
		}
	}
	var words []string
	for word := range strings.FieldsSeq(spaced.String()) {
		if word = strings.Trim(word, "'"); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// phrases is a set of phrases of up to longestPhrase words.
type phrases map[string]bool

const longestPhrase = 6

func newPhrases(list string) phrases {
	set := phrases{}
	for phrase := range strings.SplitSeq(list, ",") {
		set[strings.Join(split(phrase), " ")] = true
	}
	return set
}

// longestAt returns the length of the longest phrase that words start with, or 0.
func (p phrases) longestAt(words []string) int {
	n := min(len(words), longestPhrase)
	for n > 0 && !p[strings.Join(words[:n], " ")] {
		n--
	}
	return n
}
