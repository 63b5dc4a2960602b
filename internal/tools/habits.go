// Package tools turns a call and its result into an action: the real tool and its arguments,
// the shell commands that it ran, and how it ended. Every guard reads actions, not calls.
package tools

import (
	"fmt"
	"regexp"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/memo"
)

// Habits is what a policy knows about how its runtime calls tools and reports on them.
// With the zero value, tools are called by their names and report in the common ways.
type Habits struct {
	Wrappers []Wrapper `yaml:"wrappers"`
	// ToolPrefixes match what the runtime puts before the name of an MCP tool, beyond the usual styles.
	ToolPrefixes []*regexp.Regexp `yaml:"tool_prefixes"`
	// ShellTools run a command line, beyond those whose names say so.
	ShellTools glob.Set `yaml:"shell_tools"`
	// CommandTools are shells if they take a command, and CommandKeys are arguments that hold one, beyond the usual.
	CommandTools glob.Set `yaml:"-"`
	CommandKeys  []string `yaml:"-"`
	// Envelopes match text that the runtime puts around a tool's output.
	Envelopes []*regexp.Regexp `yaml:"envelopes"`
	// FailurePatterns match results that failed, beyond what is recognised anyway.
	FailurePatterns []*regexp.Regexp `yaml:"failure_patterns"`
	// RunningPatterns match the start of the result of a job that goes on. The first group is the job's id.
	RunningPatterns []*regexp.Regexp `yaml:"running_patterns"`
	// JobReports match a message in which the runtime says how a job ended. The first group is the job's id.
	JobReports []*regexp.Regexp `yaml:"job_reports"`

	names *memo.Table[*toolName]
}

// Settle says that the habits will change no more, so that what they make of a tool's name can be remembered.
func (h *Habits) Settle() { h.names = new(memo.Table[*toolName]) }

// Wrapper is a tool through which the model calls other tools.
type Wrapper struct {
	Tool string `yaml:"tool"`
	// Name and Arguments are the paths, in the wrapper's arguments, of the real tool's name and arguments.
	Name      string `yaml:"name"`
	Arguments string `yaml:"arguments"`
	// Result is the path of the real result in the wrapper's.
	Result string `yaml:"result"`
	// JavaScript is set for a wrapper that takes a script, and names the object whose methods are the tools.
	JavaScript string `yaml:"javascript"`
	// Listed finds, with its first group, each tool that the wrapper's description names.
	Listed *regexp.Regexp `yaml:"listed"`
	// Reaches names tools that lie behind the wrapper though the request lists them nowhere.
	Reaches []string `yaml:"reaches"`
}

// Check passes each requirement on the habits to require, with its key and what is expected there.
func (h *Habits) Check(require func(ok bool, key, expected string)) {
	for i, w := range h.Wrappers {
		key := fmt.Sprintf("wrappers[%d]", i)
		require(w.Tool != "", key+".tool", "the name of the wrapper")
		require((w.Name == "") != (w.JavaScript == ""), key, "either `name` or `javascript`")
		require(w.Name == "" || w.Arguments != "", key+".arguments", "the path of the real tool's arguments")
		require(w.Listed == nil || w.Listed.NumSubexp() > 0, key+".listed", "a (group), for the tool's name")
	}
	for i, pattern := range h.JobReports {
		require(pattern.NumSubexp() > 0, fmt.Sprintf("job_reports[%d]", i), "a (group), for the job's id")
	}
}
