package screen

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestItAgreesWithThePatternAlone(t *testing.T) {
	texts := []string{"", "You are Codex.", "you are codex", "Hi.\nYou are Codex", "Now I'll run it", "СЕЙЧАС проверю", "ab", "b?"}
	for _, source := range []string{
		`^You are Codex\b`, `(?i)^YOU are`, `(?m)^You are`, `^You|Codex`, `^(?:You|Now) `, `(?i)^сейчас`, `^a?b`, `^`, `[?]`,
		`(?i)\b(?:run|walk)\b`, `(?:a)*b`, `^Hi\.$`, `[Yy]ou are C`, `^You (?i:ARE)`,
	} {
		pattern := regexp.MustCompile(source)
		for _, text := range texts {
			assert.Equal(t, pattern.MatchString(text), New(text).Matches(pattern), "%s in %q", source, text)
		}
	}
}
