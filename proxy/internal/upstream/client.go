// Package upstream is the HTTP client that calls providers. It adds nothing to
// a request, never sends one twice, and has errors that are safe to show.
package upstream

import (
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/headers"
)

// Client is an http.RoundTripper.
type Client struct {
	transport *http.Transport
	idle      time.Duration
	log       *slog.Logger
}

// New returns a client that gives a call up when upstream has been silent for idle.
func New(idle time.Duration, log *slog.Logger) *Client { return &Client{newTransport(), idle, log} }

// RoundTrip implements http.RoundTripper.
func (c *Client) RoundTrip(req *http.Request) (*http.Response, error) {
	trip.From(req.Context()).Idle.Store(int64(c.idle))
	resp, err := newCall(req.Context(), c.idle).roundTrip(c.transport, req)
	if failure, ok := errors.AsType[*Error](err); ok {
		c.log.Warn("upstream call failed",
			"request_id", trip.From(req.Context()).ID, "upstream", req.URL.Host, "error", failure.Error())
	}
	return resp, err
}

// CloseIdleConnections closes the connections that no call is using.
func (c *Client) CloseIdleConnections() { c.transport.CloseIdleConnections() }

// sentOnce files idempotency keys under lower-case names. Under its canonical
// name, such a header makes net/http resend a POST that upstream may have read.
func sentOnce(header http.Header) http.Header {
	for _, name := range headers.IdempotencyKeys {
		if values, ok := header[name]; ok {
			header = maps.Clone(header)
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
	return header
}
