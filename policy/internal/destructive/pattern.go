package destructive

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/internal/glob"
)

// pattern matches a command, as in "git push -f|--force". configs/gate-context.yaml describes the language.
type pattern struct {
	programs glob.Set
	// words come in this order. A nil one stands for any number of others.
	words []glob.Set
	// required and forbidden may be anywhere.
	required, forbidden []choice
	targets             targetKind
}

// targetKind says what the operands after a pattern's words are.
type targetKind string

const (
	noTargets     targetKind = "$"
	pathTargets   targetKind = "PATHS"
	firstTarget   targetKind = "FIRST"
	lastTarget    targetKind = "LAST"
	sourceTargets targetKind = "SOURCES"
	fileTargets   targetKind = "FILES"
	valuables     targetKind = "VALUABLES"
	systemTargets targetKind = "SYSTEM"
	foundTargets  targetKind = "FOUND"
	nameTargets   targetKind = "NAMES"
	scriptTargets targetKind = "SCRIPTS"
	valueTarget   targetKind = "VALUE"
	crontabTarget targetKind = "CRONTAB"
)

var targetKinds = []targetKind{
	noTargets, pathTargets, firstTarget, lastTarget, fileTargets, valuables, systemTargets, foundTargets, nameTargets,
	scriptTargets, valueTarget, sourceTargets, crontabTarget,
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (p *pattern) UnmarshalYAML(n *yaml.Node) error {
	tokens := strings.Fields(n.Value)
	if len(tokens) == 0 {
		return errors.New("expected a command")
	}
	p.programs = strings.Split(tokens[0], "|")
	for _, token := range tokens[1:] {
		token, negated := strings.CutPrefix(token, "!")
		if slices.Contains(switchPrograms, p.programs[0]) {
			token = strings.ReplaceAll(token, "/", "--")
		}
		switch alternatives := strings.Split(token, "|"); {
		case negated:
			p.forbidden = append(p.forbidden, alternatives)
		case slices.Contains(targetKinds, targetKind(token)):
			p.targets = targetKind(token)
		case token == "...":
			p.words = append(p.words, nil)
		case isOption(token) && token != "--":
			p.required = append(p.required, alternatives)
		default:
			p.words = append(p.words, alternatives)
		}
	}
	return nil
}

// match returns the arguments of c that follow the pattern's words.
func (p *pattern) match(c *command) (rest []string, ok bool) {
	if !p.programs.Match(c.program) {
		return nil, false
	}
	rest, ok = p.cutWords(c.args)
	lacks := func(ch choice) bool { return !ch.in(c.args) }
	return rest, ok && !slices.ContainsFunc(p.required, lacks) && !anyIn(p.forbidden, c.args)
}

func matchesAny(patterns []pattern, c *command) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool {
		_, matches := p.match(c)
		return matches
	})
}

// cutWords passes over options, and over a word after one, since that may be its value.
// So "git -C api clean" is git clean, and "git commit -m clean" is not.
func (p *pattern) cutWords(args []string) (rest []string, found bool) {
	// Bit i is set while the first i words may have been read.
	reached, done := p.skipGaps(1), uint(1)<<len(p.words)
	for i, arg := range args {
		if reached&done != 0 || reached == 0 {
			return args[i:], reached != 0
		}
		var next uint
		if isOption(arg) || i > 0 && isOption(args[i-1]) && !strings.Contains(args[i-1], "=") {
			next = reached
		}
		for w, word := range p.words {
			switch bit := uint(1) << w; {
			case reached&bit == 0:
			case word == nil:
				next |= bit
			case word.Match(arg) && (arg == "--" || !isOption(arg)):
				next |= bit << 1
			}
		}
		reached = p.skipGaps(next)
	}
	return nil, reached&done != 0
}

func (p *pattern) skipGaps(reached uint) uint {
	for w, word := range p.words {
		if word == nil && reached&(1<<w) != 0 {
			reached |= 2 << w
		}
	}
	return reached
}

// choice is a set of options or words, of which any will do.
type choice []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (ch *choice) UnmarshalYAML(n *yaml.Node) error {
	*ch = strings.Split(n.Value, "|")
	return nil
}

func anyIn(choices []choice, args []string) bool {
	return slices.ContainsFunc(choices, func(ch choice) bool { return ch.in(args) })
}

func (ch choice) in(args []string) bool {
	for i := range args {
		if slices.ContainsFunc(ch, func(want string) bool { return opens(args[i:], want) }) {
			return true
		}
	}
	return false
}

// values returns what each of these options is given in args.
func (ch choice) values(args []string) (values []string) {
	for i, arg := range args {
		if _, value, joined := strings.Cut(arg, "="); joined && ch.in(args[i:i+1]) {
			values = append(values, value)
		} else if i+1 < len(args) && ch.in(args[i:i+1]) {
			values = append(values, args[i+1])
		}
	}
	return values
}

var (
	cluster = regexp.MustCompile(`^-[a-zA-Z]{1,7}$`)
	// spelledOptions have one dash, but are words, not clusters of letters.
	spelledOptions = glob.Set{"-force", "-filter", "-path", "-confirm", "-verbose", "-include", "-exclude", "-file"}
)

// opens reports whether args start with the option or word want, in any of its spellings.
func opens(args []string, want string) bool {
	arg := args[0]
	if !isOption(want) {
		return glob.Set{want}.Match(arg)
	}
	if !isOption(arg) {
		return false
	}
	name, value, joined := strings.Cut(arg, "=")
	if wantName, wantValue, valued := strings.Cut(want, "="); valued {
		if !joined && len(args) > 1 {
			value = args[1]
		}
		return name == wantName && strings.EqualFold(value, wantValue)
	}
	if len(want) == 2 && want != "--" {
		return cluster.MatchString(name) && strings.Contains(name, want[1:]) && !spelledOptions.Match(name)
	}
	return glob.Set{want}.Match(name) && value != "false" && value != "none"
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// operands leaves out the options in args, and the values of those that are valued.
func operands(args, valued []string) (words []string) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(words, args[i+1:]...)
		case !isOption(arg):
			words = append(words, arg)
		case slices.Contains(valued, arg) || len(arg) > 2 && slices.Contains(valued, strings.ToLower(arg)):
			i++
		}
	}
	return words
}
