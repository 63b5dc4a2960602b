// Package front is the fasthttp server. It turns each request into an
// http.Request for its route's transport, and writes the http.Response back.
package front

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnguard/turnguard/internal/approval"
)

// keepAlive outlasts the idle timeouts of common load balancers, so that they
// close a connection first and never send a request into one that is closing.
const keepAlive = 11 * time.Minute

// Options are those of proxy.ServerOptions, with the defaults filled in.
type Options struct {
	MaxHeader  int
	ClientIdle time.Duration
	TLS        *tls.Config
	Refused    func(status int)
	Log        *slog.Logger
}

// Server serves one listener.
type Server struct {
	options  Options
	routes   atomic.Pointer[[]Route]
	listener net.Listener
	fast     *fasthttp.Server

	// alive is the parent of every connection's context. Ending it cuts them all.
	alive  context.Context
	cutAll context.CancelFunc
	// drain tells the requests that wait for an operator to stop.
	drain func()
	// running counts the open connections, the loop that accepts them, and the requests that are still being judged.
	running sync.WaitGroup
}

// New returns a server for ln, with no routes. Serve must be called.
func New(ln net.Listener, options Options) *Server {
	s := &Server{options: options, listener: ln}
	s.SetRoutes(nil)
	draining := make(chan struct{})
	s.drain = sync.OnceFunc(func() { close(draining) })
	s.alive, s.cutAll = context.WithCancel(approval.WithDrain(context.Background(), draining))
	s.running.Add(1)
	s.fast = &fasthttp.Server{
		Handler:        s.handle,
		ErrorHandler:   s.handleMalformed,
		ReadBufferSize: options.MaxHeader,
		ReadTimeout:    options.ClientIdle,
		IdleTimeout:    keepAlive,
		// Otherwise fasthttp allocates whatever Content-Length declares. With a
		// streamed body, the "maximum" is only how much it reads before the handler.
		StreamRequestBody:            true,
		MaxRequestBodySize:           1,
		DisablePreParseMultipartForm: true,
		NoDefaultServerHeader:        true,
		NoDefaultDate:                true,
		NoDefaultContentType:         true,
		CloseOnShutdown:              true,
		SecureErrorLogMessage:        true,
		Logger:                       silent{},
	}
	return s
}

// silent drops fasthttp's own log, whose lines can quote a request.
type silent struct{}

func (silent) Printf(string, ...any) {}

// SetRoutes applies routes to the requests that begin from now on.
func (s *Server) SetRoutes(routes []Route) {
	sorted := slices.SortedStableFunc(slices.Values(routes), func(a, b Route) int {
		return cmp.Compare(len(b.prefix()), len(a.prefix()))
	})
	s.routes.Store(&sorted)
}

// Serve accepts connections until Shutdown.
func (s *Server) Serve() error {
	defer s.running.Done()
	return s.fast.Serve(listener{s.listener, s})
}

// Shutdown stops accepting, and waits for requests and tunnels to finish. Those
// still open when ctx ends are cut, and it returns ctx's error.
func (s *Server) Shutdown(ctx context.Context) error {
	defer s.cutAll()
	s.drain()
	stop := context.AfterFunc(ctx, s.cutAll)
	// Its only errors are ctx's, and that of closing the listener twice.
	_ = s.fast.ShutdownWithContext(ctx)
	s.listener.Close() // in case Serve had not yet begun
	s.running.Wait()
	if !stop() {
		return ctx.Err()
	}
	return nil
}

// handleMalformed answers what fasthttp could not read as a request.
func (s *Server) handleMalformed(fast *fasthttp.RequestCtx, err error) {
	r := s.newRequest(fast)
	r.conn.unread = true
	var tooLarge *fasthttp.ErrSmallBuffer
	switch {
	case r.conn.dropTLS():
		r.refuse(http.StatusBadRequest, "this listener speaks TLS: use https://")
	case errors.As(err, &tooLarge):
		r.refuse(http.StatusRequestHeaderFieldsTooLarge,
			fmt.Sprintf("the request's headers are over the limit of %d bytes (limits.header)", s.options.MaxHeader))
	case isTimeout(err):
		r.refuse(errStalled.Status, errStalled.Message)
	default:
		r.refuse(http.StatusBadRequest, "the request is not valid HTTP/1.1")
	}
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}
