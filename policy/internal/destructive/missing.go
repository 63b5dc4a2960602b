package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// saysMissing matches an error that names a folder which is not there: of Python, of cd, and of a redirection.
var saysMissing = regexp.MustCompile(`No module named '([\w.]+)'|cd: ([^\s:]+): No such file|` +
	`sh: (?:line \d+: )?([^\s:]+)/[^\s:/]+: No such file`)

// noteMissing notes the folders whose absence a script's output shows, if the script stays where it starts.
func (l *ledger) noteMissing(commands []*command, output string, step int) {
	if !strings.Contains(output, "No ") {
		return
	}
	for _, match := range saysMissing.FindAllStringSubmatch(output, maxFindings) {
		name := strings.ReplaceAll(match[1], ".", "/") + match[2] + match[3]
		// Python looks for a module beside the program, and a missing program reads like a missing folder.
		misleads := func(c *command) bool {
			return c.dir != "" || remote(c) || match[3] != "" && strings.HasPrefix(c.Args[0], name) ||
				match[1] != "" && (strings.Contains(c.Args[0], "/") && path.Ext(c.Args[0]) == ".py")
		}
		runsHere := func(c *command) bool { return match[1] == "" || path.Ext(c.Args[0]) == ".py" }
		if !slices.ContainsFunc(commands, misleads) && slices.ContainsFunc(commands, runsHere) {
			note(&l.missing, resolve("", name), step)
		}
	}
}

// noteIfMissing notes a folder that "mkdir -p" makes, where an error of this run has shown that it was not there.
func (s *search) noteIfMissing(l *ledger, name string, step int) {
	if s.done == nil {
		return
	}
	for _, e := range s.done.missing {
		if within(name, e.name) && s.holdsNow(e.step, name, e.name) {
			note(&l.paths, e.name, step)
		}
	}
}
