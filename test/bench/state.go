//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
)

const (
	storedEdits = 100
	// poison makes the upstream block a request.
	poison = "# Poisoned page "
)

// edits compares a 1 MB history that has stored edits with the same bytes, sent to a proxy that has none.
func (b *bench) edits(ctx context.Context) error {
	table(fmt.Sprintf("%d stored edits on a 1 MB history", storedEdits), "Dialect", "Clean", "With edits", "× clean", "Target")
	for _, d := range b.dialects {
		if err := b.editsIn(ctx, d); err != nil {
			return fmt.Errorf("edits in %s: %w", d.name, err)
		}
	}
	return nil
}

func (b *bench) editsIn(ctx context.Context, d dialect) error {
	fresh, err := b.startTurnguard(b.upstream.plain)
	if err != nil {
		return err
	}
	defer fresh.stop()
	edited, err := b.startTurnguard(b.upstream.plain)
	if err != nil {
		return err
	}
	defer edited.stop()
	h := sized(b.source, d, 1<<20)
	if err := b.setPagesAside(edited, d, h); err != nil {
		return err
	}
	clean := plainTraffic(d, h)
	clean.resent = true
	cpu, err := b.best(ctx, contender{fresh, clean}, contender{edited, filtered(d, h)})
	if err != nil {
		return err
	}
	edited.stop()
	if n := strings.Count(edited.stdout.String(), `"event":"recovered"`); n != storedEdits {
		return fmt.Errorf("turnguard recovered %d times, not once for each of %d pages", n, storedEdits)
	}
	times := ratio(cpu[1], cpu[0])
	row(d.name, micros(cpu[0]), micros(cpu[1]), fmt.Sprintf("%.2f", times), verdict(times, 2, ""))
	return fresh.stopClean()
}

func filtered(d dialect, h history) *traffic {
	t := plainTraffic(d, h)
	t.resent, t.blocked = true, []byte(poison)
	return t
}

// setPagesAside poisons pages of h, and takes p through a real recovery as each one arrives.
func (b *bench) setPagesAside(p *process, d dialect, h history) error {
	left := storedEdits
	for i := 0; i < len(h.steps) && left > 0; i++ {
		page, ok := strings.CutPrefix(h.steps[i].result, pageTitle)
		if !ok {
			continue
		}
		h.steps[i].result = poison + page
		soFar := h
		soFar.steps = h.steps[:i+1]
		// The run is not over, so the usual answer would not be true yet.
		t := filtered(d, soFar.endingIn(explaining))
		b.upstream.traffic.Store(t)
		c, err := dial(p.addr, t)
		if err != nil {
			return err
		}
		if err := errors.Join(c.exchange(), c.Close()); err != nil {
			return err
		}
		left--
	}
	return nil
}

// redis counts round trips, by a relay between turnguard and a real server.
func (b *bench) redis(ctx context.Context) error {
	addr, err := freeAddr()
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(addr)
	server, err := b.start("redis-server", addr, "redis-server", "--bind", host, "--port", port, "--save", "", "--dir", b.dir)
	if err != nil {
		return err
	}
	defer server.stop()
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer relay.Close()
	var trips atomic.Int64
	go countTrips(relay, addr, &trips)
	p, err := b.startTurnguard(b.upstream.plain, "--redis", "redis://"+relay.Addr().String())
	if err != nil {
		return err
	}
	defer p.stop()

	table("Redis round trips on a clean 64 KB request", "Dialect", "Requests", "Round trips", "Each", "Target")
	for _, d := range b.dialects {
		t := plainTraffic(d, sized(b.source, d, 64<<10))
		// The first requests also open connections and load scripts.
		if _, err := b.load(ctx, p, t, 1, b.duration/10); err != nil {
			return err
		}
		trips.Store(0)
		spent, err := b.load(ctx, p, t, 1, b.duration)
		if err != nil {
			return err
		}
		requests, n := spent.requests+1, trips.Load() // load's own first request made a trip too
		each := float64(n) / float64(requests)
		row(d.name, fmt.Sprint(requests), fmt.Sprint(n), fmt.Sprintf("%.2f", each), verdict(each, 1, ""))
	}
	return p.stopClean()
}

// countTrips relays connections to addr, and counts each time that a client speaks after the server has.
func countTrips(listener net.Listener, addr string, trips *atomic.Int64) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", addr)
		if err != nil {
			client.Close()
			continue
		}
		var asking atomic.Bool
		go relay(client, server, func() { asking.Store(false) })
		go relay(server, client, func() {
			if !asking.Swap(true) {
				trips.Add(1)
			}
		})
	}
}

func relay(to, from net.Conn, speaks func()) {
	defer to.Close()
	_, _ = io.Copy(to, io.TeeReader(from, notifier(speaks))) // either side may hang up
}

type notifier func()

func (n notifier) Write(p []byte) (int, error) {
	n()
	return len(p), nil
}
