package conversation

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
)

// Store is one request's access to the store. After one failure it does not wait for it again.
type Store struct {
	// Context is the request's.
	Context context.Context
	Main    fact.Store
	// Spare keeps the counters while Main is down, so that hidden calls stay bounded. It may be nil.
	Spare fact.Store
	// Pending holds, by key, a channel that closes once a write made in the background is done. All requests share it.
	Pending   *sync.Map
	RequestID string
	// Report is told why traffic goes unguarded.
	Report func(reason audit.Reason, detail string)

	down bool
}

// Down reports whether the store has failed this request.
func (s *Store) Down() bool { return s.down }

// recall returns the facts under each key.
func (s *Store) recall(keys ...fact.Key) [][]fact.Fact {
	if len(keys) == 0 {
		return nil
	}
	lists, err := s.Main.Recall(s.Context, keys...)
	if err != nil {
		s.failed(err)
	}
	return append(lists, make([][]fact.Fact, len(keys)-len(lists))...)
}

func (s *Store) add(key fact.Key, facts ...fact.Fact) bool {
	if len(facts) == 0 || s.down {
		return len(facts) == 0
	}
	err := s.Main.Add(s.Context, key, s.stamp(facts))
	if err != nil {
		s.failed(err)
	}
	return err == nil
}

func (s *Store) stamp(facts []fact.Fact) []fact.Fact {
	for i := range facts {
		facts[i].RequestID, facts[i].Time = s.RequestID, time.Now().Unix()
	}
	return facts
}

func (s *Store) failed(err error) {
	first := !s.down
	s.down = true
	switch {
	case !first || s.Context.Err() != nil: // the client has left
	case errors.Is(err, fact.ErrTooMany):
		s.Report(audit.TooManyFacts, err.Error())
	default:
		s.Report(audit.StoreError, err.Error())
	}
}

// counters is where limits are counted: on this replica alone while the store is down.
func (s *Store) counters() fact.Store {
	if s.down && s.Spare != nil {
		return s.Spare
	}
	return s.Main
}

// count adds n to a counter. One that cannot be kept reads as over any limit.
func (s *Store) count(name string, n int, window time.Duration) int {
	value, err := s.counters().Count(s.Context, name, n, window)
	if err != nil && !s.down {
		s.failed(err)
		return s.count(name, n, window)
	}
	if err != nil {
		return math.MaxInt
	}
	return value
}

// noted reports whether any of names has been noted. While the store is down, only this replica's notes count.
func (s *Store) noted(names []string, shared bool) bool {
	found, err := s.Main.Noted(s.Context, names, shared && !s.down)
	if err != nil {
		s.failed(err)
	}
	return found
}

// A write is facts for one key.
type write struct {
	key   fact.Key
	facts []fact.Fact
}

// addLater makes writes in the background, in order. A request that needs them may await it.
func (s *Store) addLater(writes []write) {
	if s.down {
		return
	}
	done := make(chan struct{})
	store, pending, ctx := s.Main, s.Pending, context.WithoutCancel(s.Context)
	for _, w := range writes {
		s.stamp(w.facts)
		pending.Store(w.key, done)
	}
	go func() {
		defer close(done)
		for _, w := range writes {
			// The request that misses these facts is counted as unguarded.
			_ = store.Add(ctx, w.key, w.facts)
			pending.CompareAndDelete(w.key, done)
		}
	}()
}

// await gives a background write to key a moment, since a runtime can be quicker than it.
func (s *Store) await(key fact.Key) {
	const moment = 50 * time.Millisecond
	if done, ok := s.Pending.Load(key); ok {
		select {
		case <-done.(chan struct{}):
		case <-time.After(moment):
		}
	}
}

// addAll makes writes in order, and reports whether it could make them all.
func (s *Store) addAll(writes []write) bool {
	return !slices.ContainsFunc(writes, func(w write) bool { return !s.add(w.key, w.facts...) })
}
