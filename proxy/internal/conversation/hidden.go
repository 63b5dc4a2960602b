package conversation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// maxStrays bounds the tickets that one request may look for outside its conversation.
const maxStrays = 8

// Hidden finds and stores the turns that upstream has seen, and the runtime has not.
type Hidden struct {
	known
	places []fact.Place
	// borrowed gives the conversation of each round that was found by a ticket alone.
	borrowed map[string]fact.Key
	// strays are the turns with a ticket that leads nowhere, and marked those whose ticket marks an answer.
	strays, marked []int
}

// find finds the hidden turns of the request's history. Lists are the facts read so far.
func (h *Hidden) find(lists [][]fact.Fact) {
	h.followTickets()
	if !h.memory.Guarded() {
		return
	}
	id := h.id
	h.places = h.memory.Places(id.digests())
	id.settled = len(h.places) > 0
	// A derived id changes at the first result. Keep the earlier one if hidden turns are stored under it.
	for _, f := range slices.Concat(lists...) {
		if f.Home != nil && !id.named && f.Home.Conversation == id.ids.Opening &&
			slices.ContainsFunc(h.places, func(p fact.Place) bool { return p.Anchor == f.Anchor }) {
			id.key = *f.Home
		}
	}
}

// followTickets reads the rounds that the request has a ticket for, but its conversation
// does not hold: a new token, a sliding window or a fork has changed its key.
func (h *Hidden) followTickets() {
	var keys []fact.Key
	var turns []int
	for i, ticket := range fact.Tickets(&h.id.request.Transcript) {
		if fact.MarksAnswer(ticket) {
			h.marked = append(h.marked, i)
		}
		if h.memory.Hiding(fact.TicketAnchor(ticket)) == nil {
			keys, turns = append(keys, fact.TicketKey(ticket)), append(turns, i)
		}
	}
	keys, turns = keys[max(0, len(keys)-maxStrays):], turns[max(0, len(turns)-maxStrays):]
	var homes []fact.Key
	var anchors []string
	for i, list := range h.store.recall(keys...) {
		pointer := fact.Remember(list).First(fact.Ticket)
		// Where a header names tenants, a new token does not change them, so another's ticket is stolen.
		if pointer == nil || pointer.Home == nil || h.id.caller.vouched() && pointer.Home.Tenant != h.id.Key().Tenant {
			h.strays = append(h.strays, turns[i])
			continue
		}
		homes, anchors = append(homes, *pointer.Home), append(anchors, pointer.Anchor)
	}
	for i, facts := range h.store.recall(homes...) {
		h.borrow(homes[i], facts, anchors[i])
	}
}

// borrow takes the round with that anchor from the facts of the conversation home.
func (h *Hidden) borrow(home fact.Key, facts []fact.Fact, anchor string) {
	if home.Tenant == h.id.Key().Tenant && !h.id.named {
		h.id.key = home
		h.memory.Add(h.id.digests(), facts)
		return
	}
	f := fact.Remember(facts).Hiding(anchor)
	if f == nil {
		return
	}
	round := cmp.Or(f.Hidden.Round, anchor)
	if h.borrowed == nil {
		h.borrowed = map[string]fact.Key{}
	}
	h.borrowed[round] = home
	h.memory.Add(nil, slices.DeleteFunc(slices.Clone(facts), func(f fact.Fact) bool {
		return !strings.HasSuffix(f.Anchor, round) && (f.Hidden == nil || f.Hidden.Round != round)
	}))
}

// home returns the conversation that holds the round with that anchor.
func (h *Hidden) home(round string) fact.Key { return cmp.Or(h.borrowed[round], h.id.Key()) }

// restoreIDs returns the patch that gives calls and results the provider's own ids back, or nil.
func (h *Hidden) restoreIDs() *rawjson.Patch {
	r := h.id.request
	ids := fact.ProviderIDs(&r.Transcript, h.places)
	if len(ids) == 0 {
		return nil
	}
	p := r.Patch()
	for source, id := range ids {
		r.Dialect.SetID(p, source, id)
	}
	return p
}

// Waiting returns the calls that upstream sees in front of the question at that turn, unless the request no longer
// offers their tools. They have new ids, since upstream has had a result for each.
func (h *Hidden) Waiting(question int) []transcript.Call {
	r := h.id.request
	at := slices.IndexFunc(h.places, func(p fact.Place) bool { return p.Turn == question })
	if at < 0 || h.places[at].Hidden.Dialect != r.Dialect.Name() {
		return nil
	}
	lastCalls := func(items rawjson.Value) (calls []transcript.Call) {
		for _, turn := range r.Dialect.Turns(items) {
			if turn.Role == transcript.Assistant {
				calls = slices.DeleteFunc(turn.Calls, func(call transcript.Call) bool { return call.Hosted })
			}
		}
		return calls
	}
	items := rawjson.Lenient(h.places[at].Items)
	p := rawjson.NewPatch(items)
	for _, call := range lastCalls(items) {
		if !slices.Contains(r.Tools, call.Tool) {
			return nil
		}
		r.Dialect.SetID(p, call.Source, anotherID(call.ID))
	}
	return lastCalls(rawjson.Lenient(p.String()))
}

// anotherID returns an id of the same form and length. One that the provider counts, it also repeats.
func anotherID(id string) string {
	const changed = 8
	if len(id) <= changed || strings.Contains(id, ":") {
		return id
	}
	return id[:len(id)-changed] + fact.Digest(id)[:changed]
}

// Store stores f, which says what upstream has seen around the turn that the runtime
// is about to be given. It reports whether it could.
func (h *Hidden) Store(f *fact.Fact, given transcript.Reply) bool {
	id, history, opened := h.id, h.id.digests(), h.id.Key()
	var ticket string
	if len(given.Calls) > 0 {
		call := &given.Calls[0]
		f.Tool, f.Raw, ticket = call.Tool, fact.CallDigest(call), fact.TicketIn(call.ID)
	}
	f.Anchor = history.TurnAnchor(len(history.Turns), f.Hidden.Round, given.Text, given.Calls)
	var writes []write
	if f.Held != nil && f.Held.Shown {
		// It goes under the id that the conversation has before this call's own, which may not come back.
		writes = append(writes, write{opened, []fact.Fact{fact.Answer(history.Run, given.Text, f.Tool, f.Held.Guard)}})
		f.Hidden.Alias = f.Anchor
	}
	if ticket != "" {
		id.Adopt(given)
	}
	home := h.home(f.Hidden.Round)
	if id.settled = true; id.opening() {
		f.Home = new(id.Key())
	}
	if ticket == "" {
		writes = append(writes, write{home, []fact.Fact{*f}})
	} else {
		f.Anchor = fact.TicketAnchor(ticket)
		pointer := fact.TicketKey(ticket)
		writes = append(writes, write{pointer, []fact.Fact{{Kind: fact.Ticket, Anchor: f.Anchor, Home: &home}}},
			write{home, []fact.Fact{*f, {Kind: fact.Link, Anchor: f.Anchor, Home: &pointer}}})
	}
	return h.store.addAll(writes)
}
