//go:build linux

package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"
)

const connections = 16

// workload is one row of the comparison.
type workload struct {
	name, title string
	// target is the most CPU that turnguard should take, as a multiple of nginx's.
	target  float64
	traffic func(source string, d dialect) *traffic
}

var workloads = []workload{
	{"agent", "The agent turn", 1.3, agent(explaining)},
	{"agent-claims", "The agent turn, with claims", 1.3, agent(claiming)},
	{"2k", "2 KB", 6, short(explaining)},
	{"2k-call", "2 KB, with a call", 6, short(calling)},
	{"2k-claims", "2 KB, with claims", 10, short(claiming)},
	{"64k", "64 KB", 5.5, long(64<<10, explaining)},
	{"64k-call", "64 KB, with a call", 5.5, long(64<<10, calling)},
	{"64k-claims", "64 KB, with claims", 8, long(64<<10, claiming)},
	{"1m", "1 MB", 4, long(1<<20, explaining)},
	{"1m-call", "1 MB, with a call", 4, long(1<<20, calling)},
	{"1m-claims", "1 MB, with claims", 4, long(1<<20, claiming)},
	{"stream", "Small streams", 1.75, func(_ string, d dialect) *traffic {
		return streamTraffic(d, shortHistory().endingIn(explaining), 100)
	}},
}

func agent(reply step) func(string, dialect) *traffic {
	return func(source string, d dialect) *traffic { return agentTurn(source, d, reply) }
}

func short(reply step) func(string, dialect) *traffic {
	return func(_ string, d dialect) *traffic { return plainTraffic(d, shortHistory().endingIn(reply)) }
}

func long(size int, reply step) func(string, dialect) *traffic {
	return func(source string, d dialect) *traffic {
		return plainTraffic(d, sized(source, d, size).endingIn(reply))
	}
}

// allowance is how much more than the target a dialect other than Chat may take.
const allowance = 1.2

// contender is a proxy and the traffic to give it.
type contender struct {
	*process
	*traffic
}

// best returns each contender's least CPU per request. They take turns within
// each round, so that a slow spell of the machine falls on all alike.
func (b *bench) best(ctx context.Context, contenders ...contender) ([]time.Duration, error) {
	rounds := make([][]time.Duration, len(contenders))
	for range b.rounds {
		for i, c := range contenders {
			spent, err := b.load(ctx, c.process, c.traffic, connections, b.duration)
			if err != nil {
				return nil, err
			}
			rounds[i] = append(rounds[i], spent.cpuEach())
		}
	}
	var least []time.Duration
	for _, each := range rounds {
		least = append(least, slices.Min(each))
	}
	return least, nil
}

func (b *bench) compare(ctx context.Context) error {
	table("CPU per request", "Workload", "Dialect", "Request", "nginx", "ReverseProxy", "turnguard", "× nginx", "Target")
	for _, w := range b.workloads {
		for _, d := range b.dialects {
			if err := b.compareOne(ctx, w, d); err != nil {
				return fmt.Errorf("%s in %s: %w", w.name, d.name, err)
			}
		}
	}
	return nil
}

// compareOne starts fresh proxies, so that no row depends on those before it.
func (b *bench) compareOne(ctx context.Context, w workload, d dialect) error {
	t := w.traffic(b.source, d)
	t.resent = b.resend
	var contenders []contender
	turnguard := func(to *url.URL) (*process, error) { return b.startTurnguard(to) }
	for _, start := range []func(*url.URL) (*process, error){b.startNginx, b.startReverseProxy, turnguard} {
		p, err := start(b.upstream.urlFor(t))
		if err != nil {
			return err
		}
		defer p.stop()
		contenders = append(contenders, contender{p, t})
	}
	cpu, err := b.best(ctx, contenders...)
	if err != nil {
		return err
	}
	if err := contenders[2].stopClean(); err != nil {
		return err
	}
	times, target := ratio(cpu[2], cpu[0]), w.target
	if d.name != "chat" {
		target *= allowance
	}
	row(w.title, d.name, size(len(t.body)), micros(cpu[0]), micros(cpu[1]), micros(cpu[2]), fmt.Sprintf("%.2f", times), verdict(times, target, ""))
	return nil
}
