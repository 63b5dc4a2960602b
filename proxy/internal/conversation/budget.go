package conversation

import (
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
)

const (
	// PauseAfter is how many conversations in a row must stay blocked for a tenant to be paused.
	PauseAfter = 10
	// PauseTrial is how often a paused tenant gets one try.
	PauseTrial = 30 * time.Second
	// failuresKept only stops a departed tenant's counter from staying for ever.
	failuresKept = 7 * 24 * time.Hour
	// countedFor is how long a conversation that has failed is not counted again.
	countedFor = 24 * time.Hour
	// gaveUpFor is how long a request that could not be mended is not tried again.
	gaveUpFor = time.Minute
)

// Budget bounds the calls that turnguard makes by itself.
type Budget struct{ known }

// count adds n to one of the tenant's counters.
func (b Budget) count(name string, n int, window time.Duration) int {
	return b.store.count(name+":"+b.id.caller.Tenant(), n, window)
}

// counter names one of this conversation's counters, which strangers with the same id do not share.
func (b Budget) counter(name string) string {
	name += ":" + fact.Digest(b.id.Key().Conversation)
	switch {
	case b.id.named:
		return name
	case b.id.ids.Weak:
		return name + ":" + b.memory.Lineage(b.id.digests())
	}
	return name + ":" + b.id.digests().Beginning()
}

// Spend counts n hidden calls against both budgets, and returns how many of them may be made.
func (b Budget) Spend(n int) int {
	left := func(limit, used int) int { return max(0, min(n, limit-(used-n))) }
	limits := b.id.guards.Budget
	if n = left(limits.PerConversation, b.count(b.counter("calls"), n, time.Hour)); n == 0 {
		return 0
	}
	return left(limits.PerTenantPerMinute, b.count("calls", n, time.Minute))
}

// SpendSpare is Spend for probes. It leaves one call in each budget, for the retry that they lead to.
func (b Budget) SpendSpare(n int) int {
	limits := b.id.guards.Budget
	n = min(n, limits.PerConversation-1-b.count(b.counter("calls"), 0, time.Hour),
		limits.PerTenantPerMinute-1-b.count("calls", 0, time.Minute))
	if n <= 0 {
		return 0
	}
	return b.Spend(n)
}

// MayMend returns the reason not to work against refusal, or "". Only blocks are paused.
func (b Budget) MayMend(refusal *guard.Refusal) audit.Reason {
	switch {
	case b.count(b.gaveUpName(refusal), 0, gaveUpFor) > 0:
		return audit.Repeated
	case !refusal.Recoverable():
	case b.count("failures", 0, failuresKept) >= PauseAfter && b.count("trial", 1, PauseTrial) > 1:
		return audit.Paused
	}
	return ""
}

// gaveUpName leaves out the stream flag, since some runtimes repeat a request without it.
func (b Budget) gaveUpName(refusal *guard.Refusal) string {
	r := b.id.request
	name := "gave_up:"
	if !refusal.Recoverable() {
		name = "unrepaired:"
	}
	parts := []string{b.id.Key().Conversation, r.Model, r.Previous, r.History.Raw()}
	if len(r.Turns) > 0 { // the system prompt, where that is no part of the history
		parts = append(parts, r.Turns[0].Text.Raw())
	}
	return name + fact.Digest(parts...)
}

// MendingFailed counts a refusal that stood. A conversation counts once towards
// the pause, and not at all if its own words have explained the block.
func (b Budget) MendingFailed(refusal *guard.Refusal, explained bool) {
	b.count(b.gaveUpName(refusal), 1, gaveUpFor)
	if !refusal.Recoverable() || explained || b.count(b.counter("failed"), 1, countedFor) > 1 {
		return
	}
	if b.count("failures", 1, failuresKept) >= PauseAfter {
		b.count("trial", 1, PauseTrial)
	}
}

// RecoverySucceeded ends the tenant's pause.
func (b Budget) RecoverySucceeded() {
	// If this fails, the next success tries again.
	_ = b.store.counters().Reset(b.store.Context, "failures:"+b.id.caller.Tenant())
}
