package archive

import (
	"encoding/json"
	"strings"

	"github.com/turnguard/turnguard/internal/fact"
)

// A conversation's index is a journal that lists all else that it has left, so that erasure need not search.
// All tenants that use one id share its index.
const (
	// IndexPrefix begins the name of an index.
	IndexPrefix = "v3:index:"
	// WritesPrefix begins the name of the journal that lists, as fact.Keys, the conversations that a request wrote to.
	WritesPrefix = "v3:writes:"
	// KeepIndex bounds an index. One that is full may have lost entries.
	KeepIndex = 20_000
)

// Indexed is an entry of an index. With Request alone, it stands for that request's events.
type Indexed struct {
	Tenant  string       `json:"tenant"`
	Request string       `json:"request,omitempty"`
	Facts   *fact.Key    `json:"facts,omitempty"`
	Counter string       `json:"counter,omitempty"`
	Origin  *fact.Origin `json:"origin,omitempty"`
}

// IndexOf names the index of the conversations with this id.
func IndexOf(conversation string) string { return IndexPrefix + fact.Digest(conversation) }

// IndexFacts returns the entries, by journal, that lead to facts that one request adds under key.
func IndexFacts(key fact.Key, facts []fact.Fact) map[string][][]byte {
	owner, request := (&Item{Key: key, Facts: facts}).Owner(), facts[0].RequestID
	entries := map[string][][]byte{
		IndexOf(owner.Conversation): encode(Indexed{Tenant: owner.Tenant, Request: request, Facts: &key}),
	}
	if request != "" {
		entries[WritesPrefix+request] = encode(owner)
	}
	return entries
}

// IndexCounter returns the entry, by journal, that leads to a counter, unless a whole tenant shares that.
func IndexCounter(name string) map[string][][]byte {
	tenant, conversation := CounterOwner(name)
	if conversation == "" {
		return nil
	}
	return map[string][][]byte{IndexPrefix + conversation: encode(Indexed{Tenant: tenant, Counter: name})}
}

// CounterOwner reads a counter's name, which is KIND[:CONVERSATION[:...]]:TENANT. Both are digests.
func CounterOwner(name string) (tenant, conversation string) {
	// The receipt for an increment has its counter's key in braces.
	if inner, _, isReceipt := strings.Cut(name, "}"); isReceipt {
		name = inner[strings.LastIndex(inner, "count:")+len("count:"):]
	}
	parts := strings.Split(name, ":")
	if len(parts) > 2 {
		conversation = parts[1]
	}
	return parts[len(parts)-1], conversation
}

func encode(v any) [][]byte {
	entry, _ := json.Marshal(v) // strings cannot fail
	return [][]byte{entry}
}
