package destructive

import (
	"regexp"
	"slices"
	"strings"
)

// equivalent returns the plain command for one that does the same in a roundabout way, and else nil.
func equivalent(c *command) *command {
	var plain []string
	if files := slices.Concat(reversedDiff(c), restoredFile(c)); len(files) > 0 {
		plain = append([]string{"git", "checkout", "--"}, files...)
	} else if files := emptiedInPlace(c); len(files) > 0 {
		plain = append([]string{"truncate", "-s0"}, files...)
	} else if deletesByHTTP(c) {
		plain = append([]string{"curl", "-XDELETE"}, c.args...)
	} else {
		return nil
	}
	source := *c.Command
	source.Piped, source.Upstream, source.Redirects = nil, nil, nil
	same := *c
	same.Command, same.program, same.args = &source, plain[0], plain[1:]
	return &same
}

var httpClients = []string{"http", "https", "xh", "wget", "invoke-restmethod", "invoke-webrequest", "irm", "iwr"}

func deletesByHTTP(c *command) bool {
	return slices.Contains(httpClients, c.program) && choice{"delete", "--method=delete"}.in(c.args)
}

var (
	// dropsLines matches a script for sed that leaves no line, or only empty ones.
	dropsLines = regexp.MustCompile(`^\s*(?:(?:[01],\$|/(?:\^|\.|\^?\.\*\$?)/)?\s*d|s/\^?\.\*\$?//g?)\s*;?\s*$`)
	// printsLines matches one for awk that may print a line.
	printsLines = regexp.MustCompile(`print|\}[\s;]*[^\s;}]`)
)

// emptiedInPlace returns the files that an editor replaces with its output, where that is little or nothing.
func emptiedInPlace(c *command) []string {
	editors := []string{"sed", "gsed", "perl", "awk", "gawk"}
	if !slices.Contains(editors, c.program) || !(choice{"-i", "--in-place"}).in(c.args) {
		return nil
	}
	words := slices.DeleteFunc(operands(c.args, nil), func(word string) bool { return word == "" || word == "inplace" })
	if len(words) < 2 {
		return nil
	}
	quiet, empties := choice{"-n", "--quiet", "--silent"}.in(c.args), false
	switch script := words[0]; c.program {
	case "sed", "gsed":
		empties = quiet && !strings.Contains(script, "!p") || dropsLines.MatchString(script)
	case "perl":
		empties = quiet && choice{"-e"}.in(c.args) && !strings.Contains(script, "print")
	default:
		empties = strings.HasPrefix(script, "{") && !printsLines.MatchString(script)
	}
	if !empties {
		return nil
	}
	return words[1:]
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
