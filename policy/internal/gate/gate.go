// Package gate decides which of a reply's calls may reach the runtime: by the
// operator's rules, by the catalogue of destructive commands, and by whether the model is in a loop.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/destructive"
)

// Gate is the guard.
type Gate struct{ *Config }

// What the model reads in place of a refused call's result, after the reason.
const (
	adviceDenied = "Do not seek the same effect in another way. Go on without it, or tell the user what is needed."
	adviceAlone  = "It needs a person's approval, and nobody can be asked here. " + adviceDenied
	adviceLong   = "It needs the user's approval, and is too long to show. Make that part a short call of its own."
	adviceTwice  = "The same call is already in this turn, and an approval is for one."
	adviceLoop   = "Use the result that you have, try something else, or tell the user what is in the way."
)

// maxTold is how many refused calls the user is shown.
const maxTold = 3

// objection is why an action may not simply run.
type objection struct {
	action Action
	// rule names what decided, and reason says it in the user's words.
	rule, reason string
	// advice is for the model, if the action is Deny.
	advice string
	// incidental are the arguments that an approval does not depend on.
	incidental glob.Set

	tool string
	// call is the action as the user sees it, and what an approval is bound to.
	call string
}

// hearing is the work on one reply.
type hearing struct {
	*Gate
	request *guard.Request
	finder  *destructive.Finder
	order   *destructive.Order
	// asked holds each call of the reply that needs an approval, and shown is their length in all.
	asked map[string]bool
	shown int
}

// Needs implements guard.Judge.
func (*Gate) Needs(*guard.Request) guard.Need { return guard.MayStop }

// Judge implements guard.Judge.
func (g *Gate) Judge(_ context.Context, r *guard.Request, reply *guard.Reply) guard.Decision {
	if reply.Kind != guard.Calls {
		return guard.Decision{}
	}
	return g.JudgeCalls(r, reply.Calls)
}

// JudgeCalls decides which of a reply's calls reach the runtime.
func (g *Gate) JudgeCalls(r *guard.Request, calls []transcript.Call) guard.Decision {
	h := &hearing{Gate: g, request: r, finder: destructive.NewFinder(r.Actions), asked: map[string]bool{}}
	looping := g.loops(r, calls)
	var ruling guard.Decision
	var denied, asked []objection
	for i := range calls {
		objections := h.objections(&calls[i], looping)
		if len(objections) == 0 {
			continue
		}
		if o := objections[0]; o.action == Deny {
			if ruling.Refused == nil {
				ruling.Refused = map[int]string{}
			}
			ruling.Refused[i] = "This call was refused, and did not run. " + o.reason + " " + o.advice
			denied = append(denied, o)
		} else {
			asked = append(asked, objections...)
		}
	}
	if len(denied) > 0 {
		ruling.Events = events(audit.CallDenied, denied)
		ruling.Otherwise = g.list(g.Wording.Denied, denied[:min(len(denied), maxTold)])
	}
	if h.approved(asked) {
		ruling.Events = append(ruling.Events, events(audit.CallApproved, asked)...)
		return ruling
	}
	// No call goes out with a question, so it also lists those that were approved, to be approved with the rest.
	ruling.Events = append(ruling.Events, events(audit.CallAsked, asked)...)
	ruling.Question = g.list(g.Wording.Question, asked) + "\n\n" + g.Wording.Answer
	if g.Mode == guard.Enforce {
		notes := make([]guard.Note, len(asked))
		for i, o := range asked {
			notes[i] = noteOf(o.call)
		}
		r.Notes.Leave(notes...)
	}
	return ruling
}

// objections returns one that denies the call, or all that need the user's yes, or none.
func (h *hearing) objections(call *transcript.Call, looping bool) (all []objection) {
	for _, a := range h.request.Actions.Of(call) {
		o := h.objection(a)
		if o.action != Deny && looping {
			o = objection{action: Deny, rule: "repeats", reason: h.Wording.Repeated, advice: adviceLoop}
		}
		if o.action == Allow {
			continue
		}
		o.tool, o.call = a.Tool, h.written(a, o.incidental)
		switch {
		case o.action == Deny:
		case !h.request.Prose():
			o.action, o.advice = Deny, adviceAlone
		case !h.asked[o.call] && h.shown+len(o.call) > int(h.MaxShown):
			o.action, o.advice = Deny, adviceLong
		case h.asked[o.call] && len(all) > 0 && all[len(all)-1].call == o.call && !singly(a):
			continue // the script is shown whole, and once
		case h.asked[o.call]:
			o.action, o.advice = Deny, adviceTwice
		}
		if o.action == Deny {
			o.advice = cmp.Or(o.advice, adviceDenied)
			return []objection{o}
		}
		h.asked[o.call] = true
		h.shown += len(o.call)
		all = append(all, o)
	}
	return all
}

// objection asks the rules, and then the catalogue.
func (h *hearing) objection(a *tools.Action) objection {
	// An allowing rule that cannot be evaluated leaves the call to the rest, and failing those to the user.
	doubted := objection{action: Allow}
	for i := range h.Rules {
		r := &h.Rules[i]
		match := r.matches(a)
		if match == no {
			continue
		}
		o := objection{action: r.Action, rule: fmt.Sprintf("rules[%d]", i), incidental: r.Incidental}
		o.reason = cmp.Or(r.Reason, h.Wording.Rule)
		if match == unknown {
			o.reason = strings.TrimSpace(r.Reason + " " + h.Wording.Unchecked)
		}
		if match == yes || r.Action != Allow {
			return o
		}
		doubted = o
		doubted.action = Ask
	}
	if o := h.destroys(a); o.action != Allow {
		return o
	}
	return doubted
}

// destroys returns the gravest objection that the catalogue has.
func (h *hearing) destroys(a *tools.Action) objection {
	o := objection{action: Allow}
	if h.Destructive == Allow && len(h.Catalogue) == 0 {
		return o
	}
	for _, f := range h.finder.Find(a) {
		action := cmp.Or(h.Catalogue[f.Rule], h.Destructive)
		// The user's own instruction answers a question in advance. Like a yes, it lifts no ban.
		if action == Deny || action == Ask && o.action == Allow && !h.ordered().Covers(f) {
			o = objection{action: action, rule: f.Rule, reason: cmp.Or(h.Wording.Effects[f.Rule], "It "+f.Effect+".")}
		}
		if o.action == Deny {
			break
		}
	}
	return o
}

func (h *hearing) ordered() *destructive.Order {
	if h.order == nil {
		h.order = new(destructive.ReadOrder(h.said()))
	}
	return h.order
}

// said returns the user's last message. A runtime's summary stands in the user's place, but a model wrote it.
func (h *hearing) said() string {
	r := h.request
	if r.Start == 0 || r.IsSummary(&r.Turns[r.Start-1]) {
		return ""
	}
	return r.Said(&r.Turns[r.Start-1])
}

func events(kind audit.Kind, objections []objection) (all []audit.Event) {
	for _, o := range objections {
		all = append(all, audit.Event{
			Kind: kind, Tool: strings.Clone(clip(o.tool, 256)), Rule: o.rule, Text: strings.Clone(clip(o.call, 4<<10)),
		})
	}
	return all
}
