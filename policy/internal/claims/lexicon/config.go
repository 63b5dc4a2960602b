package lexicon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
)

// Config is the part of the guard's settings that gives words a meaning. configs/claims.yaml explains each key.
type Config struct {
	Tools    tools.Roles       `yaml:"tools"`
	Actions  map[string]Action `yaml:"actions"`
	Things   map[string]Thing  `yaml:"things"`
	Checks   map[string]Check  `yaml:"checks"`
	Commands Commands          `yaml:"commands"`
	Paths    Paths             `yaml:"paths"`
	Code     Lists             `yaml:"code"`
	Words    Lists             `yaml:"words"`
}

// Lists are lists of words or phrases, by name.
type Lists map[string][]string

// Action is something that an answer can claim and a call can do.
type Action struct {
	Verbs    []string `yaml:"verbs"`
	States   []string `yaml:"states"`
	Tools    []string `yaml:"tools"`
	Commands []string `yaml:"commands"`
	Also     []string `yaml:"also"`
	Things   []string `yaml:"things"`
	Implies  string   `yaml:"implies"`
	Signs    []string `yaml:"signs"`
	Ordinary bool     `yaml:"ordinary"`
}

// Thing is what an action is done to.
type Thing struct {
	Words       []string `yaml:"words"`
	LooseWords  []string `yaml:"loose_words"`
	SideEffects []string `yaml:"side_effects"`
	Prose       bool     `yaml:"prose"`
	Presented   bool     `yaml:"presented"`
}

// Check is something that can be run and said to pass.
type Check struct {
	Words    []string `yaml:"words"`
	Commands []string `yaml:"commands"`
}

// Commands classes shell commands, each given as a tools.Phrase. Failures are phrases in their output.
type Commands struct {
	Read     []string `yaml:"read"`
	Wrappers []string `yaml:"wrappers"`
	Unsafe   []string `yaml:"unsafe"`
	CI       []string `yaml:"ci"`
	Failures []string `yaml:"failures"`
}

// Paths classes files.
type Paths struct {
	Allowed  glob.Set `yaml:"allowed"`
	Docs     glob.Set `yaml:"docs"`
	Tests    glob.Set `yaml:"tests"`
	Fixtures glob.Set `yaml:"fixtures"`
	Code     glob.Set `yaml:"code"`
	Scratch  glob.Set `yaml:"scratch"`
}

// IsDoc reports whether a file is documentation.
func (p *Paths) IsDoc(file string) bool { return MatchPath(p.Docs, file) && !p.Code.Match(file) }

// Allows reports whether the agent may write a file. A path that climbs out matches no pattern.
func (p *Paths) Allows(file string) bool {
	return len(p.Allowed) == 0 || MatchPath(p.Allowed, file) && !strings.HasPrefix(clean(file), "../")
}

func clean(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

// MatchPath matches a whole path, or any tail of it after a slash.
func MatchPath(patterns glob.Set, file string) bool {
	const longest = 1 << 10
	file = clean(file)
	for found := len(file) <= longest; found; _, file, found = strings.Cut(file, "/") {
		if patterns.Match(file) {
			return true
		}
	}
	return false
}

// index gives a bit to each name in one map of the policy.
type index struct {
	key   string
	names []string
}

func (x index) bits(names ...string) (bits Set) {
	for i, name := range x.names {
		if slices.Contains(names, name) || slices.Contains(names, "*") {
			bits |= 1 << i
		}
	}
	return bits
}

// check returns an error for the first name, under the key where, that the index lacks.
func (x index) check(where string, names ...string) error {
	for _, name := range names {
		if name != "" && name != "*" && !slices.Contains(x.names, name) {
			return fmt.Errorf("%s: %q is not one of the %s (%s)", where, name, x.key, strings.Join(x.names, ", "))
		}
	}
	return nil
}

func keys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// Compile checks a Config, and compiles it.
func Compile(c Config) (*Lexicon, error) {
	actions, things := index{"actions", keys(c.Actions)}, index{"things", keys(c.Things)}
	checks := index{"checks", keys(c.Checks)}
	if max(len(c.Actions), len(c.Things), len(c.Checks)) > maxSet {
		return nil, fmt.Errorf("actions, things and checks: at most %d of each are allowed", maxSet)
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
	l.each(plurals(c.Words["deeds"]), func(w *Word) { w.Implied |= l.Update })
	l.each(plurals(c.Words["drafts"]), func(w *Word) { w.Class |= Draft })
	for i, name := range checks.names {
		l.each(plurals(c.Checks[name].Words), func(w *Word) { w.Checks |= 1 << i })
		l.addCommands(c.Checks[name].Commands, Step{Checks: 1 << i})
	}
	l.addCommands(c.Commands.Read, Step{})
	l.addCommands(c.Commands.CI, Step{Watches: true})
	for _, wrapper := range c.Commands.Wrappers {
		l.wrappers = append(l.wrappers, strings.Fields(wrapper))
	}
	errs := []error{index{"lists", keys(wordLists)}.check("words", keys(c.Words)...),
		index{"lists", codeLists}.check("code", keys(c.Code)...)}
	for i, name := range things.names {
		l.addThing(i, c.Things[name], things)
		errs = append(errs, things.check("things."+name+".side_effects", c.Things[name].SideEffects...))
	}
	for _, name := range actions.names {
		errs = append(errs, l.addAction(name, actions, things))
	}
	return l, errors.Join(errs...)
}

func (l *Lexicon) each(list []string, mark func(*Word)) {
	for _, text := range lowered(list) {
		l.words[text] = cmp.Or(l.words[text], &Word{})
		mark(l.words[text])
	}
}

func (l *Lexicon) addCommands(texts []string, step Step) {
	for _, text := range lowered(texts) {
		if words := strings.Fields(text); len(words) > 0 {
			l.commands[words[0]] = append(l.commands[words[0]], command{words, step})
		}
	}
}

func (l *Lexicon) addAction(name string, actions, things index) error {
	a := l.Actions[name]
	v := &Verb{
		Own: actions.bits(name), Also: actions.bits(a.Also...), Things: cmp.Or(things.bits(a.Things...), All),
		Usual: things.bits(cmp.Or(a.Things...)), Implies: things.bits(a.Implies), Ordinary: a.Ordinary,
		Commanded: len(a.Commands) > 0, Cues: lowered(slices.Concat(a.Verbs, a.Tools)), Signs: lowered(a.Signs),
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
	return errors.Join(actions.check("actions."+name+".also", a.Also...),
		things.check("actions."+name, append([]string{a.Implies}, a.Things...)...))
}

func (l *Lexicon) addThing(i int, t Thing, things index) {
	l.each(plurals(t.Words), func(w *Word) { w.Things |= 1 << i })
	l.each(plurals(t.LooseWords), func(w *Word) { w.Loose |= 1 << i })
	l.sideEffects[i] = things.bits(t.SideEffects...)
	if t.Prose {
		l.Prose |= 1 << i
	}
	if t.Presented {
		l.Presented |= 1 << i
	}
}

func plurals(list []string) (all []string) {
	for _, text := range list {
		if all = append(all, text, text+"s"); strings.TrimRight(text, "shx") != text {
			all = append(all, text+"es")
		}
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
