package server

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/notify"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/signing"
	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy"
)

func (s *Server) routes(cfg *config.Config, signers []*signing.Signer) []proxy.Route {
	if s.upstream.client == nil || s.upstream.idle != cfg.Limits.UpstreamIdle {
		s.upstream.closeIdle()
		s.upstream = upstream{proxy.NewUpstream(cfg.Limits.UpstreamIdle, s.options.Log), cfg.Limits.UpstreamIdle}
	}
	routes := make([]proxy.Route, len(cfg.Routes))
	for i := range cfg.Routes {
		route := &cfg.Routes[i]
		routes[i] = proxy.Route{Prefix: route.Prefix, Upstream: route.Upstream, Transport: s.transport(cfg, route, signers[i])}
	}
	return routes
}

// transport stacks a route's middleware, from the provider outwards. What lies
// behind the guarding transport sees each upstream call, hidden ones included;
// what lies before it sees each request once.
func (s *Server) transport(cfg *config.Config, route *config.Route, signer *signing.Signer) http.RoundTripper {
	next := signer.Calls(s.upstream.client)
	next = withQuery(route.Upstream.RawQuery, next)
	next = s.monitor.tracer.Calls(next)
	next = s.recorder.Calls(route, next)

	options := cfg.TransportOptions(route)
	options.Store, options.Audit = s.store, s.sink(cfg)
	next = s.memory.Sibling(next, options)
	if guarded := next; s.options.NoOperator {
		next = trip.Func(func(req *http.Request) (*http.Response, error) {
			return guarded.RoundTrip(req.WithContext(approval.WithoutWait(req.Context())))
		})
	}

	next = s.recorder.Requests(route, next)
	next = s.monitor.tracer.Requests(route.Prefix, s.scheme, next)
	return s.monitor.requests(route.Prefix, signer.Admit(next))
}

// newSigners returns the Signer of each route, which is nil unless it signs.
func newSigners(cfg *config.Config) (signers []*signing.Signer, err error) {
	signers = make([]*signing.Signer, len(cfg.Routes))
	for i := 0; i < len(cfg.Routes) && err == nil; i++ {
		if route := &cfg.Routes[i]; route.AWS != nil {
			signers[i], err = signing.New(route, int(cfg.Limits.Body))
		}
	}
	return signers, err
}

func (s *Server) sink(cfg *config.Config) audit.Sink {
	sinks := []audit.Sink{s.monitor.metrics.Event, s.notifier.Write}
	if s.options.Audit == nil || cfg.Audit.Path != "" {
		sinks = append(sinks, s.log.Write)
	}
	if s.options.Audit != nil {
		sinks = append(sinks, s.options.Audit)
	}
	logged, journal := audit.Tee(cfg.Audit.Text, sinks...), audit.Tee(cfg.Audit.Text, s.monitor.journal.Write)
	return func(e audit.Event) {
		journal(e)
		if e.Kind != audit.Sent { // a copy of the reply belongs where it can be erased, and not in a log
			logged(e)
		}
	}
}

// withQuery adds the query of a route's upstream. It does so behind the guards,
// which would take a key in it for the caller's.
func withQuery(fixed string, next http.RoundTripper) http.RoundTripper {
	if fixed == "" {
		return next
	}
	return trip.Func(func(req *http.Request) (*http.Response, error) {
		out, address := *req, *req.URL
		address.RawQuery = strings.TrimSuffix(fixed+"&"+address.RawQuery, "&")
		out.URL = &address
		return next.RoundTrip(&out)
	})
}

// upstream is the client of all routes. It keeps its connections through a reload, unless idle changes.
type upstream struct {
	client http.RoundTripper
	idle   time.Duration
}

func (u upstream) closeIdle() {
	if u.client != nil {
		(&http.Client{Transport: u.client}).CloseIdleConnections()
	}
}

// openRecorder needs the monitor. The recorder is always there, since a reload may turn recording on.
func (s *Server) openRecorder() {
	s.recorder = recording.NewRecorder()
	s.closers = append(s.closers, s.recorder.Close)
	s.monitor.metrics.Dropped("recording", s.recorder.Dropped)
}

// openNotifier needs the monitor.
func (s *Server) openNotifier() {
	s.notifier = notify.New(s.options.Log)
	s.closers = append(s.closers, s.notifier.Close)
	s.monitor.metrics.Dropped("notify", s.notifier.Dropped)
}

func prepareRecordings(cfg *config.Config) error {
	for _, route := range cfg.Routes {
		if route.Record == nil {
			continue
		}
		if err := recording.Prepare(route.Record.Path); err != nil {
			return fmt.Errorf("record.path of route %s: %w", route.Prefix, err)
		}
	}
	return nil
}
