package repair

import (
	"unicode/utf8"

	"github.com/turnguard/turnguard/internal/transcript"
)

// trimmedEnd is how much of each end of an old result stays in a request for a summary.
const trimmedEnd = 256

var summaryWanted = hint(`(?s)\b(summar(y|i[sz]e)|compact)\b.{0,80}\b(conversation|chat|session) ` +
	`(so far|above|history)|^\W*(your task is to |please )?(create|write|provide) an? (\w+ ){0,3}summary of ` +
	`(the|our|this) (\w+ )?(conversation|session)`)

// asksForSummary reports whether the request is the runtime's way out of a history that is too long.
func (e *refusedRequest) asksForSummary() bool {
	if e.Side || e.Start == 0 || e.Start < len(e.Turns) {
		return e.Side
	}
	const opening = 2 << 10
	said := e.Said(&e.Turns[e.Start-1])
	return summaryWanted.MatchString(said[:min(len(said), opening)])
}

// trimming is the old results that leave a request for a summary. It is never stored: other requests need them.
type trimming struct {
	repairs []transcript.Repair
	cuts    []transcript.Cut
	// saved is the bytes that they take out.
	saved int
}

// trim cuts more of the oldest results, and reports whether there were any. Last is set if no retry will follow.
func (p *plan) trim(last bool) bool {
	size, before := p.size(), p.trimmed.saved
	limit, _ := p.sent().OutputLimit()
	excess := size / 4
	switch window, prompt := p.complaint.window(), p.complaint.prompt(limit); {
	case last:
		excess = size
	case window > 0 && prompt > window:
		excess = size - size*window/prompt*7/8
	case before > 0:
		excess = size / 2
	}
	var t trimming
	wanted := func(length int) bool {
		worth := length > 4*trimmedEnd && t.saved < before+excess
		if worth {
			t.saved += length - 2*trimmedEnd - len(p.notices.OversizedResult)
		}
		return worth
	}
	t.repairs = keeping(p.sites(transcript.OversizedResult, func(site transcript.Repair) bool {
		return wanted(len(site.Result.Content.String()))
	}), trimmedEnd)
	decoded := transcript.Cut{}
	var text string
	for _, cut := range p.flattened() {
		if !wanted(cut.To - cut.From) {
			continue
		}
		if cut.In != decoded.In {
			decoded, text = cut, cut.In.Str()
		}
		cut.From, cut.To = runeStart(text, cut.From+trimmedEnd), runeStart(text, cut.To-trimmedEnd)
		cut.Notice = "\n\n" + p.notices.OversizedResult + "\n\n"
		t.cuts = append(t.cuts, cut)
	}
	p.trimmed = t
	return t.saved > before
}

func runeStart(text string, at int) int {
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
