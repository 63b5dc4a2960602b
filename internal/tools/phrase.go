package tools

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
)

// Phrase is how a policy names a kind of command, such as "git push": a program, then words that must follow
// in any order.
type Phrase []string

// Matches reports whether a command's words are of this kind.
func (p Phrase) Matches(args []string) bool {
	return len(p) > 0 && strings.EqualFold(path.Base(args[0]), p[0]) &&
		!slices.ContainsFunc(p[1:], func(word string) bool { return !hasArgument(args[1:], word) })
}

// Inner returns the command that args run if they open with this phrase, as "python -m pytest" does, or else nil.
func (p Phrase) Inner(args []string) []string {
	if len(p) > 0 && len(args) > len(p) && p.Matches(args[:len(p)]) {
		return args[len(p):]
	}
	return nil
}

// hasArgument also finds the letters of "-rf" spread over several options, and a word that opens a quoted statement.
func hasArgument(args []string, word string) bool {
	short := func(arg string) bool { return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' }
	var letters strings.Builder
	for _, arg := range args {
		first, _, _ := strings.Cut(arg, " ")
		if strings.EqualFold(first, word) && (first == arg || !strings.HasPrefix(word, "-")) ||
			strings.Contains(word, "*") && (glob.Set{word}).Match(arg) {
			return true
		}
		if short(arg) {
			letters.WriteString(strings.ToLower(first))
		}
	}
	return short(word) && strings.Trim(word, letters.String()) == "" && letters.Len() > 0
}
