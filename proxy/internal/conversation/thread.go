package conversation

import (
	"slices"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// Thread follows a history to which the provider adds every request and reply, and in which nothing can be changed.
// Where the runtime was not given a reply's calls, the next request owes the provider their results.
type Thread struct {
	kept *Kept
	// brought are the anchors of the facts whose items this request brings.
	brought []string
}

// bring returns the patch that puts what is owed in front of the request's own items, or nil.
func (t *Thread) bring(lists [][]fact.Fact) *rawjson.Patch {
	r := t.kept.id.request
	if r.Thread == "" {
		return nil
	}
	facts := slices.Concat(lists...)
	known := fact.Remember(facts)
	var items []string
	for i := range facts {
		f := &facts[i]
		if f.Kind != fact.Chain || known.Find(fact.Noted, f.Anchor) != nil || slices.Contains(t.brought, f.Anchor) {
			continue
		}
		if owed := t.kept.lock(r.Thread).Open(f); owed != nil {
			items, t.brought = append(items, dialect.Raws(rawjson.Lenient(owed.Items))...), append(t.brought, f.Anchor)
		}
	}
	if len(items) == 0 {
		return nil
	}
	p := r.Patch()
	r.Surround(p, items, nil)
	return p
}

// Settle records that the provider has taken the request, and which items the next one owes it.
// If that fails, repair mends what the provider then misses.
func (t *Thread) Settle(owed []string) {
	var facts []fact.Fact
	for _, anchor := range t.brought {
		facts = append(facts, fact.Fact{Kind: fact.Noted, Anchor: anchor})
	}
	if len(owed) > 0 {
		f := fact.Fact{Kind: fact.Chain, Anchor: t.kept.store.RequestID, Items: rawjson.Array(owed...)}
		facts = append(facts, t.kept.lock(t.kept.id.request.Thread).Close(f))
	}
	t.kept.save(facts...)
}
