package guard

import (
	"iter"
	"slices"
	"time"

	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/glob"
)

// Set is a policy as it applies to one request. It is immutable once built.
type Set struct {
	// Policy and Preset are names, for the audit log.
	Policy, Preset string
	// Guards are in the order in which they are asked. Those that are Off are here too.
	Guards []Entry
	Habits

	Answer Showing
	// StepLimit, if set, is how many model calls the runtime allows in a run.
	StepLimit int
	// Pipelines is set if the runtime may hand one agent's answer to another, or prune a run.
	Pipelines bool
	// Keepalive is how long a stream may be held in silence.
	Keepalive time.Duration
	// MaxHold, if set, is how long an answer may be held from a runtime that counts no keepalive.
	MaxHold time.Duration
	Budget  Budget
	// Signatures recognise a content guardrail's block. What follows from one is audited under SignaturesOf, a guard.
	Signatures   block.Signatures
	SignaturesOf string
	// Recovers reports whether a block of r would be recovered from. It is nil unless that is enforced.
	Recovers func(r *Request) bool
	// GiveUpReply, if set, is what the user reads in place of a block that stands.
	GiveUpReply string

	// SharedHeaders look like a conversation's id, but this runtime shares them among conversations.
	SharedHeaders glob.Set
	// HTTPFallback is set for a runtime that uses HTTP once its WebSocket is refused.
	HTTPFallback bool
	// RefuseUnguarded is set where traffic that no guard can read must not pass.
	RefuseUnguarded bool
	// Unjudged is what the user is told in place of calls that could not be judged.
	Unjudged string
}

// gate names the guard that decides on calls.
const gate = "gate"

// Entry is one guard of a Set.
type Entry struct {
	Name  string
	Mode  Mode
	Guard Guard
}

// Showing says how much of a run's text the runtime shows, and so how a round must end.
type Showing string

// The ways to end a round.
const (
	// Held ends it with the answer again, for a runtime that shows only the last message.
	Held Showing = "held"
	// Live ends it with the model's own words.
	Live Showing = "live"
)

// Values lists what a config may say.
func (Showing) Values() []string { return []string{string(Held), string(Live)} }

// Budget limits hidden upstream calls: probes, retries and nudges.
type Budget struct {
	// PerConversation is counted over an hour.
	PerConversation    int `yaml:"per_conversation"`
	PerTenantPerMinute int `yaml:"per_tenant_per_minute"`
	// Timeout is the longest that a runtime waits for one such call.
	Timeout time.Duration `yaml:"timeout"`
}

// Mode is the strongest mode of any guard.
func (s *Set) Mode() Mode {
	mode := Off
	for _, e := range s.Guards {
		if e.Mode == Enforce {
			return Enforce
		}
		if e.Mode == Shadow {
			mode = Shadow
		}
	}
	return mode
}

// With returns s with more guards. They go before the gate, which must have the last word on calls.
func (s *Set) With(more []Entry) *Set {
	if len(more) == 0 {
		return s
	}
	with := *s
	at := slices.IndexFunc(s.Guards, func(e Entry) bool { return e.Name == gate })
	with.Guards = slices.Concat(s.Guards[:at], more, s.Guards[at:])
	return &with
}

// GatesCalls reports whether the gate enforces.
func (s *Set) GatesCalls() bool { return s.ModeOf(gate) == Enforce }

// ReadsWhole reports whether a guard needs the calls of tool in full.
func (s *Set) ReadsWhole(tool string) bool {
	for _, g := range Each[WholeReader](s) {
		if g.ReadsWhole(tool) {
			return true
		}
	}
	return false
}

// ModeOf returns the mode of the guard of that name.
func (s *Set) ModeOf(name string) Mode {
	for _, e := range s.Guards {
		if e.Name == name {
			return e.Mode
		}
	}
	return Off
}

// Each yields the guards of s that are a G, whatever their mode.
func Each[G any](s *Set) iter.Seq2[Entry, G] {
	return func(yield func(Entry, G) bool) {
		for _, e := range s.Guards {
			if g, ok := e.Guard.(G); ok && !yield(e, g) {
				return
			}
		}
	}
}

// Find returns the first guard of s that is a G, or the zero G.
func Find[G any](s *Set) (found G) {
	for _, g := range Each[G](s) {
		return g
	}
	return found
}
