package journal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/session"
)

// erasure is the work for one tenant's digest. After an error, it may have removed a part.
type erasure struct {
	Reader
	gone Forgotten
	// unreached says what is known, or likely, to be left.
	unreached []error
}

// byID removes the conversation that q names, or the one to which the request that it names belongs.
func (e *erasure) byID(ctx context.Context, q Query) error {
	request, err := e.request(ctx, q)
	if err != nil {
		return err
	}
	if request.key.Conversation == "" && len(request.events) == 0 {
		if request.key, err = e.only(ctx, q); err != nil || request.key.Conversation == "" && len(request.earlier) == 0 {
			return err
		}
	}
	key := request.key
	e.gone.Tenant, e.gone.Conversation = key.Tenant, key.Conversation
	if key.Conversation == "" && len(request.events) > 0 {
		// The request went unguarded before its conversation was known.
		e.gone.Found, e.gone.Conversation, e.gone.Events = true, q.ID, len(request.events)
		return e.Journals.Reset(ctx, requestJournal(q.ID))
	}
	if err := e.withEarlierIDs(ctx, key, request.earlier); err != nil || q.Tenant != "" {
		return err
	}
	others, err := e.called(ctx, Query{ID: key.Conversation})
	for _, other := range others {
		e.unreached = append(e.unreached, fmt.Errorf(
			"tenant %s has a conversation with the same id, which is this one if the caller's key changed: "+
				"forget it with --tenant", other.Tenant))
	}
	return err
}

// only returns the one conversation that q can mean, or the zero Key if there is none.
func (e *erasure) only(ctx context.Context, q Query) (fact.Key, error) {
	keys, err := e.called(ctx, Query{ID: q.ID})
	if err != nil {
		return fact.Key{}, err
	}
	keys = slices.DeleteFunc(keys, func(key fact.Key) bool { return !q.admits(key) })
	if len(keys) == 0 || !e.Facts.Indexes() {
		found, err := e.search(ctx, func(key fact.Key, facts []fact.Fact) bool {
			return q.admits(key) && (key.Conversation == q.ID || madeBy(facts, q.ID))
		})
		if err != nil {
			return fact.Key{}, err
		}
		keys = distinct(slices.AppendSeq(keys, maps.Keys(found.conversations)))
		if len(keys) == 0 {
			return fact.Key{}, found.lockedError()
		}
	}
	if len(keys) == 1 {
		return keys[0], nil
	}
	tenants := make([]string, len(keys))
	for i, key := range keys {
		tenants[i] = key.Tenant
	}
	slices.Sort(tenants)
	return fact.Key{}, fmt.Errorf("%w; choose with --tenant: %s", ErrAmbiguous, strings.Join(tenants, ", "))
}

// withEarlierIDs removes a conversation, and first what it left under the ids that it had before.
func (e *erasure) withEarlierIDs(ctx context.Context, key fact.Key, earlier []fact.Key) error {
	index, err := e.index(ctx, key)
	if err != nil {
		return err
	}
	origin := index.origin()
	e.gone.Derived = origin.Derived
	if origin.Resumed {
		e.unreached = append(e.unreached, errors.New("its history goes on from a summary or a window, "+
			"and what came before has an id that cannot be known: forget an earlier request, or use --tenant and --all"))
	}
	for _, k := range append(distinct(slices.Concat(earlier, origin.Earlier)), key) {
		if k.Conversation == "" {
			continue
		}
		left, err := e.gather(ctx, k, k == key)
		if err == nil {
			err = e.remove(ctx, k, left)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gather lists what a conversation has left. Expected says that there is reason to think that it left something.
func (e *erasure) gather(ctx context.Context, key fact.Key, expected bool) (*remains, error) {
	index, err := e.index(ctx, key)
	if err != nil {
		return nil, err
	}
	record, err := e.load(ctx, key)
	if err != nil {
		return nil, err
	}
	left := newRemains()
	if !e.Facts.Indexes() || !index.covers(&record) || expected && len(index.entries) == 0 {
		found, err := e.search(ctx, func(k fact.Key, _ []fact.Fact) bool { return k == key })
		if err != nil {
			return nil, err
		}
		left = found.of(key)
		left.counters, e.unreached = found.countersOf(key), append(e.unreached, found.lockedError())
	}
	left.addIndex(index)
	left.addFacts(key, record.Facts)
	e.gone.Found = e.gone.Found || record.Unreadable != nil || len(index.entries)+len(left.counters) > 0
	return left, nil //nolint:nilerr // what cannot be read is erased too
}

// tenant removes all that is stored of one tenant.
func (e *erasure) tenant(ctx context.Context, tenant string) error {
	if tenant == "" {
		return errors.New("no tenant is named")
	}
	found, err := e.search(ctx, func(key fact.Key, _ []fact.Fact) bool { return key.Tenant == tenant })
	if err != nil {
		return err
	}
	e.gone.Tenant, e.gone.Conversations = tenant, len(found.conversations)
	e.unreached = append(e.unreached, found.lockedError())
	e.local.forget(fact.Key{Tenant: tenant})
	counters := found.countersOf(fact.Key{Tenant: tenant})
	e.gone.Found = len(counters)+len(found.conversations) > 0
	if err := reset(ctx, e.Facts, counters); err != nil {
		return err
	}
	for key, left := range found.conversations {
		if err := e.remove(ctx, key, left); err != nil {
			return err
		}
	}
	for name := range counters { // another tenant may have written last to an index that lists one
		for index := range archive.IndexCounter(name) {
			found.indexes[index] = tenant
		}
	}
	for index, newest := range found.indexes {
		if newest == tenant {
			if err := e.Journals.Prune(ctx, index, ofTenant(tenant)); err != nil {
				return err
			}
		}
	}
	return nil
}

// remove takes last what leads to the rest, so that a second try finds what a first one left.
func (e *erasure) remove(ctx context.Context, key fact.Key, left *remains) error {
	e.local.forget(key)
	events, err := e.Journals.Journal(ctx, conversationJournal(key))
	if err != nil && !archive.Unreadable(err) {
		return err
	}
	if err := reset(ctx, e.Facts, left.counters); err != nil {
		return err
	}
	delete(left.keys, key)
	for _, k := range append(slices.Collect(maps.Keys(left.keys)), key) {
		facts, _ := e.Facts.Peek(ctx, k) // only to count them
		if err := e.Facts.Forget(ctx, k); err != nil {
			return err
		}
		e.gone.Facts += len(facts)
	}
	left.journals[conversationJournal(key)], left.journals[tagJournal(tagOf(key))] = true, true
	if err := reset(ctx, e.Journals, left.journals); err != nil {
		return err
	}
	e.gone.Events += len(events)
	e.gone.Found = e.gone.Found || e.gone.Facts+e.gone.Events > 0
	isTenant := func(entry []byte) bool { return bytes.Equal(entry, encode(key.Tenant)) }
	return cmp.Or(
		e.Journals.Prune(ctx, oldRecentJournal, func(entry []byte) bool { return keyIn(entry) == key }),
		e.Journals.Prune(ctx, tenantsJournal(key.Conversation), isTenant),
		e.Journals.Prune(ctx, archive.IndexOf(key.Conversation), ofTenant(key.Tenant)))
}

func ofTenant(tenant string) func(entry []byte) bool {
	return func(entry []byte) bool { return keyIn(entry).Tenant == tenant }
}

func reset(ctx context.Context, store session.Store, names map[string]bool) error {
	for name := range names {
		if err := store.Reset(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
