package fact

import (
	"context"
	"errors"
	"time"
)

// ErrTooMany is a Store's error, wrapped, for a conversation that is full.
var ErrTooMany = errors.New("the conversation has too many facts")

// Key names one conversation of one tenant, or something that a Link fact points to.
type Key struct {
	// Tenant is a digest, never a credential. It is "" for a ticket, which any tenant may present.
	Tenant       string `json:"tenant"`
	Conversation string `json:"conversation"`
}

// Store is what the round loop needs of a store. Each method makes at most one
// round trip, under the store's own deadline, and copies what it keeps.
type Store interface {
	// Recall returns the facts under each key, oldest first, and renews their TTL. The caller
	// must not change them. With an error it still returns a list for each key: the facts that
	// this process last saw, so that an outage need not cost a held answer.
	Recall(ctx context.Context, keys ...Key) ([][]Fact, error)
	// Add stores all of facts or none. Each replaces any with the same Field.
	Add(ctx context.Context, key Key, facts []Fact) error
	// Count adds n to a counter and returns its value. The counter expires a
	// window after it was created; an n of 0 only reads.
	Count(ctx context.Context, name string, n int, window time.Duration) (int, error)
	// Reset removes a counter.
	Reset(ctx context.Context, name string) error
	// Note remembers a name for a while, and never waits. If it is shared, other replicas learn of it a moment later.
	Note(name string, shared bool)
	// Noted reports whether any of names is remembered: by this process or, if they are shared, by any.
	Noted(ctx context.Context, names []string, shared bool) (bool, error)
}
