package replay

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/server"
	"github.com/turnguard/turnguard/internal/audit"
)

// underTest is the proxy under test.
type underTest struct {
	url func(*recording.Exchange) string
	// stop returns the number of audit events of each kind, where they can be seen.
	stop func() (map[string]int, error)
}

// isolate copies what decides c's behaviour, and nothing that reaches the
// outside world: no upstream, Redis, audit file, recording, listener or TLS.
func isolate(c *config.Config, upstream *url.URL) *config.Config {
	isolated := &config.Config{
		Listen: "127.0.0.1:0", Drain: c.Drain, Limits: c.Limits, Policies: c.Policies, Hash: c.Hash,
		Session: config.Session{TTL: c.Session.TTL, Timeout: c.Session.Timeout, MaxMemory: c.Session.MaxMemory},
	}
	for _, route := range c.Routes {
		isolated.Routes = append(isolated.Routes,
			config.Route{Prefix: route.Prefix, Upstream: upstream, Policy: route.Policy, Select: route.Select})
	}
	return isolated
}

func (t *loadTest) startProxy(ctx context.Context) (*underTest, error) {
	paths := map[*recording.Exchange]string{}
	for _, e := range t.exchanges {
		route, err := routeFor(t.Config, e, t.Route)
		if err != nil {
			return nil, err
		}
		paths[e] = address(e, route.Prefix)
	}
	upstream, err := url.Parse(t.upstream.url)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	events := map[string]int{}
	count := func(e audit.Event) {
		mu.Lock()
		defer mu.Unlock()
		events[describe(e)]++
	}
	s, err := server.Start(isolate(t.Config, upstream), server.Options{Audit: count, NoOperator: true})
	if err != nil {
		return nil, err
	}
	base := s.URL()
	return &underTest{
		url: func(e *recording.Exchange) string { return base + paths[e] },
		stop: func() (map[string]int, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.Timeout)
			defer cancel()
			return events, s.Shutdown(ctx)
		},
	}, nil
}

// reachProxy makes sure that each route to be used leads to the built-in
// upstream, so that no recorded request can end up at a real provider.
func (t *loadTest) reachProxy(ctx context.Context) (*underTest, error) {
	p := &underTest{
		url:  func(e *recording.Exchange) string { return strings.TrimSuffix(t.Target, "/") + address(e, t.Route) },
		stop: func() (map[string]int, error) { return nil, nil },
	}
	checked := map[string]bool{}
	for _, e := range t.exchanges {
		// Every path, since a route with a longer prefix may take only some of them.
		if target := p.url(e); !checked[target] {
			if err := t.reach(ctx, target); err != nil {
				return nil, err
			}
			checked[target] = true
		}
	}
	return p, nil
}

// reach sends target a GET with no body and no credential.
func (t *loadTest) reach(ctx context.Context, target string) error {
	ctx, cancel := context.WithTimeout(ctx, min(t.Timeout, 10*time.Second))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	id := t.upstream.expect(&recording.Exchange{Response: &recording.Reply{Status: http.StatusOK}})
	req.Header.Set(playHeader, id)
	resp, err := t.transport.RoundTrip(req)
	calls, _ := t.upstream.settle(id)
	if err != nil {
		return fmt.Errorf("cannot reach the proxy at %s: %w", t.Target, err)
	}
	defer resp.Body.Close()
	if calls == 0 {
		return fmt.Errorf("a test request to %s got status %d and did not reach the built-in upstream, "+
			"so no recorded traffic was sent.\n"+
			"Point that route's upstream at %[3]s, as in: turnguard serve --upstream %[3]s",
			target, resp.StatusCode, t.upstream.url)
	}
	return nil
}
