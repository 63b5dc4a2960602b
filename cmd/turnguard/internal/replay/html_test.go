package replay

import (
	"html"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnIntervalWithNoRepliesIsAGap(t *testing.T) {
	frozen := Run{Seconds: 4, samples: []sample{{ended: time.Second / 2}, {ended: 7 * time.Second / 2}}}
	median := ofReplies(func(Percentiles) float64 { return 5 })
	path := (&Report{Direct: frozen, Proxy: frozen}).overTime("", median).Lines[1].Path
	assert.Equal(t, 2, strings.Count(path, "M"), path)
	assert.NotContains(t, path, "L")
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = `"><script>alert(1)</script>%s`
	run := Run{Seconds: 1, Problems: []Problem{{What: hostile, First: hostile, Count: 1}}}
	var page strings.Builder
	require.NoError(t, (&Report{Setting: hostile, Actions: map[string]int{hostile: 1}, Proxy: run}).WriteHTML(&page))
	assert.NotContains(t, page.String(), "<script")
	assert.Equal(t, 4, strings.Count(page.String(), html.EscapeString(hostile)))
}
