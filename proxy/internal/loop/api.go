// Package loop is the round loop: it takes one request from a runtime,
// makes the upstream calls that the guards ask for, and gives one response.
// It serves every dialect, streamed or not, and knows no sockets.
package loop

import (
	"context"
	"iter"
	"net/http"
	"sync"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
)

// Engine holds what all exchanges under one config share.
type Engine struct {
	Store fact.Store
	// Spare keeps the counters while Store is down, so that recovery stays bounded.
	Spare fact.Store
	Audit audit.Sink
	// Guards are a program's own, which join those of every policy.
	Guards []guard.Entry
	// TenantHeader, if set and present, names the tenant in place of the credential.
	TenantHeader string
	// MaxEvent and MaxHeld bound, in bytes, one stream event and one held reply.
	MaxEvent, MaxHeld int
	// Reserve claims n bytes of the process's buffer budget, or returns them if
	// n is negative. It may be nil.
	Reserve func(n int) bool

	// pending holds the writes that are under way in the background.
	pending                  sync.Map
	filled                   conversation.Filled
	warned, warnedOfProtocol sync.Once
}

// Request is a runtime's POST to a model.
type Request struct {
	// Trip gets its Summary by the time that the response's body is closed.
	Trip *trip.Trip
	// Dialect, if set, reads a body whose path no dialect knows.
	Dialect dialect.Dialect
	// Path and Query are as they go upstream, still escaped, without the route's prefix.
	Path, Query string
	// Host is upstream's.
	Host string
	// Header looks up one of the runtime's headers, X-Turnguard-* included.
	Header func(name string) string
	// Headers yields all of them. It may be nil.
	Headers iter.Seq2[string, string]
	// Body is decompressed.
	Body []byte
	// Policy picks the policy once the body has been read.
	Policy func(trip.Caller) *policy.Policy
	// Send makes one upstream call. Probes call it concurrently.
	Send func(context.Context, Call) (*http.Response, error)
	// Done is called once the response needs nothing more of the request.
	Done func()
}

// Call is one upstream request, with the runtime's own path and headers.
type Call struct {
	Purpose trip.Purpose
	// Body is uncompressed. If it is nil, the runtime's bytes go as they came.
	Body []byte
}
