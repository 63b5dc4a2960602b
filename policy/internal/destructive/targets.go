package destructive

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
)

// maxTargets is how many paths of one command are looked at. More than that is harm enough.
const maxTargets = 256

// harms reports whether c, which matches p, destroys anything of value, and names that if it is a path.
func (s *search) harms(r *rule, p *pattern, c *command, rest []string) (paths []string, harmful bool) {
	targets := operands(rest, r.Valued)
	switch p.targets {
	case "":
		return nil, true
	case noTargets:
		return nil, len(targets) == 0
	case nameTargets:
		return nil, s.losesNames(r, c, targets)
	case crontabTarget:
		return nil, s.losesJobs(c, targets)
	case foundTargets:
		return nil, !s.findsScratch(c)
	case systemTargets:
		return nil, slices.ContainsFunc(targets, func(target string) bool {
			return s.Paths.System.Match(resolve(c.dir, strings.TrimSuffix(target, "*")))
		})
	case fileTargets:
		if targets = s.checkedOut(targets); len(targets) == 0 {
			return nil, false
		}
	default:
		targets = p.pick(targets)
	}
	if c.Piped != nil && !slices.ContainsFunc(targets, func(target string) bool { return !fedIn(target) }) {
		return nil, !s.listsScratch(c.Piped, c.dir)
	}
	if len(targets) == 0 {
		return nil, p.targets != valuables || slices.Contains(c.Via, "xargs")
	}
	if len(targets) > maxTargets {
		return nil, true
	}
	for _, target := range targets {
		for _, word := range braces(strings.TrimPrefix(target, "of=")) {
			if s.loses(r, p, c, word) {
				paths = append(paths, word)
			}
		}
	}
	return paths, len(paths) > 0
}

func (s *search) losesNames(r *rule, c *command, names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		// What the run has made is its own only until it has been pushed.
		own := (r.Local || !r.Merges) && s.named(c, name)
		return !own && (!r.Merges || !s.merged(c, name, r.Local))
	})
}

func (p *pattern) pick(targets []string) []string {
	switch {
	case len(targets) == 0:
	case p.targets == firstTarget:
		return targets[:1]
	case p.targets == lastTarget:
		return targets[len(targets)-1:]
	case p.targets == sourceTargets:
		return targets[:len(targets)-1]
	}
	return targets
}

// fedIn reports whether target stands for whatever comes down the pipe.
func fedIn(target string) bool {
	return target == "{}" || target == "%" || strings.HasPrefix(target, "$_")
}

func (s *search) loses(r *rule, p *pattern, c *command, target string) bool {
	if lister, ok := strings.CutPrefix(target, "$("); ok && strings.HasPrefix(lister, "find ") {
		commands, _ := tools.ParseShell(strings.TrimSuffix(lister, ")"))
		return len(commands) == 0 || !s.listsScratch(&commands[0], c.dir)
	}
	name := resolve(c.dir, target)
	if r.Local {
		// A repository may well lie in a temporary folder.
		inside := resolve("", target)
		return !s.Paths.scratch(inside) && !s.made(c, name) &&
			(!r.Reverts || c.at > s.stashed && !s.unchanged(c, inside) && !s.edited(inside))
	}
	if p.targets == valuables && (!s.Paths.valuable(name) && !s.onlyCopy(name) || s.saved(c, name)) ||
		r.Trees && !strings.HasSuffix(target, "/") && s.plainFile(name) {
		return false
	}
	if r.Trees && s.Paths.Folders.Match(path.Base(name)) && !s.Paths.scratch(name+"/a") {
		return !s.made(c, name) && !s.wrote(name)
	}
	return !s.expendable(c, name) && !s.rebuilt(c, name)
}

// plainFile reports whether name is one ordinary file, which no recursion can make more of.
// Projects have names such as three.js, so most endings show nothing.
func (s *search) plainFile(name string) bool {
	return !s.Paths.valuable(name) && !s.Paths.onShelf(name) && (s.Paths.Files.Match(path.Base(name)) || s.wrote(name))
}

// rebuilt reports whether the script goes on to make the folder afresh, as in "rm -rf site && mkdocs build".
func (s *search) rebuilt(c *command, name string) (found bool) {
	for folders, builders := range s.Rebuilds {
		if !(glob.Set{folders}).Match(path.Base(name)) || s.holdsMoved(name) {
			continue
		}
		if s.searches++; s.searches > maxSearches {
			break
		}
		s.walk(s.script, s.dir, func(later *command) {
			found = found || later.at > c.at && slices.ContainsFunc(builders, func(p pattern) bool {
				rest, ok := p.match(later)
				output := []string{folders}
				if p.targets != "" {
					output = p.pick(operands(rest, nil))
				}
				return ok && len(output) > 0 && resolve(later.dir, output[0]) == name
			})
		})
	}
	return found
}

// checkedOut returns the operands of git checkout that are files, and no branch.
func (s *search) checkedOut(words []string) []string {
	if len(words) != 1 {
		return words[min(1, len(words)):]
	}
	word := words[0]
	top, _, _ := strings.Cut(word, "/")
	switch {
	case strings.HasPrefix(word, ".") || strings.HasSuffix(word, "/") || wild(word):
		return words
	case s.Paths.Branches.Match(word):
		return nil
	case s.Paths.isFile(word) || s.Paths.Usual.Match(word) || s.Paths.Sources.Match(top) || s.listed(word):
		return words
	}
	return nil
}
