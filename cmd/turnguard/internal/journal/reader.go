package journal

import (
	"context"
	"slices"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/session"
)

// Query names a request or a conversation.
type Query struct {
	ID string
	// Tenant, if set, leaves other tenants' conversations out.
	Tenant string
}

func (q Query) admits(key fact.Key) bool { return q.Tenant == "" || q.Tenant == key.Tenant }

// Reader answers questions from facts and journals, which may share a store.
type Reader struct {
	Facts, Journals session.Store
	// Totals is set where the stores are this process's memory. It then holds
	// the counts, marks and request ids, so that events cannot push them out.
	Totals session.Store
	// local is nil outside a replica.
	local *local
}

func (r Reader) totals() session.Store {
	if r.Totals != nil {
		return r.Totals
	}
	return r.Journals
}

// Record is all that the stores have on one conversation.
type Record struct {
	Key    fact.Key
	Events []Entry
	Facts  []fact.Fact
	// Earlier is set if Key is an id that the conversation asked for had before.
	Earlier bool
	// Unreadable is set if the facts are damaged, or in another format. They can still be forgotten.
	Unreadable error
}

// Found is what an id leads to.
type Found struct {
	Records []Record
	// Request is set if the id is known to be a request's, and then Home is its conversation.
	// That is the zero Key if nothing is stored under it, and this replica has not served it lately.
	Request bool
	Home    fact.Key
}

// Find returns the conversations to which q.ID may refer. It changes nothing, not even a TTL.
func (r Reader) Find(ctx context.Context, q Query) (*Found, error) {
	request, err := r.request(ctx, q)
	if err != nil {
		return nil, err
	}
	found, keys := &Found{Request: request.known, Home: request.key}, []fact.Key{request.key}
	if !request.known {
		if keys, err = r.conversations(ctx, q); err != nil {
			return nil, err
		}
	}
	for _, key := range keys {
		if err := r.addRecords(ctx, found, key, request.earlier); err != nil {
			return nil, err
		}
	}
	if len(request.events) > 0 {
		// The conversation's journal may have let this request's events go.
		own := &found.Records[0]
		own.Events = slices.DeleteFunc(own.Events, func(e Entry) bool { return e.RequestID == q.ID })
		own.Events = append(own.Events, request.events...)
	}
	return found, nil
}

// addRecords adds the record of key, and those of the ids that its conversation had before.
func (r Reader) addRecords(ctx context.Context, found *Found, key fact.Key, earlier []fact.Key) error {
	index, err := r.index(ctx, key)
	if err != nil {
		return err
	}
	for i, k := range distinct(slices.Concat([]fact.Key{key}, earlier, index.origin().Earlier)) {
		record, err := r.load(ctx, k)
		if err != nil {
			return err
		}
		record.Earlier = i > 0
		found.Records = append(found.Records, record)
	}
	return nil
}

// distinct keeps the first of each value.
func distinct[T comparable](all []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(all, func(v T) bool {
		again := seen[v]
		seen[v] = true
		return again
	})
}

// conversations finds those that are called q.ID, or in which a request of that id made a fact.
func (r Reader) conversations(ctx context.Context, q Query) ([]fact.Key, error) {
	keys, err := r.called(ctx, q)
	if err != nil || len(keys) > 0 {
		return keys, err
	}
	// Reads renew facts but not journals, so a long conversation outlives its events and its index.
	err = r.Facts.Walk(ctx, func(item archive.Item) {
		if madeBy(item.Facts, q.ID) || item.Key.Conversation == q.ID {
			keys = append(keys, item.Owner())
		}
	})
	return distinct(keys), err
}

func madeBy(facts []fact.Fact, request string) bool {
	return slices.ContainsFunc(facts, func(f fact.Fact) bool { return f.RequestID == request })
}

// called returns the conversations that the journals know as q.ID.
func (r Reader) called(ctx context.Context, q Query) (keys []fact.Key, err error) {
	if q.Tenant != "" {
		return []fact.Key{{Tenant: q.Tenant, Conversation: q.ID}}, nil
	}
	tenants, err := read[string](ctx, r.Journals, tenantsJournal(q.ID))
	if err != nil {
		return nil, err
	}
	indexed, err := read[archive.Indexed](ctx, r.Journals, archive.IndexOf(q.ID))
	for _, entry := range indexed {
		tenants = append(tenants, entry.Tenant)
	}
	for _, tenant := range distinct(tenants) {
		keys = append(keys, fact.Key{Tenant: tenant, Conversation: q.ID})
	}
	return keys, err
}

func (r Reader) load(ctx context.Context, key fact.Key) (record Record, err error) {
	record.Key = key
	if key.Conversation == "" {
		return record, nil
	}
	if record.Events, err = r.events(ctx, conversationJournal(key)); err != nil {
		return record, err
	}
	record.Facts, err = r.Facts.Peek(ctx, key)
	if archive.Unreadable(err) {
		record.Unreadable, err = err, nil
	}
	return record, err
}

// events reads a journal of events, with what this replica still has of any that were redacted.
func (r Reader) events(ctx context.Context, journal string) ([]Entry, error) {
	events, err := read[Entry](ctx, r.Journals, journal)
	for i, e := range events {
		events[i] = r.local.whole(e)
	}
	return events, err
}
