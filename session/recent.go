package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"
)

const (
	// maxRecent bounds the names that a process remembers, and those that wait to be shared.
	maxRecent = 16 << 10
	// sharedFor is how long other replicas can find a name.
	sharedFor = time.Hour
	// sharePause lets names gather, so that a busy replica sends many in one round trip.
	// Whoever needs one has a whole call to a model to make first.
	sharePause = 100 * time.Millisecond
)

// recentNames is kept apart from a store's counters, which so many names would push out.
type recentNames = lru.Cache[string, struct{}]

func newRecentNames() *recentNames {
	names, _ := lru.New[string, struct{}](maxRecent) // only a size below one is an error
	return names
}

func (m *memoryStore) Note(name string, _ bool) { m.recent.Add(name, struct{}{}) }

func (m *memoryStore) Noted(_ context.Context, names []string, _ bool) (bool, error) {
	return slices.ContainsFunc(names, m.recent.Contains), nil
}

// unshared holds the names that Redis has yet to be sent.
type unshared struct {
	mu    sync.Mutex
	names []string
	// due is set while a write is under way, or planned.
	due bool
}

func (r *redisStore) Note(name string, shared bool) {
	if r.seen.Note(name, false); !shared {
		return
	}
	u := &r.unshared
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.names) < maxRecent {
		u.names = append(u.names, name)
	}
	if !u.due {
		u.due = true
		go r.share()
	}
}

// share writes the names that have gathered. If that fails, only this replica knows them.
func (r *redisStore) share() {
	u := &r.unshared
	u.mu.Lock()
	names := u.names
	u.names, u.due = nil, len(names) > 0
	u.mu.Unlock()
	if len(names) == 0 {
		return
	}
	_, _ = r.send(context.Background(), func(ctx context.Context, pipe redis.Pipeliner) {
		for _, name := range names {
			pipe.Eval(ctx, noteScript, []string{counterPrefix + name}, millis(sharedFor))
		}
	})
	time.AfterFunc(sharePause, r.share)
}

// ARGV: the TTL.
const noteScript = `redis.call('INCRBY', KEYS[1], 1) return redis.call('PEXPIRE', KEYS[1], ARGV[1])`

func (r *redisStore) Noted(ctx context.Context, names []string, shared bool) (bool, error) {
	if found, _ := r.seen.Noted(ctx, names, false); found || !shared || len(names) == 0 {
		return found, nil
	}
	cmds, err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for _, name := range names {
			pipe.Get(ctx, counterPrefix+name)
		}
	})
	if err != nil && !errors.Is(err, redis.Nil) {
		return false, err
	}
	return slices.ContainsFunc(cmds, func(cmd redis.Cmder) bool { return cmd.Err() == nil }), nil
}
