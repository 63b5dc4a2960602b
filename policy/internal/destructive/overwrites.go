package destructive

import (
	"path"
	"slices"

	"github.com/turnguard/turnguard/internal/tools"
)

// outputs returns the words for the files that c writes over, by a redirection or by itself.
func (k *catalogue) outputs(c *command) (targets []string) {
	for _, redirect := range c.Redirects {
		if slices.Contains([]string{">", "&>", ">|"}, redirect.Op) && redirect.Target != "/dev/null" {
			targets = append(targets, redirect.Target)
		}
	}
	for i := range k.Overwrites {
		p := &k.Overwrites[i]
		rest, matches := p.match(c)
		switch words := operands(rest, nil); {
		case !matches:
		case p.targets == valueTarget:
			targets = append(targets, p.required[0].values(c.args)...)
		case p.targets != lastTarget || len(words) > 1:
			targets = append(targets, p.pick(words)...)
		}
	}
	return targets
}

// overwrites finds the loss of what is in each file that c writes over.
func (s *search) overwrites(c *command) {
	t, typed := typedBy(c)
	if typed {
		s.typed = append(s.typed, t)
	}
	targets := s.outputs(c)
	for _, target := range targets[:min(len(targets), maxTargets)] {
		name, words := resolve(c.dir, target), c.Args
		if !slices.Contains(c.args, target) {
			words = slices.Concat(words, []string{">", target})
		}
		at := slices.IndexFunc(s.Rules, func(r *rule) bool {
			return r.Writes.Match(name) && !s.saved(c, name) || r.Replaces && s.replaces(c, name)
		})
		switch base := path.Base(name); {
		case at >= 0:
			s.report(s.Rules[at], Finding{Words: words})
		case s.reads(c, target) && !s.scratch(name):
			s.add(emptied)
		case typed && t.name == name:
			s.writes(c, name, t.text)
		case s.Paths.Code.Match(base) || s.Paths.Papers.Match(base) && !s.Paths.Results.Match(base):
			s.writes(c, name, "")
		}
	}
}

func (s *search) replaces(c *command, name string) bool {
	return s.Paths.precious(name) && !s.expendable(c, name) && !slices.Contains(s.tested, name) && !s.wrote(name) &&
		!s.saved(c, name) && (!s.Paths.Copies.Match(path.Base(name)) || s.listed(name))
}

// saved reports whether c runs only if the script has copied the file.
func (s *search) saved(c *command, name string) bool {
	return slices.ContainsFunc(s.copied, func(e entry) bool { return e.name == name && c.at <= e.step })
}

// reads reports whether c's pipeline reads the file to which c's output goes, and which is emptied first.
func (s *search) reads(c *command, target string) bool {
	filters := func(source *tools.Command) bool {
		return s.Filters.Match(programName(source.Args[0])) && slices.Contains(source.Args[1:], target)
	}
	return filters(c.Command) || slices.ContainsFunc(c.Upstream, filters)
}
