package loop

import (
	"context"
	"sync"

	"github.com/turnguard/turnguard/internal/guard"
)

// shadows are the guards that only audit. They judge once the reply is on its way, so that a slow one delays nothing.
type shadows struct {
	waiting []shadowed
	// judging is the work on them where no server does it.
	judging sync.WaitGroup
}

// shadowed is a reply as one such guard would have seen it, had it been asked in its turn.
type shadowed struct {
	guard.Entry
	judge    guard.Judge
	reply    guard.Reply
	before   guard.Decision
	mayNudge bool
}

func (x *exchange) judgeLater(e guard.Entry, g guard.Judge, in *guard.Reply) {
	x.shadows.waiting = append(x.shadows.waiting, shadowed{e, g, *in, *in.Before, x.request.MayNudge})
}

// askShadows audits what they find, and reports whether that was anything.
func (x *exchange) askShadows() (found bool) {
	// The runtime has its reply, and may well hang up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(x.up.ctx), x.set.Budget.Timeout)
	defer cancel()
	x.conv.Store.Context = ctx
	for i := range x.shadows.waiting {
		s := &x.shadows.waiting[i]
		s.reply.Before, x.request.MayNudge = &s.before, s.mayNudge
		x.ledger.safely(func() {
			d := s.judge.Judge(ctx, x.request, &s.reply)
			if d.Nudge != nil && s.mayNudge {
				d.Events = append(d.Events, d.Nudge.Event)
			}
			found = found || len(d.Events) > 0
			x.ledger.audit(s.Entry, d.Events...)
		})
	}
	return found
}
