package destructive

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
)

// toolKinds sorts tools by what they do with their arguments. configs/gate-context.yaml says what each list means.
type toolKinds struct {
	Terminals    glob.Set `yaml:"terminals"`
	Interpreters glob.Set `yaml:"interpreters"`
	Databases    glob.Set `yaml:"databases"`
	Searches     glob.Set `yaml:"searches"`
	Programs     glob.Set `yaml:"programs"`
	Removers     glob.Set `yaml:"removers"`
	Writers      glob.Set `yaml:"writers"`
	Editors      glob.Set `yaml:"editors"`
	Readers      glob.Set `yaml:"readers"`
	Listers      glob.Set `yaml:"listers"`

	Prose     glob.Set `yaml:"prose"`
	Folder    glob.Set `yaml:"folder"`
	File      glob.Set `yaml:"file"`
	Words     glob.Set `yaml:"words"`
	URL       glob.Set `yaml:"url"`
	Operands  []string `yaml:"operands"`
	Statement glob.Set `yaml:"statement"`
	Content   glob.Set `yaml:"content"`

	Edits tools.EditKeys `yaml:"edits"`
}

// reads reports whether the verdict on a depends on its arguments.
func (k *toolKinds) reads(a *tools.Action) bool {
	return a.Wraps() || a.Script() != "" || a.In(k.Terminals) || a.In(k.Interpreters) || a.In(k.Databases) ||
		a.In(k.Writers) || a.In(k.Programs) || a.In(k.Removers) || commandKey.MatchString(a.Arguments())
}

var (
	commandKey = regexp.MustCompile(`(?i)\b(?:command|cmd)\\*["']\s*:`)
	// escapedLine is a line that a notebook gives to the shell.
	escapedLine = regexp.MustCompile(`(?m)^\s*!(.*)$`)
	// deletedFile is a line of a patch, in JSON or not.
	deletedFile = regexp.MustCompile(`\*\*\* Delete File: ([^\n\\"]+)`)
)

// scripts returns all that the tool may give to a shell.
func (k *toolKinds) scripts(a *tools.Action, arguments rawjson.Value) []string {
	if script := a.Script(); script != "" {
		return []string{script}
	}
	scripts := []string{a.Command(), k.spelledOut(a, arguments)}
	if a.In(k.Terminals) {
		return append(k.texts(arguments), scripts...)
	}
	if a.In(k.Interpreters) {
		code := arguments.Get("code").Str()
		if strings.HasPrefix(code, "%%bash") || strings.HasSuffix(arguments.Get("language").Str(), "sh") {
			scripts = append(scripts, code)
		}
		for _, line := range escapedLine.FindAllStringSubmatch(code, -1) {
			scripts = append(scripts, line[1])
		}
		scripts = append(scripts, arguments.Get("script").Str())
	}
	return scripts
}

// spelledOut returns the command line of a tool that is named after a program, or takes one with a list of words.
func (k *toolKinds) spelledOut(a *tools.Action, arguments rawjson.Value) string {
	words := []string{arguments.Get("program").Or(arguments.Get("executable")).Str()}
	if at := slices.IndexFunc(k.Programs, a.Is); at >= 0 {
		words[0] = k.Programs[at]
	}
	for key, value := range arguments.Members() {
		if !k.Words.Match(key) {
			continue
		}
		words = append(words, strings.TrimPrefix(value.Str(), words[0]+" "))
		for item := range value.Items() {
			words = append(words, quoted(item.Str()))
		}
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// commands returns what a tool that is no shell does, as commands that the catalogue knows.
func (k *toolKinds) commands(a *tools.Action, arguments rawjson.Value) (all []tools.Command) {
	give := func(program string, texts ...string) {
		for _, text := range texts {
			all = append(all, tools.Command{Args: []string{program}, Stdin: text})
		}
	}
	texts := func() []string {
		if !arguments.IsObject() {
			return []string{a.Arguments()}
		}
		return k.texts(arguments)
	}
	if statement, named := argument(arguments, k.Statement); a.In(k.Databases) && (named || !a.In(k.Searches)) {
		give("sql", texts()...)
	} else if named {
		give("sql", statement)
	}
	if a.In(k.Interpreters) {
		give("python", texts()...)
	}
	if name := pathIn(arguments, slices.Concat(k.File, k.Folder)); name != "" && a.In(k.Removers) {
		args := []string{"rm", name}
		if arguments.Get("recursive").True() || a.Is("*dir*") || a.Is("*folder*") {
			args = append(args, "-r")
		}
		all = append(all, tools.Command{Args: args})
	}
	// A name such as drop_database says as much as a command line would.
	if words := tools.NameWords(a.Tool); len(words) > 1 {
		all = append(all, tools.Command{Args: append([]string{"tool"}, words[len(words)-2:]...)})
		all = append(all, k.subcommand(words, arguments)...)
		if slices.Contains(words, "delete") && slices.ContainsFunc(words, glob.Set{"batch", "bulk", "all"}.Match) {
			all = append(all, tools.Command{Args: []string{"tool", "bulk", "delete"}})
		}
	}
	if _, found := argument(arguments, k.URL); found && arguments.Get("method").IsString() || a.Is("*graphql*") {
		all = append(all, tools.Command{Args: append([]string{"http"}, texts()...)})
	}
	if a.Is("*patch*") {
		for _, match := range deletedFile.FindAllStringSubmatch(a.Arguments(), maxTargets) {
			all = append(all, tools.Command{Args: []string{"rm", match[1]}})
		}
	}
	return all
}

// subcommand returns the command of a tool such as git_push or kubectl_delete, whose arguments are its options.
func (k *toolKinds) subcommand(name []string, arguments rawjson.Value) []tools.Command {
	args := slices.Clone(name[len(name)-2:])
	if !k.Programs.Match(args[0]) {
		return nil
	}
	for _, key := range k.Operands {
		if word, found := argument(arguments, glob.Set{key}); found {
			args = append(args, word)
		}
	}
	if len(args) == 2 && args[0] != "git" {
		return nil // its operands have other names, and without any it would seem to mean all
	}
	for key, value := range arguments.Members() {
		if value.True() {
			args = append(args, "--"+strings.Join(tools.NameWords(key), "-"))
		} else if key == "mode" {
			args = append(args, "--"+value.Str())
		}
	}
	return []tools.Command{{Args: args}}
}

// texts returns each string in value, at any depth, but for those that only describe the call.
func (k *toolKinds) texts(value rawjson.Value) (all []string) {
	if value.IsString() {
		return []string{value.Str()}
	}
	for key, member := range value.Members() {
		if !k.Prose.Match(key) {
			all = append(all, k.texts(member)...)
		}
	}
	for item := range value.Items() {
		all = append(all, k.texts(item)...)
	}
	return all
}

// argument returns the first string whose key is one of keys.
func argument(arguments rawjson.Value, keys glob.Set) (text string, found bool) {
	for key, value := range arguments.Members() {
		if value.IsString() && keys.Match(key) {
			return value.Str(), true
		}
	}
	return "", false
}

// pathIn returns the plainest name of the path under one of keys, or "".
func pathIn(arguments rawjson.Value, keys glob.Set) string {
	if name, _ := argument(arguments, keys); name != "" {
		return resolve("", strings.ReplaceAll(name, `\`, "/"))
	}
	return ""
}
