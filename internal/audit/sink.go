package audit

import "unicode/utf8"

// MaxText is the most bytes of one text that an event keeps.
const MaxText = 2000

// Tee returns a Sink that hands each event to all of sinks, with its text
// capped, or left out if text is false.
func Tee(text bool, sinks ...Sink) Sink {
	return func(e Event) {
		e.Text = Excerpt(e.Text, text)
		if e.Finding != nil {
			finding := *e.Finding
			finding.Evidence = Excerpt(finding.Evidence, text)
			e.Finding = &finding
		}
		for _, sink := range sinks {
			sink(e)
		}
	}
}

// Excerpt returns as much of a model's text as an event may hold: none if
// allowed is false, else at most MaxText bytes, cut between characters.
func Excerpt(s string, allowed bool) string {
	const ellipsis = "…"
	if !allowed {
		return ""
	}
	if len(s) <= MaxText {
		return s
	}
	end := MaxText - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}
