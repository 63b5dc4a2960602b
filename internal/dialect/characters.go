package dialect

import (
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// surrogates matches an escaped backslash, a whole pair, or half of one.
var surrogates = regexp.MustCompile(
	`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[dD][89a-fA-F][[:xdigit:]]{2}`,
)

// wholeCharacters puts U+FFFD in place of what is left of a character that was cut in two.
func (w rewriting) wholeCharacters() { w.mendStrings(w.Root) }

func (w rewriting) mendStrings(v rawjson.Value) {
	switch {
	case v.IsString():
		if whole := withWholeCharacters(v.Raw()); whole != v.Raw() {
			w.patch.Replace(v, whole)
		}
	case v.IsArray():
		for item := range v.Items() {
			if !w.signed(item) {
				w.mendStrings(item)
			}
		}
	default:
		for _, member := range v.Members() {
			w.mendStrings(member)
		}
	}
}

// signed reports whether part is reasoning, whose signature any change would break.
func (w rewriting) signed(part rawjson.Value) bool {
	return w.Dialect.Part(part).Kind == transcript.ReasoningPart || part.Get("signature").Filled()
}

func withWholeCharacters(raw string) string {
	const half = len(`\ud83d`)
	raw = strings.ToValidUTF8(raw, "\uFFFD")
	if !strings.Contains(raw, `\ud`) && !strings.Contains(raw, `\uD`) {
		return raw
	}
	return surrogates.ReplaceAllStringFunc(raw, func(match string) string {
		if len(match) == half {
			return `\ufffd`
		}
		return match
	})
}
