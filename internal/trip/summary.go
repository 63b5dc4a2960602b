package trip

import (
	"time"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Purpose says why an upstream call is made.
type Purpose string

// The purposes. All but Forward are extra calls.
const (
	Forward Purpose = "forward"
	Probe   Purpose = "probe"
	Retry   Purpose = "retry"
	Nudge   Purpose = "nudge"
)

// Summary describes a request that has been through the round loop.
type Summary struct {
	Dialect, Policy, Preset, Model string
	// Tenant and Conversation are set if a guard needed them, or Trip.Identify asked.
	Tenant, Conversation string
	Origin               fact.Origin
	// Guarded is set if a guard has acted in the conversation, and Anonymous if the caller has no known credential.
	Guarded, Anonymous bool
	// Actions are the values of X-Turnguard-Action, and any that came too late for it.
	Actions []string
	// Waited is the time for which the Forward call kept the loop waiting.
	Waited     time.Duration
	ExtraCalls int
	// ExtraTokens counts the calls whose usage the runtime never sees.
	ExtraTokens transcript.Usage
}
