package loop

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

const (
	// notShown follows a nudge whose answer can be neither shown now nor stored for later.
	notShown = "Your answer above could not be kept after all, so give it again once you are done."
	// outOfSteps ends a run that a nudge has prolonged up to the runtime's limit.
	outOfSteps = "I have run out of steps before I could finish."
)

// round is a nudge and all that follows from it. It is born in memory, and stored when its first call goes out.
type round struct {
	conversation.Round
	// begun is set if the run has had its nudge, and nudged if that is among this request's hidden turns.
	begun, nudged bool

	// stop is the turn that drew the nudge, until something has come of that. The rest describe it.
	stop     *reply.Reply
	decision decision
	// hidden counts the items that were hidden before it.
	hidden int
	// resumes is set if it was no answer, so that the model's next words may be.
	resumes bool
}

// owesAnswer reports whether the runtime's reply must end with the round's answer if nothing better comes.
func (r *round) owesAnswer() bool { return r.Repeats || r.stop != nil }

// hidesText reports whether what the model writes now is an answer to the nudge, and not to the user.
func (r *round) hidesText() bool { return r.owesAnswer() && !r.resumes }

// endsWith reports whether the stop turn rep gives way to the round's answer.
// A small model may answer a nudge with the turn that drew it, which the user should read only once.
func (r *round) endsWith(rep *reply.Reply) bool {
	repeats := r.stop != nil && strings.TrimSpace(rep.Text) == strings.TrimSpace(r.stop.Text) && !rep.Media
	return r.hidesText() || r.owesAnswer() && blank(rep) || repeats
}

// loadRound finds the round that the request is in, if any.
func (x *exchange) loadRound() {
	r, found := x.request, x.conv.Hidden.Round(x.request)
	if found == nil {
		return
	}
	x.round = round{Round: *found, begun: true}
	ended := slices.ContainsFunc(r.Turns[found.First:], func(turn transcript.Turn) bool {
		return turn.Role == transcript.Assistant && (turn.FirstCall() == nil || x.keeper().EndsRun(r, turn.Calls))
	})
	switch {
	case !found.Repeats:
	case ended || r.Side || !x.conv.Request.DeclaresTools():
		// A runtime's own request for a title or a summary may repeat the history, and wants no answer.
		x.round.Repeats = false
	case !transcript.Blank(found.Answer) || found.Body != "":
	case !found.Shown && reply.Paragraphs(found.Texts...) != "":
		// The round hid these words, and they are all there is should the model end with none.
		x.round.Answer, x.round.resumes = reply.Paragraphs(found.Texts...), true
	default:
		x.round.Repeats = false
		x.auditEnd(audit.Unmatched, nil)
	}
}

// mayNudge reports whether the nudge that d asks for can be sent, and pays for it.
func (x *exchange) mayNudge(rep *reply.Reply, d decision) bool {
	switch {
	case d.Nudge == nil || !x.request.MayNudge || !x.out.CanGoOn(rep) || x.up.ctx.Err() != nil:
		return false
	case rep.Formed() && rep.Begun():
		return false
	case x.conv.Store.Down() && (d.Replace != "" || x.conv.Kept.Depends(x.request)):
		return false
	case x.conv.Budget.Spend(1) == 0:
		x.ledger.unguarded(audit.OverBudget, "the budget allows no nudge")
		return false
	}
	return true
}

// nudge begins a round: it sends the answer, and asks the model to mend what d has found.
func (x *exchange) nudge(rep *reply.Reply, d decision) *followUp {
	request, text := x.conv.Request, d.Nudge.Text
	r := round{begun: true, nudged: true, stop: rep, decision: d, hidden: len(x.hidden)}
	r.resumes = d.Nudge.Resume || blank(rep)
	// An answer that a guard would withhold cannot go first. Only a ticket can lead to it again.
	withheld := d.Replace != "" && !x.out.Shown(rep)
	if withheld && !r.resumes && !fact.TicketsTravel(&request.Transcript) {
		r.resumes, text = true, reply.Paragraphs(text, notShown)
	}
	// Even a runtime that shows all text takes a structured answer from the last message.
	live := x.set.Answer == guard.Live && !request.WantsJSON && !rep.Formed()
	r.First, r.Repeats = len(request.Turns), !r.resumes && (withheld || !live)
	r.Held = fact.Held{
		Answer: rep.Text, Dialect: request.Dialect.Name(), Files: d.Files, Usage: rep.Usage,
		Guard: d.nudger.Name, Shown: !withheld,
	}
	if (rep.Media || rep.Cited) && !rep.Formed() {
		r.Body = rep.Body.Raw()
	}
	x.round, x.request.MayNudge, x.otherwise = r, false, ""
	x.ledger.act(audit.ActionNudged)
	if !withheld {
		x.out.Put(reply.Draft{Reply: rep, Own: true})
	}
	if x.out.Shown(rep) || !withheld && !blank(rep) && (!r.resumes || live) {
		x.ledger.identify()
		x.out.Show(rep)
	}
	turns := []string{request.UserTurn(text)}
	if output := rep.Output(); output != nil {
		turns = x.results([]transcript.Call{*output}, text)
	}
	return &followUp{purpose: trip.Nudge, turns: turns, unstreamed: d.Nudge.Unstreamed}
}

// wentOn audits a nudge that has led to rep, and so owes the runtime no earlier answer.
func (x *exchange) wentOn(rep *reply.Reply) {
	r := &x.round
	if r.stop == nil {
		return
	}
	x.ledger.audit(r.decision.nudger, r.decision.Nudge.Event)
	if r.stop = nil; !r.Repeats {
		x.auditEnd(audit.Continued, &reply.Reply{Status: rep.Status})
	}
}

// releaseHidden stores f, which keeps upstream's view of the draft's calls, and then lets those go.
func (x *exchange) releaseHidden(draft reply.Draft, f *fact.Fact) {
	r, rep := &x.round, draft.Reply
	opens, ticketed := r.stop != nil, fact.TicketIn(draft.Calls[0].ID) != ""
	ends := r.Repeats && x.keeper().EndsRun(x.request, draft.Calls)
	if r.Repeats {
		if x.carry(draft.Calls) && opens && ticketed && x.out.Retract() {
			r.Shown = false // the call shows it
		}
		if f.Hidden.Text = rep.Text; opens {
			held := r.Held
			if !ticketed {
				held.Answer, held.Body = "", ""
			}
			f.Kind, f.Text, f.Held = fact.Nudged, r.decision.Nudge.Text, &held
		} else {
			f.Hidden.Round, f.Hidden.Step = r.Anchor, r.Steps
		}
	}
	x.out.Put(draft)
	// Losing the fact costs a cache miss and the model's memory of the nudge, unless only it holds the answer or the ids.
	stored := x.conv.Hidden.Store(f, x.out.Preview())
	if opens && !ends && (r.Repeats && !r.Shown && (!ticketed || !stored) || !stored && x.conv.Kept.Depends(x.request)) {
		x.endRound(rep, audit.NotStored, "")
		return
	}
	shown := x.out.Shown(r.stop)
	r.Anchor = cmp.Or(r.Anchor, f.Anchor)
	if x.wentOn(rep); ends {
		answer, added := x.close(transcript.Reply{Text: rep.Text, Calls: draft.Calls}, "")
		if draft.Text = added; !shown {
			draft.Text = reply.Paragraphs(answer, added)
		}
		x.out.Put(draft)
	}
}

// carry puts the answer into a call, for a runtime that shows nothing after that call. It reports whether it has.
func (x *exchange) carry(calls []transcript.Call) bool {
	for i, call := range calls {
		if arguments := x.keeper().Carry(x.request, &call, x.round.Answer); arguments != "" {
			calls[i].Arguments = transcript.Plain(arguments)
			return true
		}
	}
	return false
}

// endRound gives the runtime the round's answer in place of last, which is nil if no call was made. Line follows it.
func (x *exchange) endRound(last *reply.Reply, outcome audit.Outcome, line string) {
	r := &x.round
	if r.stop != nil {
		x.dropNudge(cmp.Or(last, new(reply.Reply)), cmp.Or(outcome, audit.Declined), line)
		return
	}
	var closing transcript.Reply
	if last != nil && last.Ending == transcript.Stopped {
		closing = last.Reply
	}
	answer, added := x.close(closing, outcome)
	added = reply.Paragraphs(added, line)
	draft := reply.Draft{Reply: last, Text: cmp.Or(reply.Paragraphs(answer, added), answer), Usage: r.Usage}
	if r.Body != "" && answer == r.Answer && r.Dialect == x.conv.Request.Dialect.Name() {
		draft.Words, draft.Text = rawjson.Lenient(r.Body), added
	}
	x.out.Put(draft)
}

// dropNudge ends a round from which no call has gone out. Its stop turn stands
// as if there had been no nudge, with what the guards save of the model's last reply.
func (x *exchange) dropNudge(last *reply.Reply, outcome audit.Outcome, line string) {
	r, d := x.round, x.round.decision
	if outcome == audit.Declined && !r.resumes {
		d = x.judgeRound(r.stop.Reply, last.Text, outcome)
	}
	x.ledger.audit(r.decision.nudger, r.decision.Nudge.Event)
	x.auditEnd(cmp.Or(d.Outcome, outcome), last)
	x.hidden, x.round = x.hidden[:r.hidden], round{begun: true}
	d.Salvaged = reply.Paragraphs(line, d.Salvaged)
	x.answer(r.stop, d)
}

// close ends a round that has been stored, and whose last reply is last. It returns the answer, and what follows that.
func (x *exchange) close(last transcript.Reply, outcome audit.Outcome) (answer, added string) {
	r, dropped := &x.round, &reply.Reply{Reply: last}
	last.Text, last.Media = r.Answer, r.Body != ""
	d := x.judgeRound(last, dropped.Text, outcome)
	x.conv.Hidden.Ended(&r.Round)
	x.ledger.act(audit.ActionRestored)
	x.auditEnd(cmp.Or(d.Outcome, outcome, audit.Checked), dropped)
	if x.ledger.act(d.actions...); d.Replace != "" {
		x.ledger.audit(d.replacer, audit.Event{Kind: audit.AnswerWithheld, Text: reply.Paragraphs(r.Answer, d.Salvaged)})
		return d.Replace, ""
	}
	return r.Answer, reply.Paragraphs(d.Salvaged, d.Append)
}

// judgeRound shows the guards the answer again, with what the round has done. Closing is the model's last text in it.
func (x *exchange) judgeRound(answer transcript.Reply, closing string, outcome audit.Outcome) decision {
	r := &x.round
	return x.consult(&guard.Reply{Reply: answer, Kind: guard.Answer, Round: &guard.Round{
		First: r.First, Guard: r.Guard, Texts: append(slices.Clip(r.Texts), closing), Outcome: outcome,
	}}, nil)
}

// stopAtLimit ends a run that a nudge has prolonged, since the runtime would fail it over one more step.
func (x *exchange) stopAtLimit(rep *reply.Reply) {
	x.ledger.act(audit.ActionRestored)
	x.auditEnd(audit.OutOfSteps, nil)
	x.out.Put(reply.Draft{Reply: rep, Text: cmp.Or(x.round.Answer, outOfSteps)})
}

// auditEnd records how the round has ended. Dropped is a reply that the runtime does not get, or nil.
func (x *exchange) auditEnd(outcome audit.Outcome, dropped *reply.Reply) {
	e := audit.Event{Kind: audit.FinalNudgeResult, Outcome: outcome, Files: x.round.Files}
	if dropped != nil {
		e.Status, e.Text = dropped.Status, dropped.Text
	}
	x.ledger.audit(guard.Entry{Name: x.round.Guard, Mode: guard.Enforce}, e)
}
