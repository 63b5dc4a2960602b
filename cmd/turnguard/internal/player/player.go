// Package player plays a runtime's requests through the guards, with no network. Policy
// tests, the demo, dry runs and surveys of recordings all use it, each with an upstream of its own.
package player

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy"
)

// Player is a runtime that makes one request at a time.
type Player struct {
	transport http.RoundTripper

	// mu guards the current request's events, which probes may add to at once.
	mu     sync.Mutex
	events []audit.Event
}

// New returns a player whose requests reach upstream through the guards.
func New(upstream http.RoundTripper, options proxy.Options) *Player {
	p, also := new(Player), options.Audit
	options.Audit = func(e audit.Event) {
		if e.Kind == audit.Sent { // it only copies the reply
			return
		}
		if also != nil {
			also(e)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.events = append(p.events, e)
	}
	p.transport = proxy.NewTransport(upstream, options)
	return p
}

// Direct returns a player with nothing between it and upstream.
func Direct(upstream http.RoundTripper) *Player { return &Player{transport: upstream} }

// Request is one of the runtime's.
type Request struct {
	Path   string
	Header http.Header
	Body   []byte
	// Time, unless zero, is what the guards take for now.
	Time time.Time
	// Inspect, unless nil, is shown the request as the guards read it.
	Inspect func(*guard.Set, *guard.Request)
}

// Result is what the runtime got, and what the guards did.
type Result struct {
	Status int
	Header http.Header
	// Body ends where a stream broke, if it did.
	Body   []byte
	Events []audit.Event
	trip.Summary
}

// Play makes a request, and reads its response to the end.
func (p *Player) Play(ctx context.Context, r Request) (*Result, error) {
	ctx, current := trip.Begin(approval.WithoutWait(ctx))
	current.Start, current.Inspect = cmp.Or(r.Time, current.Start), r.Inspect
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, errors.New("the request's path is not valid")
	}
	request.Header = r.Header
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, _ := io.ReadAll(response.Body)
	response.Body.Close()

	p.mu.Lock()
	defer p.mu.Unlock()
	result := &Result{response.StatusCode, response.Header, body, p.events, current.Summary}
	p.events = nil
	return result, nil
}
