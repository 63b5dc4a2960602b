package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/turnguard/turnguard/internal/approval"
)

// listTimeout is well under Prometheus's default for a whole scrape.
const listTimeout = 3 * time.Second

var (
	pendingCalls = prometheus.NewDesc(namespace+"_pending_calls",
		"Calls that await an operator. Replicas that share a Redis report the same.", []string{"policy"}, nil)
	longestPending = prometheus.NewDesc(namespace+"_pending_call_age_seconds",
		"How long the oldest of those calls has waited.", []string{"policy"}, nil)
)

// approvals reads the queue at each scrape, since any replica may add to it or decide.
type approvals func(context.Context) ([]approval.Approval, error)

// Approvals exposes the calls that await an operator. A policy with none has no series.
func (m *Metrics) Approvals(list func(context.Context) ([]approval.Approval, error)) {
	m.registry.MustRegister(approvals(list))
}

func (approvals) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- pendingCalls
	descriptions <- longestPending
}

func (list approvals) Collect(samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	all, _ := list(ctx) // a store that is down has an alert of its own, and must not fail the scrape
	counts, ages := map[string]float64{}, map[string]float64{}
	for _, a := range all {
		if a.Status == approval.Pending {
			counts[a.Policy]++
			ages[a.Policy] = max(ages[a.Policy], time.Since(a.Created).Seconds())
		}
	}
	for policy, count := range counts {
		samples <- prometheus.MustNewConstMetric(pendingCalls, prometheus.GaugeValue, count, policy)
		samples <- prometheus.MustNewConstMetric(longestPending, prometheus.GaugeValue, ages[policy], policy)
	}
}
