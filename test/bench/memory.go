//go:build linux

package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"
)

func (b *bench) idle(context.Context) error {
	p, err := b.startTurnguard(b.upstream.plain)
	if err != nil {
		return err
	}
	defer p.stop()
	time.Sleep(b.duration)
	resident, err := p.memory("VmRSS")
	if err != nil {
		return err
	}
	binary, err := os.Stat(b.binary)
	if err != nil {
		return err
	}
	table("Idle proxy", "Binary", "Resident memory")
	row(size(int(binary.Size())), size(resident))
	return nil
}

// streams measures the memory of streams that have stopped half way through their answers.
func (b *bench) streams(ctx context.Context) error {
	table(fmt.Sprintf("%d open streams", b.openStreams), "Dialect", "Request", "Resident memory", "Each", "Each, less its request")
	for _, d := range b.dialects {
		t := agentTurn(b.source, d, claiming)
		before, after, err := b.holdStreams(ctx, t)
		if err != nil {
			return fmt.Errorf("open streams in %s: %w", d.name, err)
		}
		// A guard must keep the request, to judge the answer by it.
		each := (after - before) / b.openStreams
		row(d.name, size(len(t.body)), size(after), size(each), size(each-len(t.body)))
	}
	return nil
}

// holdStreams returns turnguard's resident memory before the streams open, and once all are open.
func (b *bench) holdStreams(ctx context.Context, t *traffic) (before, after int, err error) {
	p, err := b.startTurnguard(b.upstream.urlFor(t))
	if err != nil {
		return 0, 0, err
	}
	defer p.stop()
	if before, err = p.memory("VmRSS"); err != nil {
		return 0, 0, err
	}
	t.hold = make(chan struct{})
	release := sync.OnceFunc(func() { close(t.hold) })
	defer release()
	b.upstream.traffic.Store(t)
	open := map[*client]*http.Response{}
	for len(open) < b.openStreams && ctx.Err() == nil {
		c, err := dial(p.addr, t)
		if err != nil {
			return 0, 0, err
		}
		defer c.Close()
		c.renew()
		if open[c], err = c.send(); err != nil { //nolint:bodyclose // check closes it
			return 0, 0, err
		}
		c.request, c.body, c.sum = nil, nil, nil // thousands of these add up
	}
	time.Sleep(b.duration)
	if after, err = p.memory("VmRSS"); err != nil {
		return 0, 0, err
	}
	release()
	for c, resp := range open {
		if err := c.check(resp); err != nil {
			return 0, 0, err
		}
	}
	return before, after, p.stopClean()
}

// scale shows whether ten times the input takes more than ten times as much.
func (b *bench) scale(ctx context.Context) error {
	// A step is two turns. Short results leave the number of turns as what matters.
	turns := func(n int) history { return newWriter(b.source).history(n/2-len(closing), 200) }
	table("Growth, one request at a time", "History", "Dialect", "Request", "CPU each", "Time each", "Peak resident memory")
	for _, d := range b.dialects {
		for _, c := range []struct {
			title string
			history
		}{
			{"1 MB", sized(b.source, d, 1<<20)}, {"10 MB", sized(b.source, d, 10<<20)},
			{"200 turns", turns(200)}, {"2,000 turns", turns(2000)},
		} {
			if err := b.scaleOne(ctx, c.title, d, plainTraffic(d, c.history)); err != nil {
				return fmt.Errorf("%s in %s: %w", c.title, d.name, err)
			}
		}
	}
	return nil
}

func (b *bench) scaleOne(ctx context.Context, title string, d dialect, t *traffic) error {
	p, err := b.startTurnguard(b.upstream.plain)
	if err != nil {
		return err
	}
	defer p.stop()
	spent, err := b.load(ctx, p, t, 1, b.duration)
	if err != nil {
		return err
	}
	peak, err := p.memory("VmHWM")
	if err != nil {
		return err
	}
	row(title, d.name, size(len(t.body)), micros(spent.cpuEach()), micros(spent.elapsed/time.Duration(spent.requests)), size(peak))
	return p.stopClean()
}
