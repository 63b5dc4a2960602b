package session

import (
	"cmp"
	"log/slog"
	"time"
)

// Options configure a store. A zero field takes its default. Where a
// constructor is given several, the last that sets a field decides it.
type Options struct {
	// TTL is how long a conversation outlives its last use: 72 hours.
	TTL time.Duration
	// Timeout is how long a call waits for a Redis that answers nothing: 250 ms.
	Timeout time.Duration
	// MaxFacts bounds one conversation: 4,096.
	MaxFacts int
	// MaxMemory bounds the in-memory store, in bytes: 256 MiB.
	MaxMemory int
	// Keys encrypt all text in Redis. The first encrypts, and all decrypt.
	Keys [][32]byte
	// DecryptOnly keeps writing without encryption, for the time in which some replicas have no Keys yet.
	DecryptOnly bool
	// Logger hears when Redis goes down and when it is back: slog.Default().
	Logger *slog.Logger
}

func withDefaults(options []Options) Options {
	o := Options{
		TTL: 72 * time.Hour, Timeout: 250 * time.Millisecond, MaxFacts: 4096, MaxMemory: 256 << 20,
		Logger: slog.Default(),
	}
	for _, given := range options {
		o.TTL, o.Timeout = cmp.Or(given.TTL, o.TTL), cmp.Or(given.Timeout, o.Timeout)
		o.MaxFacts, o.MaxMemory = cmp.Or(given.MaxFacts, o.MaxFacts), cmp.Or(given.MaxMemory, o.MaxMemory)
		o.DecryptOnly, o.Logger = given.DecryptOnly || o.DecryptOnly, cmp.Or(given.Logger, o.Logger)
		if len(given.Keys) > 0 {
			o.Keys = given.Keys
		}
	}
	return o
}
