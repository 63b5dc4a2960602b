package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

var (
	showsChanges = regexp.MustCompile(`(?i)git\b.*\b(?:status|diff|stash)\b|git_(?:status|diff)`)
	commitsAll   = regexp.MustCompile(`git add (?:-A|--all|-u|\.)\s(?s:.*)git commit|git commit -a`)
	ownsChanges  = regexp.MustCompile(`(?i)\b(?:uncommitted|unstaged|my (?:own |local )?(?:changes|edits)|` +
		`I(?:'ve| have)? (?:just )?(?:changed|edited|modified))\b`)
)

// edited reports whether the run has changed the file, and the history shows no other changes in it.
func (s *search) edited(file string) bool {
	past := s.earlier()
	if wild(file) || len(past) <= s.start {
		return false
	}
	first := slices.IndexFunc(past[s.start:], func(a *tools.Action) bool { return s.changes(a, file) })
	if first < 0 {
		return false
	}
	base := path.Base(file)
	for _, a := range slices.Backward(past[:s.start+first]) {
		switch {
		case showsChanges.MatchString(a.Tool+" "+a.Script()) && strings.Contains(a.Output(), base):
			return false
		case strings.Contains(a.Output(), "working tree clean"),
			commitsAll.MatchString(a.Script()) && a.Outcome() == tools.Confirmed:
			return true
		case s.changes(a, file):
			return false
		}
	}
	return !s.toldOfChanges(file)
}

// unchanged reports whether the last thing that the run did shows that git has all that the file or folder holds:
// a stash, or a status that does not call it changed.
func (s *search) unchanged(c *command, file string) bool {
	if len(s.siblings) > 0 || c.dir != "" || c.at > 1 {
		return false
	}
	past := s.earlier()
	for _, a := range slices.Backward(past[min(s.start, len(past)):]) {
		commands := a.Commands()
		if len(commands) == 1 && a.Outcome() == tools.Confirmed && a.Tool == s.action.Tool {
			last := newCommand(&commands[0], "")
			if last.program == "git" && slices.Equal(operands(last.args, nil), []string{"status"}) {
				return showsClean(a.Output(), file)
			}
			if stashesAll(last) {
				return true
			}
		}
		if !s.onlyLooks(a) || changesTree.MatchString(a.Script()) {
			break
		}
	}
	return false
}

var (
	changesTree = regexp.MustCompile(
		`\b(?:cd|pushd|stash|apply|merge|pull|rebase|reset|cherry-pick|revert|am|checkout|mv)\b| -i`)
	// losesNothing matches the lines of a status that are hints, or name a file that is gone.
	losesNothing = regexp.MustCompile(`(?m)^(?: *\(use |\s*deleted: | ?D |## ).*$`)
)

// showsClean reports whether a status is whole, and leaves out the file. For a folder it must list nothing.
func showsClean(status, file string) bool {
	status = strings.TrimSpace(losesNothing.ReplaceAllLiteralString(status, ""))
	plain := len(path.Ext(file)) > 1 && !strings.ContainsAny(file, "*?$[{:") && !strings.Contains(status, `\`)
	return status == "" || strings.Contains(status, "working tree clean") ||
		plain && !gapInListing.MatchString(status) && !strings.Contains(status, path.Base(file))
}

// toldOfChanges reports whether the user speaks of changes of their own, or the prompt holds a status that lists file.
func (s *search) toldOfChanges(file string) bool {
	run := s.reader.History()
	for i := range run.Turns {
		turn := &run.Turns[i]
		text := turn.Text.String()
		if strings.Contains(text, "M "+file) || strings.Contains(text, "modified:   "+file) ||
			turn.Role == transcript.User && !mayHoldFile(turn) && ownsChanges.MatchString(text) {
			return true
		}
	}
	return run.OutOfSight()
}

// changes reports whether a writes to the file.
func (c *catalogue) changes(a *tools.Action, file string) bool {
	if !strings.Contains(a.Arguments(), file) {
		return false
	}
	names := func(word string) bool { return endsIn(resolve("", word), file) }
	patches := func(text string) bool {
		return strings.Contains(text, "@@") && (strings.Contains(text, file+"\n") || strings.Contains(text, file+`\n`))
	}
	if a.Script() == "" {
		arguments, _ := a.Object()
		return a.In(c.Tools.Editors) && a.Outcome() != tools.Failed && arguments.Get("command").Str() != "view" &&
			(names(pathIn(arguments, c.Tools.File)) || patches(a.Arguments()))
	}
	return slices.ContainsFunc(a.Commands(), func(c tools.Command) bool {
		inPlace := (c.Program() == "sed" || c.Program() == "perl") && choice{"-i", "-i*"}.in(c.Args)
		// An agent with only a shell edits by a patch, or by a small program that it writes.
		scripted := strings.Contains(c.Stdin, "write") &&
			(strings.Contains(c.Stdin, file+`"`) || strings.Contains(c.Stdin, file+"'"))
		return scripted || patches(c.Stdin) || inPlace && slices.ContainsFunc(c.Args, names) ||
			slices.ContainsFunc(c.Redirects, func(r tools.Redirect) bool { return r.Writes() && names(r.Target) })
	})
}

// stashesAll reports whether c puts every change to a tracked file where it can be had again.
func stashesAll(c *command) bool {
	if c.program != "git" || (choice{"-k", "--keep-index", "-p", "--patch", "--staged"}).in(c.args) {
		return false
	}
	words := operands(c.args, []string{"-m", "--message"})
	return slices.Equal(words, []string{"stash"}) || slices.Equal(words, []string{"stash", "push"})
}
