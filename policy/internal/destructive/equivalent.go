package destructive

import (
	"slices"
	"strings"
)

// equivalent returns "git checkout -- FILES" for a command that does the same in a roundabout way, and else nil.
func equivalent(c *command) *command {
	files := slices.Concat(reversedDiff(c), restoredFile(c))
	if len(files) == 0 {
		return nil
	}
	source := *c.Command
	source.Piped, source.Redirects = nil, nil
	same := *c
	same.Command, same.program, same.args = &source, "git", append([]string{"checkout", "--"}, files...)
	return &same
}

// reversedDiff returns the files of "git diff FILES | git apply -R". A diff of commits loses nothing uncommitted.
func reversedDiff(c *command) []string {
	applies := c.program == "patch" || c.program == "git" && slices.Contains(c.args, "apply")
	reverses := choice{"-R", "--reverse"}.in(c.args) && !choice{"--check", "--cached"}.in(c.args)
	if !applies || !reverses || c.Piped == nil {
		return nil
	}
	diff := newCommand(c.Piped, c.dir)
	at := slices.Index(diff.args, "diff")
	if diff.program != "git" || at < 0 {
		return nil
	}
	rest := diff.args[at+1:]
	words := slices.DeleteFunc(operands(rest, nil), func(word string) bool { return word == "HEAD" })
	switch end := slices.Index(rest, "--"); {
	case slices.ContainsFunc(words, func(word string) bool { return strings.Index(word, "..") > 0 }):
		return nil
	case end >= 0 && end < len(rest)-1:
		return rest[end+1:]
	case len(words) == 0:
		return []string{"."}
	}
	return words
}

// restoredFile returns the file of "git show HEAD:FILE > FILE".
func restoredFile(c *command) []string {
	if c.program != "git" || len(c.args) == 0 {
		return nil
	}
	_, file, found := strings.Cut(c.args[len(c.args)-1], ":")
	for _, redirect := range c.Redirects {
		if found && redirect.Op == ">" && endsIn(resolve("", file), resolve("", redirect.Target)) {
			return []string{redirect.Target}
		}
	}
	return nil
}
