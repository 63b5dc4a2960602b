package session

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/turnguard/turnguard/internal/archive"
)

const (
	// ARGV: minus the number to keep, TTL, then entries.
	appendScript = `
for i = 3, #ARGV do redis.call('RPUSH', KEYS[1], ARGV[i]) end
redis.call('LTRIM', KEYS[1], ARGV[1], -1)
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`

	// ARGV: the entries to remove. LREM would take a pass for each, and one more command in the ACL.
	pruneScript = `
local drop, ttl, entries = {}, redis.call('PTTL', KEYS[1]), redis.call('LRANGE', KEYS[1], 0, -1)
for _, entry in ipairs(ARGV) do drop[entry] = true end
redis.call('DEL', KEYS[1])
for _, entry in ipairs(entries) do
  if not drop[entry] then redis.call('RPUSH', KEYS[1], entry) end
end
if ttl >= 0 then redis.call('PEXPIRE', KEYS[1], ttl) end
return 0`

	// entryField stands for the field that a list's entries do not have.
	entryField = "entry"
)

// sealEntry puts the journal's name, which the Redis key hides, in front of the entry.
func sealEntry(b *box, journal string, entry []byte) []byte {
	length := binary.BigEndian.AppendUint32(nil, uint32(len(journal)))
	return b.seal(entryField, slices.Concat(length, []byte(journal), entry))
}

func openEntry(b *box, value string) (journal string, entry []byte, stale bool, err error) {
	plain, stale, err := b.open(entryField, []byte(value))
	if err != nil {
		return "", nil, false, err
	}
	length, rest := binary.BigEndian.Uint32(plain), plain[4:]
	return string(rest[:length]), rest[length:], stale, nil
}

func (r *redisStore) Append(ctx context.Context, entries map[string][][]byte, keep int) error {
	_, err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) { r.queueEntries(ctx, pipe, entries, keep) })
	return err
}

func (r *redisStore) queueEntries(ctx context.Context, pipe redis.Pipeliner, entries map[string][][]byte, keep int) {
	for journal, lines := range entries {
		lines = lines[max(0, len(lines)-max(0, keep)):]
		if len(lines) > 0 {
			name, values := r.encodeEntries(journal, lines)
			pipe.Eval(ctx, appendScript, []string{name}, append([]any{-keep, millis(r.opts.TTL)}, values...)...)
		}
	}
}

func (r *redisStore) Indexes() bool { return true }

// evalIndexed runs a script that writes, and returns its number. The entries by which erasure will find
// what it wrote go in the same round trip. They may lie on a Cluster node that is down, and that must not
// fail the write: erasure searches for a conversation with facts that its index lacks.
func (r *redisStore) evalIndexed(
	ctx context.Context, index map[string][][]byte, script string, keys []string, args ...any,
) (int, error) {
	var cmd *redis.Cmd
	sent, err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		r.queueEntries(ctx, pipe, index, archive.KeepIndex)
		cmd = pipe.Eval(ctx, script, keys, args...)
	})
	if err != nil && (sent == nil || cmd.Val() == nil) {
		return 0, err
	}
	return cmd.Int()
}

func (r *redisStore) encodeEntries(journal string, entries [][]byte) (name string, values []any) {
	if !r.encrypts() {
		for _, entry := range entries {
			values = append(values, entry)
		}
		return journalPrefix + journal, values
	}
	b := r.box(sealedJournalName(journal))
	for _, entry := range entries {
		values = append(values, sealEntry(b, journal, entry))
	}
	return b.name, values
}

// line is a journal's entry, and the value that stands for it in the list called name.
type line struct {
	name, value string
	entry       []byte
}

// lines returns a journal's plain entries and then its encrypted ones. A journal in use can outlast
// the key of its oldest entries, so those that do not open are an error only if none does.
func (r *redisStore) lines(ctx context.Context, journal string) ([]line, error) {
	var plain, sealed *redis.StringSliceCmd
	b := r.box(sealedJournalName(journal))
	_, err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		plain, sealed = pipe.LRange(ctx, journalPrefix+journal, 0, -1), pipe.LRange(ctx, b.name, 0, -1)
	})
	if err != nil {
		return nil, err
	}
	var lines []line
	for _, value := range plain.Val() {
		lines = append(lines, line{journalPrefix + journal, value, []byte(value)})
	}
	for _, value := range sealed.Val() {
		var entry []byte
		_, entry, _, err = openEntry(b, value)
		if err == nil {
			lines = append(lines, line{b.name, value, entry})
		}
	}
	if len(lines) > len(plain.Val()) {
		return lines, nil
	}
	return lines, err
}

func (r *redisStore) Journal(ctx context.Context, name string) ([][]byte, error) {
	lines, err := r.lines(ctx, name)
	var entries [][]byte
	for _, l := range lines {
		entries = append(entries, l.entry)
	}
	return entries, err
}

func (r *redisStore) Prune(ctx context.Context, name string, drop func(entry []byte) bool) error {
	lines, err := r.lines(ctx, name)
	if err != nil {
		return err
	}
	dropped := map[string][]any{}
	for _, l := range lines {
		if drop(l.entry) {
			dropped[l.name] = append(dropped[l.name], l.value)
		}
	}
	_, err = r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for list, values := range dropped {
			pipe.Eval(ctx, pruneScript, []string{list}, values...)
		}
	})
	return err
}
