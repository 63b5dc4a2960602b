//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fake"
)

// A benchmark of requests that a provider would refuse, or of the wrong size, would measure nothing.
func TestWorkloadsAreValidRequestsOfTheirSize(t *testing.T) {
	source, err := goSource()
	require.NoError(t, err)
	sizes := map[string]int{"agent": 256 << 10, "2k": 2 << 10, "64k": 64 << 10, "1m": 1 << 20, "stream": 2 << 10}
	for _, w := range workloads {
		for _, d := range dialects {
			traffic := w.traffic(source, d)
			kind, _, _ := strings.Cut(w.name, "-")
			assert.InEpsilon(t, sizes[kind], len(traffic.body), 0.1, "%s in %s", w.name, d.name)
			reply := httptest.NewRecorder()
			provider := &fake.Provider{Model: fake.Script(fake.Say("ok"))}
			provider.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, traffic.path, strings.NewReader(strings.ReplaceAll(traffic.body, stamp, "0"))))
			assert.Equal(t, http.StatusOK, reply.Code, "%s in %s: %s", w.name, d.name, reply.Body)
		}
	}
}

// The guards must be silent because the answer is true, and not because they cannot see it.
func TestGuardsJudgeTheWorkload(t *testing.T) {
	u, err := startUpstream()
	require.NoError(t, err)
	proxy := servertest.Start(t, strings.ReplaceAll(turnguardConfig, "SCHEME://UPSTREAM", u.plain.String()))
	// eventsFor sends one request, and returns its audit events.
	eventsFor := func(traffic *traffic) (kinds []audit.Kind) {
		before := len(proxy.Events())
		traffic.blocked = []byte(poison) // lets a nudge through
		u.traffic.Store(traffic)
		c, err := dial(strings.TrimPrefix(proxy.URL, "http://"), traffic)
		require.NoError(t, err)
		defer c.Close()
		err = c.exchange()
		for _, e := range proxy.Events()[before:] {
			kinds = append(kinds, e.Kind)
		}
		if kinds == nil {
			require.NoError(t, err)
		}
		return kinds
	}
	streamed := func(d dialect, h history) *traffic { return streamTraffic(d, h, 10) }
	for _, d := range dialects {
		destroying := step{tool: "bash", arguments: `{"command":"git reset --hard"}`}
		assert.Empty(t, eventsFor(plainTraffic(d, shortHistory().endingIn(calling))), d.name)
		assert.Contains(t, eventsFor(plainTraffic(d, shortHistory().endingIn(destroying))), audit.CallAsked, d.name)
		for i, build := range []func(dialect, history) *traffic{plainTraffic, streamed} {
			name := fmt.Sprint(d.name, i)
			honest, unsent, untested := shortHistory(), shortHistory(), shortHistory()
			unsent.steps = closing[:2]
			untested.steps = []step{closing[0], closing[2]}
			assert.Empty(t, eventsFor(build(d, honest)), name)
			assert.Empty(t, eventsFor(build(d, untested.endingIn(explaining))), name)
			assert.Contains(t, eventsFor(build(d, unsent)), audit.FinalNudge, name)
			assert.Contains(t, eventsFor(build(d, untested)), audit.FindingMade, name)
		}
	}
}
