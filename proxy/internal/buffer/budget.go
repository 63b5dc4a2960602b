// Package buffer holds request bodies in memory, within one budget for all requests.
package buffer

import "sync/atomic"

// Budget bounds the bytes that all requests together hold in memory.
type Budget struct {
	limit int64
	used  *atomic.Int64
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int) Budget { return Budget{int64(limit), new(atomic.Int64)} }

// WithLimit returns a budget that counts the same bytes as b, against another limit.
func (b Budget) WithLimit(limit int) Budget { return Budget{int64(limit), b.used} }

// Used is the number of bytes that are claimed.
func (b Budget) Used() int { return int(b.used.Load()) }

// Reserve claims n bytes, or returns them if n is negative.
func (b Budget) Reserve(n int) bool { return b.reserve(n, b.limit) }

func (b Budget) reserve(n int, limit int64) bool {
	used := b.used.Add(int64(n))
	if n > 0 && used > limit {
		b.used.Add(int64(-n))
		return false
	}
	return true
}
