package loop

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/protocol"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// turnSize is roughly what a transcript takes for one turn. An index under freeIndex is not worth counting.
const turnSize, freeIndex = 512, 256 << 10

// exchange is one request on its way through the loop.
type exchange struct {
	set    *guard.Set
	conv   *conversation.Conversation
	ledger ledger
	up     upstream
	out    *reply.Outbox

	shadows shadows

	// request is the guards' view, and plan what follows from it. Request is nil if no guard is to see the reply.
	request *guard.Request
	plan    plan
	// atStepLimit is set if this is the last model call that the runtime will make in its run.
	atStepLimit bool

	// hidden are the history items that upstream has seen since the runtime's request.
	hidden []string
	round  round
	thread thread
	// retries counts the replies that were sent back, and otherwise is what the user reads if the next comes to nothing.
	retries   int
	otherwise string
}

// Do serves one request. It never fails: the worst it returns is an error status. The caller must close the body,
// and once that returns all of the request's events have been audited, but for those left to Trip.Later.
func (e *Engine) Do(ctx context.Context, in *Request) *http.Response {
	began := time.Now()
	ctx, cancel := context.WithCancel(ctx)
	x := new(exchange)
	endpoint, unreadable := x.read(ctx, e, in)
	resp := x.out.Respond(func() *reply.Reply { return x.serve(endpoint, unreadable) }, cancel, func() {
		cancel()
		x.finish(began)
	})
	trip.Watch(resp, nil, func(bool) { x.shadows.judging.Wait() })
	return resp
}

// read indexes the body, and chooses the guards.
func (x *exchange) read(ctx context.Context, e *Engine, in *Request) (dialect.Endpoint, error) {
	d, endpoint := dialects.ForPath(in.Path)
	if d == nil {
		d = in.Dialect
	}
	r, err := dialect.Read(d, in.Body)
	var history *transcript.Transcript
	if err == nil {
		history = &r.Transcript
	} else {
		r = &dialect.Request{Dialect: d}
	}
	r.Model, r.Stream = cmp.Or(r.Model, endpoint.Model), r.Stream || endpoint.Stream
	r.Query, r.Header = in.Query, in.Header
	caller := e.newCaller(in)
	caller.Body = r.Root
	x.set = in.Policy(describe(caller, r)).Guards(history, in.Header).With(e.Guards)

	store := &conversation.Store{
		Context: ctx, Main: e.Store, Spare: e.Spare, Pending: &e.pending, RequestID: in.Trip.ID, Report: x.ledger.unguarded,
	}
	x.conv = conversation.New(store, caller, r, x.set)
	x.conv.Upstream, x.conv.Filled = in.Host+in.Path, &e.filled
	x.ledger.engine, x.ledger.conv, x.ledger.set, x.ledger.Dialect = e, x.conv, x.set, d.Name()
	reader := &reply.Reader{
		Request: r, Signatures: x.set.Signatures, MaxEvent: e.MaxEvent, MaxHeld: e.MaxHeld, Reserve: x.ledger.reserve,
	}
	x.out = reply.NewOutbox(reader, x.set.Keepalive, x.ledger.stamp)
	x.up = upstream{ctx: ctx, in: in, conv: x.conv, ledger: &x.ledger, reader: reader, out: x.out.Outlet}
	return endpoint, err
}

// serve returns the whole of the runtime's reply.
func (x *exchange) serve(endpoint dialect.Endpoint, unreadable error) *reply.Reply {
	if refusal := x.admit(endpoint, unreadable); refusal != nil {
		x.out.Put(reply.Draft{Error: refusal})
		return x.out.Close()
	}
	x.ledger.identify()
	if x.request == nil {
		rep := x.up.do(call{purpose: trip.Forward, body: x.up.body(x.conv.Stored), unread: true})
		x.out.Put(reply.Draft{Reply: rep, Own: true})
		return x.out.Close()
	}
	// After a panic, the outbox holds the best that can be given.
	x.ledger.safely(x.run)
	return x.commit()
}

// admit prepares the request for the guards. It returns an error if the request must not go upstream at all.
func (x *exchange) admit(endpoint dialect.Endpoint, unreadable error) *reply.Reply {
	r := x.conv.Request
	switch size := r.Root.IndexSize() + len(r.Turns)*turnSize; {
	case errors.Is(unreadable, dialect.ErrDuplicateKeys):
		return x.cannotGuard(endpoint, audit.DuplicateKeys, unreadable.Error())
	case errors.Is(unreadable, dialect.ErrForeign):
		return x.cannotGuard(endpoint, audit.UnknownAPI, unreadable.Error())
	case errors.Is(unreadable, rawjson.ErrTooDeep):
		return x.cannotGuard(endpoint, audit.TooDeep, unreadable.Error())
	case unreadable != nil:
		return x.cannotGuard(endpoint, audit.UnreadableRequest, unreadable.Error())
	case r.Opaque:
		return x.cannotGuard(endpoint, audit.ProviderState,
			"the provider keeps this conversation, runs the agent, or answers in the background")
	case size > freeIndex && !x.ledger.reserve(size):
		// Relaying it would skip its stored edits.
		x.ledger.unguarded(audit.BufferFull, "refused")
		busy := x.up.reader.Error(http.StatusServiceUnavailable, "limits.buffered is used up; try again")
		busy.Header.Set("Retry-After", "1")
		return busy
	case x.ledger.safely(func() { x.prepare(endpoint) }):
	case x.set.RefuseUnguarded:
		return x.up.reader.Error(http.StatusInternalServerError, "internal error")
	default:
		x.request = nil
	}
	return nil
}

// cannotGuard counts a request that the guards cannot judge, and returns its refusal if the policy says so.
func (x *exchange) cannotGuard(endpoint dialect.Endpoint, reason audit.Reason, detail string) *reply.Reply {
	x.ledger.unguarded(reason, detail)
	if !x.set.RefuseUnguarded || endpoint.Ancillary { // no call comes of counting tokens
		return nil
	}
	return x.up.reader.Error(http.StatusForbidden, refusesUnguarded+detail)
}

const refusesUnguarded = "the policy refuses what cannot be guarded (gate.unguarded): "

// prepare applies the request's facts, and plans how its reply is read.
func (x *exchange) prepare(endpoint dialect.Endpoint) {
	x.up.reader.Form = x.set.Forms.Read(&x.conv.Request.Transcript)
	x.conv.Open()
	if endpoint.Ancillary && !endpoint.Compacts {
		return
	}
	r, in := x.conv.Request, x.up.in
	request := x.set.NewRequest(&r.Transcript, in.Header)
	request.Side, request.Now = request.Side || endpoint.Compacts, in.Trip.Start
	request.Edits, request.Memory, request.Notes = x.conv.Stored, x.conv.Memory, x.conv.Notes
	request.Alternatives, request.Toolbox = r.Alternatives, r.Toolbox
	request.Approvals, request.Waiting = x.conv.Approvals, x.conv.Hidden.Waiting
	request.Announce = func(e audit.Event) { x.ledger.audit(guard.Entry{Name: e.Guard, Mode: guard.Enforce}, e) }
	if in.Trip.Latest != nil {
		request.Latest = func() *guard.Set { return in.Trip.Latest(x.set.Policy, &r.Transcript, in.Header) }
	}
	request.FixedTools = r.Dialect.Traits().FixedTools
	x.request = request
	x.knowOrigins()
	x.atStepLimit = x.set.StepLimit > 0 && stepsTaken(request.Run)+1 == x.set.StepLimit
	x.loadRound()
	// A history that ends with the model's turn has no place for a second one.
	request.MayNudge = !x.round.begun && !x.atStepLimit && !request.Phase && !request.Side && !r.Alternatives &&
		r.AfterModel() < len(r.Turns) && !x.inThread()
	if in.Trip.Inspect != nil {
		in.Trip.Inspect(x.set, request)
	}
	if !x.round.Repeats && x.set.Mode() == guard.Off && request.Edits.Empty() {
		x.request = nil
		return
	}
	r.AwaitsBlock = r.Stream && x.set.Recovers != nil && x.set.Recovers(request)
	x.plan = x.newPlan()
	x.up.reader.Closed = len(x.plan.closers) > 0
	if x.set.GatesCalls() && x.up.reader.Form == nil && !request.Side && protocol.Unread(&r.Transcript) {
		x.ledger.unguarded(audit.UnknownProtocol, "the prompt seems to teach calls as text that the gate cannot read")
		x.ledger.engine.warnOfProtocol(in.Trip.ID)
	}
	if w := guard.Find[guard.Watcher](x.set); w != nil {
		x.up.watch = w.Watch(request)
	}
	x.mender().foresee()
}

// knowOrigins lets the guards tell what a model wrote from a person's words, and a pruned run from a whole one.
func (x *exchange) knowOrigins() {
	r, bySign := x.request, x.request.Subagent
	if x.set.GatesCalls() {
		r.Subagent = sync.OnceValue(func() bool { return bySign() || x.conv.Tasks.Given(r.Run) })
	}
	r.Relayed = sync.OnceValue(func() bool { return x.conv.Recent.Relayed(r.Run) })
	r.Pruned = sync.OnceValue(func() bool { return x.conv.Recent.Pruned(r.Run) })
}

func (x *exchange) mender() *mender {
	return &mender{
		set: x.set, request: x.request, conv: x.conv, up: &x.up, ledger: &x.ledger,
		hold: x.plan.hold, inRound: x.round.Repeats,
	}
}

// finish describes the request, and releases what it holds once no guard needs that.
func (x *exchange) finish(began time.Time) {
	x.ledger.closeCalls()
	if x.summarise(began); len(x.shadows.waiting) == 0 {
		x.free()
		return
	}
	// From here on, nothing else uses x.
	judge := func() {
		defer x.free()
		if x.askShadows() {
			x.summarise(began) // an event has worked out the conversation's id
		}
	}
	if !x.up.in.Trip.Later.Add(judge) {
		x.shadows.judging.Go(judge)
	}
}

func (x *exchange) free() {
	x.ledger.release()
	x.up.in.Done()
}

func (x *exchange) summarise(began time.Time) {
	summary, key, t := x.ledger.Summary, x.conv.ID.Known(), x.up.in.Trip
	if t.Identify {
		key = x.conv.ID.Key()
	}
	summary.Policy, summary.Preset, summary.Model = x.set.Policy, x.set.Preset, strings.Clone(x.conv.Request.Model)
	summary.Tenant, summary.Conversation, summary.Origin = key.Tenant, key.Conversation, x.conv.Origin()
	summary.Guarded, summary.Anonymous = x.conv.Guarded() || len(summary.Actions) > 0, x.conv.ID.Anonymous()
	if summary.Anonymous && summary.Guarded {
		x.ledger.engine.warnOfAnonymous(t.ID)
	}
	t.Summary, t.Added = summary, max(0, x.ledger.stamped.Sub(began)-summary.Waited)
}
