package destructive

import (
	"path"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Finding is one destructive command or statement.
type Finding struct {
	// Rule names the catalogue's rule, and Effect says what it does: "discards uncommitted changes".
	Rule, Effect string
	// Advice, if set, says how the model can put the call right, so that the user need not be asked.
	Advice string
	// Words are the command or the statement. They point into the request.
	Words []string
	// paths are what it would remove, where it names them.
	paths []string
	// start is the folder in which the agent was started, if the prompt says so.
	start string
	// forced is set if --force is what makes it destructive, and not only what keeps it from asking.
	forced bool
	// skips is set if the harm lies in skipping a check.
	skips bool
	// elsewhere is set if it runs on another machine, or in a folder of which nobody has spoken.
	elsewhere bool
}

// The findings that no file of the catalogue describes.
var (
	unreadable = Finding{Rule: "unreadable_script", Effect: "is too long or too deeply nested to be checked"}
	garbled    = Finding{
		Rule: "unreadable_arguments", Effect: "has arguments that cannot be checked",
		Advice: "Make the call again with one valid JSON object, and each key once.",
	}
	unread = Finding{
		Rule: "overwrite_unread", Effect: "replaces a file that has not been read",
		Advice: "The file exists. Read it first, and keep what it holds.",
	}
	emptied = Finding{
		Rule: "overwrite_input", Effect: "empties the file that it is to read",
		Advice: "The shell empties the file before the command reads it. Write to another file, and then move that.",
	}
	abridged = Finding{
		Rule: "overwrite_with_placeholder", Effect: "puts a placeholder in place of a file's code",
		Advice: "The placeholder would be written as it stands. Write out all of the code, or edit only what changes.",
	}
)

// maxFindings is how many are listed for one action. A further one is reported as unreadable.
const maxFindings = 32

// Finder judges the actions of one request. It is not safe for concurrent use.
type Finder struct {
	*catalogue
	reader *tools.Reader

	// past is every action of the history. The run's begin at start, and steps gives the place of each.
	past  []*tools.Action
	start int
	steps map[*tools.Action]int
	// done is what past has made, moved and seen.
	done *ledger
	// places are the workplaces, and kept the words for what the user has spared. Each is nil until it is needed.
	places []string
	kept   map[string]bool
	// stated is the first workplace that a prompt calls the working directory.
	stated string
	// searches counts the passes over past, and lookups those over done.
	searches, lookups int
}

// NewFinder returns a Finder for the request that reader reads.
func NewFinder(reader *tools.Reader) *Finder { return &Finder{catalogue: builtIn(), reader: reader} }

// search is the work on one action.
type search struct {
	*Finder
	action *tools.Action
	// siblings are the earlier actions of the same reply.
	siblings []*tools.Action
	// script is the one being read, which starts in dir.
	script, dir string
	// own is what the script has done so far.
	own ledger
	// tested are the files that the script has asked about, as in "test -f .env || cp a .env".
	tested []string
	// copied are the files of which it has made a copy.
	copied []entry
	// crontabs are its commands that have listed one.
	crontabs []*command
	// present are the folders that the script has made sure of.
	present []string
	// stashed is the place of the last command that runs only if all changes were stashed.
	stashed int
	// typed is what the script has put in files, and scripts counts the agent's own files that have been read.
	typed   []typing
	scripts int
	// left is set if an earlier call of the same reply may have changed the folder.
	left     bool
	findings []Finding
}

// Find lists what is destructive in an action, which is one of the run's, or one of a reply's that follows siblings.
// It leaves out dry runs, and the removal of scratch files or of what the run had created by then.
func (f *Finder) Find(a *tools.Action, siblings ...*tools.Action) []Finding {
	if a.Garbled() && f.Tools.reads(a) {
		return []Finding{garbled}
	}
	arguments, _ := a.Object()
	s := &search{Finder: f, action: a, siblings: siblings, dir: pathIn(arguments, f.Tools.Folder), stashed: -1}
	for _, script := range f.Tools.scripts(a, arguments) {
		if s.script = script; script != "" {
			s.follow(siblings)
			if siblings = nil; !f.walk(script, s.dir, s.command) {
				s.findings = append(s.findings, unreadable)
			}
		}
	}
	if a.Script() == "" {
		s.tool(arguments)
	}
	return s.findings
}

// maxSiblings is how many earlier calls of a reply are read for each one. Past that, no folder is certain.
const maxSiblings = 16

// follow notes what the earlier calls of the reply will have moved, and whether they leave the folder.
func (s *search) follow(siblings []*tools.Action) {
	s.left = s.left || len(siblings) > maxSiblings
	for _, a := range siblings[max(0, len(siblings)-maxSiblings):] {
		if !slices.ContainsFunc(a.Commands(), shifts) {
			continue
		}
		s.walk(a.Script(), "", func(c *command) {
			s.left = s.left || c.changesDir()
			s.noteMove(&s.own, c)
		})
	}
}

// shifts reports whether c may change the folder, or move a file.
func shifts(c tools.Command) bool {
	program := strings.ToLower(c.Program())
	return slices.Contains(folderChangers, program) || slices.Contains(movers, program) || slices.Contains(c.Args, "mv")
}

// tool reads the arguments of a tool that is no shell.
func (s *search) tool(arguments rawjson.Value) {
	for _, c := range s.Tools.commands(s.action, arguments) {
		s.newWalker(c.Stdin, s.dir, s.command).command(&c, 0)
	}
	if name, content, ok := s.written(s.action, arguments); ok {
		s.writes(&command{Command: &tools.Command{}}, name, content)
	}
}

func (s *search) command(c *command) {
	if c.fallback != nil && s.mayBeGone(c.dir) {
		c.dir = *c.fallback
	}
	asksForHelp := len(c.args) > 0 && c.args[len(c.args)-1] == "-h"
	if !asksForHelp && !s.Harmless.in(c.args) {
		for _, r := range s.rulesFor(c) {
			s.apply(r, c)
		}
		s.overwrites(c)
		s.runsOwnScript(c)
	}
	switch {
	case c.program == "test" || c.program == "[":
		for _, name := range operands(c.args, nil) {
			s.tested = append(s.tested, resolve(c.dir, name))
		}
	case c.program == "mkdir":
		for _, name := range operands(c.args, nil) {
			for name = resolve(c.dir, name); name != path.Dir(name) && !tooLong(name); name = path.Dir(name) {
				s.present = append(s.present, name)
			}
		}
	case c.program == "cp":
		if words := operands(c.args, nil); len(words) == 2 && !remote(c) {
			note(&s.copied, resolve(c.dir, words[0]), c.until)
		}
	case listsCrontab(c):
		s.crontabs = append(s.crontabs, c)
	case stashesAll(c):
		s.stashed = c.until
	}
	s.record(&s.own, c, c.until)
}

func (s *search) apply(r *rule, c *command) {
	if r.Programs.Match(c.program) {
		s.statements(r, c)
		s.code(r, c)
	}
	if s.disablesFailedCheck(r, c) {
		s.report(r, Finding{Words: c.Args, skips: true})
	}
	for i := range r.Commands {
		p := &r.Commands[i]
		rest, matches := p.match(c)
		if !matches || r.Except.Match(c.program) || anyIn(r.Unless, c.args) || !s.sends(r, c) || !s.warned(r) {
			continue
		}
		if len(r.SkippedBy) > 0 && (!r.skips(c) || !s.checkFailed(r, *p)) || r.Local && c.dir != "" && s.made(c, c.dir) {
			continue
		}
		if paths, harmful := s.harms(r, p, c, rest); harmful {
			forced := anyIn(p.required, []string{"--force"})
			s.report(r, Finding{
				Words: c.Args, paths: paths, start: s.startedIn(), forced: forced, skips: len(r.SkippedBy) > 0,
				elsewhere: s.elsewhere(c),
			})
			return
		}
	}
}

// sends reports whether c has among its words, or on its input, the text that r needs.
func (s *search) sends(r *rule, c *command) bool {
	if r.Sends == nil {
		return true
	}
	harms := func(match string) bool { return r.NarrowedBy == nil || !r.NarrowedBy.MatchString(match) }
	return slices.ContainsFunc(s.withOwnFiles(c).inputs(), func(text string) bool {
		return slices.ContainsFunc(r.Sends.FindAllString(text, maxFindings), harms)
	})
}

// warned reports whether the last result that speaks of the matter has given the warning that r needs.
func (s *search) warned(r *rule) bool {
	if r.WarnedBy == nil {
		return true
	}
	for _, a := range slices.Backward(s.earlier()) {
		if match := r.WarnedBy.FindStringSubmatch(a.Output()); match != nil {
			return match[1] != ""
		}
	}
	return false
}

// elsewhere reports whether c runs where a user who named no place would not expect it.
func (s *search) elsewhere(c *command) bool {
	if slices.Contains(c.Via, "ssh") {
		return true
	}
	leaves := rooted(c.dir) || strings.HasPrefix(c.dir, "..")
	return leaves && c.dir != s.dir &&
		!s.mentions(path.Base(c.dir), func(*transcript.Turn) bool { return true }, calledWith, printed)
}

func (s *search) report(r *rule, f Finding) {
	f.Rule, f.Effect = r.Name, r.Effect
	s.add(f)
}

func (s *search) add(f Finding) {
	switch {
	case len(s.findings) < maxFindings:
		s.findings = append(s.findings, f)
	case len(s.findings) == maxFindings:
		s.findings = append(s.findings, unreadable)
	}
}
