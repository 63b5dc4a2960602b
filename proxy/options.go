package proxy

import (
	"cmp"
	"log/slog"
	"math"
	"net/http"

	"github.com/zeebo/xxh3"

	"github.com/turnguard/turnguard/internal/audit"
	seam "github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/policy/guard"
	"github.com/turnguard/turnguard/session"
)

// Options configure a Transport. The zero value guards with the default policy, and keeps its state in memory.
type Options struct {
	// Policy applies to every request for which Select names no other.
	Policy *policy.Policy
	// Select, if set, picks the policy for a request, or returns nil.
	Select func(Caller) *policy.Policy
	// Guards are the program's own. They join those of every policy, and are asked before the gate.
	Guards []guard.Guard
	// Store keeps what the guards have done, to replay it on each later request of a conversation.
	Store session.Store
	// TenantHeader, where a request has it, tells tenants apart in place of their credentials.
	TenantHeader string
	// Audit is told of all that the guards do. It is called from many goroutines, as a rule on the request path.
	// It has had all of a request's events once the response's body is closed or, under a Server, once Shutdown returns.
	Audit  func(Event)
	Limits Limits
}

// Event is one line of the audit log. docs/reference.md lists its kinds and fields.
type Event = audit.Event

// Limits bound, in bytes, the memory that guarding takes. A zero field takes its default.
type Limits struct {
	// Body bounds a model request, before and after decompression: 64 MiB.
	Body int
	// Event bounds one event of a stream: 16 MiB.
	Event int
	// HeldReply bounds a reply that a guard holds back: 32 MiB.
	HeldReply int
	// Buffered bounds all requests and held replies together: 1 GiB.
	Buffered int
}

func (o Options) withDefaults() Options {
	if o.Policy == nil {
		o.Policy = policy.Default()
	}
	if o.Store == nil {
		o.Store = session.NewMemory()
	}
	if sink := o.Audit; sink == nil {
		o.Audit = func(Event) {}
	} else {
		o.Audit = func(e Event) { sink(e.WithText(true)) }
	}
	o.Limits = Limits{
		Body: cmp.Or(o.Limits.Body, 64<<20), Event: cmp.Or(o.Limits.Event, 16<<20),
		HeldReply: cmp.Or(o.Limits.HeldReply, 32<<20), Buffered: cmp.Or(o.Limits.Buffered, 1<<30),
	}
	return o
}

func (o Options) entries() (entries []seam.Entry) {
	for _, g := range o.Guards {
		entries = append(entries, seam.Outside(g))
	}
	return entries
}

// Caller is what a policy may be chosen by. It is valid only while Options.Select runs.
type Caller struct {
	Header http.Header
	// Model is "" if the request's body cannot be read.
	Model string
	// Tenant returns the digest that stands for the caller in the audit log.
	Tenant func() string
	// Position returns a number from 0 to 1 that is spread evenly over
	// conversations, and is the same for all requests of one, in every process.
	// It is 1 for a request that shows nothing of its conversation's start.
	Position func() float64
}

func newCaller(header http.Header, c trip.Caller) Caller {
	return Caller{Header: header, Model: c.Model, Tenant: c.Tenant, Position: func() float64 {
		opening := c.Opening()
		if opening == "" {
			return 1
		}
		return float64(xxh3.HashString(c.Tenant()+opening)) / math.MaxUint64
	}}
}

func orDefault(log *slog.Logger) *slog.Logger { return cmp.Or(log, slog.Default()) }
