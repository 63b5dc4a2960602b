// Package recovery decides what to take out of a history that a content
// guardrail has blocked. It does no I/O.
package recovery

import (
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/glob"
)

// Config is the guard's settings.
type Config struct {
	UntrustedTools glob.Set `yaml:"untrusted_tools"`
	Probe          Probe    `yaml:"probe"`
	MaxProbes      int      `yaml:"max_probes"`
	// Offer names the only tools that a retry may call.
	Offer glob.Set `yaml:"offer"`
	// Notice stands in place of a result that is set aside.
	Notice      string `yaml:"notice"`
	GiveUpReply string `yaml:"give_up_reply"`
	// Signatures are the operator's own, followed by the built-in ones.
	Signatures block.Signatures `yaml:"signatures"`
}

// Probe says how the blocked result is found.
type Probe string

// The ways to probe.
const (
	ProbeUpstream Probe = "upstream"
	ProbeNone     Probe = "none"
)

// Values lists what a config may say.
func (Probe) Values() []string { return []string{string(ProbeUpstream), string(ProbeNone)} }
