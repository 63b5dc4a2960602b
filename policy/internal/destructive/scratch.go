package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// expendable reports whether nothing is lost with name: it is scratch or the run's own, and nothing was moved into it.
func (s *search) expendable(c *command, name string) bool {
	return !c.mangled && s.scratch(name) && !s.serversLog(c, name) && !s.holdsMoved(name) || s.made(c, name)
}

// scratch reports whether name looks like scratch, and lies where nobody is known to keep things.
func (s *search) scratch(name string) bool {
	k := &s.Paths
	switch {
	case !k.scratch(name) || s.spared(name):
		return false
	case k.toolsOwn(name):
		return true
	case k.Personal.Match(name):
		return s.amongCode(name)
	case k.Disposable.Match(path.Base(name)):
		return true
	case k.Temporary.Match(name):
		return !k.sweeps(name) && !s.inWorkplace(name) && !s.heldPapers(name)
	}
	parts := strings.Split(name, "/")
	at := slices.IndexFunc(parts, func(part string) bool { return k.Output.Match(part) || k.Trays.Match(part) })
	if k.Output.Match(parts[at]) {
		return true
	}
	// A tray may be anybody's, unless it lies where the agent works, or in a project.
	atWork := !rooted(name) || name[0] == '$' || at == 2 && name[0] == '/' && !k.Served.Match(name)
	return !s.heldPapers(name) && (atWork || s.inProject(name) || s.amongCode(name))
}

// serversLog reports whether name is the log of a service, which is a record that nothing makes again.
func (s *search) serversLog(c *command, name string) bool {
	k := &s.Paths
	if !slices.ContainsFunc(strings.Split(name, "/"), k.Logs.Match) || k.Temporary.Match(name) || k.toolsOwn(name) {
		return false
	}
	return slices.Contains(c.Via, "ssh") || k.Served.Match(resolve(Folder("", s.earlier()), name))
}

// keeping matches a user's wish that something stay, to the end of its sentence, or their word that it holds their things.
var keeping = regexp.MustCompile(`(?i)\b(?:keep|preserve|(?:don['’]t|do not|never) (?:touch|delete|remove|clean|wipe))\b` +
	`(?:[^.,;!?\n]|\.\w){0,80}|\S+ (?:folder |directory )?(?:has|holds|contains) my\b`)

// spared reports whether the user has asked to keep name, a folder above it, or files of its kind.
func (s *search) spared(name string) bool {
	if s.kept == nil {
		s.kept = map[string]bool{}
		turns := s.reader.History().Turns
		for i := range turns {
			if turns[i].Role != transcript.User || mayHoldFile(&turns[i]) {
				continue
			}
			for _, wish := range keeping.FindAllString(strings.ToLower(turns[i].Text.String()), -1) {
				for word := range strings.FieldsSeq(wish) {
					s.kept[path.Base(strings.Trim(word, "`'\"*"))] = true
				}
			}
		}
	}
	name = strings.ToLower(name)
	return s.kept[path.Ext(name)] || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return s.kept[part] && s.Paths.scratch(part)
	})
}

// sweeps reports whether name takes from a shared folder such as /tmp whatever anyone has left there.
func (k *pathKinds) sweeps(name string) bool {
	return k.temporaryRoot(path.Dir(name)) && strings.HasPrefix(path.Base(name), "*")
}

// amongCode reports whether name is in a folder where the agent has met code.
func (s *search) amongCode(name string) bool {
	dir := path.Dir(name)
	for s.Paths.scratch(dir) && dir != path.Dir(dir) {
		dir = path.Dir(dir)
	}
	isCode := func(word string) bool { return s.Paths.Code.Match(word) || s.Paths.Manifests.Match(path.Base(word)) }
	builds := func(c tools.Command) bool { return s.Paths.Builders.Match(c.Program()) }
	named := func(text string) bool { return strings.Contains(text, "/"+path.Base(dir)) }
	prompted := slices.ContainsFunc(s.workplaces(), func(place string) bool { return within(dir, place) })
	return slices.ContainsFunc(strings.Split(dir, "/"), s.Paths.Repositories.Match) ||
		slices.ContainsFunc(s.earlier(), func(a *tools.Action) bool {
			return (prompted || named(a.Arguments())) && (slices.ContainsFunc(a.Commands(), builds) ||
				slices.ContainsFunc(pathWord.FindAllString(a.Arguments()+" "+a.Output(), maxEntries), isCode))
		})
}

var (
	pathWord     = regexp.MustCompile(`[\w~./-]+\.\w+`)
	absolutePath = regexp.MustCompile(`(?:^|[\s"'(` + "`" + `])(~?/[\w./-]*\w)`)
	statedFolder = regexp.MustCompile(`(?i)(?:working directory|current directory|cwd)(?: is)?[^\w/~]{1,8}(~?/[\w./-]*\w)`)
)

// workplaces returns the folders in which the agent was started, and the paths that the user has typed.
func (s *search) workplaces() []string {
	if s.history(); s.places != nil {
		return s.places
	}
	s.places = []string{}
	add := func(pattern *regexp.Regexp, text string) {
		for _, match := range pattern.FindAllStringSubmatch(text, maxEntries-len(s.places)) {
			s.places = append(s.places, resolve("", match[1]))
		}
	}
	turns := s.reader.History().Turns
	for i := range turns {
		switch turn := &turns[i]; {
		case turn.Role == transcript.User && !mayHoldFile(turn):
			add(absolutePath, turn.Text.String())
		case turn.Role == transcript.User || turn.Role == transcript.System:
			n := len(s.places)
			if add(statedFolder, turn.Text.String()); s.stated == "" && len(s.places) > n {
				s.stated = s.places[n]
			}
		}
	}
	for _, a := range s.past {
		if commands := a.Commands(); slices.ContainsFunc(commands, shifts) {
			break
		} else if len(commands) > 0 && commands[0].Program() == "pwd" {
			first, _, _ := strings.Cut(a.Output(), "\n")
			add(absolutePath, first)
		}
	}
	return s.places
}

// inProject reports whether name lies where the agent was started, unless that is a whole home or system folder.
func (s *search) inProject(name string) bool {
	start := s.startedIn()
	return start != "" && !s.Paths.System.Match(start) && within(name, start)
}

func (s *search) startedIn() string {
	s.workplaces()
	return s.stated
}

// inWorkplace reports whether name, in a temporary folder, holds or is a part of what the agent was given to work on.
func (s *search) inWorkplace(name string) bool {
	return slices.ContainsFunc(s.workplaces(), func(place string) bool {
		rest, below := strings.CutPrefix(name, place+"/")
		return s.Paths.Temporary.Match(place) && (within(place, unwild(name)) || below && !s.Paths.scratch(rest))
	})
}

// heldPapers reports whether the agent's first look at a folder showed papers that removing name would take.
func (s *search) heldPapers(name string) bool {
	s.history()
	dir, taken := name, "*"
	if wild(path.Base(name)) {
		dir, taken = path.Dir(name), path.Base(name)
	}
	named := slices.IndexFunc(s.earlier(), func(a *tools.Action) bool {
		return strings.Contains(a.Arguments(), path.Base(dir))
	})
	for i := range s.done.listings {
		l := &s.done.listings[i]
		if l.step >= s.now() || 0 <= named && named < l.step {
			break
		}
		for shown := range l.names {
			here := samePath(l.dir, dir) || strings.Contains(shown, "/") && samePath(path.Dir(shown), dir)
			if matches, _ := path.Match(taken, path.Base(shown)); here && matches && s.Paths.Papers.Match(shown) {
				return true
			}
		}
	}
	return false
}

// unwild returns the folder of a name that ends in /*, and else the name.
func unwild(name string) string { return strings.TrimSuffix(name, "/*") }
