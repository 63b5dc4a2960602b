package guard

import "time"

// Watcher is a Judge that must see a stream as it comes, since one that never ends would never be judged.
// What comes of a Watch is in the Fault of the Reply.
type Watcher interface {
	// Watch returns nil if the reply to r is none of its business.
	Watch(r *Request) *Watch
}

// Watch says when a stream is not worth reading on.
type Watch struct {
	// Stall is the longest gap between two events. If it is 0, that is the longest silence that upstream is allowed.
	Stall time.Duration
	// NewMeter, if set, is called once for each stream.
	NewMeter func() Meter
	// Enforced is set if such a stream is to be ended. Otherwise a stall is only noted.
	Enforced bool
}

// Meter reads what the model writes in one stream.
type Meter interface {
	// Runaway takes the next piece of text, reasoning or arguments, and reports whether the model is stuck.
	Runaway(piece string, inCall bool) bool
}
