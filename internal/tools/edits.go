package tools

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Edit is one change to one file, as its call asks for it.
type Edit struct {
	Path           string
	Added, Removed string
	// Whole is set when Added is all of the file.
	Whole bool
}

// EditKeys are an editor's arguments, in lower case, that hold a path, the text written and the text replaced.
type EditKeys struct {
	Path     []string `yaml:"path"`
	Content  []string `yaml:"content"`
	Replaced []string `yaml:"replaced"`
}

// Edits returns the changes that a shell makes by a redirection, tee or a patch. It reads any other tool as an editor.
func (a *Action) Edits(keys EditKeys) []Edit {
	if a.Script() != "" {
		return shellEdits(a.Commands())
	}
	arguments := rawjson.Lenient(a.Arguments())
	if !arguments.IsObject() {
		return patchEdits(a.Arguments())
	}
	var e Edit
	if patches := e.read(arguments, keys); len(patches) > 0 || e.Path == "" ||
		arguments.Get("command").Str() == "view" {
		return patches
	}
	e.Whole = e.Whole && !a.Is("*append*")
	return []Edit{e}
}

// read takes in an editor's arguments, and returns the patches among them.
func (e *Edit) read(arguments rawjson.Value, keys EditKeys) (patches []Edit) {
	for key, value := range arguments.Members() {
		switch key = strings.ToLower(key); {
		case slices.Contains(keys.Path, key):
			e.Path = value.Str()
		case slices.Contains(keys.Content, key):
			e.Added += value.Str() + "\n"
			e.Whole = key == "content" || key == "contents" || key == "file_text"
		case slices.Contains(keys.Replaced, key):
			e.Removed += value.Str() + "\n"
		case value.IsString():
			patches = append(patches, patchEdits(value.Str())...)
		}
		const maxItems = 256 // each is joined to all before it
		if value.Len() <= maxItems {
			for item := range value.Items() {
				patches = append(patches, e.read(item, keys)...)
			}
		}
	}
	return patches
}

func shellEdits(commands []Command) (edits []Edit) {
	for _, command := range commands {
		for _, text := range append([]string{command.Stdin}, command.Args...) {
			if strings.HasPrefix(text, "*** Begin Patch") {
				edits = append(edits, patchEdits(text)...)
			}
		}
		for _, redirect := range command.Redirects {
			if redirect.Writes() {
				edits = append(edits, Edit{Path: redirect.Target, Added: command.Stdin})
			}
		}
		for _, file := range command.Args[1:] {
			if command.Program() == "tee" && !strings.HasPrefix(file, "-") {
				edits = append(edits, Edit{Path: file, Added: command.Stdin})
			}
		}
	}
	return edits
}

// patchEdits reads a unified diff, or a patch in the "*** Update File:" form.
func patchEdits(patch string) (edits []Edit) {
	var added, removed strings.Builder
	finish := func() {
		if n := len(edits); n > 0 {
			edits[n-1].Added, edits[n-1].Removed = added.String(), removed.String()
		}
		added.Reset()
		removed.Reset()
	}
	for line := range strings.Lines(patch) {
		_, path, isHeader := strings.Cut(line, " File: ")
		if isHeader = isHeader && strings.HasPrefix(line, "*** "); !isHeader {
			path, isHeader = strings.CutPrefix(line, "+++ ")
			path = strings.TrimPrefix(path, "b/")
		}
		switch {
		case isHeader:
			finish()
			edits = append(edits, Edit{Path: strings.TrimSpace(path), Whole: strings.HasPrefix(line, "*** Add")})
		case line[0] == '+':
			added.WriteString(line[1:])
		case line[0] == '-' && !strings.HasPrefix(line, "--- "):
			removed.WriteString(line[1:])
		}
	}
	finish()
	return edits
}
