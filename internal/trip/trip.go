// Package trip is what the server, the guarding transport and the middleware
// around it know about one request. It travels in the request's context.
package trip

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// IDHeader carries a request's id on its response.
const IDHeader = "X-Turnguard-Request-Id"

// Trip is one request of a runtime's, from its headers to the end of its response.
type Trip struct {
	ID    string
	Start time.Time
	// Identify, if set before the transport runs, asks for Summary.Conversation even where no guard needs it.
	Identify bool
	// Inspect, if set before the transport runs, is shown the request once it has been read. It must copy what it keeps.
	Inspect func(*guard.Set, *guard.Request)
	// Latest, if set before the transport runs, returns the guards that a policy now has for a request, or nil if it is gone.
	Latest func(policy string, t *transcript.Transcript, header func(string) string) *guard.Set
	// Position is the conversation's place among all, from 0 to 1. It is set if Identify is.
	Position float64
	// Whole is set with a response whose body is in memory already.
	Whole bool
	// Idle is the longest silence that the upstream client allows, in nanoseconds, once it has made a call.
	Idle atomic.Int64
	// Later is work that must not delay the response.
	Later Later

	// Summary and Added are set once the response's body is closed. They stay zero for a request
	// that was only relayed. Guards in shadow may yet add the conversation: see Later.Last.
	Summary Summary
	// Added is how long the response's headers were delayed by anything but the
	// client's upload and the one upstream call that the client asked for.
	Added time.Duration
}

type (
	tripKey struct{}
	callKey struct{}
)

// Begin returns the trip of ctx, and starts one if it has none.
func Begin(ctx context.Context) (context.Context, *Trip) {
	if t, ok := ctx.Value(tripKey{}).(*Trip); ok {
		return ctx, t
	}
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], rand.Uint64())
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	t := &Trip{ID: "tg_" + hex.EncodeToString(id[:12]), Start: time.Now()}
	return context.WithValue(ctx, tripKey{}, t), t
}

// From returns the trip of ctx, or an empty one.
func From(ctx context.Context) *Trip {
	if t, ok := ctx.Value(tripKey{}).(*Trip); ok {
		return t
	}
	return new(Trip)
}

// Call describes one upstream call to the middleware behind the transport.
type Call struct {
	Purpose Purpose
	// Edited is set unless the body is the runtime's own, byte for byte. An edited body is never compressed.
	Edited bool
}

// WithCall marks ctx as that of call.
func WithCall(ctx context.Context, call Call) context.Context {
	return context.WithValue(ctx, callKey{}, call)
}

// CallOf returns the call that ctx was marked with, or else the runtime's own.
func CallOf(ctx context.Context) Call {
	if call, ok := ctx.Value(callKey{}).(Call); ok {
		return call
	}
	return Call{Purpose: Forward}
}

// Caller is what a policy may be chosen by, beside the request's headers.
type Caller struct {
	// Model is "" if the body is unreadable.
	Model string
	// Tenant returns the digest of the caller's credential, or of its tenant header.
	Tenant func() string
	// Opening returns what all requests of one conversation share, its first
	// included. It is "" if the request shows nothing of the kind.
	Opening func() string
}
