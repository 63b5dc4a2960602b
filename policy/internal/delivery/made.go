package delivery

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/memo"
	"github.com/turnguard/turnguard/internal/tools"
)

// A nudge speaks in the user's voice, so a name that a site or a listing supplied must never get into one.
// This file finds the proof that the run itself made a file.

var (
	address  = regexp.MustCompile(`\w+://[^\s"'<>]*`)
	fileName = regexp.MustCompile(`(?:[A-Za-z]:)?[\pL\pN_~./\\-]*[\pL\pN_-]\.[A-Za-z]\w{1,4}\b`)
	// output ends the text before a name that a command or a program writes to.
	output = regexp.MustCompile(`(?i)(?:\s-o\s*|--out[\w-]*[ =]|>\s*|\btee (?:-a )?|` +
		`(?:save|write|export|output|to_)\w*\(\s*|\b(?:out|dest|target|save)\w*"?\s*[=:]\s*)["']?$`)

	// lookers are programs that make no file but by a redirection.
	lookers = strings.Fields("ls ll dir cat head tail less more find fd stat file du wc test [ grep rg tree cd echo " +
		"printf realpath readlink")
	// makers are the verbs of tools that make a file.
	makers = strings.Fields("create make generate render export build draw plot convert save write compile")
)

// written returns what the model wrote in a call that can make a file, without any address on the web.
func written(a *tools.Action) string {
	text := unescaped(a.Arguments())
	if a.Script() != "" && a.Complete() {
		var lines []string
		for _, c := range a.Commands() {
			writes := slices.IndexFunc(c.Redirects, tools.Redirect.Writes)
			if writes >= 0 {
				lines = append(lines, c.Stdin, "> "+c.Redirects[writes].Target)
			}
			if !slices.Contains(lookers, c.Program()) ||
				writes >= 0 && (c.Program() == "echo" || c.Program() == "printf") {
				lines = append(lines, strings.Join(slices.Concat(c.Assigns, c.Args), " "), c.Stdin)
			}
		}
		text = strings.Join(lines, "\n")
	}
	return address.ReplaceAllLiteralString(text, "")
}

// ownName returns a file that a program says it has saved, if the model chose that name: in this call, or in a
// script that it wrote. Once the run has been on the web, any output may be a site's. Then the name must stand
// where a file is written, and the folder is the model's too.
func ownName(f file, a *tools.Action, r *tools.Reader) (own file, ok bool) {
	text, online := written(a), false
	if strings.TrimSpace(text) == "" {
		return nil, false
	}
	for earlier := range r.Run() {
		online = online || strings.Contains(earlier.Arguments(), "://") || earlier.Is("*search*")
		if earlier == a {
			break
		}
		text += "\n" + sourceIn(earlier)
	}
	if !f.namedIn(text) || supplied(f, r) {
		return nil, false
	}
	if !online {
		return f, true
	}
	names := outputsIn(text)
	i := slices.IndexFunc(names, func(name string) bool { return path.Base(name) == path.Base(f[0]) })
	if i < 0 {
		return nil, false
	}
	return file{names[i]}, true
}

// sourceIn returns the text that a call puts in a file, such as a script to be run later.
func sourceIn(a *tools.Action) (source string) {
	if a.Script() == "" && (a.Is("*write*") || a.Is("*edit*") || a.Is("*patch*")) {
		return written(a)
	}
	for _, c := range a.Commands() {
		source += c.Stdin
	}
	return address.ReplaceAllLiteralString(source, "")
}

// supplied reports whether a result held the file's name before the model first wrote it.
func supplied(f file, r *tools.Reader) bool {
	for _, a := range slices.AppendSeq(slices.Collect(r.Earlier()), r.Run()) {
		if strings.Contains(a.Arguments(), path.Base(f[0])) && f.namedIn(written(a)) {
			return false
		}
		if a.Call.Result != nil && f.namedIn(a.Output()) {
			return true
		}
	}
	return false
}

// outputsIn returns the names in a command or a program that stand where a file is written.
func outputsIn(text string) (names []string) {
	const lead = 40
	for _, at := range fileName.FindAllStringIndex(text, maxArtifacts) {
		if output.MatchString(text[max(0, at[0]-lead):at[0]]) {
			names = append(names, text[at[0]:at[1]])
		}
	}
	return names
}

// documents returns the files of the policy's kinds that a call has made, whatever its tool: those that a program
// is told to write, and the one that a tool such as create_report takes or returns.
func (c *Config) documents(a *tools.Action) (files []file) {
	kinds := Artifact{Extensions: c.Documents}
	if len(c.Documents) == 0 || a.Call.Result == nil {
		return nil
	}
	var names []string
	switch {
	case knownMakers.Get(a.Tool, isMaker) && a.Script() == "" && !strings.Contains(a.Arguments(), "://"):
		names = madeBy(a)
	case !kinds.mayBeNamedIn(a.Call.Arguments.Raw()):
	case a.Script() != "" || a.Is("*python*") || a.Is("*code*") || a.Is("*exec*"):
		names = outputsIn(written(a))
	}
	for _, name := range names {
		if kinds.counts(name) {
			files = append(files, file{name})
		}
	}
	return files
}

var knownMakers memo.Table[bool]

func isMaker(tool string) bool {
	return slices.ContainsFunc(tools.NameWords(tool), func(word string) bool { return slices.Contains(makers, word) })
}

// madeBy reads a maker's result, if that is a receipt and too short to be content, or else its arguments.
func madeBy(a *tools.Action) []string {
	const receipt = 512
	if text := a.Output(); len(text) <= receipt {
		// A name that it only repeats may be any file's: "Noted: read a.pdf".
		names := fileName.FindAllString(address.ReplaceAllLiteralString(unescaped(text), ""), -1)
		if n := len(names); n > 0 && !strings.Contains(a.Arguments(), names[n-1]) {
			return names[n-1:]
		}
	}
	for _, key := range []string{"output_path", "output", "path", "file_path", "filename", "file_name"} {
		if name := gjson.Get(a.Arguments(), key).Str; name != "" {
			return []string{name}
		}
	}
	return nil
}
