package faults_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
)

var soakFor = flag.Duration("soak", 0, "run TestSoak for this long, such as 10m")

const mib = 1 << 20

// growth is how many MiB a process may gain between the second quarter of a soak and the last.
const growth = 4

// playHangUp leaves during one of a round's calls, and then asks again.
func playHangUp(l *load, n int) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return playDisturbed(ctx, l, n, func(reply *fake.Reply) {
		reply.Pause = func(upstream context.Context, _ fake.Stage) {
			cancel()
			select {
			case <-upstream.Done():
			case <-time.After(patience):
				l.t.Error("an upstream call outlived its client")
			}
		}
	})
}

// playCut has the upstream drop the connection during one of a round's calls.
func playCut(l *load, n int) error {
	return playDisturbed(context.Background(), l, n, func(reply *fake.Reply) {
		reply.Fail = &fake.Failure{Drop: true}
		if n%5 < 2 {
			reply.Fail.At = fake.Closing
		}
	})
}

// playDisturbed spoils one reply of a video. The runtime retries once, and must end with the answer.
func playDisturbed(ctx context.Context, l *load, n int, spoil func(*fake.Reply)) error {
	r := l.newRun(video, n)
	var spoilt atomic.Bool
	l.upstream.hooks.Store(r.name, hook(func(_ *fake.Request, reply *fake.Reply) {
		if stages[n/24%len(stages)](*reply) && !spoilt.Swap(true) {
			spoil(reply)
		}
	}))
	defer l.upstream.hooks.Delete(r.name)
	answer, err := r.Run(ctx)
	if err != nil && spoilt.Load() {
		answer, err = r.Run(context.Background())
	}
	if err != nil || !r.answered(answer) || r.sent > 1 {
		return errors.Join(fmt.Errorf("disturbed video %s got %q after %d deliveries", r.name, answer, r.sent), err)
	}
	l.disturbed.Add(1)
	return nil
}

// usage follows one replica's process.
type usage struct {
	*replica
	goroutines float64
	resident   []float64
}

// quarter is the median resident size, in MiB, in the nth quarter of the run.
func (u *usage) quarter(n int) float64 {
	return median(u.resident[(n-1)*len(u.resident)/4:n*len(u.resident)/4]) / mib
}

// countGoroutines takes several samples, since a scrape counts the varying number that it starts itself.
func (r *replica) countGoroutines(t *testing.T) float64 {
	var samples []float64
	for range 9 {
		samples = append(samples, r.metric(t, "go_goroutines "))
	}
	return median(samples)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestSoak(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("give -soak a duration: memory settles only after minutes")
	}
	redis := redistest.Start(t)
	f := startFleet(t, startUpstream(t, loadRecorded(t)), redis.URL, "")
	var watched []*usage
	for _, r := range f.all() {
		// Some lasting goroutines start after the log says "listening", and all before a reply.
		require.NoError(t, replay(t.Context(), &http.Client{Transport: r}, f.upstream.recorded[0], 0))
		r.transport.CloseIdleConnections()
		f.upstream.CloseClientConnections()
		watched = append(watched, &usage{replica: r, goroutines: r.countGoroutines(t)})
	}
	// The first two replicas live through the whole run. The third is there to be killed.
	third := f.add()
	l := startLoad(f, 50*time.Millisecond, append(slices.Repeat([]job{playRecorded}, 8),
		playVideo, playVideo, playResearch, playResearch, playOther, playOther, playHangUp, playCut)...)

	outage := func(begin, end func()) func() {
		return func() { l.outage(func() { begin(); time.Sleep(min(3*time.Second, *soakFor/20)); end() }) }
	}
	faults := []func(){
		outage(redis.Kill, redis.Restart),
		func() { f.kill(third); third = f.add() },
		outage(redis.Freeze, redis.Thaw),
		func() { watched[0].Signal(syscall.SIGHUP) },
		outage(func() { redis.Set("maxmemory", "1") }, func() { redis.Set("maxmemory", "0") }),
	}
	injected, start := 0, time.Now()
	for ; injected < len(faults) || time.Since(start) < *soakFor; injected++ {
		for range 4 {
			time.Sleep(min(2*time.Second, *soakFor/30))
			for _, u := range watched {
				u.resident = append(u.resident, u.metric(t, "process_resident_memory_bytes "))
			}
		}
		l.finish(1)
		faults[injected%len(faults)]()
	}
	l.finish(20)
	l.stop()

	t.Logf("%v, %d requests, %d faults, slowest request %v", time.Since(start).Round(time.Second), f.turn, injected, f.slowest.Round(time.Millisecond))
	t.Logf("%d replayed, %d recovered, %d nudged, %d met another guard, %d hung up or cut",
		l.replayed.Load(), l.recovered.Load(), l.nudged.Load(), l.others.Load(), l.disturbed.Load())
	for _, u := range watched {
		u.transport.CloseIdleConnections()
	}
	f.upstream.CloseClientConnections()
	for _, u := range watched {
		u.check(t)
	}
}

func (u *usage) check(t *testing.T) {
	// The first quarter is left out: pools and the heap are still growing to their working size.
	assert.Less(t, u.quarter(4), u.quarter(2)+growth, "resident memory in MiB")
	var left float64
	defer func() {
		t.Logf("resident MiB by quarter: %.0f %.0f %.0f %.0f; goroutines: %.0f before, %.0f after",
			u.quarter(1), u.quarter(2), u.quarter(3), u.quarter(4), u.goroutines, left)
	}()
	eventually(t, "no goroutine is left", func() bool {
		time.Sleep(200 * time.Millisecond)
		left = u.countGoroutines(t)
		return left <= u.goroutines
	})
	assert.Zero(t, u.metric(t, `turnguard_unguarded_total{reason="panic"`))
}
