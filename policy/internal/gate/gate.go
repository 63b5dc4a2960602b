// Package gate decides which of a reply's calls may reach the runtime: by the operator's rules, by the catalogue of
// destructive commands, by where a call's destination came from, and by whether the model is in a loop.
package gate

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/condition"
	"github.com/turnguard/turnguard/policy/internal/destructive"
	"github.com/turnguard/turnguard/policy/internal/history"
)

// Gate is the guard.
type Gate struct {
	*Config
	// scope is nil unless a rule has a condition.
	scope *condition.Scope
	// counted are the patterns of the tools whose every call a rule needs to see.
	counted []string
}

// What the model reads in place of a refused call's result, before and after the reason.
const (
	refusal        = "This call was refused, and did not run. "
	adviceNoStore  = "The store that keeps approvals is not answering. Say so, and stop."
	adviceDenied   = "Do not seek the same effect in another way. Go on without it, or tell the user what is needed."
	adviceAlone    = "It needs a person's approval, and nobody can be asked here. " + adviceDenied
	adviceDeclined = "The user has said no to it. " + adviceDenied
	adviceLong     = "It needs a person's approval, and is too long to show. Make that part a short call of its own."
	adviceTwice    = "The same call is already in this turn, and an approval is for one."
	adviceLoop     = "Use the result that you have, try something else, or tell the user what is in the way."
	adviceLater    = "Make it again by itself, once you have the results of the other calls."
)

// maxTold is how many refused calls the user is shown.
const maxTold = 3

// review is the work on one reply.
type review struct {
	*Gate
	request *guard.Request
	// before is what the guards before this one have decided.
	before  *guard.Decision
	finder  *destructive.Finder
	history *history.History
	order   *destructive.Order
	// made holds what the store has said of each counted pattern.
	made map[string]int
	// pending is the question that the user's last message answers.
	pending *question
	// passed are the reply's actions so far that have not been denied.
	passed []*tools.Action
	// folder is where the reply's actions before those of unfollowed take a shell, or "" if nowhere.
	folder     string
	unfollowed []*tools.Action
	// refused are the objections to the calls that are not to go out.
	refused []objection
	// asked holds each call of the reply that needs an approval, and shown is their length in all.
	asked map[string]bool
	shown int
}

// Needs implements guard.Judge.
func (g *Gate) Needs(r *guard.Request) guard.Need {
	switch {
	case len(g.Approved(r, "")) > 0:
		return guard.MayStop | guard.MayReplace // words that say it is done must not come before the call
	case (&review{Gate: g, request: r}).owesCall():
		return guard.MayStop | guard.MayNudge
	}
	return guard.MayStop
}

// Judge implements guard.Judge.
func (g *Gate) Judge(ctx context.Context, r *guard.Request, reply *guard.Reply) (d guard.Decision) {
	if reply.Kind == guard.Other {
		return d
	}
	v := &review{Gate: g, request: r, before: cmp.Or(reply.Before, &guard.Decision{})}
	if d.Events = v.declined(); reply.Kind != guard.Calls {
		if reply.Round == nil && v.owesCall() && r.Prose() {
			if d.Append = g.Wording.NotRun; !hesitates(reply.Text) {
				d.Nudge = v.remind()
			}
		}
		return d
	}
	forUser, forOperator := v.sort(reply.Calls, &d)
	switch {
	case g.Mode != guard.Enforce:
		d.Events = slices.Concat(d.Events, events(audit.CallAsked, forUser), events(audit.CallPending, forOperator))
	case v.before.Question != "" && len(forUser) == 0:
		// No call goes out, so nothing must be used up.
	case v.settle(ctx, forUser, forOperator, &d) != nil:
		v.lacksStore(reply.Calls, slices.Concat(forUser, forOperator), &d)
	}
	if len(v.refused) > 0 {
		d.Otherwise = g.list(g.Wording.Denied, v.refused[:min(len(v.refused), maxTold)])
	}
	return d
}

// settle lets the calls go out once all are approved, and else puts in d what the user reads in their place.
// The user is asked first, so that no operator decides on a reply that they then turn down.
func (v *review) settle(ctx context.Context, forUser, forOperator []objection, d *guard.Decision) error {
	if hint, agreed := v.agreed(forUser); !agreed || v.before.Question != "" {
		return v.ask(hint, forUser, d)
	}
	approved, err := v.awaitOperator(ctx, forOperator, d)
	if err != nil || d.Question != "" {
		return err
	}
	if taken, err := v.takeYes(forUser); err != nil {
		return err
	} else if !taken {
		return v.ask(v.Wording.Spent, forUser, d)
	}
	if err := v.useApprovals(ctx, approved, d); err != nil {
		return err
	}
	if err := v.countWrites(); err != nil {
		return err
	}
	d.Events = append(d.Events, events(audit.CallApproved, forUser)...)
	return nil
}

// lacksStore keeps all calls back, and says why, where they need a store that is down.
func (v *review) lacksStore(calls []transcript.Call, waiting []objection, d *guard.Decision) {
	d.Events = append(d.Events, audit.Event{Kind: audit.CallDenied, Rule: "store_down", Tool: calls[0].Tool})
	if v.request.Prose() {
		d.Question = v.list(v.Wording.Unavailable, waiting)
		return
	}
	d.Refused, d.Otherwise = map[int]string{}, v.Wording.Unavailable
	for i := range calls {
		d.Refused[i] = refusal + adviceNoStore
	}
}

// refuse keeps a call from the runtime, and tells the model why.
func (v *review) refuse(o objection, advice string, d *guard.Decision) {
	if d.Refused == nil {
		d.Refused = map[int]string{}
	}
	d.Refused[o.index], v.refused = refusal+o.reason+" "+advice, append(v.refused, o)
	v.passed = slices.DeleteFunc(v.passed, func(a *tools.Action) bool { return a.Call == o.of.Call })
}

// sort refuses the calls that are denied, and returns the objections that a person can lift.
func (v *review) sort(calls []transcript.Call, d *guard.Decision) (forUser, forOperator []objection) {
	v.finder, v.asked, v.made = destructive.NewFinder(v.request.Actions), map[string]bool{}, map[string]int{}
	looping := v.loops(v.request, calls)
	for i := range calls {
		if _, refused := v.before.Refused[i]; refused {
			continue
		}
		for _, o := range v.objections(calls, i, looping) {
			switch o.action {
			case Ask:
				forUser = append(forUser, o)
			case AskOperator:
				forOperator = append(forOperator, o)
			default:
				d.Events = append(d.Events, events(audit.CallDenied, []objection{o})...)
				v.refuse(o, cmp.Or(o.advice, adviceDenied), d)
			}
		}
	}
	return forUser, forOperator
}

// objections returns one that denies a call, or all that need a person's yes, or none.
func (v *review) objections(calls []transcript.Call, index int, looping bool) (all []objection) {
	for _, a := range v.request.Actions.Of(&calls[index]) {
		o := gravest(v.objection(a), v.referred(index))
		if o.action != Deny && looping {
			o = objection{action: Deny, rule: "repeats", reason: v.Wording.Repeated, advice: adviceLoop}
		}
		if o.action != Allow {
			o.of, o.index, o.call = a, index, v.placed(a, v.written(a, o.incidental))
		}
		v.passed, v.unfollowed = append(v.passed, a), append(v.unfollowed, a)
		same := func(earlier objection) bool { return earlier.call == o.call && earlier.action == o.action }
		if o.action == Allow || slices.ContainsFunc(all, same) && !singly(a) {
			continue // a script is shown whole, and once
		}
		if o.action != Deny {
			if o.advice = v.cannotAsk(o); o.advice == "" {
				v.asked[string(o.action)+o.call] = true
				v.shown += len(o.call)
				all = append(all, o)
				continue
			}
		}
		o.action = Deny
		return []objection{o}
	}
	return all
}

// cannotAsk returns what the model is told if nobody can be asked about a call, and else "".
func (v *review) cannotAsk(o objection) string {
	switch {
	case o.action == Ask && (!v.request.Prose() || v.unanswered(o)):
		return adviceAlone
	case v.question().refuses(o):
		return adviceDeclined
	case v.asked[string(o.action)+o.call]:
		return adviceTwice
	case v.shown+len(o.call) > int(v.MaxShown):
		return adviceLong
	}
	return ""
}

func events(kind audit.Kind, objections []objection) (all []audit.Event) {
	// The audit log cuts a text again, once it has masked the secrets in it.
	const maxName, maxText = 256, 64 << 10
	for _, o := range objections {
		e := audit.Event{Kind: kind, Rule: o.rule, Message: o.fault}
		e.Tool, e.Text = strings.Clone(clip(o.of.Tool, maxName)), strings.Clone(clip(o.call, maxText))
		if kind == audit.CallApproved {
			e.By = audit.ByUser
		}
		all = append(all, e)
	}
	return all
}
