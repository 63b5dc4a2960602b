package loop

import (
	"cmp"
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// mender sends a request and, if upstream refuses it, carries out what the Menders decide.
type mender struct {
	set     *guard.Set
	request *guard.Request
	conv    *conversation.Conversation
	up      *upstream
	ledger  *ledger
	hold    reply.Hold
	// inRound is set where a round's answer takes the place of any failure.
	inRound bool
	heals   int
	// waited is set once probes have been made a second time.
	waited bool
}

func mayMend(set *guard.Set, request *guard.Request) bool {
	for e, g := range guard.Each[guard.Mender](set) {
		if e.Mode == guard.Enforce && g.MayMend(request) {
			return true
		}
	}
	return false
}

// foresee makes the edits for refusals that are known in advance.
func (m *mender) foresee() {
	for e, g := range guard.Each[guard.Foreseer](m.set) {
		if e.Mode != guard.Enforce {
			continue
		}
		if r := m.request; r.Memory.Quotes() || r.AfterModel() == 0 && (r.Side || m.conv.ExpectsTraces() && r.MayQuote()) {
			m.conv.RecallTraces()
		}
		if retry := g.Foresee(m.request); retry != nil {
			m.request.Edits = retry.Edits
			m.conv.Learn(retry.Facts)
			m.ledger.act(retry.Action)
			m.ledger.audit(e, retry.Before...)
		}
	}
}

// observe audits the refusal in a stream that has gone out, and so cannot be mended.
func (m *mender) observe(rep *reply.Reply) {
	refusal := rep.Refusal()
	for e, g := range guard.Each[guard.Mender](m.set) {
		if refusal != nil && e.Mode != guard.Off {
			m.consult(e, g, m.request, refusal)
		}
	}
}

// consult returns a guard's first step, and audits what the guard makes of the refusal.
func (m *mender) consult(e guard.Entry, g guard.Mender, r *guard.Request, refusal *guard.Refusal) guard.Step {
	step := g.Mend(r, *refusal, nil)
	m.ledger.audit(e, step.Events...)
	if e.Mode == guard.Shadow {
		m.ledger.audit(e, step.Would...)
	}
	return step
}

// ask makes the runtime's own call, and returns its reply or that of the retry which takes its place.
func (m *mender) ask(first call) *reply.Reply {
	rep, edits := m.attempt(first, m.request.Edits)
	m.request.Edits = edits
	if rep.Passed() && (m.heals > 0 || len(edits.Notices) > len(m.conv.Stored.Notices)) {
		m.conv.Commit(edits)
	}
	o := outcome{reply: rep, edits: edits}
	m.ledger.safely(func() { o = m.resolve(o, nil) }) // after a panic, the refusal stands
	switch {
	case len(o.mended) > 0:
		m.keep(o)
	case o.gaveUp:
		return m.giveUpReply(rep)
	}
	return o.reply
}

// outcome is the latest reply to a request, and the edits that it answers.
type outcome struct {
	reply *reply.Reply
	edits transcript.Edits
	// mended lists the retries that together have got the request through.
	mended []mended
	// gaveUp is set if a guard has tried in vain, so that the first refusal stands.
	gaveUp bool
}

type mended struct {
	by    guard.Entry
	retry *guard.Retry
}

// resolve offers a refusal to the guards, but for those that are at work on the request already.
// One guard's retry may need another: a history can be both blocked and malformed.
func (m *mender) resolve(o outcome, busy []string) outcome {
	refusal := o.reply.Refusal()
	if refusal == nil || !o.reply.Whole() {
		return o
	}
	if refusal.Recoverable() && m.conv.Request.Thread != "" {
		m.ledger.unguarded(audit.ProviderState, "recovery cannot change a conversation that the provider keeps")
		return o
	}
	if refusal.Recoverable() {
		m.conv.RecallTraces()
	}
	r := *m.request
	r.Edits, refusal.AnswerWaits = o.edits, m.inRound
	for e, g := range guard.Each[guard.Mender](m.set) {
		if e.Mode == guard.Off || slices.Contains(busy, e.Name) {
			continue
		}
		step := m.consult(e, g, &r, refusal)
		if e.Mode == guard.Enforce && (step.Retry != nil || len(step.Probes) > 0 || step.GiveUp != "") {
			w := work{
				mender:  m,
				by:      e,
				guard:   g,
				request: &r,
				refusal: refusal,
				busy:    append(slices.Clip(busy), e.Name),
				last:    o,
			}
			return w.run(step)
		}
	}
	return o
}

// work is one guard's effort against one refusal.
type work struct {
	*mender
	by      guard.Entry
	guard   guard.Mender
	request *guard.Request
	refusal *guard.Refusal
	busy    []string

	trials []guard.Trial
	last   outcome
}

// run carries out the guard's steps, from step on.
func (w *work) run(step guard.Step) outcome {
	if reason := w.conv.Budget.MayMend(w.refusal); reason != "" {
		return w.giveUp(step, reason)
	}
	for ; w.up.ctx.Err() == nil; step = w.guard.Mend(w.request, *w.refusal, w.trials) {
		switch {
		case len(step.Probes) > 0:
			w.trials = append(w.trials, w.probe(step.Probes)...)
		case step.Retry == nil:
			w.conv.Budget.MendingFailed(w.refusal, step.Explained)
			w.conv.Learn(step.Facts)
			return w.giveUp(step, cmp.Or(step.GiveUp, audit.StillBlocked))
		case !step.Retry.Again && w.same(w.last.edits, step.Retry.Edits):
			w.trials = append(w.trials, guard.Trial{Retry: step.Retry, Refusal: w.refusal})
		case w.conv.Budget.Spend(1) == 0:
			return w.giveUp(step, audit.OverBudget)
		case w.try(step):
			return w.last
		}
	}
	return outcome{reply: w.last.reply, edits: w.last.edits, gaveUp: true}
}

// try makes a retry, and reports whether that has ended the work.
func (w *work) try(step guard.Step) bool {
	w.ledger.audit(w.by, step.Retry.Before...)
	rep, edits := w.attempt(w.retry(), step.Retry.Edits)
	w.last = w.resolve(outcome{reply: rep, edits: edits}, w.busy)
	rep = w.last.reply
	offered, refusal := onlyOffered(rep, edits.Offer), rep.Refusal()
	if !rep.Passed() {
		w.auditFailure(step.Retry, rep)
	}
	switch {
	case offered != nil && offered.Passed():
		w.last.reply, w.last.mended = offered, append(w.last.mended, mended{w.by, step.Retry})
	case offered == nil, refusal != nil && (refusal.Recoverable() || refusal.Invalid() && !w.refusal.Recoverable()):
		w.ledger.discard(rep)
		w.trials = append(w.trials, guard.Trial{Retry: step.Retry, Refusal: cmp.Or(refusal, w.refusal)})
		return false
	case refusal != nil && refusal.Invalid() && !refusal.TooLong() && !rep.RefusesCaller():
		// The edit may be what is invalid, and that error would mean nothing to the runtime.
		w.ledger.discard(rep)
		w.last = w.giveUp(step, audit.RetryFailed)
	default:
		w.last.gaveUp = false
		if w.refusal.Recoverable() {
			w.ledger.audit(w.by, audit.Event{Kind: audit.GaveUp, Reason: audit.RetryFailed, Status: rep.Status})
		}
	}
	return true
}

// auditFailure records the repairs of a retry that did not get through. Recovery's are audited before they are sent.
func (w *work) auditFailure(retry *guard.Retry, rep *reply.Reply) {
	for _, event := range retry.Events {
		if event.Kind == audit.Repaired {
			event.Kind, event.Status = audit.RepairFailed, rep.Status
			w.ledger.audit(w.by, event)
		}
	}
}

// giveUp ends the work, and audits a block that stands.
func (w *work) giveUp(step guard.Step, reason audit.Reason) outcome {
	if w.refusal.Recoverable() {
		w.ledger.audit(w.by, audit.Event{
			Kind: audit.GaveUp, Reason: reason, Results: step.Present,
			Signature: w.refusal.Block.Signature, Status: w.refusal.Status,
		})
	}
	return outcome{reply: w.last.reply, edits: w.last.edits, gaveUp: true}
}

// keep makes the edits that have got through the request's own, and stores them.
func (m *mender) keep(o outcome) {
	o.edits.Offer = nil
	m.request.Edits = o.edits
	provisional := false
	var traces []fact.Fact
	for _, step := range slices.Backward(o.mended) {
		provisional = provisional || step.retry.Provisional
		m.conv.Learn(step.retry.Facts)
		traces = append(traces, step.retry.Copies...)
		m.ledger.act(step.retry.Action)
		m.ledger.audit(step.by, step.retry.Events...)
		if step.retry.Action == audit.ActionRecovered {
			m.conv.Budget.RecoverySucceeded()
		}
	}
	if provisional {
		m.conv.Adopt(o.edits)
	} else {
		m.conv.Commit(o.edits)
	}
	m.conv.Trace(traces)
}

// giveUpReply is what the runtime gets once mending has failed: the first refusal, or the policy's line for a block.
func (m *mender) giveUpReply(first *reply.Reply) *reply.Reply {
	if first.Block.Action != block.Recover {
		return first
	}
	m.ledger.act(audit.ActionBlocked)
	if m.set.GiveUpReply != "" && !m.inRound && !m.request.Side && m.request.Prose() && !m.up.reader.Form.Forced() {
		m.request.Side = true // the line is no answer of the model's, so no guard judges it
		return m.up.reader.Compose(first, dialect.Answer{Text: m.set.GiveUpReply})
	}
	blocked := *first
	blocked.Header = first.Header.Clone() // the keepalive may be reading it
	blocked.Header.Set("X-Should-Retry", "false")
	return &blocked
}
