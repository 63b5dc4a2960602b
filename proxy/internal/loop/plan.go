package loop

import (
	"cmp"
	"time"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// defaultMaxHold is the default max_hold for clients that count no keepalive. Their shortest known patience is a minute.
const defaultMaxHold = 50 * time.Second

// plan says, before a reply has come, how much of it must be held for the guards.
type plan struct {
	// needs is what the enforcing guards may ask for, and closers names those of them that may stop a call.
	needs   guard.Need
	closers []string
	// watched is set if any guard, even in shadow, wants to see the reply.
	watched bool
	hold    reply.Hold
	tail    reply.Tail
	// awaitsProse is set if text waits for as long as it may turn out to be a call.
	awaitsProse bool
	// maxHold, if set, is how long the runtime may hear nothing, and letGo is when that is from now.
	maxHold time.Duration
	letGo   time.Time
}

func (x *exchange) newPlan() (p plan) {
	for e, g := range guard.Each[guard.Judge](x.set) {
		var needs guard.Need
		if e.Mode != guard.Off && !x.ledger.safely(func() { needs = g.Needs(x.request) }) {
			needs = guard.MayStop // nobody knows that it would not have
		}
		if p.watched = p.watched || needs != 0; e.Mode == guard.Enforce {
			if p.needs |= needs; needs&guard.MayStop != 0 {
				p.closers = append(p.closers, e.Name)
			}
		}
	}
	if !x.request.MayNudge {
		p.needs &^= guard.MayNudge
	}
	if x.request.Side {
		p.needs &= guard.MayStop | guard.MayMend
	}
	p.tail = reply.Tail{
		OfAnswer: p.needs&^guard.MayAudit != 0,
		OfCalls:  p.needs&(guard.MayStop|guard.MayMend) != 0 || x.round.begun && x.atStepLimit,
	}
	r, form := x.conv.Request, x.up.reader.Form
	// Any call may be the answer, where one is an output tool.
	p.tail.OfCalls = p.tail.OfCalls || p.tail.OfAnswer && form.HasOutputs()
	p.awaitsProse = p.tail.OfCalls && form.Writes()
	switch {
	case x.round.Repeats || p.tail.OfAnswer && form.Forced():
		p.hold = reply.UntilEnd
	case p.needs&guard.MayReplace != 0:
		p.hold = reply.UntilCall
	case p.tail.OfCalls:
		p.hold = reply.UntilText
	case p.needs&guard.MayNudge != 0 || r.Stream && mayMend(x.set, x.request):
		p.hold = reply.UntilContent
	}
	if r.Stream && (r.Dialect.Traits().IgnoresKeepalive || x.set.MaxHold > 0) {
		p.maxHold = cmp.Or(x.set.MaxHold, defaultMaxHold)
		if !form.Forced() { // its text is no use to the runtime until it has been judged
			p.letGo = time.Now().Add(p.maxHold)
		}
	}
	return p
}

// timeout is how long a hidden call may take. Begun says whether the runtime has just heard something.
func (p plan) timeout(set *guard.Set, begun bool) time.Duration {
	switch {
	case p.maxHold == 0:
		return set.Budget.Timeout
	case begun || p.letGo.IsZero():
		return min(set.Budget.Timeout, p.maxHold)
	}
	return max(min(set.Budget.Timeout, time.Until(p.letGo)), time.Nanosecond)
}

// stepsTaken counts the model calls that the runtime has made in its run, before this one.
func stepsTaken(r *transcript.Run) (steps int) {
	for i := r.Start; i < len(r.Turns); i++ {
		// Some runtimes make two turns of one reply: its text, and then its calls.
		split := len(r.Turns[i].Calls) == 0 && i+1 < len(r.Turns) && r.Turns[i+1].Role == transcript.Assistant
		if r.Turns[i].Role == transcript.Assistant && !split {
			steps++
		}
	}
	return steps
}
