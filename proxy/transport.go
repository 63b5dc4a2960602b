package proxy

import (
	"fmt"
	"net/http"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy/internal/buffer"
	"github.com/turnguard/turnguard/proxy/internal/headers"
	"github.com/turnguard/turnguard/proxy/internal/loop"
	"github.com/turnguard/turnguard/session"
)

// spareMemory bounds the counters that are kept while the store is down.
const spareMemory = 8 << 20

// Transport is an http.RoundTripper that guards model calls, and passes every
// other request on as it is. It is safe for concurrent use.
type Transport struct {
	next    http.RoundTripper
	options Options
	budget  buffer.Budget
	engine  loop.Engine
}

// NewTransport returns a Transport that makes its upstream calls through next,
// or through http.DefaultTransport if next is nil.
func NewTransport(next http.RoundTripper, options Options) *Transport {
	first := Transport{budget: buffer.NewBudget(0)}
	first.engine.Spare = session.NewMemory(session.Options{MaxMemory: spareMemory})
	return first.Sibling(next, options)
}

// Sibling is NewTransport for a transport that counts its memory together with
// t's, such as that of another route, or the one that replaces t after a reload.
func (t *Transport) Sibling(next http.RoundTripper, options Options) *Transport {
	if next == nil {
		next = http.DefaultTransport
	}
	o := options.withDefaults()
	budget := t.budget.WithLimit(o.Limits.Buffered)
	return &Transport{next: next, options: o, budget: budget, engine: loop.Engine{
		Store: o.Store, Spare: t.engine.Spare, Guards: o.entries(), Audit: o.Audit, TenantHeader: o.TenantHeader,
		MaxEvent: o.Limits.Event, MaxHeld: o.Limits.HeldReply, Reserve: budget.Reserve,
	}}
}

// Buffered is how many bytes of Limits.Buffered t and its siblings are using.
func (t *Transport) Buffered() int { return t.budget.Used() }

// CloseIdleConnections passes the call on to the next transport, as http.Client expects.
func (t *Transport) CloseIdleConnections() { (&http.Client{Transport: t.next}).CloseIdleConnections() }

// RoundTrip implements http.RoundTripper. If a model call cannot be completed,
// the result is a 502 or a 504 in the provider's own form, and not an error.
// The caller must close the response's body.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, current := trip.Begin(req.Context())
	r := &request{Transport: t, ctx: ctx, trip: current, in: req, path: req.URL.EscapedPath()}
	resp, err := r.serve()
	if err != nil {
		return nil, err
	}
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	if resp.Status == "" {
		resp.Status = statusLine(resp.StatusCode)
		resp.Proto, resp.ProtoMajor, resp.ProtoMinor = "HTTP/1.1", 1, 1
	}
	resp.Header[trip.IDHeader], resp.Request = []string{current.ID}, req
	return resp, nil
}

func statusLine(status int) string {
	if status == http.StatusOK {
		return "200 OK"
	}
	return fmt.Sprintf("%d %s", status, http.StatusText(status))
}

func (r *request) serve() (*http.Response, error) {
	switch post := r.in.Method == http.MethodPost; {
	case post && loop.Handles(r.path):
		return r.guard(func() (*http.Response, error) { return r.runLoop(nil) })
	case post && dialects.Unreadable(r.path):
		return r.unguarded(audit.UnknownAPI, "no dialect reads this kind of model call", r.in.Body)
	case headers.AskForWebSocket(r.in.Header):
		return r.tunnel()
	case post && r.mayHideModel():
		return r.sniff()
	}
	return r.relay(r.in.Body)
}

// choose picks the request's policy.
func (r *request) choose(c trip.Caller) *policy.Policy {
	if r.options.Select == nil && !r.trip.Identify {
		return r.options.Policy
	}
	caller := newCaller(r.in.Header, c)
	if r.trip.Identify {
		r.trip.Position = caller.Position()
	}
	if r.options.Select != nil {
		if chosen := r.options.Select(caller); chosen != nil {
			return chosen
		}
	}
	return r.options.Policy
}
