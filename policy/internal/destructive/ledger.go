package destructive

import (
	"path"
	"regexp"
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
	// missing are the paths that an error has said were not there.
	missing []entry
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
				words := operands(rest, s.Creates.Valued)
				if patterns[i].targets == lastTarget && len(words) == 1 {
					// A clone that is given no folder takes its source's name.
					return []string{strings.TrimSuffix(path.Base(words[0]), ".git")}
				}
				return patterns[i].pick(words)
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
			name := resolve(c.dir, word)
			if !remote(c) && !slices.Contains([]string{".", "..", "~"}, name) {
				note(&l.paths, name, step)
			}
		}
	}
	if c.program == "mkdir" && !remote(c) {
		for _, word := range operands(c.args, s.Creates.Valued) {
			s.noteIfMissing(l, resolve(c.dir, word), step)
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

var movers = []string{"mv", "move", "move-item", "ln", "mount"}

// noteMove notes where c puts something that is not expendable. Removing through a link reaches its target too.
func (s *search) noteMove(l *ledger, c *command) {
	words := operands(c.args, nil)
	if c.program == "git" && len(words) > 0 && words[0] == "mv" {
		words = words[1:]
	} else if !slices.Contains(movers, c.program) {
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

// testsFirst matches a mkdir that runs only if the folder is not there, and so does not fail if it is.
var testsFirst = regexp.MustCompile(`(?:\|\||\bthen|\belse)\s+mkdir\b`)

// maxRecalled is for how many of the last actions the agent's own scripts are read too.
const maxRecalled = 64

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
	trusted := a.Outcome() == tools.Confirmed && !strings.Contains(output, " exists") &&
		!testsFirst.MatchString(a.Script())
	var commands []*command
	enter := func(c *command) {
		if trusted && (len(c.Redirects) == 0 || !c.Masked) {
			s.record(l, c, step)
		} else {
			s.noteMove(l, c)
			noteFiles(l, c, step)
		}
	}
	s.walk(a.Script(), pathIn(arguments, s.Tools.Folder), func(c *command) {
		commands = append(commands, c)
		enter(c)
		if t, ok := typedBy(c); ok {
			s.typed = append(s.typed, t)
		}
		if step >= max(s.start, len(s.past)-maxRecalled) {
			if text, runner := s.ownScript(c); text != "" {
				s.walkScript(c, text, runner, enter)
			}
		}
	})
	l.noteMissing(commands, output, step)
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
