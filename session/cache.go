package session

import (
	"container/heap"
	"container/list"
	"strings"
	"time"
)

const (
	// entryOverhead is what an entry costs in bytes, beyond its name and its value.
	entryOverhead = 960
	// An owner is large once it holds more than one part in largeShare of the cache.
	largeShare = 16
)

// slot names an entry without building a string, so that a miss allocates nothing.
type slot struct{ prefix, tenant, name string }

// entry is a conversation, a counter or a journal.
type entry struct {
	slot    slot
	expires time.Time
	facts   factSet
	count   int
	// lines is replaced and never changed, since readers keep it.
	lines [][]byte

	size           int
	owner          *owner
	inAll, inOwner *list.Element
}

// owner is a tenant, or all counters, or all journals.
type owner struct {
	name string
	size int
	// entries has the least recently used first.
	entries list.List
	// rank is its place in the cache's heap.
	rank int
}

// cache holds entries up to a size in bytes. When it is full the owner that holds most gives way, so that
// one tenant cannot push out another's open round. If no owner is large, the least recently used entry
// goes: otherwise what many departed tenants have left would outlast those that are still at work.
type cache struct {
	size, limit int
	entries     map[slot]*entry
	// all has the least recently used first.
	all     list.List
	owners  map[string]*owner
	largest ownerHeap
}

func newCache(limit int) *cache {
	return &cache{limit: limit, entries: map[slot]*entry{}, owners: map[string]*owner{}}
}

// find returns nil for an entry that is missing or has expired.
func (c *cache) find(s slot) *entry {
	e := c.entries[s]
	if e != nil && !time.Now().Before(e.expires) {
		c.remove(s)
		return nil
	}
	return e
}

func (c *cache) touch(e *entry) {
	c.all.MoveToBack(e.inAll)
	e.owner.entries.MoveToBack(e.inOwner)
}

// reserve returns the entry in s, which it makes if need be, with room for growth more bytes. The
// caller sets its expiry. If this very entry would have to give way, reserve leaves it and returns nil.
func (c *cache) reserve(s slot, ownerName string, growth int) *entry {
	e := c.entries[s]
	if e == nil {
		e = c.insert(s, ownerName)
		growth += entryOverhead + len(s.tenant) + len(s.name)
	}
	c.touch(e)
	c.resize(e, growth)
	if e.size <= c.limit && c.makeRoom(e) {
		return e
	}
	c.resize(e, -growth)
	if e.size == 0 {
		c.remove(s)
	}
	return nil
}

func (c *cache) makeRoom(growing *entry) bool {
	for now := time.Now(); ; {
		victim := c.all.Front().Value.(*entry)
		switch expired := victim != growing && !now.Before(victim.expires); {
		case expired:
		case c.size <= c.limit:
			return true
		case c.largest[0].size > c.limit/largeShare:
			victim = c.largest[0].entries.Front().Value.(*entry)
		}
		if victim == growing {
			return false
		}
		c.remove(victim.slot)
	}
}

func (c *cache) insert(s slot, ownerName string) *entry {
	o := c.owners[ownerName]
	if o == nil {
		o = &owner{name: strings.Clone(ownerName)}
		c.owners[o.name] = o
		heap.Push(&c.largest, o)
	}
	e := &entry{slot: slot{s.prefix, strings.Clone(s.tenant), strings.Clone(s.name)}, owner: o}
	e.inAll, e.inOwner = c.all.PushBack(e), o.entries.PushBack(e)
	c.entries[e.slot] = e
	return e
}

func (c *cache) resize(e *entry, growth int) {
	e.size += growth
	e.owner.size += growth
	c.size += growth
	heap.Fix(&c.largest, e.owner.rank)
}

func (c *cache) remove(s slot) {
	e := c.entries[s]
	if e == nil {
		return
	}
	c.resize(e, -e.size)
	delete(c.entries, s)
	c.all.Remove(e.inAll)
	e.owner.entries.Remove(e.inOwner)
	if e.owner.entries.Len() == 0 {
		heap.Remove(&c.largest, e.owner.rank)
		delete(c.owners, e.owner.name)
	}
}

// ownerHeap has the largest owner first.
type ownerHeap []*owner

func (h ownerHeap) Len() int           { return len(h) }
func (h ownerHeap) Less(i, j int) bool { return h[i].size > h[j].size }

func (h ownerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].rank, h[j].rank = i, j
}

func (h *ownerHeap) Push(x any) {
	o := x.(*owner)
	o.rank = len(*h)
	*h = append(*h, o)
}

func (h *ownerHeap) Pop() any {
	last := len(*h) - 1
	o := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return o
}
