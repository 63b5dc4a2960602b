package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
)

// listing is what a step has shown of a folder.
type listing struct {
	dir, output string
	step        int
	// whole is set if it leaves nothing out, and dotted if that goes for names that start with a dot too.
	whole, dotted bool
	// flat is set if each name in it is one of the folder's own.
	flat bool
	// recursive is set if it has a part for each folder, as from "ls -R".
	recursive bool
	// absent is set if it says that dir is not there.
	absent bool
}

var (
	// plainListing matches the options with which ls or find still show all of a folder.
	plainListing = regexp.MustCompile(
		`^(?:(?:-[laAhFp1trSGR]+|--color\S*|-maxdepth [1-9]|(?:-not|!) -path \*/\.\*) ?)*$`)
	gapInListing = regexp.MustCompile(`(?i)truncat|omitted|elided|too long|\.\.\.|…|cannot |denied|no such file`)
	topOfTree    = regexp.MustCompile(`(?m)^\.:\n((?:.+\n)*)\n\./`)
	notThere     = regexp.MustCompile(`(?m)^ls: (?:cannot access )?'?([^':\n]+)'?: No such file`)
)

// listingsIn returns the folders that a script lists before it does anything else.
func listingsIn(a *tools.Action, commands []*command, step int) (all []listing) {
	for i, c := range commands {
		if c.changesDir() || c.program == "pwd" || c.program == "echo" && len(c.Redirects) == 0 {
			continue
		}
		if c.program != "ls" && c.program != "find" || remote(c) || c.Substituted {
			break
		}
		l := listing{dir: resolve(c.dir, "."), output: a.Output(), step: step}
		options := c.args
		at := slices.IndexFunc(c.args, func(arg string) bool { return !isOption(arg) })
		if at == 0 || at > 0 && c.program == "ls" {
			l.dir, options = resolve(c.dir, c.args[at]), slices.Delete(slices.Clone(c.args), at, at+1)
		}
		plain := plainListing.MatchString(strings.Join(options, " ")) && !wild(l.dir)
		last := i == len(commands)-1
		unfiltered := plain && len(c.Redirects) == 0 && (last || commands[i+1].Piped == nil) &&
			a.Outcome() == tools.Confirmed
		l.whole = unfiltered && !gapInListing.MatchString(l.output)
		l.recursive = c.program == "ls" && choice{"-R"}.in(options)
		missing := notThere.FindStringSubmatch(l.output)
		l.absent = missing != nil && endsIn(l.dir, path.Clean(missing[1]))
		l.dotted = c.program == "ls" && choice{"-a", "-A"}.in(options)
		l.flat = plain && last && len(all) == 0 && c.program == "ls" && !l.recursive
		all = append(all, l)
		// The top of a tree is often whole though the rest was cut.
		if top := topOfTree.FindStringSubmatch(l.output); top != nil && l.recursive && l.dir == "." && unfiltered {
			l.output, l.whole = top[1], !gapInListing.MatchString(top[1])
			all = append(all, l)
		}
	}
	return all
}

// longLine matches what "ls -l" puts before a name, and its first line.
var longLine = regexp.MustCompile(`^(?:total \S+$|[-dl][-rwxsStT]{9}\S*(?: +\S+){7} )`)

// names yields each word of the listing, without the marks and tags that tools put around a name.
// Under a heading of "ls -R", it is joined to that folder.
func (l *listing) names(yield func(string) bool) {
	folder := ""
	for line := range strings.Lines(strings.ReplaceAll(l.output, `\n`, "\n")) {
		line = strings.TrimSpace(line)
		if heading, found := strings.CutSuffix(line, ":"); found && l.recursive {
			folder = heading + "/"
			continue
		}
		for word := range strings.FieldsSeq(line[len(longLine.FindString(line)):]) {
			if word[0] != '<' && !yield(strings.TrimPrefix(folder+strings.Trim(word, `"',[]{}*@`), "./")) {
				return
			}
		}
	}
}

// lacks reports whether the listing proves that nothing called base was in its folder.
func (l *listing) lacks(base string) bool {
	if !l.whole || strings.ContainsAny(base, "$`{[ ") || base == ".." || base[0] == '.' && !l.dotted {
		return false
	}
	if !wild(base) {
		return !strings.Contains(strings.ToLower(l.output), strings.ToLower(base))
	}
	for name := range l.names {
		if (glob.Set{base}).Match(path.Base(name)) {
			return false
		}
	}
	return !strings.Contains(l.output, "'") // ls quotes a name that has a space in it
}

// current reports whether the listing is of this run and this shell, and of the folder that its name still means.
func (s *search) current(l *listing) bool {
	return s.start <= l.step && l.step < s.now() && s.past[l.step].Tool == s.action.Tool &&
		(rooted(l.dir) || !s.movedSince(l.step, s.done.strayed))
}

// holdsOnlyOwn reports whether this run has listed the folder, and found nothing but scratch and files that it wrote.
func (s *search) holdsOnlyOwn(dir string) bool {
	for i := range s.done.listings {
		l := &s.done.listings[i]
		if l.dir != dir || dir == "." || !l.whole || !l.flat || !s.current(l) {
			continue
		}
		own, others := 0, 0
		for name := range l.names {
			if base := path.Clean(name); base == "." || base == ".." {
				continue
			}
			if name = path.Join(dir, name); s.wrote(name) {
				own++
			} else if !s.Paths.scratch(name) {
				others++
			}
		}
		if (own > 0 || l.dotted && l.step == s.now()-1) && others == 0 {
			return true
		}
	}
	return false
}

// wasAbsent reports whether this run has seen that name, or a folder above it, was not there.
func (s *search) wasAbsent(name string) bool {
	for i := range s.done.listings {
		l := &s.done.listings[i]
		rest, below := strings.CutPrefix(name, strings.TrimSuffix(l.dir, "/")+"/")
		if l.dir == "." {
			rest, below = name, !rooted(name) && name != "."
		}
		top, _, _ := strings.Cut(rest, "/")
		if (below || name == l.dir) && s.current(l) && (l.absent || below && l.lacks(top)) {
			return true
		}
	}
	return false
}

// listed reports whether a listing has shown that name is there.
func (s *search) listed(name string) bool {
	now, dir, base := s.now(), path.Dir(name), path.Base(name)
	for i := range s.done.listings {
		l := &s.done.listings[i]
		if l.step >= now || !strings.Contains(l.output, base) || l.absent {
			continue
		}
		here := l.flat && samePath(l.dir, dir)
		for shown := range l.names {
			shown = strings.TrimSuffix(shown, "/")
			if here && shown == base || strings.Contains(shown, "/") && endsIn(name, resolve("", shown)) {
				return true
			}
		}
	}
	return false
}
