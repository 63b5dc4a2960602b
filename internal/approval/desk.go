package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// Desk is one request's side.
type Desk struct {
	Store             archive.Store
	Policy, RequestID string
	// Key is the request's conversation, and Opening the id that it had before its first result, if that was another.
	Key     fact.Key
	Opening string
	// Scope tells this conversation from strangers', while they may share its id.
	Scope string
	// Hidden are the turns that only the model has seen, oldest first. Where no user reads a notice, they hold the id.
	Hidden []string
}

// Call is what a request wants approved.
type Call struct {
	// Approval has the fields that describe the call, and its time limit.
	Approval
	// Digest covers all that must be the same for an approval to serve: the call, and the rule that stopped it.
	Digest string
	// Mentioned are the ids that the conversation has been told of.
	Mentioned []string
}

// ErrTooMany says that a conversation has used up its share of the queue.
var ErrTooMany = errors.New("this conversation has asked for too many approvals")

// An id starts with a digest of the call, so that one which a history mentions can be matched with a call.
const (
	digestLength, randomLength = 10, 6
	idLength                   = 3*digestLength + len("-") + randomLength
)

const maxPerHour = 30

// Open returns the call's approval, and makes one if it has none that is pending, approved or denied.
func (d *Desk) Open(ctx context.Context, c *Call) (a Approval, created bool, err error) {
	prefix := fact.Digest(d.Key.Tenant, c.Digest)[:digestLength]
	for _, texts := range [][]string{c.Mentioned, d.Hidden} {
		if id := newestID(texts, prefix); id != "" { // only the newest can stand
			if a, err := get(ctx, d.Store, id); err == nil && d.owns(&a, c) && a.stands() {
				return a, false, nil
			}
		}
	}
	slot := prefix + fact.Digest(d.Key.Tenant, c.Digest, d.Key.Conversation, d.Scope)[:2*digestLength]
	const tries, pause = 20, 50 * time.Millisecond
	for range tries {
		all, err := load(ctx, d.Store, slot)
		if err != nil {
			return a, false, err
		}
		if len(all) > 0 && all[len(all)-1].stands() {
			return all[len(all)-1], false, nil
		}
		a = d.draft(c, slot)
		n, err := count(ctx, d.Store, &a, fmt.Sprint("opening-", slot, "-", len(all)), turn)
		if err != nil {
			return a, false, err
		}
		if n == 1 {
			return a, true, d.create(ctx, &a)
		}
		time.Sleep(pause) // a retry of this request is making it
	}
	return a, false, errors.New("another request is storing the same approval")
}

// newestID returns the last id in texts that begins with prefix, or "".
func newestID(texts []string, prefix string) string {
	for _, text := range slices.Backward(texts) {
		if at := strings.LastIndex(text, prefix); at >= 0 {
			return text[at:min(len(text), at+idLength)]
		}
	}
	return ""
}

// owns reports whether a is this conversation's, and is for this very call and not only for one with its prefix.
func (d *Desk) owns(a *Approval, c *Call) bool {
	return a.Tenant == d.Key.Tenant && (a.Conversation == d.Key.Conversation || a.Conversation == d.Opening) &&
		a.Call == c.Call && a.Rule == c.Rule
}

// stands reports whether the same call gets this approval again, and no new one.
func (a *Approval) stands() bool { return a.Status != Used && time.Now().Before(a.Expires) }

func (d *Desk) draft(c *Call, slot string) Approval {
	a := c.Approval
	a.ID, a.Status, a.Created = slot+"-"+strings.ToLower(rand.Text()[:randomLength]), Pending, time.Now()
	a.Policy, a.Tenant, a.Conversation, a.RequestID = d.Policy, d.Key.Tenant, d.Key.Conversation, d.RequestID
	return a
}

// create lists the approval before it stores it, so that none can be pending and unseen.
func (d *Desk) create(ctx context.Context, a *Approval) error {
	// Once it has begun, it is finished even if the runtime hangs up, for its retry to find.
	ctx = context.WithoutCancel(ctx)
	switch n, err := count(ctx, d.Store, a, "approvals-"+fact.Digest(d.Scope), time.Hour); {
	case err != nil:
		return err
	case n > maxPerHour:
		return ErrTooMany
	}
	if err := d.Store.Append(ctx, map[string][][]byte{journal: {[]byte(slotOf(a.ID))}}, keep); err != nil {
		return err
	}
	return save(ctx, d.Store, a)
}

// waiting counts the requests of this process that wait. Past maxWaiting, a request does not.
var waiting atomic.Int32

const maxWaiting, pollEvery = 256, 250 * time.Millisecond

type drainKey struct{}

// WithDrain returns a context under which no request waits once draining is closed.
func WithDrain(ctx context.Context, draining <-chan struct{}) context.Context {
	return context.WithValue(ctx, drainKey{}, draining)
}

// WithoutWait returns a context for traffic that is only played, and that no operator will ever see.
func WithoutWait(ctx context.Context) context.Context {
	drained := make(chan struct{})
	close(drained)
	return WithDrain(ctx, drained)
}

// Await brings approvals up to date until none is pending, or the time is up.
func (d *Desk) Await(ctx context.Context, approvals []Approval, wait time.Duration) {
	defer waiting.Add(-1)
	if waiting.Add(1) > maxWaiting {
		return
	}
	draining, _ := ctx.Value(drainKey{}).(<-chan struct{})
	timeout := time.After(wait)
	for slices.ContainsFunc(approvals, func(a Approval) bool { return a.Status == Pending }) {
		select {
		case <-ctx.Done():
			return
		case <-draining:
			return
		case <-timeout:
			return
		case <-time.After(pollEvery):
		}
		for i := range approvals {
			// A store that fails may be back before the time is up.
			if a, err := get(ctx, d.Store, approvals[i].ID); err == nil {
				approvals[i] = a
			}
		}
	}
}

// Use takes an approval for a call that is about to go out. Of all requests on all replicas, one gets it.
func (d *Desk) Use(ctx context.Context, a Approval) (taken bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err // a runtime that has hung up leaves it to its retry
	}
	n, err := count(ctx, d.Store, &a, "using-"+a.ID, time.Until(a.Expires)+time.Hour)
	if err != nil {
		return false, err
	}
	// A loser stores this too, in case the winner could not.
	a.Status = Used
	err = save(ctx, d.Store, &a)
	return n == 1 && err == nil, err
}
