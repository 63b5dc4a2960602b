// Package conversation is one request's view of the store: whose conversation the request
// belongs to, what is known of that, and what it may still spend. None of it is safe for concurrent use.
package conversation

import (
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Conversation puts a request together with its facts.
type Conversation struct {
	// Request is the runtime's. Open completes it with what it only refers to, and with the provider's own call ids.
	Request *dialect.Request
	// Body is the Request's, if that is no longer the runtime's.
	Body []byte
	// Memory is the facts, and Stored the edits that they replay.
	Memory *fact.Memory
	Stored transcript.Edits

	// Upstream is the host and the path that the request goes to.
	Upstream string
	Filled   *Filled

	Store  *Store
	ID     Identity
	Budget Budget
	Notes  Notes
	Hidden Hidden
	Kept   Kept
	Thread Thread
	Tasks  Tasks
	Recent Recent
}

// New reads nothing yet.
func New(store *Store, caller *Caller, r *dialect.Request, guards *guard.Set) *Conversation {
	c := &Conversation{Request: r, Memory: new(fact.Memory), Filled: new(Filled), Store: store}
	c.ID = Identity{caller: caller, request: r, guards: guards}
	known := known{store: store, id: &c.ID, memory: c.Memory}
	c.Budget, c.Notes, c.Hidden, c.Kept = Budget{known}, Notes{known}, Hidden{known: known}, Kept{known: known}
	c.Thread = Thread{kept: &c.Kept}
	c.Tasks, c.Recent = Tasks{known}, Recent{known}
	return c
}

// known is what each part of a conversation works with.
type known struct {
	store  *Store
	id     *Identity
	memory *fact.Memory
}

// Open reads the facts that apply to the request, unless it can have none.
func (c *Conversation) Open() {
	r := c.Request
	c.Kept.follow()
	lists, model := c.recall(c.keys())
	c.reread(c.Kept.complete(lists))
	c.reread(c.Thread.bring(lists))
	c.Kept.insert(func(id string) string { return id })
	if slices.ContainsFunc(lists, func(facts []fact.Fact) bool { return len(facts) > 0 }) {
		history := c.ID.digests()
		for _, facts := range lists {
			c.Memory.Add(history, facts)
		}
		c.Memory.Upgrade(fact.Old{
			History: history, UserTurn: r.UserTurn, Chain: c.Kept.chain, ChainStart: priorStart,
		})
	}
	c.Hidden.find(lists)
	if c.reread(c.Hidden.restoreIDs()) {
		c.Kept.insert(fact.Unticketed)
	}
	c.Stored = c.Memory.Edits(&r.Transcript, r.Dialect.Name(), c.Hidden.places)
	c.addRules(model)
}

// keys returns where the request's facts may be, the most its own last.
func (c *Conversation) keys() []fact.Key {
	r := c.Request
	fresh := r.AfterModel() == 0 && r.Previous+r.Thread == "" && !hasResults(&r.Transcript)
	// A runtime's summary is one message, but may hold a page that was set aside.
	if fresh && (len(r.Tools) > 0 || c.ID.given() == "") && !r.Repairable() {
		return nil
	}
	keys := c.ID.earlierKeys()
	if run := c.Kept.run(); run != nil {
		keys = append(keys, *run)
	}
	return append(keys, c.ID.Key())
}

func hasResults(t *transcript.Transcript) bool {
	for range t.Results(0) {
		return true
	}
	return false
}

// reread makes the patched body the request's own, and reports whether it has. P may be nil.
func (c *Conversation) reread(p *rawjson.Patch) bool {
	if p == nil {
		return false
	}
	body, old := p.Bytes(), c.Request
	r, err := dialect.Read(old.Dialect, body)
	if err != nil {
		c.Store.Report(audit.UnreadableRequest, err.Error())
		return false
	}
	old.Become(r)
	c.Body, c.ID.history = body, nil
	return true
}

// Guarded reports whether a guard has acted in the conversation.
func (c *Conversation) Guarded() bool {
	return c.ID.settled || !c.Stored.Empty() || c.ID.named && c.Memory.Guarded()
}

// save stores a guard's facts in the conversation, and reports whether it could.
func (k known) save(facts ...fact.Fact) bool {
	k.id.confine(facts)
	k.id.settled = k.id.settled || len(facts) > 0
	return k.store.add(k.id.Key(), facts...)
}
