// Package memo remembers what has been worked out from a name, since the same few come with every request.
package memo

import (
	"strings"
	"sync"
)

// Callers choose the names, so a table is bounded in both.
const maxNames, maxLength = 4096, 256

// Table is safe for concurrent use. A nil Table remembers nothing.
type Table[V any] struct {
	mu     sync.RWMutex
	values map[string]V
}

// Get returns what read makes of name. Read may keep the name that it is given, which is no part of a request.
func (t *Table[V]) Get(name string, read func(name string) V) V {
	if t == nil || len(name) > maxLength {
		return read(strings.Clone(name))
	}
	t.mu.RLock()
	v, known := t.values[name]
	t.mu.RUnlock()
	if known {
		return v
	}
	own := strings.Clone(name)
	v = read(own)
	t.mu.Lock()
	defer t.mu.Unlock()
	// Starting afresh keeps one caller's odd names from crowding out everyone's for good.
	if t.values == nil || len(t.values) == maxNames {
		t.values = map[string]V{}
	}
	t.values[own] = v
	return v
}
