// Package finish finds stop turns that are no answer, and words the nudge that asks the model to go on.
package finish

import (
	"regexp"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Config is the guard's settings. configs/finish.yaml says what each list of patterns is for.
type Config struct {
	guard.Switch  `yaml:",inline"`
	Kinds         []Kind           `yaml:"kinds"`
	AnswerTools   glob.Set         `yaml:"answer_tools"`
	Announcements []*regexp.Regexp `yaml:"announcements"`
	Unless        []*regexp.Regexp `yaml:"unless"`
	Asks          []*regexp.Regexp `yaml:"asks"`
	Silence       []*regexp.Regexp `yaml:"silence"`
	WordsOnly     []*regexp.Regexp `yaml:"words_only"`
}

// Kind is a way in which a turn stops early.
type Kind string

// The kinds.
const (
	Empty      Kind = "empty"
	Announced  Kind = "announced"
	CallAsText Kind = "call_as_text"
)

// Values lists what a config may say.
func (Kind) Values() []string { return []string{string(Empty), string(Announced), string(CallAsText)} }

// Build implements guard.Settings.
func (c *Config) Build(*guard.Set, *yamlconf.Decoder, string) guard.Guard { return c }

// Roles implements guard.Describer.
func (c *Config) Roles(tool string) []string {
	if c.AnswerTools.MatchTool(tool) {
		return []string{"answers"}
	}
	return nil
}
