package session

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

const (
	// ARGV: the version, the limit on fields, TTL, then fields and values.
	addScript = `
local key = KEYS[1]
local fields = redis.call('HLEN', key)
local version = tonumber(redis.call('HGET', key, 'v')) or 0
if fields > 0 and (version < 1 or version > tonumber(ARGV[1])) then return 1 end
local new = 0
for i = 4, #ARGV, 2 do new = new + 1 - redis.call('HEXISTS', key, ARGV[i]) end
if new > 0 and math.max(fields - 1, 0) + new > tonumber(ARGV[2]) then return 2 end
redis.call('HSET', key, 'v', ARGV[1])
for i = 4, #ARGV, 2 do redis.call('HSET', key, ARGV[i], ARGV[i + 1]) end
redis.call('PEXPIRE', key, ARGV[3])
return 0`
	// What addScript returns if it stores nothing.
	unknownVersion = 1
	full           = 2

	// ARGV: fields, each with its old and its new value. A value that has changed or gone is left alone.
	swapScript = `
for i = 1, #ARGV, 3 do
  if redis.call('HGET', KEYS[1], ARGV[i]) == ARGV[i + 1] then redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2]) end
end
return 0`
)

// hashes are the reads of one conversation. Either is nil if those facts were not asked for.
type hashes struct {
	plain, sealed *redis.MapStringStringCmd
	box           *box
}

func (r *redisStore) Recall(ctx context.Context, keys ...fact.Key) ([][]fact.Fact, error) {
	reads := make([]hashes, len(keys))
	sent, sendErr := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		read := func(name string) *redis.MapStringStringCmd {
			// The renewal comes first: go-redis drops a connection to a demoted primary only if its first reply says so.
			pipe.PExpire(ctx, name, r.opts.TTL)
			return pipe.HGetAll(ctx, name)
		}
		for i, key := range keys {
			if !r.encryptedOnly.Load() {
				reads[i].plain = read(plainName(key))
			}
			if len(r.secrets) > 0 {
				reads[i].box = r.box(sealedName(key))
				reads[i].sealed = read(reads[i].box.name)
			}
		}
	})
	all := make([][]fact.Fact, len(keys))
	var failure error
	for i, key := range keys {
		// Only the reads count: a server that refuses the renewal, as one with a full disk does, still gives the facts.
		err := sendErr
		if sent != nil {
			err = reads[i].err(sendErr)
		}
		if err == nil {
			all[i], err = r.accept(ctx, key, reads[i])
		} else {
			all[i] = r.seen.recall(key)
		}
		failure = cmp.Or(failure, err)
	}
	return all, failure
}

// err says why a read has no answer. A pipeline that never left has its error in sendErr alone.
func (h hashes) err(sendErr error) error {
	for _, read := range []*redis.MapStringStringCmd{h.plain, h.sealed} {
		switch {
		case read == nil:
		case read.Err() != nil:
			return classify(read.Err())
		case read.Val() == nil:
			return sendErr
		}
	}
	return nil
}

func (h hashes) decode() (plain, sealed contents, err error) {
	if h.plain != nil {
		plain, err = decodeHash(h.plain.Val(), nil)
	}
	if err == nil && h.sealed != nil {
		sealed, err = decodeHash(h.sealed.Val(), h.box)
	}
	if err != nil {
		return contents{}, contents{}, err
	}
	return plain, sealed, nil
}

// accept decodes what Recall read, and keeps it for an outage.
func (r *redisStore) accept(ctx context.Context, key fact.Key, h hashes) ([]fact.Fact, error) {
	plain, sealed, err := h.decode()
	facts := union(plain.facts, sealed.facts)
	r.seen.replace(key, facts, plain.size+sealed.size)
	if len(sealed.stale) > 0 {
		go r.reseal(context.WithoutCancel(ctx), h, sealed.stale)
	}
	return facts, err
}

// reseal moves values to the first key. Each request renews a conversation,
// so without this an old key could be needed for ever.
func (r *redisStore) reseal(ctx context.Context, h hashes, stale map[string][]byte) {
	var args []any
	for field, plain := range stale {
		args = append(args, field, h.sealed.Val()[field], h.box.seal(field, plain))
	}
	_, _ = r.eval(ctx, swapScript, []string{h.box.name}, args...) // the next Recall tries again
}

func (r *redisStore) Peek(ctx context.Context, key fact.Key) ([]fact.Fact, error) {
	plain, sealed, err := r.peek(ctx, key)
	return union(plain.facts, sealed.facts), err
}

// peek looks for encrypted facts even without keys, so that an operator is told that one is missing.
func (r *redisStore) peek(ctx context.Context, key fact.Key) (plain, sealed contents, err error) {
	h := hashes{box: r.box(sealedName(key))}
	_, err = r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		h.plain, h.sealed = pipe.HGetAll(ctx, plainName(key)), pipe.HGetAll(ctx, h.box.name)
	})
	if err != nil {
		return contents{}, contents{}, err
	}
	return h.decode()
}

// Add writes twice under DecryptOnly, for the replicas that have no keys yet and for those that require them.
func (r *redisStore) Add(ctx context.Context, key fact.Key, facts []fact.Fact) error {
	if !r.encrypts() {
		if err := r.add(ctx, key, facts, false); err != nil {
			return err
		}
	}
	if len(r.secrets) > 0 {
		if err := r.add(ctx, key, facts, true); err != nil {
			return err
		}
	}
	_ = r.seen.Add(ctx, key, facts) // what does not fit is still in Redis
	return nil
}

func (r *redisStore) add(ctx context.Context, key fact.Key, facts []fact.Fact, encrypted bool) error {
	if len(facts) == 0 {
		return nil
	}
	name, limit := plainName(key), r.opts.MaxFacts
	values := make(map[string][]byte, len(facts))
	for i := range facts {
		values[facts[i].Field()] = encodeFact(&facts[i])
	}
	if encrypted {
		name, limit = sealedName(key), limit+1 // for idField
		values = sealFields(r.box(name), key, values)
	}
	args := []any{fact.Version, limit, millis(r.opts.TTL)}
	for field, value := range values {
		args = append(args, field, value)
	}
	outcome, err := r.evalIndexed(ctx, archive.IndexFacts(key, facts), addScript, []string{name}, args...)
	switch {
	case err != nil:
		return err
	case outcome == unknownVersion:
		return archive.ErrUnknownVersion
	case outcome == full:
		return fmt.Errorf("%w: the limit is %d", fact.ErrTooMany, r.opts.MaxFacts)
	}
	return nil
}

// sealFields hides the fields' names too, since an anchor can be text.
func sealFields(b *box, key fact.Key, values map[string][]byte) map[string][]byte {
	sealed := map[string][]byte{idField: b.seal(idField, []byte(key.Conversation))}
	for field, value := range values {
		hidden := fact.Digest(key.Conversation, field)
		sealed[hidden] = b.seal(hidden, value)
	}
	return sealed
}

func (r *redisStore) Forget(ctx context.Context, key fact.Key) error {
	r.seen.replace(key, nil, 0)
	return r.remove(ctx, plainName(key), sealedName(key))
}
