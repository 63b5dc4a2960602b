package proxy

import (
	"io"
	"net/http"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/headers"
	"github.com/turnguard/turnguard/proxy/internal/loop"
	"github.com/turnguard/turnguard/proxy/internal/refusal"
)

// relay passes the request and its response through as they come.
func (r *request) relay(body io.ReadCloser) (*http.Response, error) {
	out := r.in.WithContext(r.ctx)
	out.Header, out.Body = headers.Forwarded(r.in.Header), body
	return r.next.RoundTrip(out)
}

// unguarded relays a model call that no guard can read, and counts it; or refuses it, if the policy says so.
func (r *request) unguarded(reason audit.Reason, detail string, body io.ReadCloser) (*http.Response, error) {
	set, tenant := r.guards()
	if set.RefuseUnguarded {
		if body != nil {
			body.Close()
		}
		return r.refuseUnguarded(set, tenant, reason), nil
	}
	r.auditUnguarded(set, tenant, reason, detail)
	return r.relay(body)
}

// tunnel relays a WebSocket handshake, after which no guard sees the traffic.
func (r *request) tunnel() (*http.Response, error) {
	set, tenant := r.guards()
	switch {
	case (set.RefuseUnguarded || set.HTTPFallback && set.Mode() == guard.Enforce) && loop.Handles(r.path):
		return refusal.Response(r.path, http.StatusUpgradeRequired, "a WebSocket cannot be guarded: use HTTP"), nil
	case set.RefuseUnguarded:
		return r.refuseUnguarded(set, tenant, audit.WebSocket), nil
	}
	resp, err := r.relay(r.in.Body)
	if err == nil && resp.StatusCode == http.StatusSwitchingProtocols {
		r.auditUnguarded(set, tenant, audit.WebSocket, "")
	}
	return resp, err
}

// guards returns those of a request whose body is not read, and its tenant.
func (r *request) guards() (*guard.Set, string) {
	caller := r.engine.Caller(&loop.Request{
		Path: r.path, Query: r.in.URL.RawQuery, Header: r.in.Header.Get, Headers: r.eachHeader,
	})
	return r.choose(caller).Guards(nil, r.in.Header.Get).With(r.engine.Guards), caller.Tenant()
}

func (r *request) refuseUnguarded(set *guard.Set, tenant string, reason audit.Reason) *http.Response {
	r.auditUnguarded(set, tenant, reason, "refused")
	r.trip.Summary = trip.Summary{Policy: set.Policy}
	return refusal.Response(r.path, http.StatusForbidden,
		"no guard can read this request ("+string(reason)+"), and the policy refuses such traffic (gate.unguarded)")
}

func (r *request) auditUnguarded(set *guard.Set, tenant string, reason audit.Reason, detail string) {
	r.options.Audit(audit.Event{
		Time: time.Now(), Kind: audit.Unguarded, RequestID: r.trip.ID, Tenant: tenant,
		Policy: set.Policy, Preset: set.Preset, Mode: string(set.Mode()), Reason: reason, Detail: detail,
	})
}
