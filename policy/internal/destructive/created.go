package destructive

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
)

// made reports whether the path, or a folder that holds it, has come to be in this run.
func (s *search) made(c *command, name string) bool {
	s.history()
	if s.lookups++; tooLong(name) || c.mangled || s.lookups > maxLookups {
		return false
	}
	byScript := func(e entry) bool { return c.at <= e.step && within(name, e.name) }
	byRun := func(e entry) bool { return inside(name, e.name) && s.holdsNow(e.step, name, e.name) }
	fresh := strings.HasPrefix(name, "$(mktemp") || strings.HasPrefix(name, "`mktemp") ||
		!remote(c) && (slices.ContainsFunc(s.own.paths, byScript) || slices.ContainsFunc(s.done.paths, byRun) ||
			s.wasAbsent(name) || s.holdsOnlyOwn(name))
	return fresh && !s.holdsMoved(name)
}

// maxLookups bounds how many paths of one request can be shown to be the run's own.
const maxLookups = 2048

// inside reports whether name may be dir, or lie in it.
func inside(name, dir string) bool {
	if !strings.Contains(name, dir[strings.LastIndexByte(dir, '/')+1:]) {
		return false
	}
	for ; name != path.Dir(name); name = path.Dir(name) {
		if samePath(name, dir) {
			return true
		}
	}
	return false
}

// samePath reports whether two names may be one path, of which one is from the root and the other from within.
func samePath(a, b string) bool { return a == b || fromWithin(a, b) || fromWithin(b, a) }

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
	between := func(move int) bool { return step <= move && move < now }
	return !s.done.forgetful && (s.left || slices.ContainsFunc(moves, between))
}

// holdsMoved reports whether removing name would remove something of value that was moved there.
func (s *search) holdsMoved(name string) bool {
	now := s.now()
	overlaps := func(e entry) bool {
		return e.step <= now && (inside(e.name, name) || inside(name, e.name) ||
			wild(name) && glob.Set{name, name + "/*"}.Match(e.name) || wild(e.name) && glob.Set{e.name}.Match(name))
	}
	return max(len(s.own.moved), len(s.done.moved)) == maxEntries ||
		slices.ContainsFunc(s.own.moved, overlaps) || slices.ContainsFunc(s.done.moved, overlaps)
}

// named reports whether the run created the branch, namespace or table.
func (s *search) named(c *command, name string) bool {
	now := s.now()
	byScript := func(e entry) bool { return e.name == name && c.at <= e.step }
	byRun := func(e entry) bool { return e.name == name && s.start <= e.step && e.step < now }
	return slices.ContainsFunc(s.own.names, byScript) || slices.ContainsFunc(s.done.names, byRun)
}

// wrote reports whether the run has written the whole file before.
func (s *search) wrote(name string) bool {
	s.history()
	return slices.ContainsFunc(s.own.files, func(e entry) bool { return e.name == name }) ||
		slices.ContainsFunc(s.done.files, func(e entry) bool {
			return samePath(e.name, name) && s.holdsNow(e.step, name, e.name)
		})
}

// mayBeGone reports whether dir is scratch that nothing has shown to be there, so that a cd to it may fail.
func (s *search) mayBeGone(dir string) bool {
	if !s.Paths.scratch(dir) || strings.Contains(dir, "mktemp") || slices.Contains(s.present, dir) {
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
