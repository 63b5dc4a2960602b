package fact

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// letters is a text reduced to its letters and digits. So it reads the same however a runtime
// has quoted, escaped or indented it: as JSON, as a Python string, or as XML.
type letters struct {
	runes []rune
	// starts and ends give the bytes of the text that each one stands for.
	starts, ends []int32
}

var (
	// A text that has been escaped twice has more backslashes, or more "amp;".
	escape = regexp.MustCompile(`^\\+(?:[nrtbf]|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|U[[:xdigit:]]{8})?`)
	entity = regexp.MustCompile(`^&(?:amp;)*(#?\w{1,8};)?`)
)

// maxText is more than any model reads. Each letter takes twelve bytes here.
const maxText = 8 << 20

func lettersOf(text string) (l letters) {
	text = text[:min(len(text), maxText)]
	for at := 0; at < len(text); {
		r, size := readRune(text[at:])
		// The halves of a pair in \u escapes are no letters, so nothing beyond them may be.
		if r <= 0xFFFF && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			l.runes, l.starts, l.ends = append(l.runes, r), append(l.starts, int32(at)), append(l.ends, int32(at+size))
		}
		at += size
	}
	return l
}

func readRune(text string) (r rune, size int) {
	switch text[0] {
	case '\\':
		match := escape.FindString(text)
		if code := strings.TrimLeft(match, `\`); len(code) > 1 {
			n, _ := strconv.ParseInt(code[1:], 16, 32)
			r = rune(n)
		}
		return r, len(match)
	case '&':
		match := entity.FindStringSubmatch(text)
		r, _ = utf8.DecodeRuneInString(html.UnescapeString("&" + match[1]))
		return r, len(match[0])
	}
	return utf8.DecodeRuneInString(text)
}

func reversed(runes []rune) []rune {
	runes = slices.Clone(runes)
	slices.Reverse(runes)
	return runes
}
