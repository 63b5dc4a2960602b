package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// cutCopies applies cuts to their strings.
func cutCopies(p *rawjson.Patch, cuts []transcript.Cut) {
	byString := map[rawjson.Value][]transcript.Cut{}
	for _, cut := range cuts {
		byString[cut.In] = append(byString[cut.In], cut)
	}
	for in, cuts := range byString {
		p.Replace(in, rawjson.Quote(withCuts(in.Str(), cuts)))
	}
}

// withCuts returns text with notices in place of cuts, which may overlap.
func withCuts(text string, cuts []transcript.Cut) string {
	slices.SortFunc(cuts, func(a, b transcript.Cut) int { return cmp.Compare(a.From, b.From) })
	var b strings.Builder
	done := 0
	for _, cut := range cuts {
		if cut.From >= done {
			b.WriteString(text[done:cut.From] + cut.Notice)
		}
		done = max(done, cut.To)
	}
	return b.String() + text[done:]
}
