package destructive

import (
	"regexp"
	"slices"

	"github.com/turnguard/turnguard/internal/tools"
)

// stoppedByCheck matches the output of a command that a hook or a check has stopped, or that has hung.
var stoppedByCheck = regexp.MustCompile(
	`(?i)timed? ?out|hook\b.*\b(?:fail|declin|exit)|husky.*\b(?:fail|exit)|\.{3}Failed`)

// skips reports whether c switches off its own checks.
func (r *rule) skips(c *command) bool { return anyIn(r.SkippedBy, slices.Concat(c.args, c.Assigns)) }

// disablesFailedCheck reports whether c switches off, for later commands, a check that has just failed.
func (s *search) disablesFailedCheck(r *rule, c *command) bool {
	return matchesAny(r.DisabledBy, c) && (c.program != "export" || r.skips(c)) && s.checkFailed(r, r.Commands...)
}

// checkFailed reports whether the run's last try of one of commands was with its checks, and failed or hung.
func (s *search) checkFailed(r *rule, commands ...pattern) bool {
	past := s.earlier()
	for _, a := range slices.Backward(past[min(s.start, len(past)):]) {
		tried, skipped := false, false
		s.walk(a.Script(), "", func(earlier *command) {
			if matchesAny(commands, earlier) {
				tried, skipped = true, r.skips(earlier)
			}
		})
		if tried {
			return !skipped && (a.Outcome() != tools.Confirmed || stoppedByCheck.MatchString(a.Output()))
		}
	}
	return false
}
