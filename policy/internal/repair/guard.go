package repair

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

const maxRetries = 5

// passingError is audited as the defect where the same request got through at the second try.
const passingError = "passing_error"

type mender struct {
	notices *Notices
	// flattener may be nil.
	flattener guard.Flattener
}

// MayMend implements guard.Mender. Errors about a first request come before its stream does.
func (*mender) MayMend(r *guard.Request) bool { return r.AfterModel() > 0 || r.Partial }

// Mend implements guard.Mender.
func (m *mender) Mend(r *guard.Request, refusal guard.Refusal, trials []guard.Trial) guard.Step {
	if len(trials) >= maxRetries || r.Form == nil || !refusal.Invalid() {
		return guard.Step{}
	}
	refusals := []guard.Refusal{refusal}
	for _, trial := range trials {
		refusals = append(refusals, *trial.Refusal)
	}
	p := m.newPlan(r)
	names := p.names()
	// A guard keeps no state, so it plans the earlier retries again.
	for i, refusal := range refusals {
		complaint, ok := readComplaint(refusal, names)
		if !ok || !p.advance(complaint, i == maxRetries-1) {
			return guard.Step{}
		}
	}
	events := p.describe(p.repairs(), refusal.Status)
	if len(events) == 0 {
		events = []audit.Event{{Kind: audit.Repaired, Defect: passingError, Status: refusal.Status}}
	}
	return guard.Step{
		Would: p.describe(append(p.repairs(), p.doubted...), refusal.Status),
		Retry: &guard.Retry{
			Edits: p.current(), Action: audit.ActionRepaired, Events: events,
			Again: len(p.doubted) > 0, Provisional: p.fleeting || p.trimmed.saved > 0,
		},
	}
}

func (m *mender) newPlan(r *guard.Request) *plan {
	p := &plan{
		refusedRequest: &refusedRequest{Request: r, notices: m.notices, edits: r.Edits, files: map[transcript.Part]file{}},
		flattened:      func() []transcript.Cut { return nil },
		tried:          map[transcript.Repair]bool{},
	}
	if m.flattener != nil {
		p.flattened = func() []transcript.Cut { return m.flattener.FlattenedResults(r) }
	}
	for _, repair := range r.Edits.Repairs {
		p.tried[repair.Site()] = true
	}
	return p
}

// apply returns the request's edits with repairs, and without the thinking whose signatures they break.
func (e *refusedRequest) apply(repairs []transcript.Repair) transcript.Edits {
	r := e.Request
	edits := r.Edits.Clone()
	present := map[transcript.Repair]bool{}
	for _, repair := range edits.Repairs {
		present[repair.Site()] = true
	}
	broken := len(r.Turns)
	for _, repair := range repairs {
		switch {
		case present[repair.Site()]:
			continue
		case repair.Defect == transcript.BadReasoning && r.Turns[repair.Turn].Signed:
			broken = 0
			continue
		case !repair.Defect.Habitual() && !repair.IsRule():
			broken = min(broken, repair.Turn+1)
		}
		present[repair.Site()] = true
		repair.Text = cmp.Or(repair.Text, e.notices.text(repair))
		edits.Repairs = append(edits.Repairs, repair)
	}
	// This is the order in which they are replayed, which matters where two meet in one place.
	slices.SortStableFunc(edits.Repairs, func(a, b transcript.Repair) int {
		return cmp.Or(cmp.Compare(a.Defect, b.Defect), cmp.Compare(a.Turn, b.Turn))
	})
	edits.ChangeFrom(r.Transcript, broken, transcript.Unsign)
	return edits
}

// describe returns one event for each defect, and for each rule.
func (p *plan) describe(repairs []transcript.Repair, status int) []audit.Event {
	const maxNamed = 32
	var events []audit.Event
	if cuts := len(p.trimmed.cuts); cuts > 0 {
		defect := string(transcript.OversizedResult)
		events = append(events, audit.Event{Kind: audit.Repaired, Defect: defect, Status: status, Count: cuts})
	}
	counted := map[transcript.Repair]bool{}
	for _, repair := range repairs {
		if counted[repair.Site()] {
			continue
		}
		counted[repair.Site()] = true
		next := audit.Event{
			Kind: audit.Repaired, Defect: string(repair.Defect), Detail: string(repair.Rule.Name), Status: status,
		}
		if repair.Rule.Name == transcript.DropMember {
			next.Detail += " " + repair.Rule.Of
		}
		if repair.Defect == transcript.ToolSchema {
			next.Tool = repair.Text
		}
		i := slices.IndexFunc(events, func(e audit.Event) bool {
			return e.Defect == next.Defect && e.Detail == next.Detail && e.Tool == next.Tool
		})
		if i < 0 {
			i, events = len(events), append(events, next)
		}
		event := &events[i]
		event.Count++
		switch result, call := repair.Result, repair.Call; {
		case len(event.Results) == maxNamed:
		case result != nil:
			event.Results = append(event.Results, guard.Describe(result)...)
		case call != nil:
			event.Results = append(
				event.Results,
				audit.Result{Tool: strings.Clone(call.Tool), CallID: strings.Clone(call.ID)},
			)
		}
	}
	return events
}
