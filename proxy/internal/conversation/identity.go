package conversation

import (
	"cmp"
	"slices"
	"sync"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Identity says which conversation a request belongs to. It is worked out only if something needs it.
type Identity struct {
	caller  *Caller
	request *dialect.Request
	guards  *guard.Set
	// continued is the conversation of the kept reply that the request continues, if that is known.
	continued string

	key     fact.Key
	ids     fact.IDs
	history *fact.History
	// named is set if the id is the caller's own, and not derived from what strangers may share.
	named bool
	// settled is set once the key has a guard's facts that matter to this request, and so must not change.
	settled bool
}

// Key returns the key of the conversation's facts.
func (id *Identity) Key() fact.Key {
	if id.key.Tenant == "" {
		id.identify(transcript.Reply{})
	}
	return id.key
}

// Known returns the Key if anything has needed it, and otherwise the zero Key.
func (id *Identity) Known() fact.Key { return id.key }

// Adopt settles the conversation's id, which depends on reply if that holds its first call.
func (id *Identity) Adopt(reply transcript.Reply) {
	if id.key.Tenant == "" || !id.settled && id.opening() {
		id.identify(reply)
	}
}

// opening reports whether the id is still the one that all who open with the same words share.
func (id *Identity) opening() bool { return id.Key().Conversation == id.ids.Opening && !id.named }

// given returns the caller's own id for the conversation, or "".
func (id *Identity) given() string { return id.caller.id(id.request, id.guards.SharedHeaders) }

func (id *Identity) identify(reply transcript.Reply) {
	r, name := id.request, cmp.Or(id.given(), id.continued)
	switch {
	case name != "":
	case r.Previous != "":
		name = fact.Digest("reply", r.Previous)
	case r.Kept && reply.ID != "" && len(reply.Calls) == 0 && r.AfterModel() == 0:
		// Nothing is stored for a first answer, so the next request can know only its id.
		name = fact.Digest("reply", reply.ID)
	}
	if id.named = name != ""; !id.named && len(r.Turns) > 0 {
		id.ids = fact.Identify(r.Run(id.guards.History), reply, r.EndUser())
		name = id.ids.Own
	}
	id.key = fact.Key{Tenant: id.caller.Tenant(), Conversation: name}
}

// earlierKeys returns the other keys that the conversation may have had: in format 1, and before its first result.
func (id *Identity) earlierKeys() (keys []fact.Key) {
	own := id.Key()
	// Format 1 made one tenant of all callers with no known credential, and trusted every id header.
	format1 := fact.Key{Tenant: own.Tenant, Conversation: cmp.Or(id.caller.id(id.request, nil), id.ids.Format1)}
	if id.caller.Anonymous() {
		format1.Tenant = fact.Digest()
	}
	for _, key := range [...]fact.Key{format1, {Tenant: own.Tenant, Conversation: id.ids.Opening}} {
		if key.Conversation != "" && key != own && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (id *Identity) digests() *fact.History {
	if r := id.request; id.history == nil {
		id.Key()
		id.history = &fact.History{
			Run: r.Run(id.guards.History), Named: id.named, Declared: id.caller.Header(Header) != "",
			Context: sync.OnceValue(func() string { return id.caller.context(r) }),
		}
	}
	return id.history
}

// confine limits facts to this history where strangers may share the conversation's id. That is
// so even if its call ids look random, since they may be hashes; but a scope is lost when the
// runtime prunes its history, so there it is kept for a sweep, which takes innocent results too.
func (id *Identity) confine(facts []fact.Fact) {
	sweeps := slices.ContainsFunc(facts, func(f fact.Fact) bool { return f.Kind == fact.Cleared })
	if id.opening() || !id.named && (id.ids.Weak || sweeps) {
		for i := range facts {
			id.digests().Confine(&facts[i])
		}
	}
}

// Anonymous reports whether the caller has no credential that turnguard knows.
func (id *Identity) Anonymous() bool { return id.caller.Anonymous() }
