package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/turnguard/turnguard/internal/archive"
)

const (
	failuresToOpen = 3
	probeEvery     = 200 * time.Millisecond
)

// breaker spares requests the wait for a node that is down. Each node has its
// own, so a Cluster's other nodes stay in use. Unlike the usual half-open design
// it risks no request to find out that the node is back: it asks in the background.
type breaker struct {
	store *redisStore
	node  *redis.Client
	log   *slog.Logger

	failures atomic.Int32
	// answered is when the node last answered a call, or nil.
	answered atomic.Pointer[time.Time]
	// open holds the error that calls get, or nil while they are let through.
	open atomic.Pointer[error]
}

func (r *redisStore) protect(node *redis.Client) {
	node.AddHook(&breaker{store: r, node: node, log: r.opts.Logger.With("redis", node.Options().Addr)})
}

func (b *breaker) DialHook(next redis.DialHook) redis.DialHook { return next }

// ProcessHook adds nothing, since the store sends only pipelines.
func (b *breaker) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

// ProcessPipelineHook leaves alone all but the store's own calls: pings, the commands of the client's owner,
// and a new connection's handshake.
func (b *breaker) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		c, _ := ctx.Value(callKey{}).(*call)
		if c == nil || c.store != b.store {
			return next(ctx, cmds)
		}
		if down := b.open.Load(); down != nil {
			for _, cmd := range cmds {
				cmd.SetErr(*down)
			}
			return *down
		}
		c.enter(b)
		defer c.leave(b)
		err := next(context.WithValue(ctx, callKey{}, nil), cmds)
		b.record(err)
		return err
	}
}

func (b *breaker) record(err error) {
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, redis.ErrClosed), wasClosed(err), timedOut(err):
		// None of these says that Redis is down. If it is, the next dial will, or the call's own wait.
	case isOutage(err):
		b.fail(err)
	default:
		b.failures.Store(0)
		b.answered.Store(new(time.Now()))
	}
}

func (b *breaker) answeredSince(then time.Time) bool {
	last := b.answered.Load()
	return last != nil && !last.Before(then)
}

func (b *breaker) fail(err error) {
	if b.failures.Add(1) < failuresToOpen {
		return
	}
	// The cause is not wrapped, or a Cluster client would take it for one to retry.
	down := fmt.Errorf("%w: %s", archive.ErrDown, err.Error())
	if b.open.CompareAndSwap(nil, &down) {
		b.log.Warn("Redis is down; traffic that needs it goes unguarded", "error", err)
		go b.await()
	}
}

// await closes the breaker once the node answers. It also ends with the client.
func (b *breaker) await() {
	for {
		ctx, cancel := context.WithTimeout(context.Background(), b.node.Options().DialTimeout)
		err := b.node.Ping(ctx).Err()
		cancel()
		if errors.Is(err, redis.ErrClosed) {
			return
		}
		if !isOutage(err) {
			break
		}
		time.Sleep(probeEvery)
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
