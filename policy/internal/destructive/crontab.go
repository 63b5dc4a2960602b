package destructive

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
)

func listsCrontab(c *command) bool { return c.program == "crontab" && choice{"-l"}.in(c.args) }

// crontabOwner says whose table a command means, as far as its words do.
func crontabOwner(c *tools.Command) string {
	if named := (choice{"-u"}).values(c.Args); len(named) > 0 {
		return named[0]
	}
	if slices.Contains(c.Via, "sudo") {
		return "root"
	}
	return ""
}

// losesJobs reports whether c installs a crontab that is not known to hold the jobs of the one that it replaces.
func (s *search) losesJobs(c *command, files []string) bool {
	lists := func(other *tools.Command) bool {
		return other.Program() == "crontab" && slices.Contains(other.Args, "-l") &&
			crontabOwner(other) == crontabOwner(c.Command)
	}
	builtOn := func(other *tools.Command) bool {
		return lists(other) && (other.Substituted || slices.ContainsFunc(other.Redirects, func(r tools.Redirect) bool {
			return r.Writes() && slices.Contains(files, r.Target)
		}))
	}
	if slices.ContainsFunc(c.Upstream, lists) ||
		slices.ContainsFunc(s.crontabs, func(other *command) bool { return builtOn(other.Command) }) {
		return false
	}
	table := c.Stdin + s.fedText(c)
	for _, file := range files {
		table += s.textOf(resolve(c.dir, file))
	}
	for _, a := range slices.Backward(s.earlier()) {
		commands := a.Commands()
		for i := range commands {
			if other := &commands[i]; lists(other) {
				// A listing that went into a pipe or a file may not have been shown.
				hidden := i+1 < len(commands) && commands[i+1].Piped != nil || other.Substituted ||
					slices.ContainsFunc(other.Redirects, tools.Redirect.Writes)
				return (!builtOn(other) || other.Substituted) && (hidden || dropsJob(a.Output(), table))
			}
		}
	}
	return true
}

// dropsJob reports whether a line of the listing is a job, and is not in table.
func dropsJob(listing, table string) bool {
	for line := range strings.Lines(listing) {
		if line = strings.TrimSpace(line); strings.IndexAny(line, "0123456789*@") == 0 && !strings.Contains(table, line) {
			return true
		}
	}
	return false
}
