//go:build linux

package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// delays times the agent turn at the rate that keeps turnguard's core half busy, directly and through each proxy.
func (b *bench) delays(ctx context.Context) error {
	table("Delay in the agent turn, in ms", "Dialect", "Turns a second", "Through", "Core in use",
		"First text, p50", "p99", "Each later event, p50", "p99")
	for _, d := range b.dialects {
		if err := b.delaysIn(ctx, d); err != nil {
			return fmt.Errorf("delay in %s: %w", d.name, err)
		}
	}
	return nil
}

func (b *bench) delaysIn(ctx context.Context, d dialect) error {
	t := agentTurn(b.source, d, claiming)
	nginx, err := b.startNginx(b.upstream.urlFor(t))
	if err != nil {
		return err
	}
	defer nginx.stop()
	turnguard, err := b.startTurnguard(b.upstream.urlFor(t))
	if err != nil {
		return err
	}
	defer turnguard.stop()
	spent, err := b.load(ctx, turnguard, t, connections, b.duration)
	if err != nil {
		return err
	}
	gap := 2 * spent.cpuEach()
	for _, p := range []*process{nil, nginx, turnguard} {
		got, err := b.timeTurns(ctx, p, t, gap)
		if err != nil {
			return err
		}
		row(d.name, fmt.Sprint(int(time.Second/gap)), got.through, got.busy,
			percentile(got.first, 50), percentile(got.first, 99), percentile(got.later, 50), percentile(got.later, 99))
	}
	return turnguard.stopClean()
}

// timings are those of one way to the upstream.
type timings struct {
	through, busy string

	mu sync.Mutex
	// flushed holds when each chunk left the upstream, by its request's checksum.
	flushed map[string][]time.Time
	// first runs from the start of a request to its first text, and later from a flush to that chunk's arrival.
	first, later []time.Duration
}

// timeTurns starts a turn every gap on average, at random moments. P is nil for direct calls.
func (b *bench) timeTurns(ctx context.Context, p *process, t *traffic, gap time.Duration) (*timings, error) {
	got := &timings{through: "a direct call", flushed: map[string][]time.Time{}}
	timed := *t
	timed.flushed = func(sum string) {
		got.mu.Lock()
		defer got.mu.Unlock()
		got.flushed[sum] = append(got.flushed[sum], time.Now())
	}
	b.upstream.traffic.Store(&timed)

	// Three times as many connections as are busy on average, so that no turn waits for one.
	idle := make(chan *client, 3*max(connections, int(time.Duration(len(t.reply))*chunkGap/gap)))
	for range cap(idle) {
		c, err := b.connect(p, t)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		idle <- c
	}
	group, ctx := errgroup.WithContext(ctx)
	before, start, random := p.cpuOrZero(), time.Now(), rand.New(rand.NewPCG(1, 2))
	for next := start; ctx.Err() == nil && time.Since(start) < time.Duration(b.rounds+1)*b.duration; {
		next = next.Add(time.Duration(random.ExpFloat64() * float64(gap)))
		time.Sleep(time.Until(next))
		c, warm := <-idle, time.Since(start) > b.duration
		group.Go(func() error {
			defer func() { idle <- c }()
			return got.timeTurn(c, t, warm)
		})
	}
	if p != nil {
		got.through, got.busy = p.name, fmt.Sprintf("%.0f%%", 100*ratio(p.cpuOrZero()-before, time.Since(start)))
	}
	return got, group.Wait()
}

func (b *bench) connect(p *process, t *traffic) (*client, error) {
	if p != nil {
		return dial(p.addr, t)
	}
	roots := b.upstream.secure.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	conn, err := tls.Dial("tcp", b.upstream.urlFor(t).Host, &tls.Config{RootCAs: roots})
	if err != nil {
		return nil, err
	}
	return newClient(conn, t), nil
}

func (p *process) cpuOrZero() (cpu time.Duration) {
	if p != nil {
		cpu, _ = p.cpu() // a process that has died fails its turns
	}
	return cpu
}

func (got *timings) timeTurn(c *client, t *traffic, counts bool) error {
	c.renew()
	start := time.Now()
	resp, err := c.send()
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	arrived := make([]time.Time, len(t.reply))
	for i, want := range t.reply {
		c.got.Reset()
		if _, err := io.CopyN(&c.got, resp.Body, int64(len(want))); err != nil || c.got.String() != want {
			return errors.Join(fmt.Errorf("wrong chunk: status %d, %.200q", resp.StatusCode, c.got.Bytes()), err)
		}
		arrived[i] = time.Now()
	}
	if _, err := io.Copy(io.Discard, resp.Body); err != nil || !counts {
		return err
	}
	got.mu.Lock()
	defer got.mu.Unlock()
	flushed := got.flushed[string(c.sum)]
	// The upstream's own pause before the first text is no part of the way there and back.
	got.first = append(got.first, arrived[t.firstText].Sub(start)-flushed[t.firstText].Sub(flushed[0]))
	for i := t.firstText + 1; i < len(arrived); i++ {
		got.later = append(got.later, arrived[i].Sub(flushed[i]))
	}
	return nil
}

func percentile(all []time.Duration, p int) string {
	slices.Sort(all)
	return fmt.Sprintf("%.2f", all[len(all)*p/100].Seconds()*1e3)
}
