package exchange

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/guard/recovery"
	"github.com/turnguard/turnguard/internal/policy"
	"github.com/turnguard/turnguard/internal/transcript"
)

// ask sends the request, and recovers it if it is blocked.
func (x *exchange) ask() *reply {
	rep, edits := x.attempt(Forward, x.edits)
	x.answer = rep
	if rep.passed() && (x.heals > 0 || len(edits.Notices) > len(x.stored.Notices)) {
		x.commit(edits)
	}
	if rep.block.Action != block.Recover || !rep.whole() || x.policy.Recovery.Mode != policy.Enforce ||
		!x.policy.Recovery.Possible(&x.req.Transcript) {
		return rep
	}
	x.auditBlock(rep)
	if reason := x.mayRecover(); reason != "" {
		return x.giveUp(rep, reason)
	}
	r := &rescue{exchange: x, first: rep, edits: edits, notice: x.policy.Recovery.Notice}
	if !x.req.Alternatives {
		r.offer = x.policy.Recovery.Offered(&x.req.Transcript)
	}
	if _, fixed := x.dialect.(dialect.FixedTools); fixed && len(r.offer) > 0 {
		r.notice = x.policy.Recovery.NoticeOffering(r.offer)
	}
	return r.run()
}

// maxHeals is reached only where each complaint names another item: stripping all thinking is one heal.
const maxHeals = 8

// attempt is call, with one more try if the provider finds thinking that is
// bound to another history. It returns the edits that the reply answers.
func (x *exchange) attempt(purpose Purpose, edits transcript.Edits) (*reply, transcript.Edits) {
	until := x.hold
	if len(edits.Offer) > 0 {
		until = holdEnd
	} else if purpose == Retry {
		until = max(until, holdContent) // only content shows that a retry got through
	}
	rep := x.call(purpose, edits, until)
	if rep.block.Action != block.StripThinking || !rep.whole() || x.heals == maxHeals || x.policy.Mode() != policy.Enforce && x.stored.Empty() {
		return rep, edits
	}
	x.answer = cmp.Or(x.answer, rep)
	stripped := edits.Clone()
	stripped.StripThinking(&x.req.Transcript, rep.root.Raw())
	if x.same(edits, stripped) || x.spend(1) == 0 {
		return rep, edits
	}
	x.heals++
	rep, stripped = x.attempt(Retry, stripped)
	x.emit(guardRecovery, policy.Enforce, audit.Event{Kind: audit.ThinkingStripped, Status: rep.status})
	return rep, stripped
}

func (x *exchange) same(a, b transcript.Edits) bool {
	a.Offer, b.Offer = nil, nil
	return bytes.Equal(x.req.Rewrite(a), x.req.Rewrite(b))
}

// setAsideRefetched sets aside new results whose content has been blocked alone before.
func (x *exchange) setAsideRefetched() {
	if x.policy.Recovery.Mode != policy.Enforce || !x.memory.Guarded() {
		return
	}
	t := &x.req.Transcript
	again := slices.DeleteFunc(x.policy.Recovery.Suspects(t, x.edits, t.AfterModel()), func(r *transcript.Result) bool { return !x.memory.BlockedAlone(r) })
	if len(again) > 0 {
		x.edits = recovery.SetAside(t, x.edits, again, x.policy.Recovery.Notice)
		x.ledger.act(actionRecovered)
		x.emit(guardRecovery, policy.Enforce, audit.Event{Kind: audit.SetAside, Count: len(again), Results: describe(again)})
	}
}

// giveUp returns the provider's first block as it came, or the policy's fixed line.
func (x *exchange) giveUp(first *reply, reason audit.Reason) *reply {
	x.ledger.act(actionBlocked)
	x.emit(guardRecovery, policy.Enforce, audit.Event{Kind: audit.GaveUp, Reason: reason, Signature: first.block.Signature, Status: first.status})
	line := x.policy.Recovery.GiveUpReply
	if line != "" && x.round == nil && !strings.EqualFold(x.in.Header(headerAddressed), "false") {
		return x.compose(first, line)
	}
	blocked := *first
	blocked.header = first.header.Clone() // the keepalive may be reading it
	blocked.header.Set("X-Should-Retry", "false")
	return &blocked
}

// auditBlock records a reply that is a block, once.
func (x *exchange) auditBlock(rep *reply) {
	action, guard := rep.block.Action, &x.policy.Recovery
	if rep.blockAudited || guard.Mode == policy.Off || action != block.Recover && action != block.Final {
		return
	}
	rep.blockAudited = true
	e := audit.Event{Kind: audit.GuardBlock, Outcome: audit.Final, Signature: rep.block.Signature, Status: rep.status}
	if action == block.Recover {
		e.Outcome = audit.NothingToRemove
		if guard.Possible(&x.req.Transcript) {
			e.Outcome, e.Count = audit.Recoverable, len(guard.Suspects(&x.req.Transcript, x.edits, 0))
		}
	}
	x.emit(guardRecovery, guard.Mode, e)
}

func describe(results []*transcript.Result) []audit.Result {
	described := make([]audit.Result, len(results))
	for i, r := range results {
		described[i] = audit.Result{Tool: strings.Clone(r.Tool), CallID: strings.Clone(r.CallID), Bytes: len(r.Content.Raw())}
	}
	return described
}
