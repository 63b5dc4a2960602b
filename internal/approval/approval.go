// Package approval keeps the calls that await an operator's decision. Replicas share nothing but the store, which
// has no transactions. So each step that may happen only once is won by the first to raise a counter.
package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
)

// Status says where an approval stands.
type Status string

// The statuses. One that is Pending or Approved becomes Expired with time.
const (
	Pending  Status = "pending"
	Approved Status = "approved"
	Denied   Status = "denied"
	Used     Status = "used"
	Expired  Status = "expired"
)

// Approval is one call, and what has become of it.
type Approval struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Tool   string `json:"tool"`
	// Arguments is JSON: an object, or a string if the model wrote anything else.
	Arguments json.RawMessage `json:"arguments"`
	// Call is the same as text, with the script around it if there is one. Invisible characters are spelled out.
	Call string `json:"call"`
	// Rule stopped the call, and Why is its reason.
	Rule string `json:"rule"`
	Why  string `json:"why"`

	Policy       string    `json:"policy"`
	Tenant       string    `json:"tenant"`
	Conversation string    `json:"conversation"`
	RequestID    string    `json:"request_id"`
	Created      time.Time `json:"created"`
	Expires      time.Time `json:"expires"`

	Decision
}

// Decision is an operator's.
type Decision struct {
	By      string    `json:"by,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Decided time.Time `json:"decided,omitzero"`
}

// Event describes a, which has just been made or decided.
func (a *Approval) Event() audit.Event {
	kinds := map[Status]audit.Kind{Pending: audit.CallPending, Approved: audit.CallApproved, Denied: audit.CallDenied}
	return audit.Event{
		Time: time.Now(), Kind: kinds[a.Status], Guard: "gate", Mode: "enforce", Policy: a.Policy,
		Tenant: a.Tenant, Conversation: a.Conversation, RequestID: a.RequestID,
		Tool: a.Tool, Rule: a.Rule, Text: a.Call, Approval: a.ID, By: a.By, Message: a.Reason,
	}
}

// The errors of a Queue, beside the store's.
var (
	ErrNotFound = errors.New("no approval has this id")
	ErrDecided  = errors.New("the approval is no longer pending")
)

// A slot holds all the approvals of one call in one conversation, as facts under one key.
// An id is its slot, a dash, and a random word.
func slotOf(id string) string {
	slot, _, _ := strings.Cut(id, "-")
	return slot
}

func keyOf(slot string) fact.Key { return fact.Key{Conversation: "approval:" + slot} }

// save stores a under a field for its status, so that a late write cannot undo a later step.
// The ticket leads erasure here from the conversation.
func save(ctx context.Context, store fact.Store, a *Approval) error {
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	now, home := time.Now().Unix(), &fact.Key{Tenant: a.Tenant, Conversation: a.Conversation}
	field := a.ID + ":" + string(a.Status)
	return store.Add(ctx, keyOf(slotOf(a.ID)), []fact.Fact{
		{Kind: fact.Ticket, Home: home, RequestID: a.RequestID, Time: now},
		{Kind: fact.Noted, Anchor: field, Text: string(text), RequestID: a.RequestID, Time: now},
	})
}

// progress orders the statuses that are stored. Should two operators ever both decide, the no stands.
var progress = []Status{Pending, Approved, Denied, Used}

// load returns the approvals of a slot, oldest first.
func load(ctx context.Context, store archive.Store, slot string) (all []Approval, err error) {
	facts, err := store.Peek(ctx, keyOf(slot))
	if err != nil {
		return nil, err
	}
	for _, f := range facts {
		if f.Kind != fact.Noted {
			continue
		}
		var a Approval
		if err := json.Unmarshal([]byte(f.Text), &a); err != nil {
			return nil, fmt.Errorf("%w: %w", archive.ErrDamaged, err)
		}
		switch at := slices.IndexFunc(all, func(known Approval) bool { return known.ID == a.ID }); {
		case at < 0:
			all = append(all, a)
		case slices.Index(progress, a.Status) > slices.Index(progress, all[at].Status):
			all[at] = a
		}
	}
	for i := range all {
		if a := &all[i]; (a.Status == Pending || a.Status == Approved) && time.Now().After(a.Expires) {
			a.Status = Expired
		}
	}
	slices.SortFunc(all, func(a, b Approval) int { return a.Created.Compare(b.Created) })
	return all, nil
}

func get(ctx context.Context, store archive.Store, id string) (Approval, error) {
	all, err := load(ctx, store, slotOf(id))
	if err != nil {
		return Approval{}, err
	}
	if at := slices.IndexFunc(all, func(a Approval) bool { return a.ID == id }); at >= 0 {
		return all[at], nil
	}
	return Approval{}, ErrNotFound
}

// count raises a counter, which is erased with a's conversation.
func count(ctx context.Context, store fact.Store, a *Approval, name string, window time.Duration) (int, error) {
	return store.Count(ctx, name+":"+fact.Digest(a.Conversation)+":"+a.Tenant, 1, window)
}

// turn is how long the winner of a step has to store it, before another may try.
const turn = 10 * time.Second
