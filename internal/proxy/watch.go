package proxy

import (
	"net/http"
	"time"

	"github.com/turnguard/turnguard/internal/config"
	"github.com/turnguard/turnguard/internal/exchange"
)

// Outcome describes a finished request.
type Outcome struct {
	ID string
	// Route is the route's prefix, or "" if none matched.
	Route string
	// Status is what the client was sent, or 499 if it left before that.
	Status int
	// Cut is set if the response was broken off, by either side.
	Cut bool
	// Summary is zero unless the request went through the round loop.
	exchange.Summary
	// Duration runs from the request's headers to the end of the response.
	Duration time.Duration
	// Added is how long the response's headers were delayed by anything but the
	// client's upload and the one upstream call that the client asked for.
	Added time.Duration
}

// Hook is offered every request that has a route. It returns nil to let one pass unwatched.
type Hook func(*Inbound) Watcher

// Inbound is a request as the client sent it, credentials included.
type Inbound struct {
	ID     string
	Start  time.Time
	Route  *config.Route
	Method string
	// Path and Query are still escaped. Path includes the route's prefix.
	Path, Query string
	// UpstreamPath is Path as it goes upstream.
	UpstreamPath string
	// Header holds the end-to-end headers, X-Turnguard-* included.
	Header http.Header
	// Body is decompressed, and nil for a request that is only relayed. It is
	// valid until the Hook returns.
	Body []byte
}

// Watcher follows one request. Its methods run on the request path, and must
// copy any bytes that they keep.
type Watcher interface {
	// Call must make the upstream call through next, once. It may set headers on
	// the request and wrap the response's body. body is the uncompressed request
	// body, or nil if that is only relayed. Probes call it concurrently.
	Call(purpose exchange.Purpose, req *http.Request, body []byte, next RoundTrip) (*http.Response, error)
	// Respond is given the response's head, before any of its body.
	Respond(status int, header http.Header)
	// Wrote is given each piece of the body as it goes to the client, still compressed if it is.
	Wrote(p []byte)
	// End is called once, last.
	End(Outcome)
}

// RoundTrip makes one upstream call. Its errors are safe to log.
type RoundTrip func(*http.Request) (*http.Response, error)
