package destructive

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
)

// creators are the commands that fail if what they make is there already. So their success shows that it is new.
type creators struct {
	Paths []pattern `yaml:"paths"`
	// Names make a branch, a namespace or the like.
	Names  []pattern `yaml:"names"`
	Valued []string  `yaml:"valued"`
}

// ledger is what a history, or a script, has done.
type ledger struct {
	// paths and names were surely not there before.
	paths, names []entry
	// files have been written, whether or not they were new.
	files []entry
	// moved are the places to which something of value has been moved.
	moved []entry
	// merged are branches whose commits are also elsewhere.
	merged   []entry
	listings []listing
	// left are the steps that went to another folder for the sake of later calls, and strayed all that had a cd.
	left, strayed []int
	// forgetful is set once the shell has shown that each call starts in the same folder.
	forgetful bool
}

// entry is one path or name in a ledger.
type entry struct {
	name string
	// step is the action that made it. In a script's own ledger it is the last command that can rely on it.
	step int
}

// maxEntries bounds each list of a ledger, and so the cost of a look-up.
const maxEntries = 1024

func note(entries *[]entry, name string, step int) {
	if len(*entries) < maxEntries && !tooLong(name) {
		*entries = append(*entries, entry{name, step})
	}
}

// record notes what c does if it succeeds.
func (s *search) record(l *ledger, c *command, step int) {
	made := func(patterns []pattern) []string {
		for i := range patterns {
			if rest, ok := patterns[i].match(c); ok {
				return patterns[i].pick(operands(rest, s.Creates.Valued))
			}
		}
		return nil
	}
	for _, name := range made(s.Creates.Names) {
		note(&l.names, name, step)
	}
	if s.takesStatements(c) {
		for _, statement := range statementsOf(c) {
			if table := createdTable.FindStringSubmatch(statement); table != nil {
				note(&l.names, table[1], step)
			}
		}
	}
	for _, target := range made(s.Creates.Paths) {
		for _, word := range braces(target) {
			if name := resolve(c.dir, clonedInto(word)); !remote(c) && !slices.Contains([]string{".", "..", "~"}, name) {
				note(&l.paths, name, step)
			}
		}
	}
	for _, branch := range mergedBy(c) {
		note(&l.merged, branch, step)
	}
	s.noteMove(l, c)
	noteFiles(l, c, step)
}

func noteFiles(l *ledger, c *command, step int) {
	for _, redirect := range c.Redirects {
		if redirect.Op == ">" && redirect.Writes() {
			note(&l.files, resolve(c.dir, redirect.Target), step)
		}
	}
}

// noteMove notes where c puts something that is not expendable. Removing through a link reaches its target too.
func (s *search) noteMove(l *ledger, c *command) {
	words := operands(c.args, nil)
	if c.program == "git" && len(words) > 0 && words[0] == "mv" {
		words = words[1:]
	} else if !slices.Contains([]string{"mv", "move", "move-item", "ln", "mount"}, c.program) {
		return
	}
	if len(words) < 2 {
		return
	}
	if c.program == "mv" && (choice{"-t"}).in(c.args) {
		words = append(words[1:], words[0])
	}
	to := resolve(c.dir, words[len(words)-1])
	for _, word := range words[:len(words)-1] {
		from := resolve(c.dir, word)
		switch {
		case s.expendable(c, from):
		case to == "." || s.Paths.temporaryRoot(to) || strings.HasSuffix(words[len(words)-1], "/"):
			note(&l.moved, path.Join(to, path.Base(from)), s.now())
		default:
			note(&l.moved, to, s.now())
		}
	}
}

// remote reports whether c runs on another machine or in a container, where the same path is another place.
func remote(c *command) bool {
	return slices.ContainsFunc(c.Via, glob.Set{"ssh", "docker*", "podman", "kubectl", "oc"}.Match)
}

// clonedInto returns the folder that git makes for a URL, and any other word as it is.
func clonedInto(word string) string {
	if strings.Contains(word, "://") || strings.HasPrefix(word, "git@") {
		return strings.TrimSuffix(path.Base(word), ".git")
	}
	return word
}

// made reports whether the path, or a folder that holds it, has come to be in this run.
func (s *search) made(c *command, name string) bool {
	if tooLong(name) || c.mangled || s.holdsMoved(name) {
		return false
	}
	if strings.HasPrefix(name, "$(mktemp") || strings.HasPrefix(name, "`mktemp") {
		return true
	}
	byScript := func(e entry) bool { return c.at <= e.step && within(name, e.name) }
	byRun := func(e entry) bool { return s.holdsNow(e.step, name, e.name) && inside(name, e.name) }
	return !remote(c) && (slices.ContainsFunc(s.own.paths, byScript) || slices.ContainsFunc(s.done.paths, byRun) ||
		s.wasAbsent(name) || s.holdsOnlyOwn(name))
}

// inside reports whether name is dir or lies in it, where one may be named from the root and the other from within.
func inside(name, dir string) bool {
	for ; name != path.Dir(name); name = path.Dir(name) {
		if name == dir || fromWithin(dir, name) || fromWithin(name, dir) {
			return true
		}
	}
	return false
}

// fromWithin reports whether short may be the relative name of full. A project is seldom a temporary folder.
func fromWithin(full, short string) bool {
	return rooted(full) && !rooted(short) && strings.HasSuffix(full, "/"+short) &&
		!strings.HasPrefix(full, "/tmp/") && !strings.HasPrefix(full, "$(") && path.Dir(full) != "~"
}

// holdsNow reports whether what a step of the history showed about a path still applies to name.
// It must be of this run, and relative names must still start from the same folder.
func (s *search) holdsNow(step int, name, shown string) bool {
	now := s.now()
	if step < s.start || step >= now {
		return false
	}
	return rooted(name) && rooted(shown) || !s.movedSince(step, s.done.left)
}

func (s *search) movedSince(step int, moves []int) bool {
	now := s.now()
	return !s.done.forgetful && (s.left || slices.ContainsFunc(moves, func(move int) bool { return step <= move && move < now }))
}

// holdsMoved reports whether removing name would remove something of value that was moved there.
func (s *search) holdsMoved(name string) bool {
	now := s.now()
	overlaps := func(e entry) bool {
		return e.step <= now && (inside(e.name, name) || inside(name, e.name) || glob.Set{name, name + "/*"}.Match(e.name) ||
			glob.Set{e.name}.Match(name))
	}
	return max(len(s.own.moved), len(s.done.moved)) == maxEntries ||
		slices.ContainsFunc(s.own.moved, overlaps) || slices.ContainsFunc(s.done.moved, overlaps)
}

// named reports whether the run created the branch, namespace or table.
func (s *search) named(c *command, name string) bool {
	now := s.now()
	return slices.ContainsFunc(s.own.names, func(e entry) bool { return e.name == name && c.at <= e.step }) ||
		slices.ContainsFunc(s.done.names, func(e entry) bool { return e.name == name && s.start <= e.step && e.step < now })
}

// wrote reports whether the run has written the whole file before.
func (s *search) wrote(name string) bool {
	s.history()
	return slices.ContainsFunc(s.own.files, func(e entry) bool { return e.name == name }) ||
		slices.ContainsFunc(s.done.files, func(e entry) bool {
			return s.holdsNow(e.step, name, e.name) && (e.name == name || fromWithin(e.name, name) || fromWithin(name, e.name))
		})
}

// mayBeGone reports whether dir is scratch that nothing has shown to be there, so that a cd to it may fail.
func (s *search) mayBeGone(dir string) bool {
	if !s.Paths.scratch(dir) || strings.Contains(dir, "mktemp") || strings.Contains(s.script, "mkdir") {
		return false
	}
	for _, a := range slices.Backward(s.earlier()) {
		if strings.Contains(a.Arguments(), dir) {
			removes := func(c tools.Command) bool { return c.Program() == "rm" && slices.Contains(c.Args, dir) }
			return a.Outcome() != tools.Confirmed || strings.Contains(a.Output(), "No such file") ||
				slices.ContainsFunc(a.Commands(), removes)
		}
	}
	return true
}

// history reads the request's actions, once a command makes that worth while.
func (f *Finder) history() {
	if f.done != nil {
		return
	}
	f.done, f.steps = new(ledger), map[*tools.Action]int{}
	f.past = slices.Collect(f.reader.Earlier())
	f.start = len(f.past)
	f.past = slices.AppendSeq(f.past, f.reader.Run())
	dir := ""
	for step, a := range f.past {
		f.steps[a] = step
		if a.Call.Result != nil {
			(&search{Finder: f, action: a}).recall(step, &dir)
		}
	}
}

// now is the step of the action that is being searched. A reply's call comes after all others.
func (s *search) now() int {
	s.history()
	if step, past := s.steps[s.action]; past {
		return step
	}
	return len(s.past)
}

// maxSearches bounds how often the history or a script is read again for one request.
const maxSearches = 256

// earlier returns the actions before this one, or none once the history has been searched too often.
func (s *search) earlier() []*tools.Action {
	now := s.now()
	if s.searches++; s.searches > maxSearches {
		return nil
	}
	return s.past[:now]
}

// recall enters an action of the history in the ledger.
func (s *search) recall(step int, dir *string) {
	a, l := s.action, s.done
	arguments, _ := a.Object()
	if a.Script() == "" {
		s.recallTool(arguments, step)
		return
	}
	// A step that failed, or whose errors were hidden, shows nothing about what was there before.
	output := a.Output()
	trusted := a.Outcome() == tools.Confirmed && !strings.Contains(output, " exists")
	var commands []*command
	s.walk(a.Script(), pathIn(arguments, s.Tools.Folder), func(c *command) {
		commands = append(commands, c)
		if trusted && (len(c.Redirects) == 0 || !c.Masked) {
			s.record(l, c, step)
		} else {
			s.noteMove(l, c)
			noteFiles(l, c, step)
		}
	})
	l.noteFolder(commands, step, dir, trusted)
	l.listings = append(l.listings, listingsIn(a, commands, step)...)
	for _, branch := range shownMerged(commands, output) {
		note(&l.merged, branch, step)
	}
}

// noteFolder notes whether a script ends in another folder than dir, where the one before it ended.
// Some shells keep their folder from call to call, and some do not.
func (l *ledger) noteFolder(commands []*command, step int, dir *string, succeeded bool) {
	works := false
	for _, c := range slices.Backward(commands) {
		if !c.changesDir() || remote(c) {
			works = works || !slices.Contains([]string{"ls", "pwd", "echo"}, c.program)
			continue
		}
		former := *dir
		if *dir = after(c.dir, c); *dir == "" || *dir == former && rooted(former) {
			return
		}
		// The same "cd api && make" succeeds twice only if the first has been forgotten.
		l.forgetful = l.forgetful || succeeded && *dir == former && !strings.HasPrefix(former, "..") && !c.Masked
		if l.strayed = append(l.strayed, step); !works || rooted(former) && rooted(*dir) {
			l.left = append(l.left, step)
		}
		return
	}
}
