package metrics

import (
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/turnguard/turnguard/internal/audit"
)

// The series that alerts read start at zero, or increase() would miss their first event.
var (
	unguardedReasons = []audit.Reason{
		audit.UnreadableRequest, audit.UnreadableReply, audit.DuplicateKeys, audit.TooDeep,
		audit.ReplyTooLarge, audit.BufferFull, audit.ProviderState, audit.WebSocket,
		audit.StoreError, audit.TooManyFacts, audit.Panic, audit.OverBudget,
		audit.UnknownAPI, audit.UnknownProtocol, audit.UnknownEnding, audit.Alternatives, audit.HeldTooLong,
	}
	gaveUpReasons = []audit.Reason{
		audit.StillBlocked, audit.Repeated, audit.Paused, audit.RetryFailed, audit.AllBlocked, audit.OverBudget,
	}
	nudgeOutcomes = []audit.Outcome{
		audit.Delivered, audit.DeliveryFailed, audit.NotDelivered, audit.Declined,
		audit.Checked, audit.UpstreamFailed, audit.NotStored, audit.OutOfSteps,
		audit.Continued, audit.CallStopped, audit.Unmatched,
	}
)

type guards struct {
	events, interventions, unguarded          *prometheus.CounterVec
	blocks, recoveries, gaveUp, repairs       *prometheus.CounterVec
	gateCalls, nudges, nudgeResults, findings *prometheus.CounterVec

	rules ruleNames
}

// mostRules bounds a guard's values of the label "rule", since a hook names its own.
const mostRules = 500

// ruleNames are the rules that have a series, by guard.
type ruleNames struct {
	mu   sync.Mutex
	seen map[string]map[string]bool
}

func (r *ruleNames) label(guard, rule string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[guard] == nil {
		r.seen[guard] = map[string]bool{}
	}
	if !r.seen[guard][rule] && len(r.seen[guard]) >= mostRules {
		return "other"
	}
	rule = strings.ToValidUTF8(rule, "")
	r.seen[guard][rule] = true
	return rule
}

func newGuards(f promauto.Factory) *guards {
	g := &guards{
		rules: ruleNames{seen: map[string]map[string]bool{}},
		events: counter(f, "events_total",
			"Audit events of every kind.", "policy", "mode", "event"),
		interventions: counter(f, "interventions_total",
			"Times that a guard stepped in, or in shadow mode would have.", "policy", "guard", "mode", "rule"),
		blocks: counter(f, "blocks_total",
			"Replies that a provider's guardrail blocked.", "policy", "mode", "signature", "outcome"),
		recoveries: counter(f, "recoveries_total",
			"Blocked requests that got through, by the step that did it.", "policy", "step"),
		gaveUp: counter(f, "recoveries_failed_total",
			"Blocked requests on which recovery gave up.", "policy", "reason"),
		repairs: counter(f, "repairs_total",
			"Defects mended in histories that a provider refused.", "policy", "mode", "defect"),
		gateCalls: counter(f, "gate_calls_total",
			"Calls that the gate denied, asked about or held for an operator, and those approved.",
			"policy", "mode", "decision"),
		nudges: counter(f, "nudges_total",
			"Nudges sent, or in shadow mode called for.", "policy", "mode", "guard"),
		nudgeResults: counter(f, "nudge_results_total",
			"Nudge rounds that ended, by outcome.", "policy", "outcome"),
		findings: counter(f, "findings_total",
			"Findings of the claims guard.", "policy", "mode", "category", "blocking"),
		unguarded: counter(f, "unguarded_total",
			"Requests that went through without a guard's protection.", "reason"),
	}
	for _, reason := range unguardedReasons {
		g.unguarded.WithLabelValues(string(reason))
	}
	return g
}

func (g *guards) zero(policy string) {
	g.recoveries.WithLabelValues(policy, "1")
	g.recoveries.WithLabelValues(policy, "2")
	for _, reason := range gaveUpReasons {
		g.gaveUp.WithLabelValues(policy, string(reason))
	}
	for _, outcome := range nudgeOutcomes {
		g.nudgeResults.WithLabelValues(policy, string(outcome))
	}
}

// Event counts e. It is an audit.Sink.
func (m *Metrics) Event(e audit.Event) {
	g := m.guards
	g.events.WithLabelValues(e.Policy, e.Mode, string(e.Kind)).Inc()
	if i, ok := e.Intervention(); ok {
		g.interventions.WithLabelValues(e.Policy, i.Guard, e.Mode, g.rules.label(i.Guard, i.Rule)).Inc()
	}
	switch e.Kind {
	case audit.GuardBlock:
		g.blocks.WithLabelValues(e.Policy, e.Mode, e.Signature, string(e.Outcome)).Inc()
	case audit.SetAside:
		if e.Step == 0 { // known to be blocked, so no block and no retry follow
			g.recoveries.WithLabelValues(e.Policy, "0").Inc()
		}
	case audit.Recovered:
		g.recoveries.WithLabelValues(e.Policy, strconv.Itoa(e.Step)).Inc()
	case audit.GaveUp:
		g.gaveUp.WithLabelValues(e.Policy, string(e.Reason)).Inc()
	case audit.Repaired:
		g.repairs.WithLabelValues(e.Policy, e.Mode, e.Defect).Inc()
	case audit.CallDenied, audit.CallAsked, audit.CallPending, audit.CallApproved:
		g.gateCalls.WithLabelValues(e.Policy, e.Mode, strings.TrimPrefix(string(e.Kind), "call_")).Inc()
	case audit.FinalNudge:
		g.nudges.WithLabelValues(e.Policy, e.Mode, e.Guard).Inc()
	case audit.FinalNudgeResult:
		g.nudgeResults.WithLabelValues(e.Policy, string(e.Outcome)).Inc()
	case audit.FindingMade:
		if e.Finding != nil && !e.Again {
			g.findings.WithLabelValues(e.Policy, e.Mode, e.Category, strconv.FormatBool(e.Blocking)).Inc()
		}
	case audit.Unguarded:
		g.unguarded.WithLabelValues(string(e.Reason)).Inc()
	}
}
