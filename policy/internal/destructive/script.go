package destructive

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/tools"
)

const (
	// maxRunners bounds how many runners deep a command is followed.
	maxRunners = 8
	// maxPath bounds a folder's name and a variable's value, which a script could otherwise double at each step.
	maxPath = 1024
	// maxMalformed is the longest script that is searched piece by piece when it does not parse.
	maxMalformed = 64 << 10
)

// command is a simple command, with what the script before it says about it.
type command struct {
	*tools.Command
	// program is in lower case, without its folder, extension or version.
	program string
	// args have the script's own variables filled in.
	args []string
	// dir is where the script has gone with cd, or "" if it is where it started.
	dir string
	// fallback, if set, is where the script is instead if a cd has failed.
	fallback *string
	// at is the command's place in the script. Those up to until run only if it succeeds.
	at, until int
	// mangled is set if the program may get other words than these, so that no path is safe.
	mangled bool
}

var (
	windowsWords = regexp.MustCompile(`(?i)(?:^|[\s"'=])(?:[a-z]:|\.{1,2}|%\w+%|\$env:\w+)\\|` +
		`\b(?:remove-item|get-childitem|robocopy|(?:rd|rmdir|del) /[a-z])\b`)
	// switchPrograms write their options as /s.
	switchPrograms = []string{"rd", "del", "erase", "rmdir", "robocopy", "cipher", "bcdedit", "cmd"}
	windowsSwitch  = regexp.MustCompile(`^(?:(?:/[a-zA-Z])+|/[a-zA-Z]+(?::.*)?)$`)
	programSuffix  = regexp.MustCompile(`(?:\.(?:exe|cmd|bat)|@[\w.^~-]+)$`)
	variable       = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)(?::?\?[^}]*|:?-((?:[^{}]|\{[^{}]*\})*))?\})`)
	scriptKey      = regexp.MustCompile(`^(?:--[\w-]+|commands)=`)
	subshellCd     = regexp.MustCompile(`(?:^|[^$])\(\s*cd\s`)
	// cmdQuotes matches \" in a line for cmd. That is no escape to PowerShell or to cmd, and leaves the path \.
	cmdQuotes = regexp.MustCompile(`(?i)\bcmd(?:\.exe)?\s.*\\"[^"]*\\"`)
)

// walker follows a script, and keeps track of its folder and variables.
type walker struct {
	*catalogue
	visit     func(*command)
	variables map[string]string
	dir       string
	// dirVia names the programs within which the last cd ran, since it ends with them.
	dirVia []string
	// via names the programs within which the whole script runs.
	via []string
	// former is the folder before the last cd, which may have failed once the script is past settled.
	former  *string
	settled int
	// at counts the script's own commands, and strict is set once any failure ends it.
	at     int
	strict bool
	// mangled is set if the script's quotes will not reach its programs as written.
	mangled bool
	// lost is set if a cd may end with a subshell, so that no folder is certain.
	lost bool
	// unspent is how many more bytes may be parsed. Below 0, some of the script was not read.
	unspent int
}

// walk visits each command of a script that starts in dir. It reports false if some could not be read.
func (c *catalogue) walk(script, dir string, visit func(*command)) (read bool) {
	return c.newWalker(script, dir, visit).whole(script)
}

func (w *walker) whole(script string) (read bool) {
	w.lost = strings.Contains(script, "cd ") && subshellCd.MatchString(script)
	if strings.Contains(script, `\`) && windowsWords.MatchString(script) {
		w.mangled = cmdQuotes.MatchString(script)
		script = forwardSlashes(script)
	}
	w.script(script, 0)
	return w.unspent >= 0
}

func (c *catalogue) newWalker(script, dir string, visit func(*command)) *walker {
	return &walker{
		catalogue: c, visit: visit, dir: dir, variables: map[string]string{}, unspent: 5*len(script) + maxMalformed,
	}
}

func (w *walker) script(script string, depth int) {
	commands, malformed := w.parse(script)
	w.commands(commands, depth)
	switch {
	case !malformed:
	case len(script) > maxMalformed:
		w.unspent = -1
	default:
		w.pieces(script, depth)
	}
}

// forwardSlashes keeps a POSIX parser from taking the backslashes of Windows paths as escapes.
func forwardSlashes(script string) string {
	if strings.Count(script, `\"`)%2 == 1 {
		return strings.ReplaceAll(script, `\`, "/")
	}
	return strings.NewReplacer(`\"`, `\"`, "\\\n", "\\\n", `\`, "/").Replace(script)
}

// pieces reads what it can of a script in another language, such as PowerShell.
func (w *walker) pieces(script string, depth int) {
	for piece := range strings.FieldsFuncSeq(script, func(r rune) bool { return strings.ContainsRune("\n;{}()", r) }) {
		commands, _ := w.parse(piece)
		w.commands(commands, depth)
	}
}

func (w *walker) commands(commands []tools.Command, depth int) {
	for i := range commands {
		w.command(&commands[i], depth)
	}
}

func (w *walker) command(source *tools.Command, depth int) {
	c := w.place(source, depth)
	w.visit(c)
	if same := equivalent(c); same != nil {
		w.visit(same)
	}
	w.follow(c)
	if depth > maxRunners {
		w.unspent = -1
	}
	if w.unspent < 0 {
		return
	}
	if w.Interpreters.Match(c.program) {
		for _, code := range c.inputs() {
			w.program(c, code, depth+1)
		}
	}
	for i := range w.Runners {
		if rest, ok := w.Runners[i].match(c); ok {
			if w.Runners[i].targets == scriptTargets {
				w.scripts(rest, depth+1)
			} else {
				w.run(source, rest, depth+1)
			}
			return
		}
	}
}

// place returns a command with what the script has done before it.
func (w *walker) place(source *tools.Command, depth int) *command {
	if len(w.via) > 0 {
		within := *source
		within.Via, source = slices.Concat(w.via, source.Via), &within
	}
	if len(source.Via) < len(w.dirVia) || !slices.Equal(source.Via[:len(w.dirVia)], w.dirVia) {
		w.dir, w.dirVia, w.former = "", nil, nil
	}
	c := newCommand(source, w.dir)
	if depth == 0 {
		w.at++
		c.until = w.at + source.Guards
	}
	if w.strict && source.Guards == 0 {
		c.until = math.MaxInt
	}
	if c.at, c.mangled = w.at, w.mangled; w.at > w.settled {
		c.fallback = w.former
	}
	w.assign(source.Loops)
	for i, arg := range c.args {
		c.args[i] = w.expand(arg)
	}
	if c.program == "git" && len(c.args) > 1 && c.args[0] == "-C" {
		c.dir, c.fallback = resolve(c.dir, c.args[1]), nil
	}
	return c
}

func newCommand(source *tools.Command, dir string) *command {
	c := &command{Command: source, program: programName(source.Args[0]), dir: dir}
	switches := slices.Contains(switchPrograms, c.program)
	for _, arg := range source.Args[1:] {
		if switches && windowsSwitch.MatchString(arg) {
			c.args = append(c.args, strings.Fields(strings.ReplaceAll(arg, "/", " --"))...)
		} else {
			c.args = append(c.args, arg)
		}
	}
	return c
}

func programName(word string) string {
	name := strings.ToLower(path.Base(word))
	if !strings.ContainsAny(name, ".@") {
		return name
	}
	return programSuffix.ReplaceAllLiteralString(name, "")
}

// run visits the command that a runner is given: its words, or a script in one word.
func (w *walker) run(runner *tools.Command, words []string, depth int) {
	if end := slices.Index(words, "--"); end >= 0 && end < len(words)-1 && (end == 0 || isOption(words[0])) {
		words = words[end+1:]
	}
	if last := len(words) - 1; last > 0 && words[last] == "}" {
		words = words[:last] // the end of a PowerShell block
	}
	// A word after an option may be that option's value, so each is tried as the program.
	const maxOptions = 8
	for i, word := range words[:min(len(words), maxOptions)] {
		spaced := strings.Contains(word, " ")
		if isOption(word) && !spaced {
			continue
		}
		if spaced {
			w.scripts(words[i:i+1], depth)
		} else {
			inner := *runner
			inner.Args = words[i:]
			w.relaunch(&inner, depth)
		}
		if i == 0 || !isOption(words[i-1]) {
			return
		}
	}
}

// relaunch visits a command that may itself start with a launcher, such as npx.
func (w *walker) relaunch(inner *tools.Command, depth int) {
	commands, _ := w.parse(quotedAll(inner.Args))
	for i := range commands {
		commands[i].Via = slices.Concat(inner.Via, commands[i].Via)
		commands[i].Stdin, commands[i].Piped = inner.Stdin, inner.Piped
	}
	w.commands(commands, depth)
}

func quoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func quotedAll(words []string) string {
	line := make([]string, len(words))
	for i, word := range words {
		line[i] = quoted(word)
	}
	return strings.Join(line, " ")
}

// scripts visits the commands in each word that has a space in it, as in --command="rm -rf a".
func (w *walker) scripts(words []string, depth int) {
	for _, word := range words {
		if !strings.Contains(word, " ") {
			continue
		}
		script := word
		if key := scriptKey.FindString(word); key != "" {
			script = strings.Trim(word[len(key):], `[]`)
		}
		w.script(script, depth)
	}
}

// parse charges for a script, since runners could otherwise have the same words parsed without end.
func (w *walker) parse(script string) (commands []tools.Command, malformed bool) {
	const overhead = 16
	if w.unspent -= len(script) + overhead; w.unspent < 0 {
		return nil, false
	}
	commands, malformed, overLimit := tools.ReadShell(script)
	if overLimit {
		w.unspent = -1
	}
	return commands, malformed
}

// follow takes note of a change of folder or of a variable.
func (w *walker) follow(c *command) {
	switch {
	case c.Substituted:
	case slices.Contains([]string{":", "export", "local", "declare", "readonly"}, c.program):
		w.assign(c.Assigns)
	case c.program == "set":
		w.strict = w.strict || choice{"-e"}.in(c.args)
	case c.program == "read":
		// A line that is read names whatever comes down the pipe, or else anything at all.
		for _, name := range operands(c.args, []string{"-d"}) {
			if w.variables[name] = "*"; c.Piped != nil {
				w.variables[name] = "{}"
			}
		}
	case c.changesDir():
		w.changeDir(c)
	}
}

var folderChangers = []string{"cd", "pushd", "popd", "set-location", "chdir"}

func (c *command) changesDir() bool {
	return !c.Substituted && slices.Contains(folderChangers, c.program)
}

func (w *walker) changeDir(c *command) {
	w.dirVia, w.former, w.settled = c.Via, &c.dir, c.until
	if c.fallback != nil {
		w.former = c.fallback
	}
	if to := operands(c.args, nil); w.lost || len(to) == 0 || to[0] == "-" || len(w.dir)+len(to[0]) > maxPath {
		w.dir = ""
	} else {
		w.dir = resolve(w.dir, to[0])
	}
}

func (w *walker) assign(assigns []string) {
	for _, assign := range assigns {
		name, value, _ := strings.Cut(assign, "=")
		w.variables[name] = w.expand(value)
	}
}

func (w *walker) expand(word string) string {
	if len(word) > maxPath || !strings.Contains(word, "$") {
		return word
	}
	expanded := variable.ReplaceAllStringFunc(word, func(use string) string {
		parts := variable.FindStringSubmatch(use)
		if value, set := w.variables[parts[1]+parts[2]]; set && len(value) <= maxPath {
			return value
		}
		return cmp.Or(w.expand(parts[3]), use) // the default of ${NAME:-default}
	})
	if len(expanded) > maxPath {
		return word
	}
	return expanded
}
