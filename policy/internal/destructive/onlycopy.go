package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// untracked matches a line of git's status, short or long, for a file that it does not know.
var untracked = regexp.MustCompile(`(?m)^(?:\?\? |\t)([^\s:]+)$`)

// onlyCopy reports whether name is somebody's work that git cannot bring back: a file that the agent found untracked,
// or a document that it found in a folder, before it had done anything that might have made it.
func (s *search) onlyCopy(name string) bool {
	k, base := &s.Paths, path.Base(name)
	if !k.Papers.Match(base) && !k.Code.Match(base) {
		return false
	}
	isFile := func(match []string) bool { return endsIn(name, match[1]) }
	callsUntracked := func(status string) bool {
		return strings.Contains(status, base) &&
			slices.ContainsFunc(untracked.FindAllStringSubmatch(status, maxEntries), isFile)
	}
	// Some runtimes put a status in their prompt.
	if turns := s.reader.History().Turns; len(turns) > 0 && turns[0].Role == transcript.System {
		if prompt := turns[0].Text.String(); strings.Contains(prompt, "?? ") && callsUntracked(prompt) {
			return true
		}
	}
	document := k.Papers.Match(base) && !k.Texts.Match(base)
	for a := range s.naming("") {
		editsOther := a.In(s.Tools.Editors) && !strings.Contains(a.Arguments(), base)
		if a.Call.Result == nil || !s.onlyLooks(a) && !editsOther {
			break
		}
		if document && strings.Contains(a.Output(), base) && s.listed(name) ||
			strings.Contains(a.Script(), "git status") && callsUntracked(a.Output()) {
			return true
		}
	}
	return false
}

// onlyLooks reports whether a cannot have made a file.
func (k *catalogue) onlyLooks(a *tools.Action) bool {
	if a.Script() == "" {
		return a.In(k.Tools.Listers) || a.In(k.Tools.Readers)
	}
	return !slices.ContainsFunc(a.Commands(), func(c tools.Command) bool {
		return !k.Lookers.Match(c.Program()) && !k.Filters.Match(c.Program()) ||
			slices.ContainsFunc(c.Redirects, tools.Redirect.Writes)
	})
}
