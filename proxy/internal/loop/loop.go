package loop

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// run is the round loop. It asks the model until the guards want no other reply, and leaves the outbox filled.
func (x *exchange) run() {
	if x.round.Repeats && (x.atStepLimit || x.round.Steps >= x.keeper().MaxRoundSteps()) {
		x.endRound(nil, audit.OutOfSteps, "")
		return
	}
	rep := x.withApproved(x.forward(trip.Forward))
	for rep.Whole() { // it is not if the runtime has left
		x.thread.note(rep)
		d := x.judge(rep)
		if x.takeAnswer(rep, d) {
			d = x.judge(rep)
		}
		next := x.apply(rep, d)
		if next == nil {
			return
		}
		rep = x.ask(rep, next)
	}
}

// followUp is what the model is told about its reply, out of the runtime's sight.
type followUp struct {
	purpose trip.Purpose
	// turns follow the reply in upstream's history. With none, the reply is thrown away and the request is made again.
	turns []string
	// optional is set if the reply will do, should no better one come.
	optional   bool
	unstreamed bool
}

// forward sends the runtime's request, mended if it is refused, and streams the reply as far as the plan allows.
func (x *exchange) forward(purpose trip.Purpose) *reply.Reply {
	first := call{purpose: purpose, hold: x.plan.hold, letGo: x.plan.letGo}
	if x.round.Repeats {
		// Whatever fails now, the runtime gets the answer.
		x.out.Put(reply.Draft{Text: x.round.Answer})
		x.out.MayOpen(nil)
		first.timeout, first.letGo = x.plan.timeout(x.set, false), time.Time{}
	}
	m := x.mender()
	rep := m.ask(first)
	if !x.round.Repeats {
		x.out.Put(x.unjudged(rep))
	}
	if !rep.Whole() {
		x.relay(rep)
		m.observe(rep)
	}
	return rep
}

// relay sends a stream on as it comes, but for what the guards may yet change.
func (x *exchange) relay(rep *reply.Reply) {
	if x.plan.hold == reply.UntilCall && !rep.Called() {
		x.ledger.unguarded(audit.HeldTooLong, "the answer went out before it could be judged (max_hold)")
	}
	if x.ledger.identify(); x.plan.awaitsProse {
		x.out.AwaitProse(rep)
	}
	if !rep.Whole() {
		x.out.Relay(rep, x.plan.tail)
	}
	x.out.Put(x.unjudged(rep))
}

// takeAnswer makes a stop turn of a reply whose one call d has cleared, if that call is the run's answer.
func (x *exchange) takeAnswer(rep *reply.Reply, d decision) bool {
	if d.failure != nil || d.Resend || d.Question != "" || len(d.Refused) > 0 || x.request.Side {
		return false
	}
	answer, taken := rep.TakeAnswer(d.calls)
	if taken {
		x.ledger.act(d.actions...)
		x.request.WantsJSON = x.request.WantsJSON || answer.Structured
	}
	return taken
}

// unjudged is what the runtime gets of rep if the guards never get to it.
func (x *exchange) unjudged(rep *reply.Reply) reply.Draft {
	if x.up.reader.Closed && (len(rep.Calls) > 0 || !rep.Whole()) {
		return reply.Draft{Error: x.up.reader.Error(http.StatusInternalServerError, "internal error")}
	}
	return reply.Draft{Reply: rep, Own: true, Calls: rep.Calls}
}

// apply carries out a decision. It fills the outbox, or returns what the model must be told first.
func (x *exchange) apply(rep *reply.Reply, d decision) *followUp {
	switch {
	case d.failure != nil:
		x.fail(d.failure)
	case d.Resend:
		return &followUp{purpose: trip.Retry}
	case d.Question != "":
		x.question(rep, d)
	case len(d.Refused) > 0 && (d.optional() || len(d.Refused) == len(rep.Calls) || !x.separable(rep)):
		return x.refuse(rep, d)
	case rep.Ending == transcript.Called:
		x.release(rep, d)
	case rep.Ending != transcript.Stopped:
		x.fail(rep)
	case x.round.endsWith(rep):
		x.endRound(rep, "", "")
	case x.otherwise != "" && blank(rep):
		x.say(nil, x.otherwise)
	case x.mayNudge(rep, d):
		return x.nudge(rep, d)
	default:
		x.answer(rep, d)
	}
	return nil
}

// ask hides rep and what follows it from the runtime, and returns upstream's next reply.
func (x *exchange) ask(rep *reply.Reply, next *followUp) *reply.Reply {
	if len(next.turns)+len(x.hidden) == 0 {
		x.ledger.discard(rep)
		return x.forward(next.purpose)
	}
	r, before := x.conv.Request, x.hidden
	if len(next.turns) > 0 && !x.inThread() {
		x.hidden = slices.Concat(x.hidden, dialect.Raws(rawjson.Lenient(r.Hide(rep.Body, rep.Calls))), next.turns)
	}
	edits := x.request.Edits.Clone()
	edits.Splices = append(edits.Splices, transcript.Splice{Before: len(r.Turns), Hidden: rawjson.Array(x.hidden...)})
	body := r.Rewrite(edits)
	if x.inThread() { // it has the request and the reply already
		body = r.ApplyRules(r.With(next.turns), slices.DeleteFunc(edits.Repairs, isAwaited))
	}
	x.out.MayOpen(nil)
	head := x.out.Head()
	answer := x.up.do(call{
		purpose: next.purpose, body: r.FollowUp(body, rep.Body, next.unstreamed),
		limits: r.ReplyLimits(edits.Repairs), hold: reply.UntilEnd,
		timeout: x.plan.timeout(x.set, head != nil && head.Begun()),
	})
	if next.optional && answer.Ending == transcript.Unfinished {
		x.ledger.discard(answer)
		x.hidden, x.retries = before, maxRetries
		return rep
	}
	// The runtime sees the usage of one reply: the first that it is shown, or else the last.
	if head != nil {
		x.ledger.discard(answer)
	} else {
		x.ledger.discard(rep)
	}
	return answer
}

// answer gives the runtime a stop turn, with what d asks for.
func (x *exchange) answer(rep *reply.Reply, d decision) {
	x.wentOn(rep)
	x.conv.Recent.NoteAnswer(rep.Text)
	x.ledger.act(d.actions...)
	draft := reply.Draft{Reply: rep, Own: true, Text: reply.Paragraphs(d.Salvaged, d.Append)}
	switch {
	case d.Replace != "" && x.out.Shown(rep):
		draft.Text = reply.Paragraphs(draft.Text, d.Replace) // too late to withhold
	case d.Replace != "":
		x.ledger.audit(d.replacer, audit.Event{Kind: audit.AnswerWithheld, Text: rep.Text})
		x.out.Put(reply.Draft{Reply: rep, Text: d.Replace})
		return
	case len(x.hidden) > 0:
		// Its reasoning is bound to turns that the runtime never had, so only its words go out.
		draft.Own, draft.Words = false, rep.Body
	}
	x.out.Put(draft)
	if len(x.hidden) > 0 && (rep.Output() == nil || rep.Written()) { // a run that ends in a native call has no next turn
		x.conv.Hidden.Store(x.hiding(rep, nil, true), x.out.Preview())
	}
}

// say ends the turn with a line of turnguard's, in place of the calls of rep, which may be nil.
func (x *exchange) say(rep *reply.Reply, line string) {
	if x.request.Prose() {
		x.thread.said = line
	}
	switch prose := x.request.Prose(); {
	case x.round.owesAnswer() && prose:
		x.endRound(rep, audit.CallStopped, line)
	case x.round.owesAnswer():
		x.endRound(rep, audit.CallStopped, "")
	case !prose:
		// The runtime would take the line for the result that it asked for.
		refusal := x.up.reader.Error(http.StatusForbidden, line)
		refusal.Header.Set("X-Should-Retry", "false")
		x.out.Put(reply.Draft{Error: refusal})
	case rep == nil || len(x.hidden) == 0:
		x.out.Put(reply.Draft{Reply: rep, Own: rep != nil, Text: line})
	default:
		x.out.Put(reply.Draft{Reply: rep, Words: rep.Body, Text: line})
	}
}

// fail handles a reply that is an error, or neither an answer nor calls that are to run.
func (x *exchange) fail(rep *reply.Reply) {
	switch {
	case x.round.Repeats && x.round.stop == nil && (rep.RefusesCaller() || x.up.ctx.Err() != nil):
		x.out.Put(reply.Draft{Error: rep}) // the answer follows when the runtime tries again
	case x.round.owesAnswer():
		x.endRound(rep, audit.UpstreamFailed, x.otherwise)
	case x.otherwise != "":
		x.say(nil, x.otherwise)
	case rep.Broken() && !x.out.Shown(rep) && len(rep.Calls) == 0:
		x.out.Put(reply.Draft{Error: rep})
	default:
		if rep.Strange && x.plan.watched {
			x.ledger.unguarded(audit.UnknownEnding, "the reply's finish reason is not known")
		}
		x.out.Put(reply.Draft{Reply: rep, Own: true, Calls: rep.Calls})
	}
}

// commit closes the outbox, and stores what a runtime that sends only ids needs to go on from its reply.
func (x *exchange) commit() *reply.Reply {
	given := x.out.Close()
	x.ledger.safely(func() {
		x.ledger.sent(given)
		x.settle(given)
		x.conv.Kept.Keep(x.request, cmp.Or(x.out.Announced(), given.ID), conversation.Given{
			Reply: given.Reply, Body: given.Body, Continues: given.Continues, Guarded: x.conv.Guarded(),
		})
		x.ledger.identify()
		if x.up.in.Trip.Identify && len(x.ledger.actions()) == 0 { // an action has been audited under an id already
			x.conv.ID.Adopt(given.Reply)
		}
	})
	return given
}

func (x *exchange) keeper() guard.RoundKeeper { return guard.Find[guard.RoundKeeper](x.set) }

func blank(rep *reply.Reply) bool { return transcript.Blank(rep.Text) && !rep.Media }
