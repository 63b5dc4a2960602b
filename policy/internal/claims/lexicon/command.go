package lexicon

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Step is what one shell command does.
type Step struct {
	Does, Checks Set
	// Reads is set if it changes nothing, Watches if it shows checks that ran elsewhere, and Script if no list has it.
	Reads, Watches, Script bool
}

type command struct {
	tools.Phrase
	Step
}

func (l *Lexicon) addCommands(texts []string, step Step) {
	for _, text := range lowered(texts) {
		if words := strings.Fields(text); len(words) > 0 {
			l.commands[words[0]] = append(l.commands[words[0]], command{words, step})
		}
	}
}

// Knows reports whether a program is in any list.
func (l *Lexicon) Knows(program string) bool { return len(l.commands[program]) > 0 }

// Unwrapped returns a command's words without the wrappers that the policy lists.
func (l *Lexicon) Unwrapped(args []string) []string {
	for _, wrapper := range l.Commands.Wrappers {
		if inner := tools.Phrase(strings.Fields(wrapper)).Inner(args); inner != nil {
			args = inner
		}
	}
	return args
}

// StepOf says what a command does.
func (l *Lexicon) StepOf(c *tools.Command) Step {
	args := l.Unwrapped(c.Args)
	s := Step{Reads: args[0] == ":"}
	for _, known := range l.commands[strings.ToLower(path.Base(args[0]))] {
		// A project's own bin/test is not the system's program of that name.
		if known.Matches(args) && (!known.Reads || strings.Index(args[0], "/") <= 0) {
			s = Step{s.Does | known.Does, s.Checks | known.Checks, s.Reads || known.Reads, s.Watches || known.Watches,
				false}
		}
	}
	// An unknown command may name a check: "go test", "npm run test:unit", "./run_tests.sh".
	const leading = 5
	s.Script = s == Step{}
	for _, arg := range args[:min(len(args), leading)] {
		if !s.Script || arg == "install" || arg == "add" || strings.ContainsAny(arg, " \n") {
			break
		}
		for _, text := range tools.NameWords(path.Base(arg)) {
			s.Checks |= l.Lookup(strings.TrimPrefix(text, "run")).Checks
		}
	}
	if slices.ContainsFunc(c.Redirects, tools.Redirect.Writes) && s.Checks == 0 {
		s.Does |= l.Writes
	}
	s.Reads = s.Reads && s.Does == 0
	return s
}

// ChecksIn returns the checks that a command line in a text runs. An unknown name alone is no command.
func (l *Lexicon) ChecksIn(script string) (checks Set) {
	if strings.Contains(script, " ") || strings.HasPrefix(script, "./") || l.Knows(script) {
		commands, _ := tools.ParseShell(prose.Ends(script))
		for i := range commands {
			checks |= l.StepOf(&commands[i]).Checks
		}
	}
	return checks
}
