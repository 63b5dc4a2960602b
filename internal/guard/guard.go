// Package guard is the seam between the guards, which decide, and the round
// loop, which carries their decisions out. A Mender handles a request that
// upstream has refused, and a Judge handles a reply.
package guard

import "github.com/turnguard/turnguard/internal/yamlconf"

// Guard is a Mender or a Judge.
type Guard any

// Settings are a guard's section of a policy.
type Settings interface {
	// Switched returns the guard's mode, which --shadow may lower.
	Switched() *Mode
	// Build reports any fault in the settings, which stand at key, and returns
	// the guard. Set holds the guards before it, and takes what the loop must know of this one.
	Build(set *Set, d *yamlconf.Decoder, key string) Guard
}

// Switch is the key that every guard has.
type Switch struct {
	Mode Mode `yaml:"mode"`
}

// Switched implements Settings.
func (s *Switch) Switched() *Mode { return &s.Mode }

// Mode says whether a guard acts, only audits, or does nothing.
type Mode string

// The modes. Of a decision in Shadow, the loop carries out only the audit events.
const (
	Enforce Mode = "enforce"
	Shadow  Mode = "shadow"
	Off     Mode = "off"
)

// Values lists what a config may say.
func (Mode) Values() []string { return []string{string(Enforce), string(Shadow), string(Off)} }
