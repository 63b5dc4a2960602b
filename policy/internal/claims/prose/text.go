package prose

import (
	"regexp"
	"slices"
	"strings"
)

// Ends returns 2 KB from each end of a long text. Tools and people say what matters first or last.
func Ends(text string) string {
	const edge = 2 << 10
	if len(text) <= 2*edge {
		return text
	}
	return text[:edge] + "\n" + text[len(text)-edge:]
}

// InWord reports whether text has an ASCII letter or a digit at i.
func InWord(text string, i int) bool {
	return i >= 0 && i < len(text) && text[i] < 0x80 && text[i] != '_' && isLetter(rune(text[i]))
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

var idShape = regexp.MustCompile(`^(?:[0-9a-f]{7,40}|\d{5,}|[a-z]{1,8}[-_]?\d{3,}[a-z\d_-]*|` +
	`[a-z]\w*(?:[-_]\w+)*[-_]\d{2,}|[a-z]+\d+[a-z]+[a-z\d]{2,}|\d+[a-z]+\d[a-z\d]{2,})$`)

// IsID knows a hash, a long number, w1234567, ops-41 and ab12cd, in lower case.
func IsID(word string) bool {
	const longest = 64
	return len(word) <= longest && strings.ContainsAny(word, "0123456789") && idShape.MatchString(word)
}
