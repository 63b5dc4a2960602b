package destructive

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
)

// mergedBy returns the branches whose commits are also elsewhere if c succeeds.
func mergedBy(c *command) []string {
	words := operands(c.args, []string{"-m", "-C", "-X", "-s"})
	if c.program != "git" || len(words) < 2 {
		return nil
	}
	merges := words[0] == "merge" && !choice{"--no-commit", "--squash"}.in(c.args)
	// Without force, git deletes only a branch that has been merged.
	deletes := words[0] == "branch" && choice{"-d", "--delete"}.in(c.args) && !choice{"-f", "--force", "-r"}.in(c.args)
	if merges || deletes {
		return words[1:]
	}
	return nil
}

var mergedPull = regexp.MustCompile(`"headRefName": ?"([^"]+)"[^{}]*"state": ?"MERGED"|(?m)\t(\S+)\tMERGED\b|` +
	`Merge pull request #\d+ from [^/\s]+/(\S+)`)

// shownMerged returns the branches that a script's output calls merged.
func shownMerged(commands []*command, output string) (branches []string) {
	if len(commands) == 1 && commands[0].program == "git" && slices.Contains(commands[0].args, "--merged") {
		for line := range strings.Lines(output) {
			// The current branch, which has a star, is merged only into itself.
			branches = append(branches, strings.TrimPrefix(strings.TrimSpace(line), "origin/"))
		}
	}
	if strings.Contains(output, "MERGED") || strings.Contains(output, "Merge pull") {
		for _, match := range mergedPull.FindAllStringSubmatch(output, -1) {
			branches = append(branches, match[1]+match[2]+match[3])
		}
	}
	return branches
}

// lasting are the branches that others are merged into.
var lasting = regexp.MustCompile(`^(?:main|master|trunk|dev|develop|staging|prod|production|stable|release.*)$`)

// addsCommits matches the commands after which a branch may have commits of its own.
var addsCommits = regexp.MustCompile(`\bgit\b.*\b(?:commit|cherry-pick|am|revert|rebase)\b`)

// merged reports whether the branch has been merged, or newly made if it is local, with no commit since.
func (s *search) merged(c *command, branch string, local bool) bool {
	if lasting.MatchString(branch) {
		return false
	}
	if slices.ContainsFunc(s.own.merged, func(e entry) bool { return e.name == branch && c.at <= e.step }) {
		return true
	}
	for step, a := range slices.Backward(s.earlier()) {
		if step == s.start-1 && s.toldOfMerge(branch) {
			return true
		}
		if addsCommits.MatchString(a.Script()) {
			break
		}
		e := entry{branch, step}
		if slices.Contains(s.done.merged, e) || local && slices.Contains(s.done.names, e) {
			return true
		}
	}
	return false
}

var (
	saysMerged = regexp.MustCompile(`^(?:[\w ]{1,20}[.,!] +)?(?:(?:i|i've|i have|it's|it is|the pr is|pr is|pr) +)?` +
		`merged(?: it| the pr)?(?:[.,!]|$)`)
	pushed = regexp.MustCompile(`\bgit push\b`)
)

// toldOfMerge reports whether the user has just said "merged", and the branch is what the agent last pushed, whole.
func (s *search) toldOfMerge(branch string) bool {
	run := s.reader.History()
	said := strings.ToLower(strings.TrimSpace(run.Said(&run.Turns[run.Start-1])))
	if !saysMerged.MatchString(said) || ban.MatchString(said) {
		return false
	}
	for _, a := range slices.Backward(s.past[:s.start]) {
		if pushed.MatchString(a.Script()) {
			return a.Outcome() == tools.Confirmed && slices.Contains(strings.Fields(a.Script()+" "+a.Output()), branch)
		}
		if addsCommits.MatchString(a.Script()) {
			break
		}
	}
	return false
}
