package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	failuresToOpen = 3
	probeEvery     = 200 * time.Millisecond
)

// breaker spares requests the wait for a server that is down. Unlike the usual
// half-open design it risks no request to find out that the server is back: it
// asks in the background.
type breaker struct {
	// life ends when the store is closed.
	life  context.Context
	probe func(context.Context) error
	log   *slog.Logger

	failures atomic.Int32
	// open holds the error that calls get, or nil while they are let through.
	open atomic.Pointer[error]
}

func (b *breaker) allow() error {
	if err := b.open.Load(); err != nil {
		return *err
	}
	return nil
}

func (b *breaker) report(err error) {
	if !isOutage(err) {
		b.failures.Store(0)
		return
	}
	if b.failures.Add(1) < failuresToOpen || b.life.Err() != nil {
		return
	}
	if down := fmt.Errorf("%w: %w", ErrDown, err); b.open.CompareAndSwap(nil, &down) {
		b.log.Warn("Redis is down; traffic that needs it goes unguarded", "error", err)
		go b.await()
	}
}

func (b *breaker) await() {
	for isOutage(b.probe(b.life)) {
		select {
		case <-b.life.Done():
			return
		case <-time.After(probeEvery):
		}
	}
	b.failures.Store(0)
	b.open.Store(nil)
	b.log.Info("Redis is back")
}

// isOutage is false for a command that Redis itself refused, such as a write
// when it is out of memory: the answer came at once, and reads still work.
func isOutage(err error) bool {
	var reply redis.Error
	return err != nil && (!errors.As(err, &reply) || redis.IsAuthError(err))
}
