package faults_test

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
)

// stages are the upstream calls of a nudge round, in order.
var stages = []func(fake.Reply) bool{isAnswer, isDelivery, isCloser}

// park starts a video on one replica for each call of a round, streamed and not,
// and returns once the upstream holds them all at the gate. Each then goes to ended.
func park(t *testing.T, f *fleet, r *replica, g *gate, ended func(r *run, answer string, err error)) *sync.WaitGroup {
	var wg sync.WaitGroup
	for i := range 2 * len(stages) {
		streamed, stage := i%2 == 0, fake.Headers
		if streamed {
			stage = fake.Closing
		}
		parked := newRun(video, fmt.Sprintf("parked-%s-%d", r.url.Port(), i), sticky{f, r}, streamed)
		f.upstream.hooks.Store(parked.name, g.hold(stage, stages[i/2]))
		wg.Go(func() {
			answer, err := parked.Run(t.Context())
			ended(parked, answer, err)
		})
	}
	g.await(t, 2*len(stages))
	return &wg
}

// sticky sends requests to one replica for as long as it is in the fleet.
type sticky struct {
	*fleet
	to *replica
}

func (s sticky) RoundTrip(req *http.Request) (*http.Response, error) {
	if slices.Contains(s.all(), s.to) {
		return s.to.RoundTrip(req)
	}
	return s.fleet.RoundTrip(req)
}

func TestReplicaKilledInMidRound(t *testing.T) {
	t.Parallel()
	f := startFleet(t, startUpstream(t, nil), redistest.Start(t).URL, "")
	l := startIncidents(f)
	for _, victim := range f.all() {
		g := newGate(t)
		parked := park(t, f, victim, g, func(r *run, _ string, err error) {
			assert.Error(t, err, "%s: a cut reply looked complete", r.name)
			<-g.opened
			answer, err := r.Run(t.Context())
			assert.NoError(t, err)
			assert.Equal(t, r.want, answer)
			assert.Equal(t, 1, r.sent, r.name)
		})
		f.kill(victim)
		g.open()
		parked.Wait()
		f.add()
		l.finish(30)
	}
	l.stop()
}

func TestRollingRestartUnderOpenStreams(t *testing.T) {
	t.Parallel()
	f := startFleet(t, startUpstream(t, nil), redistest.Start(t).URL, "")
	l := startIncidents(f)
	for _, old := range f.all() {
		g := newGate(t)
		parked := park(t, f, old, g, func(r *run, answer string, err error) {
			assert.NoError(t, err, r.name)
			assert.Equal(t, r.want, answer)
			assert.Equal(t, 1, r.sent, r.name)
		})
		f.add()
		f.remove(old)
		old.busy.Wait()
		old.Signal(syscall.SIGTERM)
		eventually(t, "the replica stops listening", func() bool {
			conn, err := net.Dial("tcp", old.url.Host)
			if err == nil {
				_ = conn.Close()
			}
			return err != nil
		})
		l.finish(30)
		g.open()
		parked.Wait()
		require.Equal(t, 0, old.Wait(), "exit code")
	}
	l.stop()
}
