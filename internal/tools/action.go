package tools

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Action is one use of a real tool.
type Action struct {
	// Call is the model's call, which may be to a wrapper.
	Call *transcript.Call
	// Tool is the real tool, as the runtime names it.
	Tool string
	// Wrapped is set when Call is to a wrapper.
	Wrapped bool

	reader  *Reader
	name    *toolName
	wrapper *Wrapper
	// position is the action's place among the siblings that its call holds.
	position, siblings int
	arguments          string
	computed           bool

	object  *parsedArguments
	shell   shellCall
	printed *printed
	ending  *ending
}

type shellCall struct {
	script                  string
	commands                []Command
	found, parsed, complete bool
}

// Is reports whether pattern matches the tool, with or without its MCP server's prefix.
func (a *Action) Is(pattern string) bool { return a.name.Is(pattern) }

// In reports whether the tool Is any pattern of set.
func (a *Action) In(set glob.Set) bool { return slices.ContainsFunc(set, a.name.Is) }

// Arguments returns the real tool's arguments: JSON, or free text for a tool that takes it.
// A value that a script computes stands as the string "${expression}".
func (a *Action) Arguments() string {
	if a.arguments == "" && !a.Wrapped {
		a.arguments = a.Call.Arguments.String()
	}
	return a.arguments
}

// Known is false when a script computes the tool's name or some of its arguments.
func (a *Action) Known() bool { return !a.computed }

var (
	// shellTools run any command line. Their names are few, so free text given to one is a script.
	shellTools = glob.Set{"bash", "sh", "zsh", "*shell", "shell_*", "*shell_command", "*shell_call", "terminal"}
	// commandTools are shells only if they take a command.
	commandTools = glob.Set{"*bash*", "*shell*", "*terminal*", "*exec*", "*command*", "*cmd*", "run", "*ssh*",
		"*_process"}
	commandKeys = []string{"command", "cmd", "commands", "commandline", "command_line"}
	// scriptKeys hold a command only in a tool that is surely a shell.
	scriptKeys = append([]string{"script", "code", "input"}, commandKeys...)
)

// toolName is what a tool's name alone says. A long history calls the same few tools many times.
type toolName struct {
	glob.Tool
	isShell, mayBeShell bool
	wrappers            []*Wrapper
}

func (h *Habits) readName(tool string) *toolName {
	name := &toolName{Tool: h.withoutPrefix(tool)}
	in := func(set glob.Set) bool { return slices.ContainsFunc(set, name.Is) }
	name.isShell, name.mayBeShell = in(shellTools) || in(h.ShellTools), in(commandTools) || in(h.CommandTools)
	for i := range h.Wrappers {
		if w := &h.Wrappers[i]; glob.NewTool(tool).Is(w.Tool) {
			name.wrappers = append(name.wrappers, w)
		}
	}
	return name
}

func (h *Habits) withoutPrefix(tool string) glob.Tool {
	for _, prefix := range h.ToolPrefixes {
		if at := prefix.FindStringIndex(tool); at != nil && at[0] == 0 {
			return glob.PrefixedTool(tool, at[1])
		}
	}
	return glob.NewTool(tool)
}

// Script returns the command line of a shell tool, and "" for any other tool.
func (a *Action) Script() string {
	if a.shell.found || !a.name.isShell && !a.name.mayBeShell {
		return a.shell.script
	}
	a.shell.found = true
	if a.name.isShell {
		a.shell.script = ScriptIn(a.Arguments())
	} else {
		a.shell.script = a.Command()
	}
	if keys := a.reader.habits.CommandKeys; a.shell.script == "" && len(keys) > 0 {
		a.shell.script = commandIn(readObject(a.Arguments()), keys)
	}
	return a.shell.script
}

// ScriptIn returns the command line in the arguments of a tool that is known to be a shell.
func ScriptIn(arguments string) string {
	if object := readObject(arguments); object.IsObject() {
		return commandIn(object, scriptKeys)
	}
	return arguments
}

// Command returns the command line that an argument holds by its name, whatever the tool is called.
func (a *Action) Command() string {
	arguments, _ := a.Object()
	return commandIn(arguments, commandKeys)
}

// commandIn joins the commands under all of keys, since a runtime may take any one of them.
func commandIn(arguments rawjson.Value, keys []string) string {
	var lines []string
	for key, value := range arguments.Members() {
		switch key = strings.ToLower(key); {
		case key == "action" && value.IsObject():
			lines = append(lines, commandIn(value, keys))
		case slices.Contains(keys, key):
			line := commandLine(value, key == "commands") + " " + quoteWords(stringsIn(arguments.Get("args")))
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// commandLine reads a string, the words of one command, or a list of several.
func commandLine(value rawjson.Value, several bool) string {
	text := value.Str()
	if strings.HasPrefix(text, `["`) {
		value = rawjson.Lenient(text).Or(value)
	}
	switch {
	case value.IsObject():
		return commandIn(value, scriptKeys)
	case !value.IsArray():
		return text
	case !several && value.Len() > 1:
		return quoteWords(stringsIn(value))
	}
	var lines []string
	for item := range value.Items() {
		lines = append(lines, commandLine(item, false))
	}
	return strings.Join(lines, "\n")
}

func stringsIn(array rawjson.Value) (texts []string) {
	for item := range array.Items() {
		texts = append(texts, item.Str())
	}
	return texts
}

// Commands returns the simple commands of Script.
func (a *Action) Commands() []Command {
	if a.Script() != "" && !a.shell.parsed {
		a.shell.commands, a.shell.complete = ParseShell(a.shell.script)
		a.shell.parsed = true
	}
	return a.shell.commands
}

// Complete is false when Commands lacks a part of Script that could not be parsed.
func (a *Action) Complete() bool {
	a.Commands()
	return a.shell.complete || a.shell.script == ""
}
