package destructive

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// typing is text that a command puts in a file, as "cat > a.py <<EOF" does.
type typing struct {
	name, text string
	// whole is set unless the text is appended.
	whole bool
}

func typedBy(c *command) (t typing, ok bool) {
	if names := operands(c.args, nil); c.program == "tee" && len(names) == 1 && c.Stdin != "" {
		return typing{resolve(c.dir, names[0]), c.Stdin, !choice{"-a", "--append"}.in(c.args)}, true
	}
	for _, redirect := range c.Redirects {
		if redirect.Writes() {
			text := c.Printed()
			return typing{resolve(c.dir, redirect.Target), text, redirect.Op != ">>"}, text != ""
		}
	}
	return typing{}, false
}

// textOf returns what a file holds, if the agent has written all of it, with the edits that it has made since.
func (s *search) textOf(name string) (text string) {
	base := path.Base(name)
	if tooLong(name) || s.scripts >= maxScripts {
		return ""
	}
	apply := func(e tools.Edit) {
		if file := resolve("", strings.ReplaceAll(e.Path, `\`, "/")); endsIn(file, name) || endsIn(name, file) {
			text = edited(text, e)
		}
	}
	for a := range s.naming(base) {
		s.edits(a, base, apply)
	}
	for _, t := range s.typed {
		apply(t.edit())
	}
	if text != "" {
		s.scripts++
	}
	return text
}

func (t typing) edit() tools.Edit { return tools.Edit{Path: t.name, Added: t.text, Whole: t.whole} }

// naming yields the actions before this one, those of its own reply too, whose arguments may hold word.
// It decodes no others, since nearly every command that runs a file comes here.
func (s *search) naming(word string) iter.Seq[*tools.Action] {
	escapable := func(r rune) bool { return r > '~' || strings.ContainsRune(`"'\<>&=+`, r) }
	if end := strings.IndexFunc(word, escapable); end >= 0 {
		word = word[:end] // JSON may spell the rest in other ways
	}
	return func(yield func(*tools.Action) bool) {
		run := s.reader.History()
		for _, calls := range []iter.Seq[*transcript.Call]{run.EarlierCalls(), run.Calls()} {
			for call := range calls {
				if call == s.action.Call {
					return
				}
				if strings.Contains(call.Arguments.Raw(), word) &&
					slices.ContainsFunc(s.reader.Of(call), func(a *tools.Action) bool { return !yield(a) }) {
					return
				}
			}
		}
		for _, a := range s.siblings {
			if !yield(a) {
				return
			}
		}
	}
}

// edits visits the changes that a makes to files, unless none can be to one called base.
func (s *search) edits(a *tools.Action, base string, visit func(tools.Edit)) {
	script := a.Script()
	if script == "" && (a.In(s.Tools.Editors) || a.In(s.Tools.Writers)) && a.Outcome() != tools.Failed ||
		strings.Contains(script, "*** Begin Patch") {
		for _, e := range a.Edits(s.Tools.Edits) {
			visit(e)
		}
		return
	}
	types := func(c tools.Command) bool {
		return c.Program() == "tee" ||
			slices.ContainsFunc(c.Redirects, func(r tools.Redirect) bool { return path.Base(r.Target) == base })
	}
	if (strings.Contains(script, ">") || strings.Contains(script, "tee ")) && slices.ContainsFunc(a.Commands(), types) {
		s.walk(script, "", func(c *command) {
			if t, ok := typedBy(c); ok {
				visit(t.edit())
			}
		})
	}
}

// edited returns text after an edit. What cannot be put in its place goes at the end.
func edited(text string, e tools.Edit) string {
	removed := strings.TrimSuffix(e.Removed, "\n")
	switch {
	case e.Whole:
		return e.Added
	case text == "":
		return ""
	case removed != "" && strings.Contains(text, removed):
		return strings.Replace(text, removed, strings.TrimSuffix(e.Added, "\n"), 1)
	}
	for line := range strings.Lines(removed) {
		text = strings.Replace(text, strings.TrimSuffix(line, "\n"), "", 1)
	}
	return text + "\n" + e.Added
}
