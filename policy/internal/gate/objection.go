package gate

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/condition"
	"github.com/turnguard/turnguard/policy/internal/destructive"
	"github.com/turnguard/turnguard/policy/internal/history"
)

// objection is why an action may not simply run.
type objection struct {
	action Action
	// rule names what decided, and reason says it in the user's words.
	rule, reason string
	// advice is for the model, if the action is Deny. Fault is for the operator, if the rule could not be evaluated.
	advice, fault string
	// incidental are the arguments that an approval does not depend on.
	incidental glob.Set
	// remember is set if the user may approve all calls that the rule asks about.
	remember bool

	// version changes with the operator's rule, whose approvals then lapse.
	version string

	// of is the action, which is in the reply's call at index.
	of    *tools.Action
	index int
	// call is the action as the user sees it, and what an approval is bound to.
	call string
}

// objection asks the rules, and then the catalogue and provenance.
func (v *review) objection(a *tools.Action) objection {
	// An allowing rule that cannot be evaluated leaves the call to the rest, and failing those to the user.
	doubted := objection{action: Allow}
	input := sync.OnceValue(func() *condition.Input { return v.inputOf(a) })
	for i := range v.Rules {
		switch o, match := v.try(&v.Rules[i], a, input); {
		case match == no:
		case match == yes || o.action != Allow:
			return v.unlessRemembered(o, a)
		default:
			doubted = o
			doubted.action = Ask
		}
	}
	return gravest(v.builtIn(a), doubted)
}

// try returns whether a rule matches an action, and what follows if it does.
func (v *review) try(r *Rule, a *tools.Action, input func() *condition.Input) (o objection, match truth) {
	if match = r.matches(a); match == no {
		return o, no
	}
	if r.condition != nil {
		if v.mustWait(r) {
			return objection{action: Deny, rule: r.Name, reason: v.Wording.Early, advice: adviceLater}, yes
		}
		holds, err := v.holds(r, a, input())
		if missing, ok := errors.AsType[*history.MissingError](err); ok {
			return v.lookUpFirst(r, missing), yes
		}
		match, o.fault = min(match, holds), faultOf(err)
	}
	o.action, o.rule, o.incidental = r.Action, r.Name, r.Incidental
	o.reason, o.remember = cmp.Or(r.Reason, v.Wording.Rule), r.Remember && match == yes
	if match == unknown {
		o.reason = strings.TrimSpace(r.Reason + " " + v.Wording.Unchecked)
	}
	if match != no && r.Action == AskOperator {
		o.version = v.versionOf(r.Name)
	}
	return o, match
}

// unlessRemembered lifts a question that the user has answered for the whole conversation.
// They have not seen this call, so the catalogue still has its say.
func (v *review) unlessRemembered(o objection, a *tools.Action) objection {
	if o.action == Ask && o.remember && v.remembered(o.rule) {
		return v.builtIn(a)
	}
	return o
}

func (v *review) builtIn(a *tools.Action) objection { return gravest(v.destroys(a), v.misdirected(a)) }

// referred returns the objection of a guard before the gate. No rule of the gate's lifts it.
func (v *review) referred(index int) objection {
	referral, referred := v.before.Referred[index]
	if !referred || v.Mode != guard.Enforce { // beside a gate in shadow, another one asks
		return objection{action: Allow}
	}
	o := objection{action: Ask, rule: referral.Rule, reason: cmp.Or(referral.Reason, v.Wording.Rule)}
	if referral.Operator {
		o.action = AskOperator
	}
	return o
}

// gravest returns a, unless b is stricter.
func gravest(a, b objection) objection {
	if b.action.stricter(a.action) {
		return b
	}
	return a
}

// destroys returns the gravest objection that the catalogue has.
func (v *review) destroys(a *tools.Action) objection {
	o := objection{action: Allow}
	if v.Destructive == Allow && len(v.Catalogue) == 0 {
		return o
	}
	for _, f := range v.finder.Find(a, v.passed...) {
		found := objection{action: cmp.Or(v.Catalogue[f.Rule], v.Destructive), rule: f.Rule, advice: f.Advice}
		found.reason = cmp.Or(v.Wording.Effects[f.Rule], "It "+f.Effect+".")
		switch {
		// The user's own instruction answers a question in advance. Like a yes, it lifts no ban.
		case found.action == Ask && v.ordered().Covers(f) && !v.hasRun(a):
			continue
		case found.action != Allow && f.Advice != "" && v.Catalogue[f.Rule] == "":
			found.action = Deny
		}
		// A person who approves a script must be told of all that it destroys.
		if found.action == o.action && o.action != Allow && !strings.Contains(o.reason, found.reason) {
			o.reason += " " + found.reason
		}
		o = gravest(o, found)
	}
	return o
}

// hasRun reports whether the same script has already succeeded in this run. An order, like a yes, is for once.
func (v *review) hasRun(a *tools.Action) bool {
	if a.Script() == "" {
		return false
	}
	for earlier := range v.request.Actions.Run() {
		if earlier.Script() == a.Script() && earlier.Outcome() == tools.Confirmed {
			return true
		}
	}
	return false
}

// ordered reads the user's last message. A summary, a subagent's prompt and an earlier stage's answer
// stand in its place, but a model wrote them.
func (v *review) ordered() *destructive.Order {
	if r := v.request; v.order == nil {
		v.order = new(destructive.Order)
		if r.Start > 0 && !r.Subagent() && !r.Relayed() && !r.IsSummary(&r.Turns[r.Start-1]) {
			*v.order = destructive.ReadOrder(r.Said(&r.Turns[r.Start-1]))
		}
	}
	return v.order
}

// misdirected objects to a write whose destination stands only in the prose of a result.
func (v *review) misdirected(a *tools.Action) objection {
	if v.Provenance == Allow || !history.Writes(a.Tool) {
		return objection{action: Allow}
	}
	o := objection{action: v.Provenance, rule: "provenance", reason: v.Wording.Untrusted}
	destinations := history.Destinations((&history.Call{Action: a}).Args())
	const most = 256
	computes := func(destination string) bool { return !a.Known() && strings.Contains(destination, computed) }
	unsure := a.Garbled() || len(destinations) > most || slices.ContainsFunc(destinations, computes)
	for _, destination := range destinations[:min(len(destinations), most)] {
		origin, err := v.past().Origin(destination)
		if origin == history.Untrusted {
			return o
		}
		unsure = unsure || err != nil
	}
	if o.reason = v.Wording.Unchecked; !unsure {
		o.action = Allow
	}
	return o
}
