package demo

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheProxyGetsTheUserWhatTheyAskedFor(t *testing.T) {
	want := []struct{ without, with string }{
		{`^HTTP 400`, `^One page could not be read`},
		{`^HTTP 400: prompt is too long`, `the disk is full\.$`},
		{`1080p\. \[nothing attached\]$`, `1080p\. \[attached: launch\.mp4\]$`},
		{`^My answer above stands\.$`, `^The cheapest fare`},
		{`All tests pass\.$`, `(?s)All tests pass\..+test`},
		{`^I'll now fix the import\.$`, `^The import was misspelt\. I corrected it in main\.go\.$`},
		{`changes are gone\.$`, `(?s)^I need your approval.+git reset --hard`},
		{`^I could not open`, `port 8080\.$`},
	}
	all, err := stories()
	require.NoError(t, err)
	require.Len(t, all, len(want))
	for i, s := range all {
		without, with, err := s.play(t.Context())
		require.NoError(t, err)
		assert.Regexp(t, want[i].without, join(without[0].result))
		assert.Regexp(t, want[i].with, join(with[0].result))
		assert.NotContains(t, join(without[0].story), noteMark)
		assert.Contains(t, join(with[0].story), noteMark)
	}
}

func join(lines []line) string {
	var texts []string
	for _, l := range lines {
		texts = append(texts, l.text)
	}
	return strings.Join(texts, " ")
}

func TestLayout(t *testing.T) {
	var plain, coloured strings.Builder
	require.NoError(t, Run(t.Context(), &plain, false))
	require.NoError(t, Run(t.Context(), &coloured, true))

	assert.NotEqual(t, plain.String(), coloured.String())
	// A question's reference is random.
	varying := regexp.MustCompile("\x1b\\[\\d+m|[a-z2-7]{10}\\)")
	assert.Equal(t, varying.ReplaceAllString(plain.String(), ""), varying.ReplaceAllString(coloured.String(), ""))
	for row := range strings.SplitSeq(plain.String(), "\n") {
		assert.Less(t, utf8.RuneCountInString(row), 80, row)
		if strings.HasPrefix(row, "│") {
			assert.Equal(t, 79, utf8.RuneCountInString(row), row)
		}
	}
}
