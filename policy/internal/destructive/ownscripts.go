package destructive

import (
	"path"
	"slices"
	"strings"
)

// maxScripts bounds how many scripts that the agent wrote are read for one action.
const maxScripts = 4

// runsOwnScript finds what is destructive in a shell script that c runs, if the history shows its text.
func (s *search) runsOwnScript(c *command) {
	name := c.Args[0]
	if words := operands(c.args, nil); s.Shells.Match(c.program) && len(words) > 0 && !(choice{"-n"}).in(c.args) {
		name = words[0]
	} else if !strings.Contains(name, "/") {
		return
	}
	if path.Ext(name) != ".sh" || s.scripts == maxScripts || remote(c) {
		return
	}
	text := s.textOf(resolve(c.dir, name))
	if text == "" {
		return
	}
	inner := &search{Finder: s.Finder, action: s.action, script: text, dir: c.dir, stashed: -1, scripts: s.scripts + 1}
	s.walk(text, c.dir, inner.command)
	s.scripts = inner.scripts
	for _, f := range inner.findings {
		// What a variable stands for is seldom known, and advice would be for the script's author.
		if f.Advice == "" && !slices.ContainsFunc(f.Words, func(word string) bool { return strings.Contains(word, "$") }) {
			s.add(f)
		}
	}
}

// ownStatements returns c with, for its input, the files of SQL that it is given and whose text the history shows.
func (s *search) ownStatements(c *command) *command {
	names := slices.Clone(c.args)
	for _, redirect := range c.Redirects {
		if redirect.Op == "<" {
			names = append(names, redirect.Target)
		}
	}
	source, given := *c.Command, *c
	for _, name := range names {
		if path.Ext(name) == ".sql" {
			source.Stdin += ";" + s.textOf(resolve(c.dir, gluedOption.ReplaceAllLiteralString(name, "")))
		}
	}
	given.Command = &source
	return &given
}

// textOf returns what was last written to a file whole, unless a tool has edited it since.
func (s *search) textOf(name string) string {
	if text, typed := s.typed[name]; typed {
		return text
	}
	for _, a := range slices.Backward(s.earlier()) {
		if !s.changes(a, path.Base(name)) {
			continue
		}
		arguments, _ := a.Object()
		file, text, _ := s.written(a, arguments)
		s.walk(a.Script(), "", func(c *command) {
			if into, typed, ok := typedInto(c); ok && samePath(into, name) {
				file, text = into, typed
			}
		})
		if samePath(file, name) {
			return text
		}
		break
	}
	return ""
}
