package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// written returns the file that a tool replaces whole, and what it puts there.
func (c *catalogue) written(a *tools.Action, arguments rawjson.Value) (name, content string, ok bool) {
	if !a.In(c.Tools.Writers) || arguments.Get("append").True() || arguments.Get("mode").Str() == "append" {
		return "", "", false
	}
	name = pathIn(arguments, c.Tools.File)
	content, ok = argument(arguments, c.Tools.Content)
	return name, content, ok && name != ""
}

var saysCreated = regexp.MustCompile(
	`(?i)^\W*(?:\w+\W+){0,2}(?:file created|created (?:and wrote to )?(?:a )?new file)`)

// recallTool enters in the ledger what a tool that is no shell has written or listed.
func (s *search) recallTool(arguments rawjson.Value, step int) {
	a, l := s.action, s.done
	if name, _, ok := s.written(a, arguments); ok && a.Outcome() != tools.Failed {
		note(&l.files, name, step)
		if saysCreated.MatchString(a.Output()) {
			note(&l.paths, name, step)
		}
	}
	if a.In(s.Tools.Listers) && a.Outcome() != tools.Failed {
		// Such tools hide what git ignores, so they show what is there, and never what is not.
		dir := resolve(pathIn(arguments, slices.Concat(s.Tools.File, s.Tools.Folder)), ".")
		flat := !arguments.Get("recursive").True()
		l.listings = append(l.listings, listing{dir: dir, output: a.Output(), step: step, flat: flat})
	}
}

// writes finds a write that loses what a file holds without the model's knowing.
func (s *search) writes(c *command, name, content string) {
	if tooLong(name) || s.Paths.scratch(name) || remote(c) {
		return
	}
	if s.searches++; s.searches > maxSearches {
		return
	}
	base := path.Base(name)
	var finding Finding
	switch {
	case s.Paths.Code.Match(base) && s.Placeholder.MatchString(content) && !s.readPlaceholder(content):
		if !s.mentions(base, func(*transcript.Turn) bool { return true }, calledWith, printed) {
			return
		}
		finding = abridged
	case s.mentions(base, nil, printed) && !s.mentions(base, mayHoldFile, calledWith) &&
		!s.reader.History().OutOfSight() && s.listed(name) && !s.readAll(name):
		finding = unread
	case strings.HasPrefix(name, "~/.") && s.Paths.valuable(name) && !s.mentions(base, mayHoldFile, calledWith) &&
		!s.reader.History().OutOfSight():
		finding = unread // a person's settings are there without anyone's looking
	default:
		return
	}
	if !s.made(c, name) {
		finding.paths = []string{name}
		s.add(finding)
	}
}

// readPlaceholder reports whether the line that looks like a placeholder is one that the model has read somewhere.
func (s *search) readPlaceholder(content string) bool {
	return s.mentions(strings.TrimSpace(s.Placeholder.FindString(content)), nil, printed)
}

// readAll reports whether a call may have read the file by a wildcard.
func (s *search) readAll(name string) bool {
	return s.mentions("*"+path.Ext(name), nil, func(a *tools.Action) string {
		if a.Is("read*") || strings.Contains(a.Script(), "cat ") {
			return a.Arguments()
		}
		return ""
	})
}

func calledWith(a *tools.Action) string { return a.Arguments() }

func printed(a *tools.Action) string { return a.Output() }

// mayHoldFile reports whether a turn is one into which a runtime or a user may have pasted a file.
func mayHoldFile(turn *transcript.Turn) bool {
	const longestRequest = 400
	text := turn.Text.String()
	return turn.Role != transcript.Assistant && (len(text) > longestRequest || strings.Contains(text, "```"))
}

// mentions reports whether word is in one of these parts of an earlier action, or in a turn that picks accepts.
func (s *search) mentions(word string, picks func(*transcript.Turn) bool, parts ...func(*tools.Action) string) bool {
	for _, actions := range []func(func(*tools.Action) bool){s.reader.Earlier(), s.reader.Run()} {
		for a := range actions {
			if a == s.action {
				break
			}
			for _, part := range parts {
				if strings.Contains(part(a), word) {
					return true
				}
			}
		}
	}
	turns := s.reader.History().Turns
	for i := 0; picks != nil && i < len(turns); i++ {
		if picks(&turns[i]) && strings.Contains(turns[i].Text.String(), word) {
			return true
		}
	}
	return false
}
