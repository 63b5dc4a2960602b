package loop

import (
	"cmp"
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// maxRetries is how often the model may answer one request again.
const maxRetries = 3

// notRun is the result of a call that was in order, in a reply that is sent back.
const notRun = "This call did not run, because of another call in the same reply. Make it again if it is needed."

// The model's own turn while a call awaits the user's approval, or an operator's.
const (
	plainQuestion = "May I go ahead with this call?"
	plainNotice   = "This call has not run. Ask me again once an operator has approved it."
)

// mayRetry reports whether the model can be asked for another reply in place of rep, and pays for it.
// Anew says that rep is to be thrown away, and not answered.
func (x *exchange) mayRetry(rep *reply.Reply, anew bool) bool {
	if x.retries == maxRetries || x.up.ctx.Err() != nil || anew && x.inThread() || !anew && !x.answerable(rep) ||
		x.conv.Budget.Spend(1) == 0 {
		return false
	}
	x.retries++
	return true
}

// answerable reports whether each call of rep can be given a result of turnguard's making.
func (x *exchange) answerable(rep *reply.Reply) bool {
	return x.out.CanGoOn(rep) && !slices.ContainsFunc(rep.Calls, func(call transcript.Call) bool {
		return !call.Written && x.conv.Request.Dialect.Result(&call, notRun) == ""
	})
}

// question ends the turn with the question in d, in place of the calls of rep.
//
// A model that finds the question as its own words takes a yes for the deed, or imitates the question. So from now on
// upstream sees the calls, a result that says why they wait, and a question with no form to copy.
func (x *exchange) question(rep *reply.Reply, d decision) {
	own := plainNotice
	if x.ledger.act(d.actions...); !slices.Contains(d.actions, audit.ActionPending) {
		x.ledger.act(audit.ActionAsked)
		own = plainQuestion
	}
	told := d.Awaited != "" && !x.round.owesAnswer() && !x.inThread() && x.request.Prose() &&
		x.answerable(rep) && x.native(rep)
	if x.say(rep, d.Question); !told {
		return
	}
	r := x.conv.Request
	x.hidden = slices.Concat(x.hidden, dialect.Raws(rawjson.Lenient(r.Hide(rep.Body, rep.Calls))),
		x.results(rep.Calls, slices.Repeat([]string{d.Awaited}, len(rep.Calls))...))
	f := x.hiding(rep, nil, false)
	f.Hidden.Turn = r.Dialect.History(x.up.reader.Compose(rep, dialect.Answer{Text: own}).Body)
	x.conv.Hidden.Store(f, x.out.Preview())
}

// withApproved puts the calls that the user has just approved in place of a stop turn, since a model
// may take the yes for the deed. The guards then judge them like any others.
func (x *exchange) withApproved(rep *reply.Reply) *reply.Reply {
	if rep.Ending != transcript.Stopped || rep.Formed() || !x.out.CanGoOn(rep) {
		return rep
	}
	for _, g := range guard.Each[guard.Asker](x.set) {
		if calls := g.Approved(x.request, rep.Text); len(calls) > 0 {
			x.ledger.act(audit.ActionRemade)
			made := rep.Amend(dialect.Amendment{
				DropText: x.out.Shown(rep) || !rep.Interwoven, AddCalls: dialect.Sources(calls),
			})
			made.Continues = "" // the provider's copy has no calls
			return made
		}
	}
	return rep
}

// refuse answers every call of rep out of the runtime's sight, if the model can be asked again.
func (x *exchange) refuse(rep *reply.Reply, d decision) *followUp {
	if !d.optional() {
		x.ledger.act(append(d.actions, audit.ActionDenied)...)
		if x.otherwise = d.Otherwise; !x.mayRetry(rep, false) {
			x.say(rep, x.otherwise)
			return nil
		}
	}
	texts := make([]string, len(rep.Calls))
	for i := range texts {
		texts[i] = cmp.Or(d.Refused[i], notRun)
	}
	return &followUp{purpose: trip.Retry, turns: x.results(rep.Calls, texts...), optional: d.optional()}
}

// results returns the history items in which calls get these texts for their results.
func (x *exchange) results(calls []transcript.Call, texts ...string) []string {
	wire := x.conv.Request.Dialect
	for i := range calls {
		if calls[i].Written {
			texts[i] = x.up.reader.Form.WriteResult(calls[i].Tool, texts[i])
		} else {
			texts[i] = wire.Result(&calls[i], texts[i])
		}
	}
	if calls[0].Written {
		return []string{x.conv.Request.UserTurn(reply.Paragraphs(texts...))}
	}
	return x.conv.Request.ResultTurns(texts...)
}

// separable reports whether some of a reply's calls can go out without the rest.
func (x *exchange) separable(rep *reply.Reply) bool {
	return rep.Ending == transcript.Called && x.native(rep) && !x.inThread()
}

// native reports whether the calls of rep will come back in the runtime's history as calls, with their ids.
func (x *exchange) native(rep *reply.Reply) bool {
	return !rep.Written() && !x.up.reader.Form.Rewrites()
}

// release gives the runtime the calls of rep that are cleared, once all that its next request needs is stored.
func (x *exchange) release(rep *reply.Reply, d decision) {
	// Text that answers a nudge makes no sense to a user who has not seen that.
	draft := reply.Draft{Reply: rep, Own: !x.round.hidesText()}
	var refused []transcript.Refused
	for i, call := range d.calls {
		if text, stopped := d.Refused[i]; !stopped {
			draft.Calls = append(draft.Calls, call)
		} else if result := x.conv.Request.Dialect.Result(&call, text); result != "" {
			refused = append(refused, transcript.Refused{After: len(draft.Calls), Result: result})
		}
	}
	if x.ledger.act(d.actions...); len(d.Refused) > 0 {
		x.ledger.act(audit.ActionDenied)
	}
	if x.set.GatesCalls() {
		x.conv.Tasks.Note(x.request.Run, draft.Calls)
	}
	x.conv.Recent.NoteCalls(x.request.Run, draft.Calls)
	switch {
	case x.round.begun && x.atStepLimit && !x.keeper().EndsRun(x.request, draft.Calls):
		x.stopAtLimit(rep)
	case len(x.hidden)+len(d.Refused) == 0 && !x.round.Repeats:
		x.out.Put(draft)
	default:
		exact := len(d.Refused) > 0 || !draft.Own && rep.Interwoven || x.out.Head() != nil
		f := x.hiding(rep, draft.Calls, x.native(rep) && x.addTicket(draft.Calls) || exact)
		f.Hidden.Refused = refused
		x.releaseHidden(draft, f)
	}
}

// addTicket puts a ticket in the id of the first call, if one is needed and can travel, and reports whether it has.
// A provider that keeps the history leaves nothing else to know a turn by.
func (x *exchange) addTicket(calls []transcript.Call) bool {
	r, opens := x.conv.Request, x.round.stop != nil
	if !opens && !r.Kept || !fact.Travels(&r.Transcript, &calls[0], r.Kept) {
		return false
	}
	calls[0].ID = fact.Mint(calls[0].ID, r.Kept, opens && x.round.Repeats)
	return true
}

// hiding returns the fact that keeps upstream's view of rep, of which the runtime gets the given calls.
// Exact is set if the runtime's copy of the turn will not do for upstream.
func (x *exchange) hiding(rep *reply.Reply, given []transcript.Call, exact bool) *fact.Fact {
	r := x.conv.Request
	f := &fact.Fact{Kind: fact.Hidden, Hidden: &fact.Hiding{Dialect: r.Dialect.Name(), Nudged: x.round.nudged}}
	if len(x.hidden) > 0 {
		f.Items = rawjson.Array(x.hidden...)
	}
	if exact && x.native(rep) {
		f.Hidden.Turn = r.Hide(rep.Body, rep.Calls)
	}
	for _, call := range given {
		own := slices.IndexFunc(rep.Calls, func(own transcript.Call) bool { return own.Source == call.Source })
		f.Hidden.IDs = append(f.Hidden.IDs, rep.Calls[own].ID)
	}
	if len(given) > 0 {
		f.CallID = f.Hidden.IDs[0]
	}
	return f
}
