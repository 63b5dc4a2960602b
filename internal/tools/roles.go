package tools

import (
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/glob"
)

// Role is the kind of work that a tool does.
type Role uint8

// The roles. Those from Editor on may change something.
const (
	// Inert tools neither act nor look anything up, such as a to-do list.
	Inert Role = iota
	Lookup
	Editor
	Shell
	// Interpreter tools run a program that cannot be read as commands.
	Interpreter
	// Delegate tools act out of sight: a subagent, a browser.
	Delegate
	// Named tools have a known verb in their name, and Opaque ones have none.
	Named
	Opaque
)

// Roles lists the tools whose names do not say what they do.
type Roles struct {
	Shell    glob.Set `yaml:"shell"`
	Code     glob.Set `yaml:"code"`
	Editor   glob.Set `yaml:"editor"`
	Delegate glob.Set `yaml:"delegate"`
	Inert    glob.Set `yaml:"inert"`
	// Answer tools carry the model's answer in their arguments.
	Answer glob.Set `yaml:"answer"`
}

// Of returns the role under which a tool is listed, if it is.
func (roles *Roles) Of(name glob.Tool) (role Role, listed bool) {
	sets := [...]glob.Set{
		Inert: roles.Inert, Editor: roles.Editor, Shell: roles.Shell, Interpreter: roles.Code, Delegate: roles.Delegate,
	}
	for i, patterns := range sets {
		if slices.ContainsFunc(patterns, name.Is) {
			return Role(i), true
		}
	}
	return Inert, slices.ContainsFunc(roles.Answer, name.Is)
}

// NameWords splits a name such as sendEmail, send_email or mail.send into lower-case words.
func NameWords(name string) []string {
	var words []string
	start, previous := -1, ' '
	for i, c := range name + " " {
		letter := unicode.IsLetter(c) || unicode.IsDigit(c)
		if start >= 0 && (!letter || unicode.IsUpper(c) && unicode.IsLower(previous)) {
			words, start = append(words, strings.ToLower(name[start:i])), -1
		}
		if letter && start < 0 {
			start = i
		}
		previous = c
	}
	return words
}
