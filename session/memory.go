package session

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// lineOverhead is what a journal's entry costs in bytes, beyond its text.
const lineOverhead = 80

type memoryStore struct {
	opts   Options
	mu     sync.Mutex
	cache  *cache
	recent *recentNames
}

// NewMemory returns an empty store for one process. When it is full, the
// tenant that holds most loses the conversations that it has used least recently.
func NewMemory(options ...Options) Store { return newMemory(withDefaults(options)) }

func newMemory(o Options) *memoryStore {
	return &memoryStore{opts: o, cache: newCache(o.MaxMemory), recent: newRecentNames()}
}

func conversationSlot(key fact.Key) slot {
	return slot{conversationPrefix, key.Tenant, key.Conversation}
}
func counterSlot(name string) slot { return slot{prefix: counterPrefix, name: name} }
func journalSlot(name string) slot { return slot{prefix: journalPrefix, name: name} }

// tenantOf says whom facts are charged to. A key with no tenant points to a conversation that has one.
func tenantOf(key fact.Key, facts []fact.Fact) string {
	for i := 0; key.Tenant == "" && i < len(facts); i++ {
		if home := facts[i].Home; home != nil {
			return home.Tenant
		}
	}
	return key.Tenant
}

func (m *memoryStore) Recall(_ context.Context, keys ...fact.Key) ([][]fact.Fact, error) {
	all := make([][]fact.Fact, len(keys))
	for i, key := range keys {
		all[i] = m.recall(key)
	}
	return all, nil
}

func (m *memoryStore) recall(key fact.Key) []fact.Fact {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.cache.find(conversationSlot(key))
	if e == nil {
		return nil
	}
	m.cache.touch(e)
	e.expires = time.Now().Add(m.opts.TTL)
	return e.facts.all()
}

func (m *memoryStore) Peek(_ context.Context, key fact.Key) ([]fact.Fact, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.findOrEmpty(conversationSlot(key)).facts.all(), nil
}

func (m *memoryStore) findOrEmpty(s slot) *entry {
	if e := m.cache.find(s); e != nil {
		return e
	}
	return &entry{}
}

func (m *memoryStore) Add(_ context.Context, key fact.Key, facts []fact.Fact) error {
	if len(facts) == 0 {
		return nil
	}
	// Passing through the stored format copies every string, whatever fields Fact gains.
	copies := make(map[string]*sizedFact, len(facts))
	for i := range facts {
		encoded := encodeFact(&facts[i])
		f := &sizedFact{size: factOverhead + len(encoded)}
		if err := json.Unmarshal(encoded, &f.Fact); err != nil {
			return err
		}
		copies[f.Field()] = f
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	old := &m.findOrEmpty(conversationSlot(key)).facts
	count, growth := old.measure(copies)
	if count > max(m.opts.MaxFacts, len(old.sizes)) {
		return fmt.Errorf("%w: the limit is %d", fact.ErrTooMany, m.opts.MaxFacts)
	}
	e := m.cache.reserve(conversationSlot(key), tenantOf(key, facts), growth)
	if e == nil {
		return fmt.Errorf("%w: they would not fit in their tenant's share of %d bytes", fact.ErrTooMany, m.opts.MaxMemory)
	}
	e.facts.add(copies)
	e.expires = time.Now().Add(m.opts.TTL)
	return nil
}

// Indexes is false, since one process's memory is soon walked.
func (m *memoryStore) Indexes() bool { return false }

func (m *memoryStore) Forget(_ context.Context, key fact.Key) error {
	m.replace(key, nil, 0)
	return nil
}

// replace makes facts, which are sorted and are not copied, the whole of a conversation.
func (m *memoryStore) replace(key fact.Key, facts []fact.Fact, size int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cache.remove(conversationSlot(key))
	if len(facts) == 0 {
		return
	}
	if e := m.cache.reserve(conversationSlot(key), tenantOf(key, facts), size); e != nil {
		e.facts.sorted, e.expires = facts, time.Now().Add(m.opts.TTL)
	}
}

func (m *memoryStore) Count(_ context.Context, name string, n int, window time.Duration) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.findOrEmpty(counterSlot(name))
	if n == 0 {
		return old.count, nil
	}
	e := m.cache.reserve(counterSlot(name), counterPrefix, 0)
	if e == nil {
		return 0, fmt.Errorf("a counter would not fit in %d bytes", m.opts.MaxMemory)
	}
	if e != old {
		e.expires = time.Now().Add(window)
	}
	e.count += n
	return e.count, nil
}

func (m *memoryStore) Reset(_ context.Context, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cache.remove(counterSlot(name))
	m.cache.remove(journalSlot(name))
	return nil
}

func (m *memoryStore) Append(_ context.Context, entries map[string][][]byte, keep int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, lines := range entries {
		if len(lines) == 0 || keep < 1 {
			continue
		}
		old := m.findOrEmpty(journalSlot(name)).lines
		all := slices.Clip(old)
		for _, line := range lines {
			all = append(all, bytes.Clone(line))
		}
		all = slices.Clone(all[max(0, len(all)-keep):])
		e := m.cache.reserve(journalSlot(name), journalPrefix, linesSize(all)-linesSize(old))
		if e == nil {
			return fmt.Errorf("the journal would not fit in %d bytes", m.opts.MaxMemory)
		}
		e.lines, e.expires = all, time.Now().Add(m.opts.TTL)
	}
	return nil
}

func linesSize(lines [][]byte) (size int) {
	for _, line := range lines {
		size += lineOverhead + len(line)
	}
	return size
}

func (m *memoryStore) Journal(_ context.Context, name string) ([][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.findOrEmpty(journalSlot(name)).lines), nil
}

func (m *memoryStore) Prune(_ context.Context, name string, drop func(entry []byte) bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.findOrEmpty(journalSlot(name))
	kept := slices.DeleteFunc(slices.Clone(e.lines), drop)
	if len(kept) == 0 {
		m.cache.remove(journalSlot(name))
		return nil
	}
	m.cache.resize(e, linesSize(kept)-linesSize(e.lines))
	e.lines = kept
	return nil
}

func (m *memoryStore) Walk(_ context.Context, visit func(archive.Item)) error {
	m.mu.Lock()
	slots := slices.Collect(maps.Keys(m.cache.entries))
	m.mu.Unlock()
	for _, s := range slots {
		if item, ok := m.describe(s); ok {
			visit(item)
		}
	}
	return nil
}

func (m *memoryStore) describe(s slot) (archive.Item, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.cache.find(s)
	if e == nil {
		return archive.Item{}, false
	}
	item := archive.Item{Name: s.prefix + s.name, TTL: time.Until(e.expires)}
	switch s.prefix {
	case conversationPrefix:
		item.Key, item.Facts = fact.Key{Tenant: s.tenant, Conversation: s.name}, e.facts.all()
		item.Name, item.Version = plainName(item.Key), fact.Version
	case counterPrefix:
		item.Counter = s.name
	case journalPrefix:
		item.Journal, item.Newest = s.name, e.lines[len(e.lines)-1]
	}
	return item, true
}
