package loop

import (
	"bytes"
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

// maxHeals is reached only where each complaint names another item: stripping all thinking is one heal.
const maxHeals = 8

// retry describes a retry. Only content shows that one has got through. Its reply is the user's answer, so it
// may take as long as the runtime will wait, unless a round's answer is waiting to go out in its place.
func (m *mender) retry() call {
	c := call{purpose: trip.Retry, hold: max(m.hold, reply.UntilContent)}
	if m.inRound {
		c.timeout = m.set.Budget.Timeout
	}
	return c
}

// attempt makes a call with edits, and another if the provider finds thinking that
// is bound to another history. It returns the edits that the reply answers.
func (m *mender) attempt(c call, edits transcript.Edits) (*reply.Reply, transcript.Edits) {
	c.body, c.limits = m.up.body(edits), m.conv.Request.ReplyLimits(edits.Repairs)
	if len(edits.Offer) > 0 {
		c.hold = reply.UntilEnd
	}
	rep := m.up.do(c)
	editing := m.set.Mode() == guard.Enforce || !m.conv.Stored.Empty()
	if rep.Block.Action != block.StripThinking || !rep.Whole() || m.heals == maxHeals || !editing {
		return rep, edits
	}
	stripped := edits.Clone()
	stripped.StripThinking(m.request.Transcript, rep.Refusal().Body)
	if m.same(edits, stripped) || m.conv.Budget.Spend(1) == 0 {
		return rep, edits
	}
	m.heals++
	rep, stripped = m.attempt(m.retry(), stripped)
	m.ledger.audit(
		guard.Entry{Name: m.set.SignaturesOf, Mode: guard.Enforce},
		audit.Event{Kind: audit.ThinkingStripped, Status: rep.Status},
	)
	return rep, stripped
}

func (m *mender) same(a, b transcript.Edits) bool {
	a.Offer, b.Offer = nil, nil
	return bytes.Equal(m.conv.Request.Rewrite(a), m.conv.Request.Rewrite(b))
}

// onlyOffered returns rep without its calls to tools that are not on offer, or nil if nothing is left.
func onlyOffered(rep *reply.Reply, offer []string) *reply.Reply {
	var dropped []rawjson.Value
	for _, call := range rep.Calls {
		if len(offer) > 0 && !slices.Contains(offer, call.Tool) {
			dropped = append(dropped, call.Source)
		}
	}
	switch {
	case len(dropped) == 0 || !rep.Passed():
		return rep
	case len(dropped) == len(rep.Calls) && transcript.Blank(rep.Text):
		return nil
	}
	return rep.Amend(dialect.Amendment{DropCalls: dropped})
}
