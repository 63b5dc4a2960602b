package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/turnguard/turnguard/internal/audit"
)

// The errors of an erasure that are no fault of the store.
var (
	ErrAmbiguous  = errors.New("several tenants have a conversation with this id")
	ErrIncomplete = errors.New("not everything could be reached")
)

// Forgotten is what an erasure removed.
type Forgotten struct {
	Found bool `json:"found"`
	// For a whole tenant, Conversations is set in place of Conversation.
	Conversation  string `json:"conversation,omitempty"`
	Tenant        string `json:"tenant,omitempty"`
	Conversations int    `json:"conversations,omitempty"`
	Facts         int    `json:"facts"`
	Events        int    `json:"events"`
	// Derived is set if the runtime gave the conversation no id.
	Derived bool `json:"derived,omitempty"`
}

// Eraser forgets for an operator, and audits each erasure.
type Eraser struct {
	Reader Reader
	// Digests returns the digests that a tenant's name stands for.
	Digests func(tenant string) []string
	Audit   audit.Sink
	AskedBy string
}

// Forget removes the conversation or request id of a tenant, or of whichever has it if tenant is "".
// If id is "", it removes all of the tenant. With an error, it may have removed a part.
func (e Eraser) Forget(ctx context.Context, id, tenant string) (*Forgotten, error) {
	total := &Forgotten{}
	digests, err := e.digests(ctx, id, tenant)
	if err != nil {
		return total, err
	}
	var unreached error
	for _, digest := range digests {
		work := &erasure{Reader: e.Reader}
		if id == "" {
			err = work.tenant(ctx, digest)
		} else {
			err = work.byID(ctx, Query{ID: cmp.Or(total.Conversation, id), Tenant: digest})
		}
		left := errors.Join(work.unreached...)
		if work.gone.Found {
			e.audit(&work.gone, err == nil && left == nil)
			total.add(&work.gone)
		}
		if err != nil {
			return total, err
		}
		unreached = errors.Join(unreached, left)
	}
	if total.Found && tenant != "" {
		total.Tenant = tenant
	}
	if unreached != nil {
		return total, fmt.Errorf("%w: %w. %s", ErrIncomplete, unreached, total.removed())
	}
	return total, nil
}

// digests lists a tenant's. That of the request id comes first, since it tells which conversation the others may have.
func (e Eraser) digests(ctx context.Context, id, tenant string) ([]string, error) {
	all := e.Digests(tenant)
	if len(all) < 2 || id == "" {
		return all, nil
	}
	request, err := e.Reader.request(ctx, Query{ID: id})
	if slices.Contains(all, request.key.Tenant) {
		all = distinct(append([]string{request.key.Tenant}, all...))
	}
	return all, err
}

func (e Eraser) audit(gone *Forgotten, complete bool) {
	event := audit.Event{
		Time: time.Now().UTC(), Kind: audit.Forgotten, Tenant: gone.Tenant, Conversation: gone.Conversation,
		Count: gone.Conversations, Detail: "asked by " + e.AskedBy,
	}
	if !complete {
		event.Outcome = audit.Incomplete
	}
	e.Audit(event)
}

func (f *Forgotten) add(other *Forgotten) {
	f.Found, f.Conversation, f.Tenant, f.Derived = true, other.Conversation, other.Tenant, f.Derived || other.Derived
	f.Conversations += other.Conversations
	f.Facts += other.Facts
	f.Events += other.Events
}

// removed says what is gone. It quotes an id that is not plain, since a caller chose it.
func (f *Forgotten) removed() string {
	facts, events := english.Plural(f.Facts, "fact", ""), english.Plural(f.Events, "event", "")
	id := f.Conversation
	if quoted := strconv.Quote(id); quoted != `"`+id+`"` {
		id = quoted
	}
	switch {
	case !f.Found:
		return "Nothing was found under this id."
	case id == "":
		conversations := english.Plural(f.Conversations, "conversation", "")
		return fmt.Sprintf("Forgot tenant %s: %s, with %s and %s.", f.Tenant, conversations, facts, events)
	}
	return fmt.Sprintf("Forgot conversation %s of tenant %s: %s and %s.", id, f.Tenant, facts, events)
}

// String is the result as text for a terminal.
func (f *Forgotten) String() string {
	switch {
	case !f.Found:
		return f.removed() + " It may be unknown or expired, or belong to a request that stored nothing itself.\n"
	case f.Derived:
		return f.removed() + "\nIts runtime gave it no id. If the start of its history was ever replaced, " +
			"what came before is under another.\n"
	}
	return f.removed() + "\n"
}
