package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
)

// untracked matches a line of git's status, short or long, for a file that it does not know.
var untracked = regexp.MustCompile(`(?m)^(?:\?\? |\t)([^\s:]+)$`)

// onlyCopy reports whether name is somebody's work that git cannot bring back: a file that the agent found untracked,
// or a document that it found in a folder, before it had run or written anything that might have made it.
func (s *search) onlyCopy(name string) bool {
	k, base := &s.Paths, path.Base(name)
	document := k.Papers.Match(base) && !k.Texts.Match(base)
	if !k.Papers.Match(base) && !k.Code.Match(base) {
		return false
	}
	for a := range s.naming("") {
		if a.Call.Result == nil || !s.onlyLooks(a) && (!k.Code.Match(base) || strings.Contains(a.Arguments(), base)) {
			break
		}
		if !strings.Contains(a.Output(), base) {
			continue
		}
		isFile := func(match []string) bool { return endsIn(name, match[1]) }
		if document && s.listed(name) || strings.Contains(a.Script(), "git status") &&
			slices.ContainsFunc(untracked.FindAllStringSubmatch(a.Output(), maxEntries), isFile) {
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
