package replay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
)

// Options describe a load test.
type Options struct {
	// Target is the URL of a running proxy. If it is "", a proxy is started with Config's routes and policies.
	Target string
	Config *config.Config
	// Route, if set, is the prefix that all requests go to, in place of the recorded ones.
	Route string
	// UpstreamListen is the built-in upstream's address.
	UpstreamListen string
	// FullSpeed drops the recorded pacing.
	FullSpeed bool

	// Rate is in requests a second. If it is 0, Concurrency applies.
	Rate        float64
	Concurrency int
	// Copies and Duration each end a run, if set.
	Copies   int
	Duration time.Duration
	// Timeout is how much longer than recorded a request may take.
	Timeout time.Duration

	Thresholds Thresholds
	// Progress, if set, is called about once a second.
	Progress func(Progress)
}

// Progress is the state of a run that is under way.
type Progress struct {
	// Run is "direct" or "proxy".
	Run              string
	Elapsed          time.Duration
	Requests, Errors int
	// Share of the run that is over, from 0 to 1.
	Share float64
}

// loadTest is what the two runs of a load test share.
type loadTest struct {
	Options
	exchanges     []*recording.Exchange
	conversations []conversation
	upstream      *upstream
	transport     *http.Transport
}

// Load plays exchanges straight to the built-in upstream, and then through a proxy.
func Load(ctx context.Context, exchanges []*recording.Exchange, o Options) (*Report, error) {
	u, err := startUpstream(o.UpstreamListen, !o.FullSpeed)
	if err != nil {
		return nil, err
	}
	defer u.server.Close()
	t := &loadTest{Options: o, exchanges: exchanges, conversations: group(exchanges), upstream: u}
	t.transport = &http.Transport{MaxIdleConnsPerHost: maxOpen, DisableCompression: true}
	defer t.transport.CloseIdleConnections()

	open := t.startProxy
	if o.Target != "" {
		open = t.reachProxy
	}
	p, err := open(ctx)
	if err != nil {
		return nil, err
	}
	direct := t.run(ctx, "direct", func(e *recording.Exchange) string { return u.url + e.Request.Path })
	proxied := t.run(ctx, "proxy", p.url)
	t.transport.CloseIdleConnections()
	events, err := p.stop()
	if err := errors.Join(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	if len(direct) == 0 || len(proxied) == 0 {
		return nil, fmt.Errorf("no request was sent in %s", o.Duration)
	}
	return t.report(direct, proxied, events), nil
}

func (t *loadTest) run(ctx context.Context, name string, url func(*recording.Exchange) string) []sample {
	cl := &client{transport: t.transport, upstream: t.upstream, url: url, timeout: t.Timeout}
	s := &schedule{
		Options: t.Options, conversations: t.conversations, run: strings.ToLower(rand.Text()[:8]), start: time.Now(),
	}
	var mu sync.Mutex
	var samples []sample
	progress := Progress{Run: name}
	s.send = func(c *cursor, due time.Time) {
		result := cl.send(ctx, c, due)
		result.ended = time.Since(s.start)
		mu.Lock()
		defer mu.Unlock()
		samples = append(samples, result)
		if progress.Requests++; result.problem != "" {
			progress.Errors++
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if t.Rate > 0 {
			s.fixedRate(ctx)
		} else {
			s.fixedConcurrency(ctx)
		}
	}()
	for tick := time.Tick(time.Second); ; {
		select {
		case <-done:
			return samples
		case <-tick:
			mu.Lock()
			now := progress
			mu.Unlock()
			now.Elapsed = time.Since(s.start)
			t.show(now)
		}
	}
}

func (t *loadTest) show(p Progress) {
	if t.Copies > 0 {
		p.Share = float64(p.Requests) / float64(t.Copies*len(t.exchanges))
	}
	if t.Duration > 0 {
		p.Share = min(max(p.Share, float64(p.Elapsed)/float64(t.Duration)), 1)
	}
	if t.Progress != nil {
		t.Progress(p)
	}
}
