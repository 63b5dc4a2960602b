package session

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/turnguard/turnguard/internal/archive"
)

// KEYS: the counter, and a receipt for this one increment. ARGV: increment, window, the receipt's TTL.
const countScript = `
local first = redis.call('INCRBY', KEYS[2], 1) == 1
redis.call('PEXPIRE', KEYS[2], ARGV[3])
local n = redis.call('INCRBY', KEYS[1], first and ARGV[1] or 0)
if redis.call('PTTL', KEYS[1]) < 0 then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return n`

func (r *redisStore) Count(ctx context.Context, name string, n int, window time.Duration) (int, error) {
	counter := counterPrefix + name
	if n == 0 {
		return r.readCounter(ctx, counter)
	}
	// After a cut connection the script is sent again, by exec or by a Cluster client, and
	// must not count twice. The braces put the receipt in the counter's Cluster slot.
	receipt := counterPrefix + "{" + counter + "}:" + rand.Text()
	keys := []string{counter, receipt}
	lastRepeat := longestWait * r.opts.Timeout
	return r.evalIndexed(ctx, archive.IndexCounter(name), countScript, keys, n, millis(window), millis(lastRepeat))
}

func (r *redisStore) readCounter(ctx context.Context, counter string) (int, error) {
	var value *redis.StringCmd
	_, err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) { value = pipe.Get(ctx, counter) })
	switch {
	case errors.Is(err, redis.Nil):
		return 0, nil
	case err != nil:
		return 0, err
	}
	return value.Int()
}

func (r *redisStore) Reset(ctx context.Context, name string) error {
	return r.remove(ctx, counterPrefix+name, journalPrefix+name, sealedJournalName(name))
}
