package loop

import (
	"log/slog"
	"net/http"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
)

// Handles reports whether a POST to path is for Do.
func Handles(path string) bool {
	d, _ := dialects.ForPath(path)
	return d != nil
}

// Error returns one of turnguard's own errors, in the shape of path's dialect.
func Error(path string, status int, message string) (http.Header, []byte) {
	d, _ := dialects.ForPath(path)
	if d == nil {
		d = dialects.All[0]
	}
	return dialect.ErrorHeader(d, status), []byte(d.Error(status, message))
}

// Caller describes the sender of a request whose body the loop will not see.
func (e *Engine) Caller(in *Request) trip.Caller {
	return describe(e.newCaller(in), new(dialect.Request))
}

func (e *Engine) newCaller(in *Request) *conversation.Caller {
	return &conversation.Caller{Header: in.Header, Headers: in.Headers, Query: in.Query, TenantHeader: e.TenantHeader}
}

func describe(caller *conversation.Caller, r *dialect.Request) trip.Caller {
	return trip.Caller{Model: r.Model, Tenant: caller.Tenant, Opening: func() string { return caller.Opening(r) }}
}

// warnOfAnonymous says, once, that state is being kept for a caller who cannot be told from others.
func (e *Engine) warnOfAnonymous(id string) {
	e.warned.Do(func() {
		slog.Warn("a caller has no credential that turnguard knows, and may share a tenant with others; set session.tenant_header", "request_id", id)
	})
}

// warnOfProtocol says, once, that an enforcing gate may be blind to a runtime's calls.
func (e *Engine) warnOfProtocol(id string) {
	e.warnedOfProtocol.Do(func() {
		slog.Warn("THE GATE CANNOT SEE THIS AGENT'S CALLS: its prompt seems to teach them as text, "+
			"in a way that no entry of `protocols` reads", "request_id", id)
	})
}
