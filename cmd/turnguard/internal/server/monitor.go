package server

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/admin"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/discovery"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/metrics"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/tracing"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/session"
)

// journalMemory bounds the events that explain can find when there is no Redis.
const journalMemory = 16 << 20

// monitor is what watches a server for its operator.
type monitor struct {
	metrics *metrics.Metrics
	journal *journal.Journal
	tools   *discovery.Sampler
	// tracer is nil unless tracing is on.
	tracer *tracing.Tracer
	// watched is set if there is an admin listener. Without one, clean traffic is not counted.
	watched bool
	// inspect is shown each request that could be read.
	inspect  func(*guard.Set, *guard.Request)
	adminURL string
	state    atomic.Pointer[admin.State]
}

// openMonitor needs the audit log and the store.
func (s *Server) openMonitor(cfg *config.Config) {
	m := &s.monitor
	m.metrics, m.watched = metrics.New(), cfg.Admin.Listen != ""
	s.store = m.metrics.Store(s.store)
	reader, totals := journal.Reader{Facts: s.store, Journals: s.store}, s.store
	if s.options.Store == nil && cfg.Session.Redis == "" {
		// Stores of their own, so that events push neither facts nor counts out of memory.
		totals = session.NewMemory(session.Options{TTL: cfg.Session.TTL, MaxMemory: journalMemory})
		reader.Totals = totals
		reader.Journals = session.NewMemory(session.Options{TTL: cfg.Session.TTL, MaxMemory: journalMemory})
	}
	m.journal = journal.New(reader)
	m.tools = discovery.NewSampler(totals)
	spelling := newSpellcheck(s.options.Log)
	m.inspect = func(set *guard.Set, r *guard.Request) {
		spelling.inspect(set, r)
		if m.watched {
			m.tools.Inspect(set, r)
		}
	}
	s.closers = append(s.closers, m.journal.Close, m.tools.Close)
	m.metrics.Dropped("audit", s.log.Dropped)
	m.metrics.Dropped("journal", m.journal.Dropped)
	m.loaded(cfg)

	tracer, err := tracing.FromEnvironment(context.Background(), s.options.Version)
	if err != nil {
		// These variables are often set for a whole cluster, and are no reason to refuse traffic.
		s.options.Log.Error("tracing is off", "error", err)
	}
	if tracer != nil {
		m.tracer = tracer
		s.closers = append(s.closers, tracer.Close)
	}
}

// listenAdmin comes last, since /readyz says yes from then on.
func (s *Server) listenAdmin(cfg *config.Config) error {
	if cfg.Admin.Listen == "" {
		return nil
	}
	m := &s.monitor
	m.metrics.Buffered(s.Buffered)
	m.metrics.Approvals(s.approvals)
	options := admin.Options{
		State: s.state, Metrics: m.metrics.Handler(), Journal: m.journal, Tools: m.tools, Audit: s.auditErasure,
	}
	if cfg.Admin.TLS.Cert != "" {
		options.TLS = s.adminCertificate.tlsConfig()
	}
	listener, err := admin.Listen(cfg.Admin.Listen, options)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, closer(listener.Close))
	m.adminURL = listener.URL()
	s.options.Log.Info("admin", "url", m.adminURL)
	return nil
}

// AdminURL is the base URL of the admin listener, or "" if it is off.
func (s *Server) AdminURL() string { return s.monitor.adminURL }

func (s *Server) state() admin.State {
	state := *s.monitor.state.Load()
	state.Draining, state.RestartNeeded = s.draining.Load(), needRestart(s.started, state.Config)
	return state
}

// requests is the middleware that counts a route's requests, each once its response has ended.
func (m *monitor) requests(route string, next http.RoundTripper) http.RoundTripper {
	return trip.Func(func(req *http.Request) (*http.Response, error) {
		t := trip.From(req.Context())
		t.Identify, t.Inspect, t.Latest = t.Identify || m.watched, m.inspect, m.latest
		resp, err := next.RoundTrip(req)
		status := trip.Status(req.Context(), resp, err)
		if err != nil {
			m.observe(route, status, t)
			return nil, err
		}
		trip.Watch(resp, nil, func(bool) { m.observe(route, status, t) })
		return resp, nil
	})
}

func (m *monitor) latest(policy string, t *transcript.Transcript, header func(string) string) *guard.Set {
	if p := m.state.Load().Config.Policies[policy]; p != nil {
		return p.Guards(t, header)
	}
	return nil
}

// refused counts a request that reached no route.
func (m *monitor) refused(status int) { m.observe("", status, new(trip.Trip)) }

// observe is told of every finished request.
func (m *monitor) observe(route string, status int, t *trip.Trip) {
	m.metrics.Request(route, status, t.Added, &t.Summary)
	if m.watched && t.Summary.Policy != "" {
		m.journal.CountRequest(t.Summary.Policy, t.Start)
	}
	t.Later.Last(func() {
		sum := &t.Summary
		m.journal.Finish(journal.Finished{
			ID: t.ID, Status: status, Key: fact.Key{Tenant: sum.Tenant, Conversation: sum.Conversation},
			Origin: sum.Origin, Guarded: sum.Guarded, Watched: m.watched,
		})
	})
}

func (m *monitor) loaded(cfg *config.Config) {
	m.metrics.Loaded(cfg.Hash, slices.Collect(maps.Keys(cfg.Policies)))
	m.state.Store(&admin.State{Config: cfg, LoadedAt: time.Now()})
}

func (m *monitor) reloaded(cfg *config.Config, err error) {
	if err == nil {
		m.loaded(cfg)
		return
	}
	m.metrics.LoadFailed()
	state := *m.state.Load()
	state.ReloadError = err
	m.state.Store(&state)
}
