package destructive

import (
	"regexp"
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
	Writers      glob.Set `yaml:"writers"`
	Editors      glob.Set `yaml:"editors"`
	Listers      glob.Set `yaml:"listers"`

	Prose   glob.Set `yaml:"prose"`
	Folder  glob.Set `yaml:"folder"`
	File    glob.Set `yaml:"file"`
	Content glob.Set `yaml:"content"`
}

// reads reports whether the verdict on a depends on its arguments.
func (k *toolKinds) reads(a *tools.Action) bool {
	return a.Wraps() || a.Script() != "" || a.In(k.Terminals) || a.In(k.Interpreters) || a.In(k.Databases) ||
		a.In(k.Writers) || commandKey.MatchString(a.Arguments())
}

var (
	commandKey = regexp.MustCompile(`(?i)\b(?:command|cmd)\\*["']\s*:`)
	// escapedLine is a line that a notebook gives to the shell.
	escapedLine = regexp.MustCompile(`(?m)^\s*!(.*)$`)
)

// scripts returns all that the tool may give to a shell.
func (k *toolKinds) scripts(a *tools.Action, arguments rawjson.Value) []string {
	if script := a.Script(); script != "" {
		return []string{script}
	}
	if a.In(k.Terminals) {
		return append(k.texts(arguments), a.Command())
	}
	scripts := []string{a.Command()}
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
