package loop

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// decision is what the enforcing guards together make of a reply.
type decision struct {
	guard.Decision
	// calls are the reply's, with the arguments that guards have mended.
	calls   []transcript.Call
	actions []string
	// nudger asked for the nudge, and replacer for the replacement.
	nudger, replacer guard.Entry
	// failure is an error that takes the reply's place.
	failure *reply.Reply
}

// optional reports whether the guard would pass the reply, should no better one be had.
func (all *decision) optional() bool {
	return all.Resend || len(all.Refused) > 0 && all.Otherwise == ""
}

// judge asks the guards about a whole reply.
func (x *exchange) judge(rep *reply.Reply) decision {
	in := &guard.Reply{Reply: rep.Reply, Failure: rep.Failure(), Begun: rep.Begun(), Retries: x.retries}
	if rep.Doubtful() && (rep.Fault != 0 || in.Failure != nil) {
		// No call of a stream that failed can be cleared, but a guard may want another reply in its place.
		in.Calls = nil
		if d := x.consult(in, rep); d.Resend {
			return d
		}
	}
	if d, unread := x.screen(rep); unread {
		return d
	}
	switch {
	case len(rep.Calls) > 0:
		in.Kind = guard.Calls
	case rep.Ending == transcript.Stopped && !x.request.Side && !x.round.endsWith(rep):
		in.Kind = guard.Answer
	}
	return x.consult(in, rep)
}

// What the model and the user read about calls that upstream left unfinished.
const (
	unreadableRule = "unreadable_call"
	cutCall        = "This call came incomplete, and did not run. Make it again, shorter if it was long."
	cutCalls       = "My reply was cut off in the middle of a tool call, so that did not run."
)

// screen decides on a reply that the guards cannot be shown as it is, and reports whether rep is one.
func (x *exchange) screen(rep *reply.Reply) (d decision, unread bool) {
	stop := func() {
		x.ledger.audit(guard.Entry{Name: x.plan.closers[0], Mode: guard.Enforce},
			audit.Event{Kind: audit.CallDenied, Rule: unreadableRule})
		x.ledger.act(audit.ActionDenied)
	}
	switch {
	case rep.Lost != nil:
		x.ledger.unguarded(rep.Lost.Reason, rep.Lost.Detail)
		if x.set.RefuseUnguarded && rep.OK() {
			d.failure = x.up.reader.Error(http.StatusBadGateway, refusesUnguarded+rep.Lost.Detail)
		}
	case rep.Doubtful():
		stop()
		d.failure = rep.Unreadable()
	case x.up.reader.Closed && hasCutCall(rep):
		stop()
		d.Refused, d.Otherwise = map[int]string{}, cutCalls
		for i := range rep.Calls {
			d.Refused[i] = cutCall
		}
	default:
		if rep.Garbled() {
			x.ledger.unguarded(audit.UnreadableReply, "an event of the stream is not JSON")
		}
		return d, false
	}
	return d, true
}

// hasCutCall reports whether a call's arguments lack their end, or their start. A runtime
// would make JSON of what is there, and "rm -rf /srv/cache" may have been cut after "/srv/".
func hasCutCall(rep *reply.Reply) bool {
	return slices.ContainsFunc(rep.Calls, func(call transcript.Call) bool {
		arguments := strings.TrimSpace(call.Arguments.String())
		if rep.Ending == transcript.Unfinished && !rep.Strange {
			return call.Computed || !rawjson.Lenient(arguments).IsObject()
		}
		return !call.FreeText && strings.Index(arguments, "{") > 0 && !rawjson.Lenient(arguments).Exists()
	})
}

// consult shows a reply to each guard in turn, and audits what they find.
// Rep is upstream's reply, or nil for the answer that ends a round.
func (x *exchange) consult(in *guard.Reply, rep *reply.Reply) (all decision) {
	in.Before = &all.Decision
	for e, g := range guard.Each[guard.Judge](x.set) {
		switch {
		case in.Round != nil: // a round that has begun is ended whatever the mode
		case e.Mode == guard.Off || !x.plan.watched:
			continue
		case e.Mode == guard.Shadow:
			x.judgeLater(e, g, in)
			continue
		}
		d := decision{Decision: x.decide(e, g, in)}
		if d.optional() {
			switch {
			case d.Resend && rep.Begun() && x.out.MayRestart(rep) && x.mayRetry(rep, true):
				x.out.Restart()
			case d.Resend && rep.Begun():
				d.failure = x.up.reader.Error(http.StatusBadGateway, "upstream's reply was unusable; try again")
			case !x.mayRetry(rep, d.Resend):
				continue
			}
			x.ledger.audit(e, d.Events...)
			x.ledger.act(d.Action)
			return d
		}
		for _, event := range d.Events {
			event.Again = in.Round != nil
			x.ledger.audit(e, event)
		}
		all.add(e, d.Decision, in)
	}
	all.calls = in.Calls
	return all
}

// decide asks one guard. If it panics the reply passes, but for calls that it might have stopped.
func (x *exchange) decide(e guard.Entry, g guard.Judge, in *guard.Reply) (d guard.Decision) {
	if e.Mode == guard.Enforce && x.conv.Request.Stream {
		x.out.MayOpen(nil)
		defer x.out.Waiting()() // it may wait for a person, or for a server of its own
	}
	if x.ledger.safely(func() { d = g.Judge(x.up.ctx, x.request, in) }) {
		return d
	}
	if in.Kind == guard.Calls && slices.Contains(x.plan.closers, e.Name) {
		return guard.Decision{Question: x.set.Unjudged}
	}
	return guard.Decision{}
}

// add joins one guard's decision to those before it, and shows the guards after it what that has changed.
func (all *decision) add(by guard.Entry, d guard.Decision, in *guard.Reply) {
	if len(d.Arguments) > 0 {
		in.Calls = slices.Clone(in.Calls)
		for i, arguments := range d.Arguments {
			in.Calls[i].Arguments = transcript.Plain(arguments)
		}
	}
	if len(d.Refused) > 0 {
		maps.Copy(d.Refused, all.Refused)
		all.Refused, all.Otherwise = d.Refused, reply.Paragraphs(all.Otherwise, d.Otherwise)
	}
	for i, referral := range d.Referred {
		if all.Referred == nil {
			all.Referred = map[int]guard.Referral{}
		}
		referral.Operator = referral.Operator || all.Referred[i].Operator
		all.Referred[i] = referral
	}
	all.Question, all.Awaited = reply.Paragraphs(all.Question, d.Question), cmp.Or(all.Awaited, d.Awaited)
	all.actions, all.Outcome = append(all.actions, d.Action), cmp.Or(all.Outcome, d.Outcome)
	all.Files = append(all.Files, d.Files...)
	all.Salvaged, all.Append = reply.Paragraphs(all.Salvaged, d.Salvaged), reply.Paragraphs(all.Append, d.Append)
	if d.Salvaged != "" {
		in.Text = reply.Paragraphs(in.Text, d.Salvaged)
	}
	if all.Replace == "" {
		all.Replace, all.replacer = d.Replace, by
	}
	switch {
	case d.Nudge == nil:
	case all.Nudge == nil || d.Nudge.Resume && !all.Nudge.Resume:
		all.Nudge, all.nudger = new(*d.Nudge), by
	case !all.Nudge.Resume: // a turn that is no answer needs no other nudge than to go on
		all.Nudge.Text = reply.Paragraphs(all.Nudge.Text, d.Nudge.Text)
	}
}
