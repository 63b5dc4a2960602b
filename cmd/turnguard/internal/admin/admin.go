// Package admin is the operator's listener: health, metrics, the JSON API and
// the page. It also holds the API's client.
package admin

import (
	"crypto/tls"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/discovery"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/audit"
)

//go:embed page
var files embed.FS

// Trusted Types make the browser refuse any string as markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// State is what a server says of itself, at one moment.
type State struct {
	Config   *config.Config
	LoadedAt time.Time
	// ReloadError is why the last reload was refused, if it was.
	ReloadError error
	// RestartNeeded names the keys of Config that are not in force yet.
	RestartNeeded []string
	Draining      bool
}

// Options are the parts of a server that the listener shows.
type Options struct {
	State   func() State
	Metrics http.Handler
	Journal *journal.Journal
	Tools   *discovery.Sampler
	// Audit is told of each erasure and each decision.
	Audit audit.Sink
	// TLS is nil for plain HTTP.
	TLS *tls.Config
}

// Listener is a running admin listener.
type Listener struct {
	server *http.Server
	url    string
}

// Listen serves on addr until Close.
func Listen(addr string, o Options) (*Listener, error) {
	socket, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("admin listener: %w", err)
	}
	bound := socket.Addr().(*net.TCPAddr)
	l := &Listener{url: URL(bound.String(), o.TLS != nil)}
	if o.TLS != nil {
		socket = tls.NewListener(socket, o.TLS)
	}
	l.server = &http.Server{
		Handler:           newHandler(o, bound.IP.IsLoopback()),
		ReadHeaderTimeout: 10 * time.Second,
		WriteTimeout:      2 * apiTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	go func() {
		if err := l.server.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the admin listener stopped", "error", err)
		}
	}()
	return l, nil
}

// URL is where this machine reaches the listener.
func (l *Listener) URL() string { return l.url }

// Close stops the listener at once.
func (l *Listener) Close() error { return l.server.Close() }

func newHandler(o Options, loopback bool) http.Handler {
	page, _ := fs.Sub(files, "page") // fails only on a malformed name
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", o.ready)
	mux.Handle("GET /metrics", o.Metrics)

	private := http.NewServeMux()
	private.Handle("GET /api/v1/overview", api(o.overview))
	private.Handle("GET /api/v1/explain", api(o.explain))
	private.Handle("POST /api/v1/forget", api(o.forget))
	private.Handle("GET /api/v1/findings", api(o.findings))
	private.Handle("POST /api/v1/mark", api(o.mark))
	private.Handle("GET /api/v1/test", download(o.policyTest))
	private.Handle("GET /api/v1/tools", api(o.tools))
	private.Handle("GET /api/v1/suggest", download(o.suggest))
	private.Handle("GET /api/v1/approvals", api(o.approvals))
	private.Handle("POST /api/v1/approvals/{id}", api(o.decide))
	private.Handle("GET /{$}", http.FileServerFS(page))
	private.Handle("GET /{file}", http.FileServerFS(page))
	mux.Handle("/", restrict(private, loopback, func() config.Admin { return o.State().Config.Admin }))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// ready ignores the store: without it traffic still flows, and every replica
// would leave the load balancer at once.
func (o Options) ready(w http.ResponseWriter, _ *http.Request) {
	if o.State().Draining {
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}
