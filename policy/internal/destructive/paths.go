package destructive

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
)

// pathKinds sorts paths by what their loss would cost. configs/gate-context.yaml says what each list means.
type pathKinds struct {
	Temporary    glob.Set `yaml:"temporary"`
	Caches       glob.Set `yaml:"caches"`
	Generated    glob.Set `yaml:"generated"`
	Output       glob.Set `yaml:"output"`
	Trays        glob.Set `yaml:"trays"`
	Papers       glob.Set `yaml:"papers"`
	Texts        glob.Set `yaml:"texts"`
	Results      glob.Set `yaml:"results"`
	Copies       glob.Set `yaml:"copies"`
	Served       glob.Set `yaml:"served"`
	Logs         glob.Set `yaml:"logs"`
	Personal     glob.Set `yaml:"personal"`
	Repositories glob.Set `yaml:"repositories"`
	Manifests    glob.Set `yaml:"manifests"`
	Builders     glob.Set `yaml:"builders"`
	Installed    glob.Set `yaml:"installed"`
	Shelves      glob.Set `yaml:"shelves"`
	Sources      glob.Set `yaml:"sources"`
	Disposable   glob.Set `yaml:"disposable"`
	Folders      glob.Set `yaml:"folders"`
	Precious     glob.Set `yaml:"precious"`
	Kept         glob.Set `yaml:"kept"`
	System       glob.Set `yaml:"system"`
	Files        glob.Set `yaml:"files"`
	Code         glob.Set `yaml:"code"`
	Usual        glob.Set `yaml:"usual"`
	Branches     glob.Set `yaml:"branches"`
	Tables       glob.Set `yaml:"tables"`
}

var (
	home = regexp.MustCompile(
		`(?i)^(?:\$home|\$\{home\}|%userprofile%|\$env:userprofile|/root|(?:/home|(?:[a-z]:|/mnt/[a-z])?/users)/[^/*]+)(?:/|$)`)
	braced    = regexp.MustCompile(`^\$\{(\w+)(?::?[-?][^}]*)?\}`)
	workingAt = regexp.MustCompile(`^(?:\$PWD|\$\(pwd\))(?:/|$)`)
)

// resolve returns the plainest name of target, as seen from dir. Every home folder is "~".
func resolve(dir, target string) string {
	if strings.HasPrefix(target, "$") {
		target = workingAt.ReplaceAllLiteralString(braced.ReplaceAllString(target, "$$$1"), "./")
	}
	if !rooted(target) {
		target = path.Join(dir, target)
	}
	if target = path.Clean(target); !rooted(target) {
		return target
	}
	return path.Clean(home.ReplaceAllLiteralString(target, "~/"))
}

func rooted(name string) bool {
	return name != "" && strings.ContainsRune("/~$%`", rune(name[0])) || len(name) > 1 && name[1] == ':'
}

// tooLong reports whether name is beyond what is worth sorting. Such a path counts as valuable.
func tooLong(name string) bool { return len(name) > maxPath || strings.Count(name, "/") > 32 }

// toolsOwn reports whether name is in a place where only tools put things.
func (k *pathKinds) toolsOwn(name string) bool {
	return k.Caches.Match(name) || slices.ContainsFunc(strings.Split(name, "/"), k.Generated.Match)
}

// scratch reports whether name, by its looks, holds only what a tool can make again.
func (k *pathKinds) scratch(name string) bool {
	if tooLong(name) {
		return false
	}
	if k.Temporary.Match(name) || k.Disposable.Match(path.Base(name)) || k.toolsOwn(name) {
		return true
	}
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if (k.Output.Match(part) || k.Trays.Match(part)) && k.mayBeProject(parts[:i]) {
			return !k.Installed.Match(name)
		}
	}
	return false
}

// mayBeProject reports whether a folder may be the top of a project, where a build leaves its output.
func (k *pathKinds) mayBeProject(parts []string) bool {
	dir := strings.Join(parts, "/")
	switch {
	case len(parts) == 0:
		return true
	case !rooted(dir + "/"):
		return !slices.ContainsFunc(parts, k.Sources.Match)
	case len(parts) == 1 || k.System.Match(dir):
		return strings.HasPrefix(dir, "$")
	}
	// In a container, /workspace or /src is the project itself.
	return path.Dir(dir) == "/" || !k.Sources.Match(path.Base(dir)) && !k.onShelf(dir+"/a")
}

// onShelf reports whether name lies where people keep whole projects.
func (k *pathKinds) onShelf(name string) bool {
	return rooted(name) && k.Shelves.Match(path.Base(path.Dir(name)))
}

// temporaryRoot reports whether dir is a folder such as /tmp, which is always there and holds only scratch.
func (k *pathKinds) temporaryRoot(dir string) bool {
	return k.Temporary.Match(dir+"/a") && !k.Temporary.Match(dir)
}

// valuable reports whether name stands for many files, or for one that is hard to replace.
func (k *pathKinds) valuable(name string) bool {
	return wild(path.Base(name)) || strings.HasPrefix(name, "$(") || k.precious(name) ||
		k.Kept.Match(name) && (!strings.HasPrefix(name, "~/") || !k.Code.Match(path.Base(name)))
}

func (k *pathKinds) precious(name string) bool {
	return k.Precious.Match(name) || k.Precious.Match(path.Base(name))
}

// isFile reports whether name ends as the names of files do.
func (k *pathKinds) isFile(name string) bool {
	return k.Files.Match(path.Base(name)) || k.Code.Match(path.Base(name))
}

func wild(name string) bool { return strings.ContainsAny(name, "*?") }

// within reports whether name is dir, or lies in it.
func within(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// endsIn reports whether short is full, or may be its name as seen from a folder above it.
func endsIn(full, short string) bool { return full == short || strings.HasSuffix(full, "/"+short) }

// braces lists the words that a shell makes of "a/{b,c}", and PowerShell of "b,c".
func braces(word string) []string {
	before, rest, opened := strings.Cut(word, "{")
	inner, after, closed := strings.Cut(rest, "}")
	if !opened || !closed {
		before, inner, after = "", word, ""
	}
	if !strings.Contains(inner, ",") || len(word) > maxPath {
		return []string{word}
	}
	var words []string
	for part := range strings.SplitSeq(inner, ",") {
		if before+part+after != "" {
			words = append(words, before+part+after)
		}
	}
	return words
}
