// Package archive describes all that a store holds. The round loop needs only
// a fact.Store; the rest is for operators, who explain, check and erase.
package archive

import (
	"context"
	"errors"
	"time"

	"github.com/turnguard/turnguard/internal/fact"
)

// Errors that a Store returns, wrapped.
var (
	ErrUnknownVersion = errors.New("the conversation was stored in an unknown format")
	ErrDamaged        = errors.New("the store holds a value that cannot be read")
	ErrNoKey          = errors.New("the store holds a value that is encrypted with a key that is not in session.keys")
	// ErrDown comes at once, with no round trip, while Redis is known to be down.
	ErrDown = errors.New("the store is down")
)

// Unreadable reports whether err is about what is stored, and not about reaching the store.
func Unreadable(err error) bool {
	return errors.Is(err, ErrUnknownVersion) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNoKey)
}

// Store holds conversations, counters and journals. Its Reset removes a journal as well as a counter.
type Store interface {
	fact.Store
	Journals

	// Peek returns a conversation's facts, and does not renew their TTL.
	Peek(ctx context.Context, key fact.Key) ([]fact.Fact, error)
	// Forget removes a conversation's facts.
	Forget(ctx context.Context, key fact.Key) error
	// Indexes reports whether Add and Count write to the index of the conversation that they are for.
	Indexes() bool
	// Walk visits everything stored, and changes nothing. An item may come up twice.
	Walk(ctx context.Context, visit func(Item)) error
}

// Journals are named lists of opaque entries. A write that was repeated may have landed twice.
type Journals interface {
	// Append adds entries to each named journal, which keeps its newest entries for the TTL.
	Append(ctx context.Context, entries map[string][][]byte, keep int) error
	// Journal returns a journal's entries, oldest first.
	Journal(ctx context.Context, name string) ([][]byte, error)
	// Prune removes the entries of a journal that drop picks.
	Prune(ctx context.Context, name string, drop func(entry []byte) bool) error
}

// Item describes one conversation, counter or journal that Walk found.
type Item struct {
	// Name is the key as the store itself names it.
	Name string
	// TTL is negative if it never expires.
	TTL       time.Duration
	Encrypted bool
	// OldKey is set if a part of it needs another key than the first.
	OldKey bool
	// Err says why it could not be read.
	Err error

	// Key, Version and Facts are set for a conversation. If its key is missing, only Key.Tenant is known.
	Key     fact.Key
	Version int
	Facts   []fact.Fact
	// Counter is a counter's name.
	Counter string
	// Journal is a journal's name, and Newest its last entry.
	Journal string
	Newest  []byte
}

// Owner returns the conversation that left these facts. That is Key, unless they are a ticket or a provider's replies.
func (i *Item) Owner() fact.Key {
	for _, f := range i.Facts {
		switch {
		case f.Kind == fact.Ticket && f.Home != nil:
			return *f.Home
		case f.Prior != nil && f.Prior.Conversation != "":
			return fact.Key{Tenant: i.Key.Tenant, Conversation: f.Prior.Conversation}
		}
	}
	return i.Key
}
