// Package lexicon says what a policy's words mean: in an answer, in a tool's name and in a command.
package lexicon

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
)

// Set holds actions, things or checks, one bit for each.
type Set uint64

// All is the full Set.
const All, maxSet = ^Set(0), 64

// Word is all that a policy says of one word.
type Word struct {
	Class Class
	// Verb is what it claims in an answer. Does is what it means in a tool's name or an order, and Implied what
	// it stands for as an object: a booking for "book". Loose are Things for which it is only a weak word.
	Verb                                 *Verb
	Does, Implied, Things, Loose, Checks Set
}

// Unknown is any word that no list holds.
var Unknown = &Word{}

// Is reports whether the word is of any of the classes.
func (w *Word) Is(c Class) bool { return w.Class&c != 0 }

// Verb is a compiled Action, or the union of several.
type Verb struct {
	// Own are its actions, and Usual is the first of its Things.
	Own, Also, Things, Usual, Implies Set
	// Commanded is set if shell commands are known to do it.
	Ordinary, Commanded bool
	// Cues are words by which a text speaks of it, and Signs phrases which show that it is so.
	Cues, Signs []string
}

func (v *Verb) union(b *Verb) *Verb {
	if b == nil {
		return v
	}
	return &Verb{v.Own | b.Own, v.Also | b.Also, v.Things | b.Things, v.Usual | b.Usual, v.Implies | b.Implies,
		v.Ordinary && b.Ordinary, v.Commanded || b.Commanded, slices.Concat(v.Cues, b.Cues),
		slices.Concat(v.Signs, b.Signs)}
}

// Lexicon is a compiled Config, whose Lists are in lower case.
type Lexicon struct {
	Config
	// These are the actions, things and checks to which rules give a meaning of their own.
	Send, Attach, Carries, Finish, Fix, Create, Update, Writes, Ships, Schedule Set
	File, Revision, Prose, Presented, Tests                                     Set

	words       map[string]*Word
	verbs       []*Verb
	commands    map[string][]command
	wrappers    []tools.Phrase
	sideEffects [maxSet]Set
}

// Lookup takes a word in lower case.
func (l *Lexicon) Lookup(text string) *Word { return cmp.Or(l.words[text], Unknown) }

// VerbOf returns the meaning of a set of actions, or nil if it is empty.
func (l *Lexicon) VerbOf(actions Set) (found *Verb) {
	for _, v := range l.verbs {
		if v.Own&actions != 0 {
			found = v.union(found)
		}
	}
	return found
}

// EffectsOf returns what a call about these things may also bring about.
func (l *Lexicon) EffectsOf(things Set) (effects Set) {
	for i := 0; things>>i != 0; i++ {
		effects |= l.sideEffects[i] * (things >> i & 1)
	}
	return effects
}

var dryRun = strings.NewReplacer("dry run", "dryrun", "dry_run", "dryrun", "dry-run", "dryrun")

// SaysMock looks for a word such as "simulated" that is not denied.
func (l *Lexicon) SaysMock(text string) bool {
	words := slices.Concat([]string{"", ""}, tools.NameWords(dryRun.Replace(strings.ToLower(text))), []string{""})
	for i := 2; i < len(words)-1; i++ {
		if l.Lookup(words[i]).Is(Mock) && !l.Lookup(words[i-1]).Is(Negative) && words[i-2] != "not" &&
			!slices.Contains([]string{"false", "off", "disabled"}, words[i+1]) {
			return true
		}
	}
	return false
}

// Step is what a shell command does.
type Step struct {
	Does, Checks Set
	// Watches is set if it shows checks that ran elsewhere, and Script if no list has it. The zero Step only reads.
	Watches, Script bool
}

// With returns what two commands do together.
func (s Step) With(b Step) Step {
	return Step{s.Does | b.Does, s.Checks | b.Checks, s.Watches || b.Watches, s.Script || b.Script}
}

// Reads reports whether the command only looks something up.
func (s Step) Reads() bool { return s.Does|s.Checks == 0 && !s.Script }

type command struct {
	tools.Phrase
	Step
}

// Knows reports whether a program is in any list.
func (l *Lexicon) Knows(program string) bool { return len(l.commands[program]) > 0 }

// Unwrapped returns a command's words without the wrappers that the policy lists.
func (l *Lexicon) Unwrapped(args []string) []string {
	for _, wrapper := range l.wrappers {
		if inner := wrapper.Inner(args); inner != nil {
			args = inner
		}
	}
	return args
}

// StepOf says what a command does.
func (l *Lexicon) StepOf(c *tools.Command) (s Step) {
	args, listed := l.Unwrapped(c.Args), c.Args[0] == ":"
	for _, known := range l.commands[strings.ToLower(path.Base(args[0]))] {
		// A project's own bin/test is not the system's program of that name.
		if known.Matches(args) && (!known.Reads() || strings.Index(args[0], "/") <= 0) {
			s, listed = s.With(known.Step), true
		}
	}
	// An unknown command may name a check: "npm run test:unit", "./run_tests.sh".
	const leading = 5
	s.Script = !listed
	for _, arg := range args[:min(len(args), leading)] {
		if listed || arg == "install" || arg == "add" || strings.ContainsAny(arg, " \n") {
			break
		}
		for _, text := range tools.NameWords(path.Base(arg)) {
			s.Checks |= l.Lookup(strings.TrimPrefix(text, "run")).Checks
		}
	}
	if slices.ContainsFunc(c.Redirects, tools.Redirect.Writes) && s.Checks == 0 {
		s.Does |= l.Writes
	}
	return s
}

// Harmless reports whether a script plainly only reads, or runs a listed check. Most do, and need not be parsed.
func (l *Lexicon) Harmless(script string) bool {
	script = strings.ReplaceAll(strings.ReplaceAll(script, "2>&1", ""), "2>/dev/null", "")
	for piece := range strings.FieldsFuncSeq(script, func(c rune) bool { return c == '|' || c == '&' || c == ';' || c == '\n' }) {
		if args := strings.Fields(piece); len(args) > 0 {
			if s := l.StepOf(&tools.Command{Args: args}); s != (Step{Checks: s.Checks}) {
				return false
			}
		}
	}
	// A search may run a command on what it finds, and a variable may switch a check off.
	return script != "" && !strings.ContainsAny(script, ">`(") &&
		!prose.Has(script, "-exec", "-ok", "-x ", "-X ", "export ")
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
