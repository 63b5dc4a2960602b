package conversation

import (
	"crypto/rand"
	"maps"
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file follows history that a runtime leaves with the provider. Each kept reply has a key
// that points to its run, and the run holds one Step for each, so that state grows with the run.
//
// This is stored before any guard acts, so all of it is locked. A reply's or an item's lock is its
// id, of which the store sees only a digest, with the caller's credential. A reply holds its run's.

// priorStart is the index of the first prior turn. Only the instructions come before it.
const priorStart = 1

// Kept is what is known of the history that a request only refers to.
type Kept struct {
	known
	// chain describes the reply that the request continues.
	chain *fact.Fact
	turns []fact.PriorTurn
	items map[string]string
	// previous is that reply's id, as the runtime knows it.
	previous string
}

func (k *Kept) run() *fact.Key {
	if k.chain == nil {
		return nil
	}
	return k.chain.Home
}

func (k *Kept) key(name string) fact.Key {
	return fact.Key{Tenant: k.id.caller.Tenant(), Conversation: name}
}

func (k *Kept) replyKey(id string) fact.Key { return k.key("reply:" + fact.Digest(id)) }

// lock returns that of the reply or the item with this id. A tenant that a header names outlives its credentials.
func (k *Kept) lock(id string) fact.Lock {
	if k.id.caller.vouched() {
		return fact.NewLock(id)
	}
	return fact.NewLock(append(k.id.caller.credentials(), id)...)
}

// runSecret is what the Steps of the continued run are locked with. Older releases had none.
func (k *Kept) runSecret() string {
	if k.chain == nil {
		return ""
	}
	return k.chain.Text
}

// follow reads what is known of the reply that the request continues.
func (k *Kept) follow() {
	r := k.id.request
	if r.Previous != "" {
		key := k.replyKey(r.Previous)
		k.store.await(key)
		facts := slices.Concat(k.store.recall(key, k.key("reply:"+r.Previous))...) // as older releases named it
		if chain := k.lock(r.Previous).Open(fact.Remember(facts).First(fact.Chain)); chain != nil && chain.Prior != nil {
			k.chain, k.turns, k.previous, k.id.continued = chain, chain.Prior.Turns, r.Previous, chain.Prior.Conversation
		} else if !k.store.down && hasResults(&r.Transcript) && k.id.guards.Mode() != guard.Off {
			k.store.Report(audit.ProviderState, "the reply that this request continues is not known")
		}
	}
	if r.Refers {
		k.store.await(k.id.Key())
	}
}

// complete learns what the request only refers to.
// It returns the patch that gives the provider what it never saw, or nil.
func (k *Kept) complete(lists [][]fact.Fact) *rawjson.Patch {
	r := k.id.request
	keeper, ok := r.Dialect.(dialect.Keeper)
	if !ok || !r.Refers && !r.Stranded && k.chain == nil {
		return nil
	}
	known := fact.Remember(slices.Concat(lists...))
	k.items = k.openItems(known)
	if strays := k.strayItems(); len(strays) > 0 {
		maps.Copy(k.items, k.openItems(fact.Remember(strays)))
	}
	if k.run() != nil {
		k.turns = known.Run(k.previous, fact.NewLock(k.runSecret()))
	}
	local := k.chain != nil && k.chain.Prior.Local
	if !local && !r.Stranded && (!r.Refers || !r.RefersToOwn) {
		return nil
	}
	p := r.Patch()
	if keeper.Inline(p, r, k.items); local {
		keeper.Redirect(p, r, k.chain.Prior.Previous, k.chain.Items)
	}
	return p
}

// openItems returns the stored items whose ids the request has, by id.
func (k *Kept) openItems(known *fact.Memory) map[string]string {
	items := map[string]string{}
	for item := range k.id.request.History.Items() {
		id := item.Get("id").Str()
		if stored := known.FindLocked(fact.Item, id); stored != nil {
			if open := k.lock(id).Open(stored); open != nil {
				items[id] = open.Items
			}
		}
	}
	return items
}

// strayItems returns the facts that may hold the items of turnguard's making which the conversation does not:
// trimming a history changes its key. The provider never saw those items, so their ids serve as tickets.
func (k *Kept) strayItems() []fact.Fact {
	var pointers, homes []fact.Key
	for item := range k.id.request.History.Items() {
		if id := item.Get("id").Str(); dialect.Own(id) && k.items[id] == "" && !item.Get("content").Exists() {
			pointers = append(pointers, fact.TicketKey(id))
		}
	}
	for _, list := range k.store.recall(pointers[max(0, len(pointers)-maxStrays):]...) {
		pointer := fact.Remember(list).First(fact.Ticket)
		if pointer != nil && pointer.Home != nil && pointer.Home.Tenant == k.id.Key().Tenant {
			homes = append(homes, *pointer.Home)
		}
	}
	return slices.Concat(k.store.recall(homes...)...)
}

// insert puts the kept calls into the request's transcript, each under the id that rename gives.
func (k *Kept) insert(rename func(id string) string) {
	r := k.id.request
	keeper, ok := r.Dialect.(dialect.Keeper)
	if !ok || !r.Refers && len(k.turns) == 0 {
		return
	}
	keeper.Recall(r, k.items)
	r.Turns = slices.Insert(r.Turns, priorStart, fact.Restore(k.turns)...)
	for _, turn := range r.Turns {
		for i := range turn.Calls {
			turn.Calls[i].ID = rename(turn.Calls[i].ID)
		}
	}
	r.Pair()
	k.id.history = nil
}

// Depends reports whether the runtime may send only ids, so that a reply which turnguard alters must be stored.
func (k *Kept) Depends(r *guard.Request) bool { return k.id.request.Kept && !k.resends(r) }

// Given is a reply as the runtime is given it.
type Given struct {
	transcript.Reply
	Body rawjson.Value
	// Continues is the id of the provider's reply that it stands for, or "" if the provider has none.
	Continues string
	// Guarded is set if a guard has acted in the conversation.
	Guarded bool
}

// Keep stores what the next request will need to know of a reply, if it sends only ids.
// The runtime may know the reply as id. Keep reports whether the runtime can go on from it.
func (k *Kept) Keep(r *guard.Request, id string, given Given) bool {
	keeper, ok := k.id.request.Dialect.(dialect.Keeper)
	if !ok || !k.id.request.Kept || id == "" {
		return true
	}
	local := id != given.Continues
	items := keeper.Items(given.Body)
	needed := local || len(given.Calls) > 0 && given.Guarded ||
		slices.ContainsFunc(slices.Collect(maps.Keys(items)), dialect.Own)
	// After an answer, only a runtime that continues replies needs to be told which conversation it is in.
	idle := len(given.Calls) == 0 && k.previous == "" && k.id.request.Previous == ""
	if !needed && (idle || k.id.guards.Mode() == guard.Off || k.resends(r)) {
		return true
	}
	if len(given.Calls) > 0 {
		k.id.Adopt(given.Reply)
	}
	brief := fact.Brief{Matters: k.id.guards.ReadsWhole, Silent: !needed && k.id.guards.Mode() != guard.Enforce}
	key, own := k.replyKey(id), k.itemFacts(items, brief)
	chain := fact.Fact{Kind: fact.Chain, Prior: &fact.Prior{Conversation: k.id.Key().Conversation}}
	if local {
		chain.Prior.Local, chain.Prior.Previous = true, given.Continues
	}
	if given.Continues == "" {
		chain.Prior.Previous, chain.Items = k.id.request.Previous, k.unseen(r, given.Body)
	}
	writes, links := k.pointers(items)
	own = append(own, links...)
	if len(given.Calls) > 0 && !k.id.request.Refers && !k.resends(r) {
		step, run, fresh := k.step(r, id, given.Calls, brief)
		if chain.Text = k.runSecret(); fresh || chain.Text == "" {
			chain.Text = rand.Text()
		}
		chain.Home, writes = &run, append(writes, write{run, []fact.Fact{fact.NewLock(chain.Text).Close(step)}})
		if fresh {
			own = append(own, fact.Fact{Kind: fact.Link, Anchor: run.Conversation, Home: &run})
		}
	}
	writes = append(slices.Insert(writes, 0, write{k.id.Key(), own}), write{key, []fact.Fact{k.lock(id).Close(chain)}})
	if !needed && (brief.Silent || len(given.Calls) == 0) {
		k.store.addLater(writes)
		return true
	}
	return k.store.addAll(writes)
}

// pointers returns what leads from each item of turnguard's making to this conversation, and back.
// A conversation that its caller names keeps its key, and needs none.
func (k *Kept) pointers(items map[string]string) (writes []write, links []fact.Fact) {
	home := k.id.Key()
	for id := range items {
		if dialect.Own(id) && k.id.given() == "" && k.id.request.Previous == "" {
			pointer, anchor := fact.TicketKey(id), fact.TicketAnchor(id)
			writes = append(writes, write{pointer, []fact.Fact{{Kind: fact.Ticket, Anchor: anchor, Home: &home}}})
			links = append(links, fact.Fact{Kind: fact.Link, Anchor: anchor, Home: &pointer})
		}
	}
	return writes, links
}

// resends reports whether the runtime has sent the calls of this run whole, and so will send the next too.
func (k *Kept) resends(r *guard.Request) bool {
	if k.previous != "" {
		return false
	}
	for call := range r.Calls() {
		if call.Source.Get("call_id").Exists() || call.Source.Get("type").Str() == "function_call" {
			return true
		}
	}
	return false
}

// unseen returns the request's items, edited, and a reply that the provider never saw.
// The next request must bring both.
func (k *Kept) unseen(r *guard.Request, body rawjson.Value) string {
	edits := r.Edits.Clone()
	reply := transcript.Splice{Before: len(r.Turns), Hidden: k.id.request.Dialect.History(body)}
	edits.Splices = append(edits.Splices, reply)
	sent, err := dialect.Read(k.id.request.Dialect, k.id.request.Rewrite(edits))
	if err != nil {
		return ""
	}
	return sent.History.Raw()
}

// step returns what a reply adds to its run, the run's key, and whether it starts that key.
func (k *Kept) step(
	r *guard.Request, id string, calls []transcript.Call, brief fact.Brief,
) (fact.Fact, fact.Key, bool) {
	prior, from := &fact.Prior{Conversation: k.id.Key().Conversation}, r.Start
	run := k.key("run:" + fact.Digest(id))
	fresh := k.run() == nil || r.Start > priorStart+len(k.turns)
	if !fresh {
		run, prior.Previous, from = *k.run(), k.previous, priorStart+len(k.turns)
		for result := range r.Results(from) {
			prior.Results = append(prior.Results, brief.Result(result))
		}
	} else if r.Start > 0 {
		prior.Turns = append(prior.Turns, brief.User(&r.Turns[r.Start-1]))
	}
	for _, turn := range append(slices.Clip(r.Turns[from:]), transcript.Turn{Calls: calls}) {
		if short := brief.Model(turn.Calls); len(short.Calls) > 0 {
			prior.Turns = append(prior.Turns, short)
		}
	}
	return fact.Fact{Kind: fact.Step, Anchor: id, Prior: prior}, run, fresh
}

// itemFacts returns the items of a reply that a later request may refer to. Their arguments are cut
// short, since every request reads them all, unless this is the only copy.
func (k *Kept) itemFacts(items map[string]string, brief fact.Brief) (facts []fact.Fact) {
	if k.previous != "" || k.id.request.Previous != "" {
		return nil // a runtime that continues replies never refers to their items
	}
	for id, item := range items {
		v := rawjson.Lenient(item)
		if !dialect.Own(id) {
			arguments := v.Get("arguments").Or(v.Get("input")).Or(v.Get("action")).Or(v.Get("operation"))
			item = rawjson.Object("type", v.Get("type").Raw(), "id", v.Get("id").Raw(),
				"call_id", v.Get("call_id").Raw(), "name", v.Get("name").Raw(),
				"arguments", rawjson.Quote(brief.Text(v.Get("name").Str(), transcript.Content(arguments))))
		}
		facts = append(facts, k.lock(id).Close(fact.Fact{Kind: fact.Item, Anchor: id, Items: item}))
	}
	return facts
}
