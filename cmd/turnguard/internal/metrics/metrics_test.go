package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/session"
)

func scrape(m *Metrics) string {
	w := httptest.NewRecorder()
	m.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return w.Body.String()
}

// busy returns metrics that have seen one of everything.
func busy() *Metrics {
	m := New()
	m.Store(session.NewMemory(session.Options{}))
	m.Dropped("audit", func() uint64 { return 7 })
	m.Buffered(func() int { return 0 })
	m.Approvals(func(context.Context) ([]approval.Approval, error) {
		return []approval.Approval{{Status: approval.Pending, Policy: "p", Created: time.Now()}}, nil
	})
	m.Loaded("old", nil)
	m.Loaded("abc", []string{"p"})
	m.LoadFailed()
	m.Request("/", 502, 0, &trip.Summary{})
	m.Request("/", 200, time.Millisecond, &trip.Summary{Dialect: "chat", Policy: "p", Model: "secret", Anonymous: true})
	m.Request("/", 200, time.Second, &trip.Summary{
		Dialect: "chat", Policy: "p", Conversation: "secret", ExtraCalls: 3, ExtraTokens: transcript.Usage{Input: 90, Output: -1},
	})
	for _, e := range []audit.Event{
		{Kind: audit.GuardBlock, Signature: "azure", Outcome: audit.Recoverable},
		{Kind: audit.SetAside},
		{Kind: audit.SetAside, Step: 1},
		{Kind: audit.Recovered, Step: 2},
		{Kind: audit.GaveUp, Reason: audit.Paused},
		{Kind: audit.FinalNudge, Guard: "delivery", Files: []string{"secret"}},
		{Kind: audit.FinalNudgeResult, Outcome: audit.Delivered},
		{Kind: audit.FindingMade, Finding: &audit.Finding{Category: "tests", Blocking: true, Evidence: "secret"}},
		{Kind: audit.FindingMade, Again: true, Finding: &audit.Finding{Category: "tests", Blocking: true}},
		{Kind: audit.Repaired, Defect: "empty_text"},
		{Kind: audit.CallAsked, Tool: "secret", Rule: "rules[0]", Text: "secret"},
		{Kind: audit.CallApproved, Tool: "secret", Rule: "rules[0]"},
		{Kind: audit.FinalNudge, Guard: "finish", Stop: "announced"},
		{Kind: audit.Unguarded, Reason: audit.WebSocket, Detail: "secret"},
	} {
		e.Policy, e.Mode, e.Tenant, e.RequestID = "p", "enforce", "secret", "secret"
		m.Event(e)
	}
	return m
}

func TestWhatIsCounted(t *testing.T) {
	m := busy()
	got := scrape(m)
	for _, want := range []string{
		`requests_total{code="2xx",dialect="chat",policy="p",route="/"} 2`,
		`requests_total{code="5xx",dialect="",policy="",route="/"} 1`,
		`added_latency_seconds_sum{dialect="chat",extra_calls="false"} 0.001`,
		`added_latency_seconds_sum{dialect="chat",extra_calls="true"} 1`,
		`extra_calls_total{policy="p"} 3`,
		`anonymous_requests_total{policy="p"} 1`,
		`extra_tokens_total{direction="input",policy="p"} 90`,
		`blocks_total{mode="enforce",outcome="recover",policy="p",signature="azure"} 1`,
		`recoveries_total{policy="p",step="0"} 1`,
		`recoveries_total{policy="p",step="1"} 0`,
		`recoveries_total{policy="p",step="2"} 1`,
		`recoveries_failed_total{policy="p",reason="paused"} 1`,
		`nudges_total{guard="delivery",mode="enforce",policy="p"} 1`,
		`nudge_results_total{outcome="delivered",policy="p"} 1`,
		`findings_total{blocking="true",category="tests",mode="enforce",policy="p"} 1`,
		`repairs_total{defect="empty_text",mode="enforce",policy="p"} 1`,
		`gate_calls_total{decision="approved",mode="enforce",policy="p"} 1`,
		`interventions_total{guard="gate",mode="enforce",policy="p",rule="rules[0]"} 1`,
		`interventions_total{guard="finish",mode="enforce",policy="p",rule="announced"} 1`,
		`interventions_total{guard="claims",mode="enforce",policy="p",rule="tests"} 1`,
		`unguarded_total{reason="websocket"} 1`,
		`unguarded_total{reason="panic"} 0`,
		`dropped_total{what="audit"} 7`,
		`config_info{hash="abc"} 1`,
		`config_last_reload_successful 0`,
	} {
		assert.Contains(t, got, "\nturnguard_"+want+"\n")
	}
	assert.NotContains(t, got, `hash="old"`)
	assert.NotContains(t, got, "secret", "no label comes from traffic")

	problems, err := testutil.GatherAndLint(m.registry)
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestOnlyTheStoresOwnFaultsAreStoreErrors(t *testing.T) {
	server := redistest.Start(t)
	redis := session.NewRedis(redistest.Client(t, server.URL), session.Options{MaxFacts: 1, Timeout: 5 * time.Second})
	m := New()
	store, key := m.Store(redis), fact.Key{Tenant: "t", Conversation: "c"}

	require.ErrorIs(t, store.Add(t.Context(), key, []fact.Fact{{Anchor: "a"}, {Anchor: "b"}}), fact.ErrTooMany)
	left, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := store.Recall(left, key)
	require.Error(t, err)
	server.Kill()
	_, err = store.Recall(t.Context(), key)
	require.Error(t, err)

	assert.Contains(t, scrape(m), `turnguard_store_errors_total{operation="add"} 0`)
	assert.Contains(t, scrape(m), `turnguard_store_errors_total{operation="load"} 1`)
}

func TestEveryMetricIsDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../../../docs/reference.md")
	require.NoError(t, err)
	families, err := busy().registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		if name := family.GetName(); strings.HasPrefix(name, namespace) {
			assert.True(t, strings.Contains(string(doc), "`"+name+"`"), name)
		}
	}
}

func BenchmarkRequest(b *testing.B) {
	m, sum := New(), &trip.Summary{Dialect: "chat", Policy: "default"}
	b.ReportAllocs()
	for b.Loop() {
		m.Request("/", http.StatusOK, 200*time.Microsecond, sum)
	}
}

func TestAHookMakesOnlySoManySeries(t *testing.T) {
	m := New()
	for i := range 2 * mostRules {
		m.Event(audit.Event{Kind: audit.FindingMade, Policy: "p", Mode: "enforce", Guard: "dlp", Rule: strconv.Itoa(i)})
	}
	text := scrape(m)
	assert.Equal(t, mostRules+1, strings.Count(text, `turnguard_interventions_total{guard="dlp"`))
	assert.Contains(t, text, `rule="other"} 500`)
}
