package journal

import (
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
)

const (
	localEvents        = 2048
	localConversations = 4096
)

// local is what a replica knows of its own traffic, and never writes anywhere.
type local struct {
	// events are those that were redacted for the store, whole, by their key.
	events *lru.Cache[string, *audit.Event]
	// open holds the last event of each request that has not ended.
	open *lru.Cache[string, *audit.Event]
	// origins says, by tag, when a conversation's origin was last noted.
	origins *lru.Cache[string, time.Time]
	// conversations are the keys behind tags.
	conversations *lru.Cache[string, fact.Key]

	mu sync.Mutex
	// requests wait to be saved.
	requests []Finished
	// saving is held while they are.
	saving sync.Mutex
}

func newLocal() *local {
	l := new(local)
	l.events, _ = lru.New[string, *audit.Event](localEvents) // fails only on a size below 1
	l.open, _ = lru.New[string, *audit.Event](localEvents)
	l.origins, _ = lru.New[string, time.Time](localConversations)
	l.conversations, _ = lru.New[string, fact.Key](localConversations)
	return l
}

// whole returns e with what was redacted, if this replica still has that.
func (l *local) whole(e Entry) Entry {
	if l == nil || !e.Redacted {
		return e
	}
	if own, ok := l.events.Peek(eventKey(&e.Event)); ok {
		return Entry{Event: *own}
	}
	return e
}

// forget drops all that is known of a conversation, or with no Conversation of a whole tenant.
func (l *local) forget(key fact.Key) {
	if l == nil {
		return
	}
	covers := func(k fact.Key) bool { return k == key || key.Conversation == "" && k.Tenant == key.Tenant }
	for _, name := range l.events.Keys() {
		if e, ok := l.events.Peek(name); ok && covers(keyOf(e)) {
			l.events.Remove(name)
		}
	}
	for _, tag := range l.conversations.Keys() {
		if k, _ := l.conversations.Peek(tag); covers(k) {
			l.conversations.Remove(tag)
			l.origins.Remove(tag)
		}
	}
}
