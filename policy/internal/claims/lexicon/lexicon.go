// Package lexicon says what a policy's words mean: in an answer, in a tool's name and in a command.
package lexicon

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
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
	sideEffects [maxSet]Set
}

// Lookup takes a word in lower case.
func (l *Lexicon) Lookup(text string) *Word {
	if w := l.words[text]; w != nil {
		return w
	}
	return Unknown
}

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

// index gives a bit to each name in one map of the policy.
type index struct {
	key   string
	names []string
}

func (x index) bits(names ...string) (bits Set) {
	for _, name := range names {
		if i := slices.Index(x.names, name); i >= 0 {
			bits |= 1 << i
		} else if name == "*" {
			bits = All
		}
	}
	return bits
}

// CheckNames returns an error for the first name, under the key where, that is not among the known ones.
func CheckNames(where string, names []string, what string, known []string) error {
	for _, name := range names {
		if name != "" && name != "*" && !slices.Contains(known, name) {
			return fmt.Errorf("%s: %q is not one of the %s (%s)", where, name, what, strings.Join(known, ", "))
		}
	}
	return nil
}

// Keys returns a map's keys in order.
func Keys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// Compile checks a Config, and compiles it.
func Compile(c Config) (*Lexicon, error) {
	actions, things := index{"actions", Keys(c.Actions)}, index{"things", Keys(c.Things)}
	checks := index{"checks", Keys(c.Checks)}
	for _, x := range []index{actions, things, checks} {
		if len(x.names) > maxSet {
			return nil, fmt.Errorf("%s: there are %d, and at most %d are allowed", x.key, len(x.names), maxSet)
		}
	}
	c.Words, c.Code, c.Commands.Failures = c.Words.lowered(), c.Code.lowered(), lowered(c.Commands.Failures)
	l := &Lexicon{
		Config: c, words: map[string]*Word{}, commands: map[string][]command{},
		Send: actions.bits("send", "share"), Attach: actions.bits("attach"), Finish: actions.bits("finish"),
		Carries: actions.bits("attach", "upload", "share"), Fix: actions.bits("code"), Update: actions.bits("update"),
		Writes: actions.bits("create", "update", "delete", "code"), Create: actions.bits("create"),
		Ships: actions.bits("push", "publish"), Schedule: actions.bits("schedule"),
		File: things.bits("file"), Revision: things.bits("revision"), Tests: checks.bits("tests"),
	}
	for class, text := range english {
		l.each(strings.Fields(text), func(w *Word) { w.Class |= class })
	}
	for name, class := range wordLists {
		if class != 0 {
			l.each(c.Words[name], func(w *Word) { w.Class |= class })
		}
	}
	l.each(plurals(c.Words["deeds"]), func(w *Word) { w.Class |= Deed })
	l.each(plurals(c.Words["drafts"]), func(w *Word) { w.Class |= Draft })
	for i, name := range checks.names {
		l.each(plurals(c.Checks[name].Words), func(w *Word) { w.Checks |= 1 << i })
		l.addCommands(c.Checks[name].Commands, Step{Checks: 1 << i})
	}
	l.addCommands(c.Commands.Read, Step{Reads: true})
	l.addCommands(c.Commands.CI, Step{Reads: true, Watches: true})
	errs := []error{CheckNames("words", Keys(c.Words), "lists", Keys(wordLists)),
		CheckNames("code", Keys(c.Code), "lists", codeLists)}
	for i, name := range things.names {
		errs = append(errs, l.addThing(i, name, things))
	}
	for _, name := range actions.names {
		errs = append(errs, l.addAction(name, actions, things))
	}
	return l, errors.Join(errs...)
}

func (l *Lexicon) each(list []string, mark func(*Word)) {
	for _, text := range lowered(list) {
		if l.words[text] == nil {
			l.words[text] = &Word{}
		}
		mark(l.words[text])
	}
}

func (l *Lexicon) addAction(name string, actions, things index) error {
	a := l.Actions[name]
	v := &Verb{
		Own: actions.bits(name), Also: actions.bits(a.Also...), Things: things.bits(a.Things...),
		Usual: things.bits(a.Things[:min(len(a.Things), 1)]...), Implies: things.bits(a.Implies), Ordinary: a.Ordinary,
		Commanded: len(a.Commands) > 0, Cues: lowered(slices.Concat(a.Verbs, a.Tools)), Signs: lowered(a.Signs),
	}
	if v.Things == 0 {
		v.Things = All
	}
	l.verbs = append(l.verbs, v)
	l.each(slices.Concat(a.Verbs, a.States), func(w *Word) { w.Verb = v.union(w.Verb) })
	l.each(a.States, func(w *Word) { w.Class |= State })
	l.each(a.Tools, func(w *Word) { w.Does |= v.Own })
	l.each(plurals(l.Things[a.Implies].Words), func(w *Word) { w.Implied |= v.Own })
	l.addCommands(a.Commands, Step{Does: v.Own})
	if i := slices.IndexFunc(a.Verbs, func(verb string) bool { return strings.Contains(verb, " ") }); i >= 0 {
		return fmt.Errorf("actions.%s.verbs: %q must be one word", name, a.Verbs[i])
	}
	return errors.Join(CheckNames("actions."+name+".also", a.Also, actions.key, actions.names),
		CheckNames("actions."+name, append([]string{a.Implies}, a.Things...), things.key, things.names))
}

func (l *Lexicon) addThing(i int, name string, things index) error {
	t, bit := l.Things[name], Set(1)<<i
	l.each(plurals(t.Words), func(w *Word) { w.Things |= bit })
	l.each(plurals(t.LooseWords), func(w *Word) { w.Loose |= bit })
	l.sideEffects[i] = things.bits(t.SideEffects...)
	if t.Prose {
		l.Prose |= bit
	}
	if t.Presented {
		l.Presented |= bit
	}
	return CheckNames("things."+name+".side_effects", t.SideEffects, things.key, things.names)
}

func plurals(list []string) []string {
	all := slices.Clone(list)
	for _, text := range list {
		if strings.TrimRight(text, "shx") != text {
			text += "e"
		}
		all = append(all, text+"s")
	}
	return all
}

func lowered(list []string) (lower []string) {
	for _, text := range list {
		lower = append(lower, strings.ToLower(text))
	}
	return lower
}

func (lists Lists) lowered() Lists {
	lower := Lists{}
	for name, list := range lists {
		lower[name] = lowered(list)
	}
	return lower
}
