package repair

import (
	"slices"

	"github.com/turnguard/turnguard/internal/transcript"
)

// plan is the repairs of the next retry.
type plan struct {
	*refusedRequest
	// flattened returns the results that a request for a summary holds as text, oldest first.
	flattened func() []transcript.Cut
	// guesses are dropped again if the provider's complaint stays the same.
	kept, guesses []transcript.Repair
	trimmed       trimming
	tried         map[transcript.Repair]bool
	// doubted are the repairs that wait while the request is sent again, in case its refusal was a passing fault.
	doubted []transcript.Repair
	// fleeting is set if a repair has a cause that may be gone by the next request.
	fleeting bool
}

// findings are what one complaint leads to.
type findings struct {
	kept, guesses []transcript.Repair
	// unsure is set if one refusal is too little ground for them.
	unsure bool
}

func (f *findings) any() bool { return len(f.kept)+len(f.guesses) > 0 }

func (p *plan) repairs() []transcript.Repair {
	return slices.Concat(p.trimmed.repairs, p.kept, p.guesses)
}

// current returns the edits of the plan, and more.
func (p *plan) current(more ...transcript.Repair) transcript.Edits {
	edits := p.apply(append(p.repairs(), more...))
	edits.Cuts = append(edits.Cuts, p.trimmed.cuts...)
	return edits
}

// advance answers one more complaint, and reports whether another retry is worth making.
func (p *plan) advance(next complaint, last bool) bool {
	same, resent := next.whole == p.complaint.whole && next.whole != "", len(p.doubted) > 0
	if !same {
		p.kept = append(p.kept, p.guesses...)
	}
	p.complaint, p.guesses, p.doubted = next, nil, nil
	p.setEdits(p.current())
	f := p.onTopic()
	switch {
	case f.any():
	case next.is(aboutSize) && !next.settings:
		// Any other history is simply long, and its runtime compacts on this error.
		return p.asksForSummary() && p.trim(last)
	case !next.narrow && !next.settings:
		p.offTopic(&f)
	}
	if f.unsure && !same && !resent {
		p.doubted = slices.Concat(f.kept, f.guesses)
		return !last
	}
	p.kept, p.guesses = append(p.kept, f.kept...), f.guesses
	for _, repair := range slices.Concat(f.kept, f.guesses) {
		p.tried[repair.Site()] = true
		p.fleeting = p.fleeting || loses(repair) && next.is(aboutLoad) ||
			repair.Rule.Name == transcript.AwaitedResult || repair.Rule.Name == transcript.AwaitedCall
	}
	return f.any()
}

func (p *plan) checks() []check {
	if p.complaint.settings {
		return settingChecks
	}
	return slices.Concat(settingChecks, historyChecks)
}

// onTopic takes all that is evident or stated in the complaint's topics, or else makes one guess there.
func (p *plan) onTopic() (f findings) {
	for _, c := range p.checks() {
		if c.grounds <= stated && p.complaint.is(c.topic) {
			p.take(&f, c, true)
		}
	}
	for _, c := range p.checks() {
		if c.grounds > stated && p.complaint.is(c.topic) && !f.any() {
			p.take(&f, c, true)
		}
	}
	return f
}

// offTopic takes all that is evident. Failing that, if the complaint has no topic, it makes one guess.
func (p *plan) offTopic(f *findings) {
	for _, c := range historyChecks {
		if c.grounds == evident {
			p.take(f, c, false)
		}
	}
	vague := !slices.ContainsFunc(p.checks(), func(c check) bool {
		return c.topic != aboutRefusedMember && p.complaint.is(c.topic) // "unknown" names no topic by itself
	})
	for _, c := range historyChecks {
		if c.grounds == likely && vague && !f.any() {
			p.take(f, c, false)
		}
	}
}

// take adds what c finds, if any of it is new.
func (p *plan) take(f *findings, c check, onTopic bool) {
	found := c.find(p.refusedRequest)
	if !slices.ContainsFunc(found, func(repair transcript.Repair) bool { return !p.tried[repair.Site()] }) {
		return
	}
	lossy := slices.ContainsFunc(found, loses)
	if onTopic {
		f.unsure = f.unsure || lossy && c.grounds >= guessed
	} else {
		f.unsure = f.unsure || lossy || c.grounds != evident
	}
	if c.grounds > stated {
		f.guesses = found
		return
	}
	// The next check sees the request as this one leaves it.
	f.kept = append(f.kept, found...)
	p.setEdits(p.current(f.kept...))
}

func loses(repair transcript.Repair) bool {
	return repair.Defect.Loses() || repair.Rule.Name == transcript.DropTool
}
