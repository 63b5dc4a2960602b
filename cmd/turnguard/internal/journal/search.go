package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// search is what a walk of the stores found. Only a whole tenant, or what no index lists, needs one.
type search struct {
	conversations map[fact.Key]*remains
	// counters and indexes are every tenant's. An index is given with the tenant of its newest entry.
	counters []string
	indexes  map[string]string
	// locked counts what is encrypted with a missing key, and so may be anybody's.
	locked int
}

// search walks the stores for the conversations that wanted picks, by their key or by some of their facts.
func (r Reader) search(ctx context.Context, wanted func(fact.Key, []fact.Fact) bool) (*search, error) {
	s := &search{conversations: map[fact.Key]*remains{}, indexes: map[string]string{}}
	visit := func(item archive.Item) {
		owner, owned := ownerOf(&item)
		switch {
		case item.Counter != "":
			s.counters = append(s.counters, item.Counter)
		case errors.Is(item.Err, archive.ErrNoKey) && item.Key.Conversation == "":
			s.locked++
		case strings.HasPrefix(item.Journal, archive.IndexPrefix):
			s.indexes[item.Journal] = keyIn(item.Newest).Tenant
		case !owned || !wanted(owner, item.Facts):
		case item.Journal != "":
			s.of(owner).journals[item.Journal] = true
		default:
			s.of(owner).addFacts(item.Key, item.Facts)
		}
	}
	err := r.Facts.Walk(ctx, visit)
	if err == nil && r.Journals != r.Facts {
		err = r.Journals.Walk(ctx, visit)
	}
	if err != nil {
		return nil, fmt.Errorf("searching for what no index lists: %w", err)
	}
	return s, nil
}

func (s *search) of(key fact.Key) *remains {
	if s.conversations[key] == nil {
		s.conversations[key] = newRemains()
	}
	return s.conversations[key]
}

// countersOf returns the counters of a conversation or, with no Conversation, of a tenant.
func (s *search) countersOf(key fact.Key) map[string]bool {
	counters := map[string]bool{}
	for _, name := range s.counters {
		tenant, conversation := archive.CounterOwner(name)
		if tenant == key.Tenant && (key.Conversation == "" || conversation == fact.Digest(key.Conversation)) {
			counters[name] = true
		}
	}
	return counters
}

func (s *search) lockedError() error {
	if s.locked == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be searched: %w", english.Plural(s.locked, "Redis key", ""), archive.ErrNoKey)
}

// ownerOf returns the conversation that item belongs to, unless all share it.
func ownerOf(item *archive.Item) (owner fact.Key, owned bool) {
	if item.Journal == "" {
		return item.Owner(), item.Key != fact.Key{}
	}
	for _, prefix := range []string{requestJournal(""), v1 + "conversation:", tagJournal(""), archive.WritesPrefix} {
		if strings.HasPrefix(item.Journal, prefix) {
			return keyIn(item.Newest), true
		}
	}
	return owner, false
}

// keyIn reads an event, a key or an index's entry, which name their owner in the same way. A damaged one names none.
func keyIn(entry []byte) (key fact.Key) {
	_ = json.Unmarshal(entry, &key)
	return key
}
