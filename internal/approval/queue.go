package approval

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnguard/turnguard/internal/archive"
)

// The journal lists the slots that have had an approval.
const (
	journal = "v3:approvals"
	keep    = 5000
)

// Queue is the operators' side.
type Queue struct{ Store archive.Store }

// List returns the approvals that the store still holds, newest first.
func (q Queue) List(ctx context.Context) ([]Approval, error) {
	entries, err := q.Store.Journal(ctx, journal)
	if err != nil {
		return nil, err
	}
	const atOnce = 16
	var group errgroup.Group
	group.SetLimit(atOnce)
	var mu sync.Mutex
	all, seen := []Approval{}, map[string]bool{}
	for _, entry := range entries {
		slot := string(entry)
		if seen[slot] {
			continue
		}
		seen[slot] = true
		group.Go(func() error {
			found, err := load(ctx, q.Store, slot)
			if archive.Unreadable(err) {
				return nil // it can be neither decided nor used, and must not hide the others
			}
			mu.Lock()
			defer mu.Unlock()
			all = append(all, found...)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b Approval) int { return b.Created.Compare(a.Created) })
	return all, nil
}

// Get returns one approval.
func (q Queue) Get(ctx context.Context, id string) (Approval, error) { return get(ctx, q.Store, id) }

// Decide approves or denies a pending call. Of two operators who do so at once, one gets ErrDecided.
func (q Queue) Decide(ctx context.Context, id string, approve bool, by, reason string) (Approval, error) {
	a, err := q.Get(ctx, id)
	if err != nil {
		return a, err
	}
	if a.Status != Pending {
		return a, ErrDecided
	}
	switch n, err := count(ctx, q.Store, &a, "deciding-"+id, turn); {
	case err != nil:
		return a, err
	case n > 1:
		return a, errors.Join(ErrDecided, errors.New("another decision is being stored; look again in a few seconds"))
	}
	if a.Status = Denied; approve {
		a.Status = Approved
	}
	a.Decision = Decision{By: cmp.Or(by, "operator"), Reason: reason, Decided: time.Now()}
	return a, save(ctx, q.Store, &a)
}
