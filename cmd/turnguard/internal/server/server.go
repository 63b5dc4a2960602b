// Package server assembles a running turnguard from a Config: the store, the
// audit log, the proxy, and what watches them.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/notify"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/proxy"
	"github.com/turnguard/turnguard/session"
)

// flushTimeout is how long logs may take to be written, after the drain.
const flushTimeout = 2 * time.Second

// ErrNoRoutes is the error for a config that sends traffic nowhere.
var ErrNoRoutes = errors.New("no upstream: give --upstream URL, or a config file with routes")

// Options are for callers that embed a server. The zero value serves as the config says.
type Options struct {
	// Audit also gets every event. If it is set, none go to standard output.
	Audit audit.Sink
	// Store replaces the store that the config names. The caller closes it.
	Store session.Store
	// NoOperator is for traffic that is only played. No request then waits for an approval, and none could be given.
	NoOperator bool
	// Log defaults to slog.Default().
	Log *slog.Logger
	// Version is the build's version.
	Version string
}

// Server is a running proxy.
type Server struct {
	options Options
	// scheme and address are those of the traffic listener.
	scheme, address string
	proxy           *proxy.Server
	// memory is the transport whose siblings serve the routes, so that all share limits.buffered.
	memory   *proxy.Transport
	upstream upstream
	store    session.Store
	log      *audit.Log
	notifier *notify.Notifier
	monitor  monitor
	recorder *recording.Recorder
	// closers run after the drain, last first.
	closers []func(context.Context) error

	// started is the config that the settings which need a restart were taken from.
	started          *config.Config
	current          atomic.Pointer[config.Config]
	certificate      certificate
	adminCertificate certificate
	draining         atomic.Bool
	// changing is held by Reload and Shutdown.
	changing sync.Mutex
}

// Start listens, and serves in the background until Shutdown.
func Start(cfg *config.Config, options Options) (*Server, error) {
	if len(cfg.Routes) == 0 {
		return nil, ErrNoRoutes
	}
	options.Log = cmp.Or(options.Log, slog.Default())
	s := &Server{options: options, started: cfg, memory: proxy.NewTransport(nil, proxy.Options{})}
	if err := s.open(cfg); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.describe(cfg)
	go func() {
		if err := s.proxy.Serve(); err != nil {
			options.Log.Error("the listener failed", "error", err)
		}
	}()
	return s, nil
}

func (s *Server) open(cfg *config.Config) (err error) {
	s.current.Store(cfg)
	commit, err := s.prepare(cfg)
	if err != nil {
		return err
	}
	if s.log, err = audit.Open(cfg.Audit.Path); err != nil {
		return err
	}
	s.closers = append(s.closers, s.log.Close)
	if err := s.openStore(cfg); err != nil {
		return err
	}
	s.openMonitor(cfg)
	s.openRecorder()
	s.openNotifier()
	if err := s.listen(cfg); err != nil {
		return err
	}
	commit()
	return s.listenAdmin(cfg)
}

func (s *Server) listen(cfg *config.Config) error {
	ln, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func(context.Context) error {
		ln.Close() // closed already, unless Start failed
		return nil
	})
	options := proxy.ServerOptions{
		MaxHeader: int(cfg.Limits.Header), ClientIdle: cfg.Limits.ClientIdle,
		Refused: s.monitor.refused, Log: s.options.Log,
	}
	s.scheme, s.address = "http", ln.Addr().String()
	if cfg.TLS.Cert != "" {
		s.scheme, options.TLS = "https", s.certificate.tlsConfig()
	}
	s.proxy = proxy.NewServer(ln, options)
	return nil
}

// URL is the base URL of the traffic listener.
func (s *Server) URL() string { return s.scheme + "://" + s.address }

// Config is the config that new requests get.
func (s *Server) Config() *config.Config { return s.current.Load() }

// Buffered is how many bytes of limits.buffered are in use.
func (s *Server) Buffered() int { return s.memory.Buffered() }

// Shutdown stops accepting, lets requests in flight finish until ctx ends, cuts
// the rest, and closes everything. Only its first call does anything.
func (s *Server) Shutdown(ctx context.Context) error {
	s.changing.Lock()
	again := s.draining.Swap(true)
	s.changing.Unlock()
	if again {
		return nil
	}
	err := s.proxy.Shutdown(ctx)
	s.upstream.closeIdle()
	if err != nil {
		err = fmt.Errorf("requests still in flight were cut: %w", err)
	}
	return errors.Join(err, s.close())
}

func (s *Server) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		err = errors.Join(err, closer(ctx))
		cancel()
	}
	return err
}

func closer(f func() error) func(context.Context) error {
	return func(context.Context) error { return f() }
}
