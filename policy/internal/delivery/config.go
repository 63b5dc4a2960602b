// Package delivery finds files that a run made and did not deliver, and words
// the nudge about them. It does no I/O.
package delivery

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Config is the guard's settings.
type Config struct {
	guard.Switch `yaml:",inline"`
	Artifacts    []Artifact `yaml:"artifacts"`
	// Documents are the kinds of file that count whichever tool made them, if the answer names them.
	Documents []string `yaml:"documents"`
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
	// BarePaths is set where a file is delivered by its absolute path in the answer, outside code.
	BarePaths bool    `yaml:"bare_paths"`
	AnswerIn  Carrier `yaml:"answer_in"`
	// FailureNotice follows an answer whose round tried to deliver, and failed each time.
	FailureNotice string `yaml:"failure_notice"`
}

// Artifact is a rule that names the files a tool has made. Pattern, which has
// one group, runs over what Result or Arguments select, or else over the whole result.
type Artifact struct {
	Tool      string         `yaml:"tool"`
	Result    string         `yaml:"result"`
	Arguments string         `yaml:"arguments"`
	Pattern   *regexp.Regexp `yaml:"pattern"`
	// Extensions, if set, are the only kinds of file that count.
	Extensions []string `yaml:"extensions"`
	// InArguments keeps only the files whose names the model itself chose.
	// A program's output may come from anywhere, and must not ask for a file to be sent.
	InArguments bool `yaml:"in_arguments"`
	// InAnswer keeps only the files that the answer names.
	InAnswer bool `yaml:"in_answer"`

	// key is the one at which Result starts, or "".
	key string
}

// Tool is a tool that delivers files. In YAML, a plain name will do.
type Tool struct {
	Tool string `yaml:"tool"`
	// WhenSet lists argument paths. If there are any, a call delivers only when one is set.
	WhenSet []string `yaml:"when_set"`
	// WhenMarked is set if a call delivers only when its arguments hold the marker.
	WhenMarked bool `yaml:"when_marked"`
}

// SetShorthand implements yamlconf.Shorthand.
func (t *Tool) SetShorthand(name string) { t.Tool = name }

// Require says when a run's artifacts count as delivered.
type Require string

// The requirements.
const (
	RequireAny  Require = "any"
	RequireEach Require = "each"
)

// Values lists what a config may say.
func (Require) Values() []string { return []string{string(RequireAny), string(RequireEach)} }

// Build implements guard.Settings.
func (c *Config) Build(_ *guard.Set, d *yamlconf.Decoder, key string) guard.Guard {
	c.check(d, key)
	for i, rule := range c.Artifacts {
		if start := firstKey.FindStringSubmatch(rule.Result); start != nil {
			c.Artifacts[i].key = start[1]
		}
	}
	return c
}

// Roles implements guard.Describer.
func (c *Config) Roles(name string) (roles []string) {
	is := func(pattern string) bool { return glob.NewTool(name).Is(pattern) || spelt(name, pattern) }
	if slices.ContainsFunc(c.Artifacts, func(a Artifact) bool { return is(a.Tool) }) {
		roles = append(roles, "makes files")
	}
	if slices.ContainsFunc(c.DeliverTools, func(t Tool) bool { return is(t.Tool) }) {
		roles = append(roles, "delivers files")
	}
	if c.TerminalTools.MatchTool(name) {
		roles = append(roles, "ends a run")
	}
	return roles
}

func (c *Config) check(d *yamlconf.Decoder, key string) {
	oneGroup := func(pattern *regexp.Regexp, key string) {
		d.Require(pattern == nil || pattern.NumSubexp() == 1, key,
			"expected exactly one (group), for the file's name; write others as (?:...)")
	}
	d.Positive(key+".max_steps", int64(c.MaxSteps))
	oneGroup(c.DeliverMarker, key+".deliver_marker")
	for i, rule := range c.Artifacts {
		key := fmt.Sprintf("%s.artifacts[%d]", key, i)
		d.Require(rule.Tool != "", key+".tool", "expected the name of the tool that makes the files")
		d.Require(rule.Result != "" || rule.Arguments != "" || rule.Pattern != nil || d.Faulty(key+".pattern"),
			key, "expected `result`, `arguments` or `pattern`")
		d.Require(rule.Result == "" || rule.Arguments == "", key, "expected `result` or `arguments`, not both")
		oneGroup(rule.Pattern, key+".pattern")
	}
	for i, tool := range c.DeliverTools {
		d.Require(tool.Tool != "", fmt.Sprintf("%s.deliver_tools[%d].tool", key, i), "expected the name of a tool")
		d.Require(!tool.WhenMarked || c.DeliverMarker != nil || !d.Has(key+".deliver_tools"),
			fmt.Sprintf("%s.deliver_tools[%d].when_marked", key, i), "expected a `deliver_marker` too")
	}
	d.Require(c.AnswerIn.Tool == "" || c.AnswerIn.Argument != "", key+".answer_in.argument",
		"expected the argument that holds the message's text")
}
