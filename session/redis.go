package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/turnguard/turnguard/internal/archive"
)

// The bounds on what a replica keeps of the conversations that it has served.
const (
	seenFor    = 10 * time.Minute
	seenMemory = 16 << 20
)

// redisStore sends its scripts whole. Writes are rare, and this way a restart
// or a failover, which empties the script cache, costs no second round trip.
// Out of memory, Redis refuses a script's first write or none.
type redisStore struct {
	opts    Options
	client  redis.UniversalClient
	secrets []secret
	// encryptedOnly is set once unencrypted facts are no longer read. See RequireEncryption.
	encryptedOnly atomic.Bool
	// seen stands in when Recall fails. Its facts are never read while Redis answers.
	seen     *memoryStore
	unshared unshared
}

// NewRedis returns a store that replicas share, on a server, a Sentinel group or a Cluster.
// It does not wait for Redis. While Redis is down, requests go on unguarded.
//
// The client stays the caller's, to use and to close. The store adds a hook to
// it, which acts on the store's own commands only.
func NewRedis(client redis.UniversalClient, options ...Options) Store {
	o := withDefaults(options)
	r := &redisStore{opts: o, client: client, secrets: newSecrets(o.Keys)}
	r.seen = newMemory(Options{TTL: min(o.TTL, seenFor), MaxMemory: min(o.MaxMemory, seenMemory), MaxFacts: o.MaxFacts})
	switch c := client.(type) {
	case *redis.Client:
		r.protect(c)
	case *redis.ClusterClient:
		c.OnNewNode(r.protect)
	}
	return r
}

func (r *redisStore) box(name string) *box { return &box{secrets: r.secrets, name: name} }

func (r *redisStore) encrypts() bool { return len(r.secrets) > 0 && !r.opts.DecryptOnly }

// send runs the commands that queue adds, in one round trip. Once begun, it ends by the store's
// timeout alone, so that a caller who leaves is never taken for a fault of Redis.
//
// It returns every command, each with its own error, or none if there was no time for them.
// Every command must be safe to run twice.
func (r *redisStore) send(ctx context.Context, queue func(context.Context, redis.Pipeliner)) ([]redis.Cmder, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &call{store: r}
	ctx, cancel := context.WithCancel(context.WithValue(context.WithoutCancel(ctx), callKey{}, c))
	defer cancel()
	pipe := r.client.Pipeline()
	queue(ctx, pipe)
	cmds, result := pipe.Cmds(), make(chan error, 1)
	go func() {
		c.begun.Store(true)
		result <- r.exec(ctx, pipe)
	}()
	answered, err := c.await(result, r.opts.Timeout)
	if !answered {
		return nil, classify(err)
	}
	return cmds, classify(err)
}

// exec tries again after a timeout of the client's own, until send gives up, and on another connection if one has
// gone stale. Each in the pool may have, so each may have to be used up.
func (r *redisStore) exec(ctx context.Context, pipe redis.Pipeliner) error {
	cmds, err := pipe.Exec(ctx)
	if err == nil {
		return nil
	}
	for left := idleConnections(r.client) + 1; ctx.Err() == nil && (timedOut(err) || left > 0 && isStale(err)); {
		if !timedOut(err) {
			left--
		}
		for _, cmd := range cmds {
			cmd.SetErr(nil)
			_ = pipe.Process(ctx, cmd) // it only queues
		}
		_, err = pipe.Exec(ctx)
	}
	return err
}

func idleConnections(client redis.UniversalClient) uint32 {
	stats := client.PoolStats()
	if stats.PipelineStats == nil {
		return stats.IdleConns
	}
	return stats.IdleConns + stats.PipelineStats.IdleConns
}

// isStale knows the errors for which go-redis drops a connection, and that the next one may not meet. Hosted
// servers close idle ones, which it cannot see under TLS. After a failover behind one name, open ones
// lead to a replica.
func isStale(err error) bool { return wasClosed(err) || redis.IsReadOnlyError(err) }

// timedOut leaves dials out, since go-redis repeats a failed dial's error without waiting.
func timedOut(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	return errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, redis.ErrPoolTimeout)
}

func wasClosed(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// eval runs one script, and returns its number.
func (r *redisStore) eval(ctx context.Context, script string, keys []string, args ...any) (int, error) {
	var cmd *redis.Cmd
	_, err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) { cmd = pipe.Eval(ctx, script, keys, args...) })
	if err != nil {
		return 0, err
	}
	return cmd.Int()
}

// remove sends one DEL for each name, since they may lie in different Cluster slots.
func (r *redisStore) remove(ctx context.Context, names ...string) error {
	_, err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for _, name := range names {
			pipe.Del(ctx, name)
		}
	})
	return err
}

func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case redis.HasErrorPrefix(err, "WRONGTYPE"):
		return fmt.Errorf("%w: its key has another type", archive.ErrUnknownVersion)
	}
	return fmt.Errorf("redis: %w", err)
}

// millis is never 0, with which PEXPIRE would delete the key.
func millis(d time.Duration) int64 { return max(1, d.Milliseconds()) }
