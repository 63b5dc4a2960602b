package journal

import (
	"context"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
)

// A request on which no guard acted has no journal of its own. Its id is kept beside its
// conversation's tag in one of a few shared lists, which bounds what clean traffic can store.
const (
	saveRequestsEvery = 2 * time.Second
	requestLists      = 64
	keepRequests      = 4096
	// keepRequestsInMemory takes the place of keepRequests without Redis.
	keepRequestsInMemory = 256
	maxUnsavedRequests   = 1 << 16
	// noteOriginEvery keeps a conversation's origin in its index for as long as guards act in it.
	noteOriginEvery = 10 * time.Minute
)

// Finished is a request that has had its response.
type Finished struct {
	ID     string
	Status int
	Key    fact.Key
	Origin fact.Origin
	// Guarded says that a guard has acted in its conversation.
	Guarded bool
	// Watched asks that its id lead to its conversation even if none has.
	Watched bool
}

// requestsJournal names the list for a request. Conversations in which a guard has acted
// have lists of their own, so that clean traffic cannot push their requests out.
func requestsJournal(id string, guarded bool) string {
	kind := "requests:"
	if guarded {
		kind = "guarded-requests:"
	}
	return v2 + kind + strconv.Itoa(int(crc32.ChecksumIEEE([]byte(id))%requestLists))
}

// Finish notes how a request ended, and lets its id lead to its conversation. It never waits for the store.
func (j *Journal) Finish(request Finished) {
	l := j.local
	if last, ok := l.open.Peek(request.ID); ok {
		l.open.Remove(request.ID)
		request.Guarded = request.Guarded || last.Kind != audit.Unguarded
		j.noteStatus(last, request.Status)
	}
	if request.Key.Conversation == "" || !request.Guarded && !request.Watched {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.requests) < maxUnsavedRequests {
		l.requests = append(l.requests, request)
	}
}

// noteStatus records what the runtime got where a guard stepped in, and the reply was still upstream's own.
func (j *Journal) noteStatus(last *audit.Event, status int) {
	if last.Kind == audit.Sent || last.Kind == audit.Unguarded || last.InShadow() {
		return
	}
	j.queue.Put(&audit.Event{
		Time: time.Now().UTC(), Kind: audit.Sent, Got: &audit.Got{Status: status}, RequestID: last.RequestID,
		Tenant: last.Tenant, Conversation: last.Conversation, Policy: last.Policy, Mode: last.Mode,
	})
}

// saveRequests writes the requests that have been noted. If the store fails, they are lost.
func (r Reader) saveRequests() {
	l := r.local
	if l == nil {
		return
	}
	l.saving.Lock()
	defer l.saving.Unlock()
	l.mu.Lock()
	requests := l.requests
	l.requests = nil
	l.mu.Unlock()

	lists, origins := entries{}, entries{}
	for _, request := range requests {
		tag, list := tagOf(request.Key), requestsJournal(request.ID, request.Guarded)
		l.conversations.Add(tag, request.Key)
		line := request.ID + " " + tag
		for _, key := range request.Origin.Earlier {
			line += " " + tagOf(key)
		}
		lists[list] = append(lists[list], []byte(line))
		noted, _ := l.origins.Peek(tag)
		if origin := request.Origin; request.Guarded && (origin.Derived || len(origin.Earlier) > 0) &&
			time.Since(noted) > noteOriginEvery {
			l.origins.Add(tag, time.Now())
			entry := archive.Indexed{Tenant: request.Key.Tenant, Origin: &request.Origin}
			origins.add(archive.IndexOf(request.Key.Conversation), entry)
		}
	}
	if len(origins) > 0 && r.Journals.Append(context.Background(), origins, archive.KeepIndex) != nil {
		l.origins.Purge()
	}
	keep := keepRequests
	if r.Totals != nil {
		keep = keepRequestsInMemory
	}
	_ = r.totals().Append(context.Background(), lists, keep) // the store counts its own errors
}

// request is what is known of an id that may be a request's.
type request struct {
	known  bool
	events []Entry
	// key is its conversation's. Where nothing is stored under that, only a replica that served it knows it.
	key     fact.Key
	earlier []fact.Key
}

// request looks an id up in the three places that name requests: events, writes and the shared lists.
func (r Reader) request(ctx context.Context, q Query) (found request, err error) {
	if found, err = r.listed(ctx, q.ID); err != nil {
		return found, err
	}
	if found.events, err = r.events(ctx, requestJournal(q.ID)); err != nil {
		return found, err
	}
	if n := len(found.events); n > 0 {
		found.known, found.key = true, keyOf(&found.events[n-1].Event)
	}
	if found.key.Conversation == "" {
		wrote, err := read[fact.Key](ctx, r.Journals, archive.WritesPrefix+q.ID)
		if err != nil {
			return found, err
		}
		if len(wrote) > 0 {
			found.known, found.key = true, wrote[0]
		}
	}
	if found.key.Tenant != "" && !q.admits(found.key) {
		return request{}, nil
	}
	found.earlier = slices.DeleteFunc(found.earlier, func(key fact.Key) bool { return !q.admits(key) })
	return found, nil
}

// listed finds a request in the shared lists.
func (r Reader) listed(ctx context.Context, id string) (request, error) {
	r.saveRequests()
	for _, guarded := range []bool{true, false} {
		lines, err := r.totals().Journal(ctx, requestsJournal(id, guarded))
		if err != nil {
			return request{}, err
		}
		for _, line := range slices.Backward(lines) {
			if tags, ok := strings.CutPrefix(string(line), id+" "); ok {
				return r.withTags(ctx, strings.Fields(tags))
			}
		}
	}
	return request{}, nil
}

// withTags reads the tag of a request's conversation, and those of its earlier ids.
func (r Reader) withTags(ctx context.Context, tags []string) (request, error) {
	found := request{known: true}
	for i, tag := range tags {
		switch key, err := r.tagged(ctx, tag); {
		case err != nil:
			return request{}, err
		case i == 0:
			found.key = key
		case key.Conversation != "":
			found.earlier = append(found.earlier, key)
		}
	}
	return found, nil
}

func (r Reader) tagged(ctx context.Context, tag string) (key fact.Key, err error) {
	keys, err := read[fact.Key](ctx, r.Journals, tagJournal(tag))
	if len(keys) > 0 {
		return keys[0], nil
	}
	if r.local != nil {
		key, _ = r.local.conversations.Peek(tag)
	}
	return key, err
}
