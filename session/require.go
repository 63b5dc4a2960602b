package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// encryptedMark names the journal whose one entry says that no conversation was left unencrypted.
// The entry is itself encrypted, so it takes a key to write it.
const encryptedMark = "v3:encrypted"

// RequireEncryption makes a Redis store that encrypts ignore unencrypted facts, which anybody who can write to
// Redis could have made up. The first replica to get here encrypts those from before there were keys.
//
// It runs until ctx ends, to tell the replicas that start later. For any other store it returns at once.
func RequireEncryption(ctx context.Context, store Store) {
	r, ok := store.(*redisStore)
	if !ok || !r.encrypts() {
		return
	}
	for {
		pause := min(r.opts.TTL/3, time.Minute)
		if r.requireEncryption(ctx) != nil {
			pause = time.Second // the breaker has logged it
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (r *redisStore) requireEncryption(ctx context.Context) error {
	if !r.encryptedOnly.Load() {
		marks, err := r.lines(ctx, encryptedMark)
		if err != nil && !archive.Unreadable(err) {
			return err
		}
		if !slices.ContainsFunc(marks, func(l line) bool { return l.name == sealedJournalName(encryptedMark) }) {
			if err := r.encryptAll(ctx); err != nil {
				return err
			}
		}
		r.encryptedOnly.Store(true)
	}
	return r.Append(ctx, map[string][][]byte{encryptedMark: {[]byte("{}")}}, 1)
}

func (r *redisStore) encryptAll(ctx context.Context) error {
	var failure error
	err := r.Walk(ctx, func(item archive.Item) {
		if item.Encrypted || len(item.Facts) == 0 || failure != nil {
			return
		}
		// One conversation that cannot be moved must not keep all others open to forgery.
		if err := r.encrypt(ctx, item); !archive.Unreadable(err) && !errors.Is(err, fact.ErrTooMany) {
			failure = err
		}
	})
	return errors.Join(err, failure)
}

// encrypt moves a conversation to its encrypted name. It writes before it deletes, so a reader finds one or both.
func (r *redisStore) encrypt(ctx context.Context, item archive.Item) error {
	plain, sealed, err := r.peek(ctx, item.Key)
	if err != nil {
		return err
	}
	newer := map[string]bool{}
	for i := range sealed.facts {
		newer[sealed.facts[i].Field()] = true
	}
	missing := slices.DeleteFunc(plain.facts, func(f fact.Fact) bool { return newer[f.Field()] })
	if err := r.add(ctx, item.Key, missing, true); err != nil {
		return err
	}
	_, err = r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		if len(newer) == 0 && item.TTL > 0 { // being moved is no reason to be kept longer
			pipe.PExpire(ctx, sealedName(item.Key), item.TTL)
		}
		pipe.Del(ctx, item.Name)
	})
	return err
}
