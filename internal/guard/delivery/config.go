// Package delivery finds files that a run made and did not deliver, and words
// the nudge about them. It does no I/O.
package delivery

import (
	"regexp"

	"github.com/turnguard/turnguard/internal/glob"
)

// Config is the guard's settings.
type Config struct {
	Artifacts []Artifact `yaml:"artifacts"`
	// Ignore matches a file's whole name, or any tail of it after a slash.
	Ignore       glob.Set `yaml:"ignore"`
	DeliverTools []Tool   `yaml:"deliver_tools"`
	// DeliverMarker matches a delivery in the answer's text; its group is the file.
	DeliverMarker *regexp.Regexp `yaml:"deliver_marker"`
	// MarkerExample shows the model how to write one, with {file} for the name.
	MarkerExample string   `yaml:"marker_example"`
	Require       Require  `yaml:"require"`
	TerminalTools glob.Set `yaml:"terminal_tools"`
	MaxSteps      int      `yaml:"max_steps"`
}

// Artifact is a rule that names the files a tool has made. Pattern, which has
// one group, runs over what Result or Arguments select, or else over the whole result.
type Artifact struct {
	Tool      string         `yaml:"tool"`
	Result    string         `yaml:"result"`
	Arguments string         `yaml:"arguments"`
	Pattern   *regexp.Regexp `yaml:"pattern"`
}

// Tool is a tool that delivers files. In YAML, a plain name will do.
type Tool struct {
	Tool string `yaml:"tool"`
	// WhenSet lists argument paths. If there are any, a call delivers only when one is set.
	WhenSet []string `yaml:"when_set"`
}

// Require says when a run's artifacts count as delivered.
type Require string

// The requirements.
const (
	RequireAny  Require = "any"
	RequireEach Require = "each"
)

// Values lists what a config may say.
func (Require) Values() []string { return []string{string(RequireAny), string(RequireEach)} }
