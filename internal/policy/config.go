// Package policy compiles one policy's settings and is the only door to the guards.
package policy

import (
	"time"

	"github.com/turnguard/turnguard/internal/guard/claims"
	"github.com/turnguard/turnguard/internal/guard/delivery"
	"github.com/turnguard/turnguard/internal/guard/recovery"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Config is one policy, after it has inherited from its preset and the default.
type Config struct {
	Preset            string `yaml:"preset"`
	transcript.Habits `yaml:",inline"`
	// Keepalive is how long a stream may be held in silence.
	Keepalive time.Duration `yaml:"keepalive"`
	Budget    Budget        `yaml:"budget"`
	Recovery  Recovery      `yaml:"recovery"`
	Delivery  Delivery      `yaml:"delivery"`
	Claims    Claims        `yaml:"claims"`
}

// Budget limits extra upstream calls: probes, retries and nudges.
type Budget struct {
	// PerConversation is counted over an hour.
	PerConversation    int `yaml:"per_conversation"`
	PerTenantPerMinute int `yaml:"per_tenant_per_minute"`
}

// Recovery is the recovery guard's mode and settings.
type Recovery struct {
	Mode            Mode `yaml:"mode"`
	recovery.Config `yaml:",inline"`
}

// Delivery is the delivery guard's mode and settings.
type Delivery struct {
	Mode            Mode `yaml:"mode"`
	delivery.Config `yaml:",inline"`
}

// Claims is the claims guard's mode and settings.
type Claims struct {
	Mode          Mode   `yaml:"mode"`
	Action        Action `yaml:"action"`
	claims.Config `yaml:",inline"`
}

// Mode says whether a guard acts, only audits, or does nothing.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Shadow  Mode = "shadow"
	Off     Mode = "off"
)

// Values lists what a config may say.
func (Mode) Values() []string { return []string{string(Enforce), string(Shadow), string(Off)} }

// Action is what the claims guard does about a blocking finding.
type Action string

// The actions.
const (
	Annotate Action = "annotate"
	Nudge    Action = "nudge"
	Block    Action = "block"
)

// Values lists what a config may say.
func (Action) Values() []string { return []string{string(Annotate), string(Nudge), string(Block)} }
