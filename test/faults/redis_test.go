package faults_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/redistest"
)

const unguardedByStore = `turnguard_unguarded_total{reason="store_error"`

// midRound returns a run that has delivered its file, and whose round has yet to end.
func midRound(t *testing.T, via http.RoundTripper, name string) *run {
	t.Helper()
	r := newRun(video, name, via, false)
	for r.sent == 0 {
		turn, err := r.Step(t.Context())
		require.NoError(t, err)
		require.NotEmpty(t, turn.Calls, "there was no nudge")
	}
	return r
}

func requireAnswer(t *testing.T, r *run) {
	t.Helper()
	answer, err := r.Run(t.Context())
	require.NoError(t, err)
	require.Equal(t, r.want, answer)
}

func TestRedisHoldsNoCredential(t *testing.T) {
	t.Parallel()
	redis, ctx := redistest.Start(t, "rdbcompression no"), t.Context()
	f := startFleet(t, startUpstream(t, nil), redis.URL, "")
	startIncidents(f).stop()
	for _, r := range f.all() {
		require.Equal(t, 0, r.Stop())
	}
	var all strings.Builder
	for _, key := range redis.Client.Keys(ctx, "*").Val() {
		all.WriteString(key + redis.Client.Dump(ctx, key).Val())
		assert.NotEqualValues(t, -1, redis.Client.PTTL(ctx, key).Val(), "%s never expires", key)
	}
	assert.True(t, strings.Contains(all.String(), video.Answer), "the dump is readable")
	assert.False(t, strings.Contains(all.String(), keyPrefix), "Redis holds an API key")
}

func TestRedisKilledAndRestartedEmpty(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	f := startFleet(t, startUpstream(t, nil), redis.URL, "")
	recovered, held := newRun(research, "recovered", f, false), midRound(t, f, "held")
	requireAnswer(t, recovered)
	l := startIncidents(f)

	l.outage(func() {
		redis.Kill()
		f.add() // a replica starts without Redis
		l.finish(60)
		redis.Restart()
	})
	l.finish(30)
	for _, r := range f.all() {
		assert.Positive(t, r.metric(t, unguardedByStore))
	}
	requireAnswer(t, held)
	recovered.Tell(again)
	requireAnswer(t, recovered)
	l.stop()
}

func TestRedisFrozen(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	f := startFleet(t, startUpstream(t, nil), redis.URL, "")
	local := midRound(t, f.all()[0], "local")
	held, l := midRound(t, f, "held"), startIncidents(f)

	l.outage(func() {
		redis.Freeze()
		requireAnswer(t, local)
		// If requests went on waiting, these jobs would take longer than finish allows.
		l.finish(workers * int64(patience/storeTimeout))
		redis.Thaw()
	})
	l.finish(30)
	l.stop()
	requireAnswer(t, held)
	t.Logf("the slowest request took %v", f.slowest)
}

func TestRedisOutOfMemory(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	f := startFleet(t, startUpstream(t, nil), redis.URL, "")
	held, l := midRound(t, f, "held"), startIncidents(f)

	l.outage(func() {
		redis.Set("maxmemory", "1")
		l.finish(60)
		requireAnswer(t, held)
		redis.Set("maxmemory", "0")
	})
	l.finish(30)
	l.stop()
	l.requireStoreErrors()
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	sec := redistest.Secure(t)
	group := sec.StartSentinel(t)
	f := startFleet(t, startUpstream(t, nil), group.URL, sec.CAFile)
	held, l := midRound(t, f, "held"), startIncidents(f)
	group.Sync()

	l.outage(group.Primary.Kill)
	l.finish(30)
	l.stop()
	requireAnswer(t, held)
	l.requireStoreErrors()
}

func TestClusterLosesANode(t *testing.T) {
	t.Parallel()
	sec := redistest.Secure(t)
	cluster := sec.StartCluster(t)
	f := startFleet(t, startUpstream(t, nil), cluster.URL, sec.CAFile)
	held, l := midRound(t, f, "held"), startIncidents(f)
	l.proof = 15
	l.finish(30)
	assert.False(t, slices.ContainsFunc(cluster.Nodes, func(n *redistest.Server) bool { return n.Client.DBSize(t.Context()).Val() == 0 }))

	l.outage(func() {
		cluster.Nodes[0].Freeze()
		l.finish(30)
		l.awaitStored(1) // the other nodes are still in use
		cluster.Nodes[0].Thaw()
	})
	l.finish(30)
	l.stop()
	requireAnswer(t, held)
	l.requireStoreErrors()
}
