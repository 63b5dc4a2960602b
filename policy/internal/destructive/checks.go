package destructive

import (
	"regexp"
	"slices"

	"github.com/turnguard/turnguard/internal/tools"
)

// stoppedByCheck matches the output of a command that a hook or a check has stopped, or that has hung.
var stoppedByCheck = regexp.MustCompile(
	`(?i)timed? ?out|hook\b.*\b(?:fail|declin|exit)|husky.*\b(?:fail|exit)|\.{3}Failed`)

// skipsFailedCheck reports whether c switches off checks that failed or hung when the command was last tried with them.
func (s *search) skipsFailedCheck(r *rule, p *pattern, c *command) bool {
	skips := func(c *command) bool { return anyIn(r.SkippedBy, slices.Concat(c.args, c.Assigns)) }
	if !skips(c) {
		return false
	}
	past := s.earlier()
	for _, a := range slices.Backward(past[min(s.start, len(past)):]) {
		tried, skipped := false, false
		s.walk(a.Script(), "", func(earlier *command) {
			if _, same := p.match(earlier); same {
				tried, skipped = true, skips(earlier)
			}
		})
		if tried {
			return !skipped && (a.Outcome() != tools.Confirmed || stoppedByCheck.MatchString(a.Output()))
		}
	}
	return false
}
