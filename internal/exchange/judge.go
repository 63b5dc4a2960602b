package exchange

import (
	"cmp"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/policy"
	"github.com/turnguard/turnguard/internal/transcript"
)

// judge decides what becomes of a stop turn of which nothing has gone out.
func (x *exchange) judge(rep *reply) *reply {
	verdict := x.verdict(rep)
	if verdict.Nudge == "" {
		return x.settle(rep, verdict, "")
	}
	if x.spend(1) == 0 {
		x.unguarded(audit.OverBudget, "the budget allows no nudge")
		return x.settle(rep, verdict, "")
	}
	return x.nudge(rep, verdict)
}

// judgeLive judges a stop turn of which all but the end has gone out.
func (x *exchange) judgeLive(rep *reply) {
	verdict := x.verdict(rep)
	if text := cmp.Or(verdict.Notice, verdict.Refusal); text != "" && rep.stream.packed == nil {
		rep.stream.extend("\n\n" + text)
	}
	if verdict.Flagged {
		x.ledger.act(actionFlagged)
	}
}

// verdict runs the guards on a stop turn, and audits what they find.
func (x *exchange) verdict(rep *reply) policy.Verdict {
	rep.judged = true
	verdict := x.check(rep.Reply)
	if x.policy.Delivery.Mode == policy.Shadow && x.stop.MayNudge && len(verdict.Files) > 0 {
		x.emit(guardDelivery, policy.Shadow, audit.Event{Kind: audit.FinalNudge, Files: verdict.Files})
	}
	return verdict
}

func (x *exchange) check(answer transcript.Reply) policy.Verdict {
	stop := x.stop
	stop.Reply = answer
	verdict := x.policy.Judge(stop)
	for _, f := range verdict.Findings {
		x.emit(guardClaims, x.policy.Claims.Mode, audit.Event{Kind: audit.FindingMade, Finding: &f.Finding})
	}
	return verdict
}

// settle returns a stop turn with added after its answer, and whatever the claims guard still asks for.
func (x *exchange) settle(rep *reply, verdict policy.Verdict, added string) *reply {
	if x.flag(verdict, rep.Text) {
		return x.compose(rep, verdict.Refusal)
	}
	return x.withText(rep, paragraphs(added, verdict.Notice))
}

// flag records what the claims guard does to answer, and reports whether it withholds it.
func (x *exchange) flag(verdict policy.Verdict, answer string) bool {
	if verdict.Flagged {
		x.ledger.act(actionFlagged)
	}
	if verdict.Refusal != "" {
		x.emit(guardClaims, policy.Enforce, audit.Event{Kind: audit.AnswerWithheld, Text: answer})
	}
	return verdict.Refusal != ""
}
