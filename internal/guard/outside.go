package guard

import (
	"cmp"
	"context"

	"github.com/turnguard/turnguard/internal/audit"
	public "github.com/turnguard/turnguard/policy/guard"
)

const (
	// NotAllowed is what the user reads if a guard refuses calls and has no words of its own for that.
	NotAllowed = "I was not allowed to take that step, so I have stopped here."
	// RefusedCall opens what the model reads in place of a refused call's result.
	RefusedCall = "This call was refused, and did not run. "
)

// Outside returns a program's own guard as an entry of a Set.
func Outside(g public.Guard) Entry {
	e := Entry{Name: g.Name, Mode: Enforce, Guard: outside{g.Judge}}
	if g.Shadow {
		e.Mode = Shadow
	}
	return e
}

type outside struct{ judge public.Judge }

func (o outside) Needs(r *Request) Need { return o.judge.Needs(r.View()) &^ MayMend }

func (o outside) Judge(ctx context.Context, r *Request, reply *Reply) (d Decision) {
	needs := o.Needs(r)
	if needs == 0 || reply.Kind == Other {
		return d
	}
	calls, holders := r.ViewCalls(reply.Calls)
	wanted := o.judge.Judge(ctx, r.View(), &public.Reply{Text: reply.Text, Calls: calls})
	switch {
	case reply.Kind == Answer:
		d = ForAnswer(wanted, needs, r)
	case needs&MayStop != 0:
		d = forCalls(wanted, calls, holders, r.Prose())
	}
	d.Events = append(d.Events, Findings(wanted.Findings)...)
	return d
}

// Findings returns the events for what a guard that is not built in has found.
func Findings(findings []public.Finding) (events []audit.Event) {
	for _, f := range findings {
		events = append(events, audit.Event{Kind: audit.FindingMade, Rule: f.Rule, Message: f.Message})
	}
	return events
}

// ForAnswer returns as much of what such a guard wants for a stop turn as its needs and the request allow.
func ForAnswer(wanted public.Decision, needs Need, r *Request) (d Decision) {
	if needs&MayNudge != 0 && wanted.Nudge != "" {
		d.Nudge = &Nudge{Text: wanted.Nudge, Event: audit.Event{Kind: audit.FinalNudge}}
	}
	if needs&MayAppend != 0 && !r.Fixed() && wanted.Append != "" {
		d.Append, d.Events = wanted.Append, []audit.Event{{Kind: audit.FindingMade, Rule: "appended", Text: wanted.Append}}
	}
	if needs&MayReplace != 0 && !r.Fixed() {
		d.Replace = wanted.Replace
	}
	return d
}

func forCalls(wanted public.Decision, calls []public.Call, holders []int, prose bool) Decision {
	d := Decision{Refused: map[int]string{}, Otherwise: cmp.Or(wanted.Otherwise, NotAllowed)}
	for i, call := range calls {
		event := audit.Event{Kind: audit.CallDenied, Tool: call.Tool, Text: string(call.Args)}
		reason, refused := wanted.Refuse[i]
		switch {
		case refused:
		case wanted.Ask == "":
			continue
		case prose:
			d.Question, event.Kind = wanted.Ask, audit.CallAsked
		default:
			reason, refused = "It needs a person's approval, and nobody can be asked here.", true
		}
		if refused {
			d.Refused[holders[i]] = RefusedCall + reason
		}
		d.Events = append(d.Events, event)
	}
	return d
}
