package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
	"github.com/turnguard/turnguard/session"
)

// Outcome is what one policy does with one request.
type Outcome struct {
	Policy string `json:"policy"`
	// Steps are its audit events in brief, and then its actions.
	Steps []string `json:"steps"`
	// Unrecorded is the purpose of a call whose reply the outcome depends on, and the recording lacks.
	// Steps stop at an extra call; after a "forward" they suppose that the model replied as recorded.
	Unrecorded trip.Purpose `json:"unrecorded,omitempty"`
}

var errUnrecorded = errors.New("the reply to this call was not recorded")

// rehearse takes every conversation through the guards under c, and returns the outcomes in order.
func rehearse(ctx context.Context, c *config.Config, conversations []conversation, prefix string) ([]Outcome, error) {
	var outcomes []Outcome
	for _, exchanges := range conversations {
		store := session.NewMemory(session.Options{TTL: c.Session.TTL, MaxFacts: c.Limits.Facts})
		var ids callIDs
		for _, e := range exchanges {
			route, err := routeFor(c, e, prefix)
			if err != nil {
				return nil, err
			}
			r := &rehearsal{exchange: e, ids: &ids, outcome: Outcome{Steps: []string{}}}
			if err := r.run(ctx, c, route, store); err != nil {
				return nil, err
			}
			outcomes = append(outcomes, r.outcome)
		}
	}
	return outcomes, nil
}

// rehearsal is one request on its way through the guards.
type rehearsal struct {
	exchange *recording.Exchange
	ids      *callIDs

	mu      sync.Mutex
	outcome Outcome
	// lost is set once an extra call has gone unanswered. What the guards do next, they would not really do.
	lost bool
}

func (r *rehearsal) run(ctx context.Context, c *config.Config, route *config.Route, store session.Store) error {
	if dialectOf(r.exchange) == nil {
		return nil
	}
	options := c.TransportOptions(route)
	options.Store, options.Audit = store, func(e audit.Event) { r.note(describe(e)) }
	options.Select = func(caller proxy.Caller) *policy.Policy {
		return c.PolicyFor(route, r.exchange.Caller(caller.Model))
	}
	e := r.exchange
	got, err := player.New(r, options).Play(ctx, player.Request{
		Path: e.Request.Path, Header: header(e, "dry-run"), Body: r.ids.apply(e.Request.Body), Time: e.Time,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", e.Source, err)
	}
	contentType := recording.Header{"content-type": got.Header.Get("Content-Type")}
	r.ids.learn(e, &recording.Reply{Status: got.Status, Header: contentType, Body: got.Body})
	r.outcome.Policy = got.Policy
	for _, action := range got.Actions {
		r.note("action " + action)
	}
	return nil
}

func (r *rehearsal) note(step string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.lost {
		r.outcome.Steps = append(r.outcome.Steps, step)
	}
}

// RoundTrip answers a call only with the reply to the very same bytes.
func (r *rehearsal) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	sent, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	call := trip.CallOf(req.Context())
	r.mu.Lock()
	defer r.mu.Unlock()
	var reply *recording.Reply
	switch known := recorded(r.exchange, sent); {
	case known != nil:
		reply = &known.Reply
	case call.Purpose == trip.Forward:
		reply, r.outcome.Unrecorded = r.exchange.FirstReply(), call.Purpose
	default:
		if !r.lost {
			r.lost, r.outcome.Unrecorded = true, call.Purpose
		}
		return nil, errUnrecorded
	}
	return reply.Response()
}

// describe names an event by what stays the same from one run to the next.
func describe(e audit.Event) string {
	details := []string{string(e.Outcome), string(e.Reason)}
	if e.Finding != nil {
		details = append(details, e.Category)
	}
	details = append(details, e.Tool, e.Rule, e.Defect)
	if e.Kind == audit.SetAside {
		details = append(details, plural(e.Count, "result"))
	}
	if e.Mode == string(guard.Shadow) {
		details = append(details, e.Mode)
	}
	details = slices.DeleteFunc(details, func(s string) bool { return s == "" })
	if len(details) == 0 {
		return string(e.Kind)
	}
	return fmt.Sprintf("%s (%s)", e.Kind, strings.Join(details, ", "))
}
