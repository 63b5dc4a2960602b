package guard

import (
	"cmp"
	"context"

	"github.com/turnguard/turnguard/internal/audit"
	public "github.com/turnguard/turnguard/policy/guard"
)

// notAllowed is what the user reads if a guard refuses calls and has no words of its own for that.
const notAllowed = "I was not allowed to take that step, so I have stopped here."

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
	calls, holders := r.viewCalls(reply.Calls)
	wanted := o.judge.Judge(ctx, r.View(), &public.Reply{Text: reply.Text, Calls: calls})
	switch {
	case reply.Kind == Answer:
		d = forAnswer(wanted, needs, r.Prose())
	case needs&MayStop != 0:
		d = forCalls(wanted, calls, holders, r.Prose())
	}
	for _, f := range wanted.Findings {
		d.Events = append(d.Events, audit.Event{Kind: audit.FindingMade, Rule: f.Rule, Message: f.Message})
	}
	return d
}

func forAnswer(wanted public.Decision, needs Need, prose bool) (d Decision) {
	if needs&MayNudge != 0 && wanted.Nudge != "" {
		d.Nudge = &Nudge{Text: wanted.Nudge, Event: audit.Event{Kind: audit.FinalNudge}}
	}
	if needs&MayAppend != 0 && prose {
		d.Append = wanted.Append
	}
	if needs&MayReplace != 0 && prose {
		d.Replace = wanted.Replace
	}
	return d
}

func forCalls(wanted public.Decision, calls []public.Call, holders []int, prose bool) Decision {
	d := Decision{Refused: map[int]string{}, Otherwise: cmp.Or(wanted.Otherwise, notAllowed)}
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
			d.Refused[holders[i]] = "This call was refused, and did not run. " + reason
		}
		d.Events = append(d.Events, event)
	}
	return d
}
