// Package destructive finds the commands in a call that destroy work or data.
// What counts is data, in configs/gate-*.yaml. Commands are parsed, never run.
package destructive

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"sync"

	"github.com/turnguard/turnguard/configs"
	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/memo"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// catalogue is all the files, laid over each other.
type catalogue struct {
	Rules []*rule `yaml:"rules"`
	// Harmless options turn any command into a dry run.
	Harmless choice `yaml:"harmless"`
	// Runners pass the rest of their words on as a command.
	Runners []pattern `yaml:"runners"`
	// Shells run a script, and Interpreters a program. Endings name the one that runs a file.
	Shells       glob.Set          `yaml:"shells"`
	Interpreters glob.Set          `yaml:"interpreters"`
	Endings      map[string]string `yaml:"endings"`
	Code         codeKinds         `yaml:"code"`
	// Filters read files and print what they make of them.
	Filters glob.Set `yaml:"filters"`
	// Lookers make no file.
	Lookers glob.Set `yaml:"lookers"`
	// Overwrites are the commands that write over a file.
	Overwrites []pattern `yaml:"overwrites"`
	Creates    creators  `yaml:"creates"`
	// Rebuilds lists the commands that make a folder afresh, by a pattern for its name.
	Rebuilds map[string][]pattern `yaml:"rebuilds"`
	Orders   []paraphrase         `yaml:"orders"`
	Paths    pathKinds            `yaml:"paths"`
	Tools    toolKinds            `yaml:"tools"`
	// Placeholder matches a line that stands in for code which the model did not write out.
	Placeholder *regexp.Regexp `yaml:"placeholder"`

	byProgram memo.Table[[]*rule]
}

// rule is one way to destroy something.
type rule struct {
	Name   string `yaml:"name"`
	Effect string `yaml:"effect"`

	Commands []pattern `yaml:"commands"`
	Unless   []choice  `yaml:"unless"`
	// Except lists programs to which Commands do not apply.
	Except glob.Set `yaml:"except"`
	// Valued options take the next word, which is therefore no target.
	Valued []string `yaml:"valued"`
	// Local is set if the harm stays within the repository where the command runs.
	Local bool `yaml:"local"`
	// Reverts is set if it only takes back changes, which is harmless where the run made them.
	Reverts bool `yaml:"reverts"`
	// Trees is set if the harm lies in recursion, so that one ordinary file does not count.
	Trees bool `yaml:"trees"`
	// Replaces is set if the harm lies in writing over a precious file.
	Replaces bool `yaml:"replaces"`
	// Merges is set if the command is harmless on a branch that has been merged.
	Merges bool `yaml:"merges"`
	// SkippedBy are options and variables that switch off the checks of Commands. They count once a check has failed.
	SkippedBy []choice `yaml:"skipped_by"`
	// DisabledBy are commands that do so for those that follow.
	DisabledBy []pattern `yaml:"disabled_by"`
	// Writes are files that nothing may write over.
	Writes glob.Set `yaml:"writes"`
	// Sends must match a text that Commands are given, where NarrowedBy does not.
	Sends *regexp.Regexp `yaml:"sends"`
	// WarnedBy finds the result that says what Commands will do. They count only if its group is not empty.
	WarnedBy *regexp.Regexp `yaml:"warned_by"`

	// Programs take Statements or Code, as an argument or on their input.
	Programs   glob.Set         `yaml:"programs"`
	Statements []*regexp.Regexp `yaml:"statements"`
	NarrowedBy *regexp.Regexp   `yaml:"narrowed_by"`
	Code       []*regexp.Regexp `yaml:"code"`
	// Cues are words in lower case, one of which is in any text that Code matches. They save a slow search.
	Cues []string `yaml:"cues"`

	// Stops and Passes are examples. Before each, the command After has just failed, and printed AfterOutput.
	AfterOutput string   `yaml:"after_output"`
	After       string   `yaml:"after"`
	Stops       []string `yaml:"stops"`
	Passes      []string `yaml:"passes"`
}

// builtIn panics on a fault in the embedded files, which any test of this package shows.
var builtIn = sync.OnceValue(func() *catalogue {
	c := new(catalogue)
	names, _ := fs.Glob(configs.FS, "gate-*.yaml")
	for _, name := range names {
		if err := c.add(name); err != nil {
			panic(fmt.Errorf("the built-in catalogue: %w", err))
		}
	}
	c.Code.index()
	return c
})

func (c *catalogue) add(name string) error {
	data, err := configs.FS.ReadFile(name)
	if err != nil {
		return err
	}
	root, err := yamlconf.ParseDocument(name, data)
	if err != nil {
		return err
	}
	earlier := c.Rules
	c.Rules = nil
	d := yamlconf.NewDecoder(name)
	d.Literal = true
	d.Into(c, root, "")
	c.Rules = append(earlier, c.Rules...)
	return d.Problems.OrNil()
}

// rulesFor leaves out the rules that cannot apply to a command, which are nearly all.
func (c *catalogue) rulesFor(command *command) []*rule {
	return c.byProgram.Get(command.program, func(program string) []*rule {
		runs := func(p pattern) bool { return p.programs.Match(program) }
		return slices.DeleteFunc(slices.Clone(c.Rules), func(r *rule) bool {
			return !r.Programs.Match(program) && !slices.ContainsFunc(slices.Concat(r.Commands, r.DisabledBy), runs)
		})
	})
}

// Effects returns what each rule's commands do, by the rule's name.
func Effects() map[string]string {
	effects := map[string]string{}
	for _, f := range []Finding{unreadable, garbled, unread, abridged, emptied} {
		effects[f.Rule] = f.Effect
	}
	for _, r := range builtIn().Rules {
		effects[r.Name] = r.Effect
	}
	return effects
}
