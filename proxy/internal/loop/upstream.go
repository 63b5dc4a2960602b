package loop

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// upstream makes the calls of one request.
type upstream struct {
	ctx    context.Context
	in     *Request
	conv   *conversation.Conversation
	ledger *ledger
	reader *reply.Reader
	out    *reply.Outlet
	// watch is nil if no guard looks at streams as they come.
	watch *guard.Watch
}

// A call says how one upstream call is made and waited for.
type call struct {
	purpose trip.Purpose
	// body is nil for the runtime's own.
	body []byte
	hold reply.Hold
	// timeout, if set, cancels the call unless its hold is over by then.
	timeout time.Duration
	// letGo, if set, ends the hold at that time.
	letGo time.Time
	// unread is set where no guard will look at the reply.
	unread bool
	// limits are those that a repair has left to turnguard.
	limits dialect.ReplyLimits
}

// body returns the request with edits, or nil if that is the runtime's own.
func (u *upstream) body(edits transcript.Edits) []byte {
	if edits.Empty() {
		return u.conv.Body
	}
	return u.conv.Request.Rewrite(edits)
}

// do makes a call, and reads its reply until the hold is over. Probes call it concurrently.
func (u *upstream) do(c call) *reply.Reply {
	ctx, started := u.ctx, time.Now()
	if c.limits.Any() {
		c.hold, c.letGo = reply.UntilEnd, time.Time{}
	}
	if c.timeout > 0 {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx) // the request's end cancels it too
		defer time.AfterFunc(c.timeout, func() { cancel(context.DeadlineExceeded) }).Stop()
		defer u.out.Waiting()()
		if c.purpose == trip.Probe {
			defer cancel(nil) // its first content is all that is wanted
		}
	}
	rep := u.sendWatched(ctx, c)
	watched := rep.Streams() && c.purpose != trip.Probe && c.hold != reply.HoldNone
	if watched && c.purpose == trip.Forward {
		u.out.MayOpen(rep) // from here on a block comes inside the stream, under this status
		u.out.Heard(sse.Event{})
	}
	if !u.conv.Request.Stream && c.purpose != trip.Probe {
		c.hold = reply.UntilEnd // in case upstream streams all the same
	}
	rep.Wait(c.hold, func(e sse.Event) bool {
		if watched && (c.purpose == trip.Forward || rep.Spoke()) {
			u.out.MayOpen(rep)
		}
		u.out.Heard(e)
		return c.letGo.IsZero() || !rep.Spoke() || time.Now().Before(c.letGo)
	})
	if c.purpose == trip.Forward {
		u.ledger.Waited = time.Since(started)
	}
	return u.within(c.limits, rep)
}

// within returns rep as the provider would have made it, had it taken the request as the runtime wrote it.
func (u *upstream) within(limits dialect.ReplyLimits, rep *reply.Reply) *reply.Reply {
	if !limits.Any() || !rep.Passed() || rep.Lost != nil {
		return rep
	}
	switch text, stopped := limits.Cut(rep.Text); {
	case stopped:
		return rep.Amend(dialect.Amendment{DropText: true, Text: text, DropCalls: dialect.Sources(rep.Calls)})
	case !limits.NoCalls || len(rep.Calls) == 0:
		return rep
	case transcript.Blank(text):
		u.ledger.discard(rep)
		return u.reader.Error(http.StatusBadGateway, "the model only called a tool that the request does not offer")
	}
	return rep.Amend(dialect.Amendment{DropCalls: dialect.Sources(rep.Calls)})
}

// sendWatched is send for a reply that a guard may give up on before its end.
func (u *upstream) sendWatched(ctx context.Context, c call) *reply.Reply {
	if u.watch == nil || c.purpose == trip.Probe {
		return u.send(ctx, c)
	}
	watch, hangUp := *u.watch, context.CancelFunc(nil)
	if watch.Enforced {
		ctx, hangUp = context.WithCancel(ctx) // the request's end cancels it too
	}
	rep := u.send(ctx, c)
	watch.Stall = cmp.Or(watch.Stall, time.Duration(u.in.Trip.Idle.Load()))
	rep.Watch(watch, hangUp)
	return rep
}

func (u *upstream) send(ctx context.Context, c call) *reply.Reply {
	resp, err := u.in.Send(ctx, Call{Purpose: c.purpose, Body: c.body}) //nolint:bodyclose // The ledger closes it.
	u.ledger.called(c.purpose, resp)
	switch {
	case err != nil && (errors.Is(err, context.DeadlineExceeded) || errors.Is(context.Cause(ctx), context.DeadlineExceeded)):
		return u.reader.Error(http.StatusGatewayTimeout, "no reply from upstream: "+err.Error())
	case err != nil:
		return u.reader.Error(http.StatusBadGateway, "no reply from upstream: "+err.Error())
	case c.unread:
		return u.reader.Unread(resp)
	}
	return u.reader.Read(resp)
}
