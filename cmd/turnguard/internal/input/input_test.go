package input

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	const text = "{\"é\":1}\n\n{}\n"
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte("\ufeff" + text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)

	for _, saved := range []string{
		text, zipped.String(), wide, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"),
	} {
		got, err := Text(strings.NewReader(saved))
		require.NoError(t, err)
		assert.Equal(t, text, string(got))
	}
	for saved, cause := range map[string]string{"\t\n": "empty", "a\x00": "not text", zipped.String()[:20]: "EOF"} {
		_, err := Text(strings.NewReader(saved))
		assert.ErrorContains(t, err, cause)
	}
}

func TestRecords(t *testing.T) {
	for text, want := range map[string]string{
		"{}\n\n{\"a\":\n1} {}":  "1 {}|3 {\"a\":\n1}|4 {}|",
		"\n[\n {},\n {}\n]\n":   "3 {}|4 {}|",
		"{}\n{broken\n{}\n{\"a": "1 {}|2 {broken!|3 {}|4 {\"a!|",
	} {
		var got strings.Builder
		for r := range Records([]byte(text)) {
			assert.True(t, strings.HasPrefix(text[r.Offset:], string(r.Text)))
			fmt.Fprintf(&got, "%d %s", r.Line, r.Text)
			if r.Err != nil {
				got.WriteString("!")
			}
			got.WriteString("|")
		}
		assert.Equal(t, want, got.String())
	}
}
