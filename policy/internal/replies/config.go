// Package replies finds replies that a runtime cannot use. It mends one where
// there is a single reading, and otherwise has the model asked again.
package replies

import (
	"regexp"
	"slices"
	"time"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Config is the guard's settings. configs/replies.yaml says what each list of patterns is for.
type Config struct {
	guard.Switch `yaml:",inline"`
	Defects      []Defect         `yaml:"defects"`
	Stall        time.Duration    `yaml:"stall"`
	Finders      glob.Set         `yaml:"finders"`
	BadSamples   []*regexp.Regexp `yaml:"bad_samples"`
	Outages      []*regexp.Regexp `yaml:"outages"`
	WantsRepeats []*regexp.Regexp `yaml:"wants_repeats"`
}

// Defect is a way in which a reply is unusable.
type Defect string

// The defects.
const (
	BadArguments     Defect = "bad_arguments"
	Schema           Defect = "schema"
	UnknownTool      Defect = "unknown_tool"
	FailedGeneration Defect = "failed_generation"
	Stalled          Defect = "stalled"
	Cut              Defect = "cut"
	Repetition       Defect = "repetition"
)

// Values lists what a config may say.
func (Defect) Values() (values []string) {
	for _, d := range []Defect{BadArguments, Schema, UnknownTool, FailedGeneration, Stalled, Cut, Repetition} {
		values = append(values, string(d))
	}
	return values
}

// Build implements guard.Settings.
func (c *Config) Build(set *guard.Set, d *yamlconf.Decoder, key string) guard.Guard {
	d.Require(c.Stall >= 0, yamlconf.Join(key, "stall"), "expected a duration, or 0s for limits.upstream_idle")
	g := &Guard{Config: c, gateways: slices.Clone(c.Finders)}
	for _, wrapper := range set.Tools.Wrappers {
		g.gateways = append(g.gateways, wrapper.Tool)
	}
	return g
}

func (c *Config) minds(d Defect) bool { return slices.Contains(c.Defects, d) }

func matchesAny(patterns []*regexp.Regexp, text string) bool {
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) })
}
