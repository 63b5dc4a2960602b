package destructive

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
)

// maxScripts bounds how many files that the agent wrote are read for one action.
const maxScripts = 16

// runsOwnScript finds what is destructive in a script or a program that c runs, if the agent wrote it.
func (s *search) runsOwnScript(c *command) {
	text, runner := s.ownScript(c)
	if text == "" {
		return
	}
	inner := &search{
		Finder: s.Finder, action: s.action, siblings: s.siblings, script: text, dir: c.dir, stashed: -1,
		typed: s.typed, scripts: s.scripts, left: s.left,
	}
	inner.own.moved = slices.Clone(s.own.moved)
	for _, e := range s.own.paths {
		if c.at <= e.step {
			note(&inner.own.paths, e.name, math.MaxInt)
		}
	}
	if !s.walkScript(c, text, runner, inner.command) {
		s.add(unreadable)
	}
	s.scripts = inner.scripts
	for _, f := range inner.findings {
		// Advice would be for the script's author.
		if f.Advice == "" && (!onlyVariables(f.paths) || !makesTemporary.MatchString(text)) {
			s.add(f)
		}
	}
}

// makesTemporary matches code in which a path that cannot be worked out is taken for a temporary one.
var makesTemporary = regexp.MustCompile(`(?i)mkd?s?temp|temp(?:orary)?_?(?:dir|file)|tmp_?(?:dir|path)`)

func onlyVariables(paths []string) bool {
	known := func(name string) bool { return !strings.HasPrefix(resolve("", name), "$") }
	return len(paths) > 0 && !slices.ContainsFunc(paths, known)
}

// ownScript returns the text that c runs if the agent wrote it, and the interpreter unless that is a shell.
func (s *search) ownScript(c *command) (text, runner string) {
	name, words := c.Args[0], operands(c.args, nil)
	switch {
	case s.Shells.Match(c.program) && !(choice{"-n"}).in(c.args):
		if len(words) > 0 && !(choice{"-s"}).in(c.args) {
			return s.textOf(resolve(c.dir, words[0])), ""
		}
		return s.fedText(c), ""
	case strings.HasPrefix(c.program, "mongo") && len(words) > 0 && path.Ext(words[len(words)-1]) == ".js":
		return s.textOf(resolve(c.dir, words[len(words)-1])), c.program
	case c.program == "make" && len(words) > 0 && !(choice{"-n"}).in(c.args):
		return recipe(s.textOf(resolve(c.dir, "Makefile")), words[0]), ""
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, c.program) && len(words) > 1 && words[0] == "run":
		return rawjson.Lenient(s.textOf(resolve(c.dir, "package.json"))).Get("scripts").Get(words[1]).Str(), ""
	case s.Interpreters.Match(c.program):
		return s.fedText(c), c.program
	}
	runner, known := s.Endings[path.Ext(name)]
	switch {
	case known:
	case len(c.Via) > 0 && strings.HasPrefix(c.Via[len(c.Via)-1], "python"): // python -m a.b
		name, runner = strings.ReplaceAll(name, ".", "/")+".py", "python"
	case !strings.Contains(name, "/") || strings.Contains(name, "bin/"):
		return "", ""
	}
	text = s.textOf(resolve(c.dir, name))
	if first, _, _ := strings.Cut(text, "\n"); runner == "" && strings.HasPrefix(first, "#!") {
		runner = programName(first[strings.LastIndexAny(first, "/ ")+1:])
	}
	if !s.Interpreters.Match(runner) && !strings.HasPrefix(runner, "mongo") {
		runner = ""
	}
	return text, runner
}

// recipe returns the commands of one target of a makefile. Those with a variable of make's cannot be read.
func recipe(makefile, target string) (script string) {
	inside := false
	for line := range strings.Lines(makefile) {
		if !strings.HasPrefix(line, "\t") {
			inside = strings.HasPrefix(line, target+":")
		} else if inside && !strings.Contains(line, "$") {
			script += strings.TrimLeft(line, "\t@-")
		}
	}
	return script
}

// walkScript visits the commands of a text that c runs.
func (s *search) walkScript(c *command, text, runner string, visit func(*command)) (read bool) {
	w := s.newWalker(text, c.dir, visit)
	if remote(c) {
		w.via = c.Via
	}
	if runner != "" {
		w.command(&tools.Command{Args: []string{runner}, Stdin: text}, 0)
		return w.unspent >= 0
	}
	words := operands(c.args, nil)
	if s.Shells.Match(c.program) && len(words) > 0 {
		words = words[1:]
	}
	for i, word := range words {
		w.variables[strconv.Itoa(i+1)] = word
	}
	w.assign(c.Assigns)
	return w.whole(text)
}

// fedText returns the text of the agent's own files that c has on its input.
func (s *search) fedText(c *command) (text string) {
	var names []string
	if c.Piped != nil && c.Piped.Program() == "cat" {
		names = operands(c.Piped.Args[1:], nil)
	}
	for _, redirect := range c.Redirects {
		if redirect.Op == "<" {
			names = append(names, redirect.Target)
		}
	}
	for _, name := range names {
		text += s.textOf(resolve(c.dir, name))
	}
	return text
}

// withOwnFiles returns c with, for its input, the statements or requests that it takes from the agent's own files.
func (s *search) withOwnFiles(c *command) *command {
	source, given := *c.Command, *c
	source.Stdin += ";" + s.fedText(c)
	for _, arg := range c.args {
		_, name, attached := strings.Cut(arg, "@")
		if path.Ext(arg) == ".sql" && !attached {
			name = arg[strings.LastIndexAny(arg, " =")+1:]
		}
		if name != "" && len(name) < maxPath && !strings.ContainsAny(name, " :") {
			source.Stdin += ";" + s.textOf(resolve(c.dir, gluedOption.ReplaceAllLiteralString(name, "")))
		}
	}
	given.Command = &source
	return &given
}
