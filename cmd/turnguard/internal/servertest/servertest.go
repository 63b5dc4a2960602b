// Package servertest runs turnguard for tests, in the test's process or as the real binary.
package servertest

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/server"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/session"
)

const freePort = "127.0.0.1:0"

// Proxy is a server in the test's process.
type Proxy struct {
	URL    string
	Server *server.Server

	log    output
	mu     sync.Mutex
	events []audit.Event
}

// Start serves the config yaml on a free port, until the test ends.
func Start(t testing.TB, yaml string) *Proxy {
	t.Helper()
	return StartWithStore(t, yaml, nil)
}

// StartWithStore is Start with a store of the test's own, which replicas can share.
func StartWithStore(t testing.TB, yaml string, store session.Store) *Proxy {
	t.Helper()
	cfg, err := parse(yaml)
	require.NoError(t, err)
	p := &Proxy{}
	p.Server, err = server.Start(cfg, server.Options{Audit: p.record, Store: store, Log: slog.New(slog.NewTextHandler(&p.log, nil))})
	require.NoError(t, err)
	p.URL = p.Server.URL()
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			t.Logf("turnguard's log:\n%s", p.Log())
		}
	})
	return p
}

func parse(yaml string) (*config.Config, error) {
	return config.Parse("test.yaml", []byte(yaml), config.Overrides{Listen: freePort})
}

// Reload replaces the config.
func (p *Proxy) Reload(yaml string) error {
	return p.Server.ReloadFrom(func() (*config.Config, error) { return parse(yaml) })
}

// Stop cuts what is in flight, and returns once every request has been audited.
func (p *Proxy) Stop() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	_ = p.Server.Shutdown(ctx)
}

func (p *Proxy) record(e audit.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, e)
}

// Events returns the audit events so far.
func (p *Proxy) Events() []audit.Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.events)
}

// Log returns what the server has logged so far.
func (p *Proxy) Log() string { return p.log.String() }

// output is a buffer that can be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
