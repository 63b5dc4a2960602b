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

// What the model reads in place of a refused call's result, after the reason.
const (
	adviceDenied   = "Do not seek the same effect in another way. Go on without it, or tell the user what is needed."
	adviceAlone    = "It needs a person's approval, and nobody can be asked here. " + adviceDenied
	adviceDeclined = "The user has said no to it. " + adviceDenied
	adviceLong     = "It needs the user's approval, and is too long to show. Make that part a short call of its own."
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
	finder  *destructive.Finder
	history *history.History
	order   *destructive.Order
	// made holds what the store has said of each counted pattern.
	made map[string]int
	// pending is the question that the user's last message answers.
	pending *question
	// passed are the reply's actions so far that have not been denied.
	passed []*tools.Action
	// asked holds each call of the reply that needs an approval, and shown is their length in all.
	asked map[string]bool
	shown int
}

// Needs implements guard.Judge.
func (*Gate) Needs(*guard.Request) guard.Need { return guard.MayStop }

// Judge implements guard.Judge.
func (g *Gate) Judge(_ context.Context, r *guard.Request, reply *guard.Reply) (d guard.Decision) {
	v := &review{Gate: g, request: r}
	if reply.Kind == guard.Other {
		return d
	}
	d.Events = v.declined()
	if reply.Kind != guard.Calls {
		return d
	}
	before := cmp.Or(reply.Before, &guard.Decision{})
	denied, asked := v.sort(reply.Calls, before, &d)
	if len(denied) > 0 {
		d.Events = append(d.Events, events(audit.CallDenied, denied)...)
		d.Otherwise = g.list(g.Wording.Denied, denied[:min(len(denied), maxTold)])
	}
	// Where another guard keeps the calls back, an approval must not be used up.
	if before.Question != "" && len(asked) == 0 || before.Resend {
		return d
	}
	if v.settle(asked, before.Question == "", &d) != nil {
		v.lacksStore(asked, &d)
	}
	return d
}

// lacksStore keeps all calls back, and tells the user why, where they need a store that is down.
func (v *review) lacksStore(asked []objection, d *guard.Decision) {
	d.Question = v.list(v.Wording.Unavailable, asked)
	d.Events = append(d.Events, audit.Event{Kind: audit.CallDenied, Rule: "store_down"})
}

// sort enters the denied calls in d, and returns their objections and those that need the user's yes.
func (v *review) sort(calls []transcript.Call, before, d *guard.Decision) (denied, asked []objection) {
	v.finder, v.asked, v.made = destructive.NewFinder(v.request.Actions), map[string]bool{}, map[string]int{}
	looping := v.loops(v.request, calls)
	for i := range calls {
		if _, refused := before.Refused[i]; refused && before.Otherwise != "" {
			continue
		}
		passed := len(v.passed)
		objections := v.objections(&calls[i], looping)
		if len(objections) == 0 || objections[0].action != Deny {
			asked = append(asked, objections...)
			continue
		}
		if d.Refused == nil {
			d.Refused = map[int]string{}
		}
		o := objections[0]
		d.Refused[i] = "This call was refused, and did not run. " + o.reason + " " + o.advice
		denied, v.passed = append(denied, o), v.passed[:passed]
	}
	return denied, asked
}

// objections returns one that denies the call, or all that need the user's yes, or none.
func (v *review) objections(call *transcript.Call, looping bool) (all []objection) {
	for _, a := range v.request.Actions.Of(call) {
		o := v.objection(a)
		if o.action != Deny && looping {
			o = objection{action: Deny, rule: "repeats", reason: v.Wording.Repeated, advice: adviceLoop}
		}
		if o.action != Allow {
			o.of, o.call = a, v.placed(a, v.written(a, o.incidental))
		}
		v.passed = append(v.passed, a)
		repeated := slices.ContainsFunc(all, func(earlier objection) bool { return earlier.call == o.call })
		if o.action == Allow || o.action == Ask && repeated && !singly(a) {
			continue // a script is shown whole, and once
		}
		if o.action == Ask {
			if o.advice = v.cannotAsk(o); o.advice == "" {
				v.asked[o.call] = true
				v.shown += len(o.call)
				all = append(all, o)
				continue
			}
		}
		o.action, o.advice = Deny, cmp.Or(o.advice, adviceDenied)
		return []objection{o}
	}
	return all
}

// cannotAsk returns what the model is told if the user cannot be asked about a call, and else "".
func (v *review) cannotAsk(o objection) string {
	switch {
	case !v.request.Prose() || v.unanswered(o):
		return adviceAlone
	case v.question().refuses(o):
		return adviceDeclined
	case v.asked[o.call]:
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
