package destructive

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
)

// listsScratch reports whether all the files that a pipeline lists are expendable.
func (s *search) listsScratch(source *tools.Command, dir string) bool {
	const maxFilters = 8
	for range maxFilters {
		switch c := newCommand(source, dir); {
		case slices.Contains([]string{"find", "fd", "fdfind", "ls", "dir", "gci", "get-childitem"}, c.program):
			return s.findsScratch(c)
		case source.Piped == nil:
			return false
		}
		source = source.Piped
	}
	return false
}

// findsScratch reports whether a search looks only in expendable folders, or only for expendable names.
func (s *search) findsScratch(c *command) bool {
	n := slices.IndexFunc(c.args, func(arg string) bool { return isOption(arg) || arg == "(" || arg == "!" })
	if n < 0 {
		n = len(c.args)
	}
	roots, ways := c.args[:n], alternatives(c.args[n:])
	if n == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		root = resolve(c.dir, root)
		scratch := func(name string) bool {
			name = path.Join(root, name)
			return s.scratch(name) && !s.serversLog(c, name)
		}
		if !s.expendable(c, root) && slices.ContainsFunc(ways, func(tests []string) bool { return !narrows(tests, scratch) }) {
			return false
		}
	}
	return true
}

// alternatives splits a search's tests at each "or", and leaves out those that only name what it skips.
func alternatives(tests []string) [][]string {
	ways := [][]string{nil}
	for _, test := range tests {
		switch last := len(ways) - 1; {
		case test != "-o" && test != "-or":
			ways[last] = append(ways[last], test)
		case len(ways[last]) > 0 && ways[last][len(ways[last])-1] == "-prune":
			ways = [][]string{nil}
		default:
			ways = append(ways, nil)
		}
	}
	return ways
}

var nameTests = []string{"-name", "-iname", "-path", "-ipath", "-wholename", "-filter", "-include", "--extension", "-e"}

// narrows reports whether one of tests, which must all hold, lets only scratch through before anything is deleted.
func narrows(tests []string, scratch func(name string) bool) bool {
	for i, test := range tests {
		switch test = strings.ToLower(test); {
		case i > 0 && (tests[i-1] == "!" || tests[i-1] == "-not"):
		case test == "-delete":
			return false
		case test == "-empty":
			return true
		case i+1 < len(tests) && slices.Contains(nameTests, test):
			names := braces(tests[i+1])
			if test == "-e" || test == "--extension" {
				names = []string{"*." + tests[i+1]}
			}
			if !slices.ContainsFunc(names, func(name string) bool { return !scratch(name) }) {
				return true
			}
		}
	}
	return false
}
