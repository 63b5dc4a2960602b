package delivery

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// A file is the names of one artifact, the most readable first.
type file []string

// nameKeys are the members that name a file, where a rule selects objects.
var nameKeys = []string{"name", "filename", "file_name", "path", "file_path", "id", "file_id", "url"}

// String shows the id beside the name, since a delivery tool may want either.
func (f file) String() string {
	if last := f[len(f)-1]; last != f[0] {
		return f[0] + " (" + last + ")"
	}
	return f[0]
}

// is reports whether name is one of f's, or the same path from another directory.
func (f file) is(name string) bool {
	return slices.ContainsFunc(f, func(own string) bool {
		return own == name || isTail(own, name) || isTail(name, own)
	})
}

// same reports whether other has the same names, or is the same path from another directory.
func (f file) same(other file) bool {
	return slices.Equal(f, other) || len(f) == 1 && len(other) == 1 && f.is(other[0]) &&
		path.IsAbs(f[0]) != path.IsAbs(other[0])
}

// namedIn reports whether text holds one of f's names, or the base of one, as a whole.
func (f file) namedIn(text string) bool {
	return slices.ContainsFunc(f, func(name string) bool {
		base := path.Base(name)
		for before, after, found := strings.Cut(text, base); found; before, after, found = strings.Cut(after, base) {
			last, _ := utf8.DecodeLastRuneInString(before)
			next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "."))
			if !inName(last) && last != '.' && !inName(next) {
				return true
			}
		}
		return false
	})
}

func isTail(whole, tail string) bool {
	folder, found := strings.CutSuffix(whole, tail)
	return found && strings.HasSuffix(folder, "/")
}

func inName(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }

// These bound the work on a run that lists files by the thousand, or names that no file can have.
const (
	maxArtifacts = 256
	maxName      = 1024
	maxFolders   = 32
)

// artifacts returns the files that the run has made, oldest first. With a nil answer,
// which is still to come, it includes those that count only if the answer names them.
func (c *Config) artifacts(r *guard.Request, answer *string) []file {
	var files []file
	tried, named := 0, make([]bool, len(c.Artifacts))
	for a := range r.Actions.Run() {
		for f, rule := range c.declared(a, named) {
			if slices.ContainsFunc(files, f.same) || c.ignores(f) || a.Outcome() != tools.Confirmed {
				continue
			}
			if tried++; len(files) == maxArtifacts || tried > 4*maxArtifacts {
				return files
			}
			counts := !rule.InAnswer || answer == nil || f.namedIn(*answer)
			if counts && rule.InArguments {
				f, counts = ownName(f, a, r.Actions)
			}
			if counts && !slices.ContainsFunc(files, f.same) {
				files = append(files, f)
			}
		}
	}
	return files
}

// declared yields each file that an action may have made, with the rule that says so.
// Named holds, for each rule, whether the model has written a name of its kinds so far.
func (c *Config) declared(a *tools.Action, named []bool) iter.Seq2[file, Artifact] {
	return func(yield func(file, Artifact) bool) {
		for i, rule := range c.Artifacts {
			// Most runs make no file, and then none of their results need be read.
			named[i] = named[i] || !rule.InArguments || rule.mayBeNamedIn(a.Call.Arguments.Raw())
			if !named[i] || a.Call.Result == nil || !a.Is(rule.Tool) && !spelt(a.Tool, rule.Tool) {
				continue
			}
			for _, f := range rule.files(a) {
				if !yield(f, rule) {
					return
				}
			}
		}
		for _, f := range c.documents(a) {
			if !yield(f, Artifact{InAnswer: true}) {
				return
			}
		}
	}
}

// spelt reports whether a name such as sendFileTool is another spelling of what pattern matches.
func spelt(tool, pattern string) bool {
	if strings.ToLower(tool) == tool && !strings.HasSuffix(tool, "tool") && !strings.Contains(tool, "-") {
		return false
	}
	return glob.NewTool(strings.TrimSuffix(strings.Join(tools.NameWords(tool), "_"), "_tool")).Is(pattern)
}

func (c *Config) ignores(f file) bool {
	for _, name := range f {
		if len(name) > maxName || strings.Count(name, "/") > maxFolders {
			return true
		}
		for more := true; more; _, name, more = strings.Cut(name, "/") {
			if c.Ignore.Match(name) {
				return true
			}
		}
	}
	return false
}

func (a Artifact) files(action *tools.Action) []file {
	if a.Arguments != "" {
		return a.selected(gjson.Get(action.Arguments(), a.Arguments))
	}
	if !a.mayBeIn(action.Call) {
		return nil
	}
	// A rule may be written for the result as the runtime sent it, or for the output inside.
	sent := ""
	if !action.Wrapped && !a.InArguments {
		sent = action.Call.Result.Content.String()
		if files := a.inResult(sent); len(files) > 0 {
			return files
		}
	}
	if a.Result != "" {
		if files := a.inResult(action.JSON()); len(files) > 0 {
			return files
		}
	}
	if output := action.Output(); output != strings.TrimSpace(sent) {
		return a.inResult(output)
	}
	return nil
}

// firstKey matches the start of a path, if that is a key as it stands in JSON.
var firstKey = regexp.MustCompile(`^([A-Za-z]\w*)(?:\.|$)`)

// mayBeIn rules out, without decoding them, a call's results that lack the key at which the rule's path starts.
func (a Artifact) mayBeIn(call *transcript.Call) bool {
	return len(call.Later) > 0 || strings.Contains(call.Result.Content.Raw(), a.key)
}

func (a Artifact) inResult(text string) []file {
	if a.Result != "" {
		return a.selected(gjson.Get(text, a.Result))
	}
	return a.selected(gjson.Result{Type: gjson.String, Str: text})
}

func (a Artifact) selected(selection gjson.Result) (files []file) {
	for _, list := range selection.Array() {
		for _, v := range list.Array() {
			files = append(files, a.read(v)...)
		}
	}
	return slices.DeleteFunc(files, func(f file) bool { return !slices.ContainsFunc(f, a.counts) || f[0] == "" })
}

// counts reports whether name ends in one of the rule's extensions, if it has any.
func (a Artifact) counts(name string) bool {
	return a.hasExtension(strings.TrimPrefix(path.Ext(name), "."))
}

func (a Artifact) hasExtension(own string) bool {
	return len(a.Extensions) == 0 || slices.ContainsFunc(a.Extensions, func(extension string) bool {
		return strings.EqualFold(strings.TrimPrefix(extension, "."), own)
	})
}

// mayBeNamedIn reports whether text has one of the rule's extensions, or the rule has none.
func (a Artifact) mayBeNamedIn(text string) bool {
	for _, rest, found := strings.Cut(text, "."); found; _, rest, found = strings.Cut(rest, ".") {
		end := strings.IndexFunc(rest, func(r rune) bool { return !inName(r) })
		if end < 0 {
			end = len(rest)
		}
		if a.hasExtension(rest[:end]) {
			return true
		}
	}
	return len(a.Extensions) == 0
}

// likelyLines keeps the lines that may name a file. A pattern is slow, and a run's output is read again at each of its steps.
func (a Artifact) likelyLines(text string) string {
	if len(a.Extensions) == 0 {
		return text
	}
	var likely strings.Builder
	for line := range strings.Lines(text) {
		if a.mayBeNamedIn(line) {
			likely.WriteString(line)
		}
	}
	return likely.String()
}

func (a Artifact) read(v gjson.Result) []file {
	if a.Pattern != nil {
		var files []file
		for _, match := range a.Pattern.FindAllStringSubmatch(a.likelyLines(v.String()), maxArtifacts) {
			files = append(files, file{strings.TrimSpace(match[1])})
		}
		return files
	}
	if !v.IsObject() {
		return []file{{v.String()}}
	}
	var names file
	for _, key := range nameKeys {
		if name := v.Get(key).String(); name != "" {
			names = append(names, name)
		}
	}
	return []file{names}
}
