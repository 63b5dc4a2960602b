package faults_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/fake"
)

const (
	workers   = 6
	keyPrefix = "sk-test-"
)

// job is one unit of traffic, which checks its own replies. Jobs are numbered from 1.
type job func(l *load, n int) error

// load keeps a fleet busy. Every guard must act, and every answer must be seen, whatever the store does.
type load struct {
	*fleet
	stop func()
	// proof is how many stored runs show that an outage is over. Each meets only some of a Cluster's nodes.
	proof int

	started, done, probes                          atomic.Int64
	recovered, nudged, replayed, disturbed, others atomic.Int64
}

// startLoad runs jobs, picked at random. Each worker starts at most one per pace.
func startLoad(f *fleet, pace time.Duration, jobs ...job) *load {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	l := &load{fleet: f, proof: 1, stop: func() { cancel(); wg.Wait() }}
	f.t.Cleanup(l.stop)
	for worker := range workers {
		wg.Go(func() {
			random, ticker := rand.New(rand.NewPCG(1, uint64(worker))), time.NewTicker(pace)
			defer ticker.Stop()
			for ; ctx.Err() == nil && !f.t.Failed(); <-ticker.C {
				if err := jobs[random.IntN(len(jobs))](l, int(l.started.Add(1))); err != nil {
					f.t.Error(err)
				}
				l.done.Add(1)
			}
		})
	}
	return l
}

func startIncidents(f *fleet) *load {
	l := startLoad(f, 20*time.Millisecond, playVideo, playResearch, playOther)
	l.finish(20)
	return l
}

// finish waits for n more jobs.
func (l *load) finish(n int64) {
	l.t.Helper()
	target := l.done.Load() + n
	eventually(l.t, fmt.Sprint(n, " more jobs are done"), func() bool { return l.done.Load() >= target || l.t.Failed() })
	if l.t.Failed() {
		l.t.FailNow()
	}
}

// outage runs fault, which breaks the store and mends it, and waits until every replica uses it again.
func (l *load) outage(fault func()) {
	l.t.Helper()
	fault()
	mended := time.Now()
	l.awaitStored(1)
	l.t.Logf("every replica used the store again within %v", time.Since(mended).Round(time.Millisecond))
	l.awaitStored(l.proof)
}

// awaitStored waits until each replica has stored the edits of n runs in a row.
func (l *load) awaitStored(n int) {
	l.t.Helper()
	for _, r := range l.all() {
		inARow := 0
		// Each try is a whole run, and several may meet a node that is down.
		within(l.t, 4*patience, "edits are stored again", func() bool {
			probe := newRun(research, fmt.Sprint("probe-", l.probes.Add(1)), r, false)
			probe.Key = probe.name // or the counters of one tenant might lie on a node that is down
			probe.Header.Set("X-Turnguard-Conversation", probe.name)
			_, err := probe.Run(context.Background())
			probe.Actions = nil
			_, errAgain := probe.Ask(context.Background(), again)
			// With nothing stored, the second run is blocked and recovered too.
			if inARow++; err != nil || errAgain != nil || len(probe.Actions) > 0 {
				inARow = 0
			}
			return inARow >= n
		})
	}
}

// requireStoreErrors checks that a replica has counted the outage.
func (l *load) requireStoreErrors() {
	l.t.Helper()
	counted := func(r *replica) bool { return r.metric(l.t, unguardedByStore) > 0 }
	require.True(l.t, slices.ContainsFunc(l.all(), counted), "no replica met the outage")
}

// newRun takes its dialect, its kind of round and whether it streams from n, so that all mixes come up.
func (l *load) newRun(incident fake.Incident, n int) *run {
	incident.Prompt += fmt.Sprintf(" This is job %d.", n)
	r := wires[n/4%len(wires)].newRun(incident, fmt.Sprint("run-", n), l.fleet, n%2 == 0)
	r.Key = fmt.Sprint(keyPrefix, n%7)
	if n%4 >= 2 {
		r.Header.Set(liveHeader, "yes")
	}
	return r
}

// answered reports whether the user has seen the answer once. Under answer: live, the rest of the run is seen too.
func (r *run) answered(seen string) bool {
	return seen == r.want || r.live() && strings.Count(seen, r.want) == 1
}

// playResearch needs no store: without one, the pages are set aside again.
func playResearch(l *load, n int) error {
	r := l.newRun(research, n)
	answer, err := r.Run(context.Background())
	if err == nil && r.answered(answer) {
		answer, err = r.Ask(context.Background(), again)
	}
	if err != nil || !r.answered(answer) {
		return errors.Join(fmt.Errorf("research %s got %q", r.name, answer), err)
	}
	l.recovered.Add(1)
	return nil
}

// playVideo needs no store either: the round is known by its first call's id, and its answer is in the history.
func playVideo(l *load, n int) error {
	r := l.newRun(video, n)
	answer, err := r.Run(context.Background())
	if err != nil || !r.answered(answer) || r.sent != 1 {
		return errors.Join(fmt.Errorf("video %s in %s got %q after %d deliveries", r.name, r.wire.path, answer, r.sent), err)
	}
	l.nudged.Add(1)
	return nil
}

func playRecorded(l *load, n int) error {
	n %= len(l.upstream.recorded)
	l.replayed.Add(1)
	return replay(context.Background(), &http.Client{Transport: l.fleet, Timeout: 2 * patience}, l.upstream.recorded[n], n)
}
