package audit

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// maxText is the most bytes of one text that an event keeps.
	maxText = 2000
	// maxRead is the most bytes of one text that are searched for secrets. No more is ever shown.
	maxRead = 64 << 10
	// minValue is the least to which one of a call's arguments is cut.
	minValue = 60

	ellipsis = "…"
)

// Tee returns a Sink that hands each event to all of sinks, as WithText leaves it.
func Tee(text bool, sinks ...Sink) Sink {
	return func(e Event) {
		e = e.WithText(text)
		for _, sink := range sinks {
			sink(e)
		}
	}
}

// WithText returns e as it may be shown: with secrets masked, and its model text and evidence
// capped, or left out if text is false.
func (e Event) WithText(text bool) Event {
	switch {
	case !text:
		e.Text = ""
	case e.Tool != "":
		e.Text = abridge(Mask(ends(e.Text, maxRead)))
	case e.Kind == Sent: // what a guard adds to an answer stands at its end
		e.Text = ends(Mask(ends(e.Text, maxRead)), maxText)
	default:
		e.Text = excerpt(e.Text)
	}
	e.Message, e.Detail = excerpt(e.Message), excerpt(e.Detail)
	e.Files = slices.Clone(e.Files)
	for i, file := range e.Files {
		e.Files[i] = excerpt(file)
	}
	if e.Finding != nil {
		finding := *e.Finding
		if !text {
			finding.Evidence = ""
		}
		finding.Evidence, finding.RequiredFix = excerpt(finding.Evidence), excerpt(finding.RequiredFix)
		e.Finding = &finding
	}
	return e
}

// excerpt masks before it cuts, since half of a secret is no longer known for one.
func excerpt(s string) string { return start(Mask(start(s, maxRead)), maxText) }

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// abridge shortens a call's longest arguments first, so that a long body does not hide the address after it.
func abridge(call string) string {
	short := call
	for limit := maxText * 3 / 4; len(short) > maxText && limit >= minValue; limit /= 2 {
		short = jsonString.ReplaceAllStringFunc(call, func(value string) string { return ends(value, limit) })
	}
	return ends(short, maxText)
}

// start cuts the end off a text that has over limit bytes.
func start(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}

// ends cuts the middle out of a text that has over limit bytes.
func ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	half := (limit - len(ellipsis)) / 2
	return strings.ToValidUTF8(s[:half], "") + ellipsis + strings.ToValidUTF8(s[len(s)-half:], "")
}
