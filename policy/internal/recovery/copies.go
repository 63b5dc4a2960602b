package recovery

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

var (
	// resultLabel is a word with which runtimes introduce a result, whatever their format.
	resultLabel = regexp.MustCompile(`(?i)\b(tool|function|observation|result\w*[\]>"'])`)
	// cutMark is what they put where they have shortened one.
	cutMark = regexp.MustCompile(`(?i)\.\.\.|…|\\u2026|truncat|omitted`)
)

// knownCopies finds the copies, in a history that is written as text, of results that have been set aside. Blocked is
// set once the request has been: then a copy that stops short goes even if nothing says that it was cut.
func (c *Config) knownCopies(r *guard.Request, blocked bool) (cuts []transcript.Cut) {
	if !r.Memory.Guarded() && len(r.Memory.Foreign) == 0 {
		return nil
	}
	for _, in := range flatTexts(r) {
		text := in.Str()
		for _, found := range r.Memory.CopiesIn(text) {
			if !byRuntime(r, text, found) {
				continue
			}
			if from, to, ok := extent(text, found, blocked); ok {
				cuts = append(cuts, transcript.Cut{In: in, From: from, To: to, Notice: c.Notice})
			}
		}
	}
	marked := c.labelledCopies(r)
	for _, result := range marked.results {
		if r.Memory.BlockedAlone(result) {
			cuts = append(cuts, marked.places[result.CallID])
		}
	}
	return withoutOverlaps(cuts, r.Edits.Cuts)
}

// byRuntime tells a copy that the runtime made from the same text in the user's own message, by what introduces it.
func byRuntime(r *guard.Request, text string, found fact.Copy) bool {
	const near = 200
	before := text[max(0, found.From-near):found.From]
	if found.Before > 0 { // its label is in front of its start
		before = text[:found.From]
	}
	labelled, named := resultLabel.MatchString(before), found.Tool != "" && strings.Contains(before, found.Tool)
	if r.MayBeFlattened() {
		return r.Side || !found.Foreign || labelled || named
	}
	return labelled && named // as where one agent is told what another has done
}

// extent returns the bytes that go with a copy. One that stops short may be another page that only begins alike.
func extent(text string, found fact.Copy, blocked bool) (from, to int, ok bool) {
	const markLength = 24
	switch from, to = found.From, found.To; {
	case found.After > 0:
		rest := text[to:min(len(text), to+found.After+markLength)]
		if mark := cutMark.FindStringIndex(rest); mark != nil {
			return from, to + mark[0], true
		}
		line, _, _ := strings.Cut(rest[:min(len(rest), found.After)], "\n")
		return from, to + len(strings.ToValidUTF8(line, "")), blocked
	case found.Before > 0:
		rest := text[max(0, from-found.Before-markLength):from]
		marks := cutMark.FindAllStringIndex(rest, -1)
		if marks == nil {
			return 0, 0, false
		}
		return from - len(rest) + marks[len(marks)-1][1], to, true
	}
	return from, len(text) - len(strings.TrimLeftFunc(text[to:], endsSentence)), true
}

func endsSentence(r rune) bool { return unicode.Is(unicode.Sentence_Terminal, r) }

// withoutOverlaps drops the cuts that lie within another, or within one that has been made.
func withoutOverlaps(cuts, made []transcript.Cut) (kept []transcript.Cut) {
	slices.SortStableFunc(cuts, func(a, b transcript.Cut) int { return (b.To - b.From) - (a.To - a.From) })
	for _, cut := range cuts {
		covers := func(other transcript.Cut) bool {
			return other.In == cut.In && other.From <= cut.From && cut.To <= other.To
		}
		if !slices.ContainsFunc(kept, covers) && !slices.ContainsFunc(made, covers) {
			kept = append(kept, cut)
		}
	}
	return kept
}
