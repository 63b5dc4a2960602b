package audit

import "unicode/utf8"

// maxText is the most bytes of one text that an event keeps.
const maxText = 2000

// Tee returns a Sink that hands each event to all of sinks, as WithText leaves it.
func Tee(text bool, sinks ...Sink) Sink {
	return func(e Event) {
		e = e.WithText(text)
		for _, sink := range sinks {
			sink(e)
		}
	}
}

// WithText returns e with its model text and evidence capped, or without them
// if text is false.
func (e Event) WithText(text bool) Event {
	e.Text = excerpt(e.Text, text)
	if e.Finding != nil {
		finding := *e.Finding
		finding.Evidence = excerpt(finding.Evidence, text)
		e.Finding = &finding
	}
	return e
}

func excerpt(s string, allowed bool) string {
	const ellipsis = "…"
	if !allowed {
		return ""
	}
	if len(s) <= maxText {
		return s
	}
	end := maxText - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}
