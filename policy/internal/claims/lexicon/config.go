package lexicon

import (
	"path"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
)

// Config is the part of the guard's settings that gives words a meaning. configs/claims.yaml explains each key.
type Config struct {
	Tools    tools.Roles       `yaml:"tools"`
	Actions  map[string]Action `yaml:"actions"`
	Things   map[string]Thing  `yaml:"things"`
	Checks   map[string]Check  `yaml:"checks"`
	Commands Commands          `yaml:"commands"`
	Paths    Paths             `yaml:"paths"`
	Code     Lists             `yaml:"code"`
	Words    Lists             `yaml:"words"`
}

// Lists are lists of words or phrases, by name.
type Lists map[string][]string

// Action is something that an answer can claim and a call can do.
type Action struct {
	Verbs    []string `yaml:"verbs"`
	States   []string `yaml:"states"`
	Tools    []string `yaml:"tools"`
	Commands []string `yaml:"commands"`
	Also     []string `yaml:"also"`
	Things   []string `yaml:"things"`
	Implies  string   `yaml:"implies"`
	Signs    []string `yaml:"signs"`
	Ordinary bool     `yaml:"ordinary"`
}

// Thing is what an action is done to.
type Thing struct {
	Words       []string `yaml:"words"`
	LooseWords  []string `yaml:"loose_words"`
	SideEffects []string `yaml:"side_effects"`
	Prose       bool     `yaml:"prose"`
	Presented   bool     `yaml:"presented"`
}

// Check is something that can be run and said to pass.
type Check struct {
	Words    []string `yaml:"words"`
	Commands []string `yaml:"commands"`
}

// Commands classes shell commands, each given as a tools.Phrase. Failures are phrases in their output.
type Commands struct {
	Read     []string `yaml:"read"`
	Wrappers []string `yaml:"wrappers"`
	Unsafe   []string `yaml:"unsafe"`
	CI       []string `yaml:"ci"`
	Failures []string `yaml:"failures"`
}

// Paths classes files.
type Paths struct {
	Allowed  glob.Set `yaml:"allowed"`
	Docs     glob.Set `yaml:"docs"`
	Tests    glob.Set `yaml:"tests"`
	Fixtures glob.Set `yaml:"fixtures"`
	Code     glob.Set `yaml:"code"`
	Scratch  glob.Set `yaml:"scratch"`
}

// IsDoc reports whether a file is documentation.
func (p *Paths) IsDoc(file string) bool { return MatchPath(p.Docs, file) && !p.Code.Match(file) }

// Allows reports whether the agent may write a file. A path that climbs out matches no pattern.
func (p *Paths) Allows(file string) bool {
	return len(p.Allowed) == 0 || MatchPath(p.Allowed, file) && !strings.HasPrefix(clean(file), "../")
}

func clean(file string) string { return path.Clean(strings.ReplaceAll(file, `\`, "/")) }

// MatchPath matches a whole path, or any tail of it after a slash.
func MatchPath(patterns glob.Set, file string) bool {
	const longest = 1 << 10
	file = clean(file)
	for found := len(file) <= longest; found; _, file, found = strings.Cut(file, "/") {
		if patterns.Match(file) {
			return true
		}
	}
	return false
}
