package loop

import (
	"context"
	"sync"

	"github.com/turnguard/turnguard/internal/guard"
)

// shadows are the guards that only audit. They judge once the reply is on its way, so that a slow one delays nothing.
type shadows struct {
	waiting []shadowed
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

// judgeInShadow asks those guards in the background, and then calls done. Nothing else may use x until then.
func (x *exchange) judgeInShadow(done func()) {
	if len(x.shadows.waiting) == 0 {
		done()
		return
	}
	x.up.in.Trip.Judging.Store(true)
	x.shadows.judging.Go(func() {
		defer done()
		// The runtime has its reply, and may well hang up.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(x.up.ctx), x.set.Budget.Timeout)
		defer cancel()
		x.conv.Store.Context = ctx
		for i := range x.shadows.waiting {
			s := &x.shadows.waiting[i]
			s.reply.Before, x.request.MayNudge = &s.before, s.mayNudge
			x.ledger.safely(func() {
				d := s.judge.Judge(ctx, x.request, &s.reply)
				if x.ledger.audit(s.Entry, d.Events...); d.Nudge != nil && s.mayNudge {
					x.ledger.audit(s.Entry, d.Nudge.Event)
				}
			})
		}
	})
}
