package gate

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/condition"
)

// Rule is the operator's decision on some calls.
type Rule struct {
	// Name stands for the rule in events. A rule without one is named by its tool and a digest.
	Name string   `yaml:"name"`
	Tool glob.Set `yaml:"tool"`
	// When holds a test for each gjson path into the arguments. All must hold.
	When map[string]Test `yaml:"when"`
	// If is a CEL expression that must hold too.
	If     string `yaml:"if"`
	Action Action `yaml:"action"`
	Reason string `yaml:"reason"`
	// Incidental are the arguments that an approval does not depend on.
	Incidental glob.Set `yaml:"incidental"`
	// Remember lets the user answer "always".
	Remember bool `yaml:"remember"`

	condition *condition.Condition
}

// Test is a condition on one argument. All of its parts must hold.
type Test struct {
	Over  float64 `yaml:"over"`
	Under float64 `yaml:"under"`
	// Equals lists values, of which any will do.
	Equals     []string       `yaml:"equals"`
	Matches    *regexp.Regexp `yaml:"matches"`
	NotMatches *regexp.Regexp `yaml:"not_matches"`
	// Optional is set if the test simply fails where the argument is absent.
	Optional bool `yaml:"optional"`
}

// SetDefaults is called before a Test is decoded.
func (t *Test) SetDefaults() { t.Over, t.Under = math.Inf(-1), math.Inf(1) }

func (t *Test) numeric() bool { return !math.IsInf(t.Over, -1) || !math.IsInf(t.Under, 1) }

func (t *Test) tests() bool {
	unset := t.Over == 0 && t.Under == 0 // it was written with no value, so it got no defaults
	return t.numeric() && !unset || len(t.Equals) > 0 || t.Matches != nil || t.NotMatches != nil
}

// truth is ordered so that min is "and" and max is "or".
type truth uint8

const (
	no truth = iota
	unknown
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// always reports whether the rule matches every call to its tools.
func (r *Rule) always() bool { return len(r.When) == 0 && r.If == "" }

// hides reports whether r matches every call that later does.
func (r *Rule) hides(later *Rule) bool {
	return r.always() && len(later.Tool) > 0 &&
		!slices.ContainsFunc(later.Tool, func(tool string) bool { return !r.Tool.Match(tool) })
}

// matches tests all but the condition.
func (r *Rule) matches(a *tools.Action) truth {
	result := truthOf(a.In(r.Tool))
	if !a.Known() && strings.Contains(a.Tool, computed) || a.Wraps() && a.Garbled() {
		result = max(result, unknown)
	}
	// A wrapper may be stopped by its own name, but allowing it allows nothing behind it.
	if a.Wrapped && r.Action != Allow && r.always() && r.Tool.MatchTool(a.Call.Tool) {
		return yes
	}
	if result == no || len(r.When) == 0 {
		return result
	}
	arguments, ok := a.Object()
	if !ok {
		return unknown
	}
	for path, test := range r.When {
		result = min(result, test.on(gjson.Get(arguments.Raw(), path), a.Known(), r.Action == Allow))
	}
	return result
}

// computed opens a value that only running the model's script would tell.
const computed = "${"

// on tests an argument. In a list, one item is enough to stop a call, and it takes all to allow it.
func (t *Test) on(value gjson.Result, known, all bool) truth {
	items := value.Array()
	switch {
	case len(items) == 0 && !known:
		return unknown
	case len(items) == 0:
		// An amount that is left out may mean all of it, and a recipient may stand under another name.
		if !t.Optional && (t.numeric() || t.NotMatches != nil) {
			return unknown
		}
		return no
	}
	if t.Matches != nil || t.NotMatches != nil || len(t.Equals) > 0 {
		items = splitAddresses(items, t.namesAddresses())
	}
	result := truthOf(all)
	for _, item := range items {
		one := unknown
		if item.Type != gjson.JSON && (known || !strings.Contains(item.Str, computed)) {
			one = t.onText(item.String())
		}
		if all {
			result = min(result, one)
		} else {
			result = max(result, one)
		}
	}
	return result
}

func (t *Test) onText(text string) truth {
	result := truthOf((t.Matches == nil || t.Matches.MatchString(text)) &&
		(t.NotMatches == nil || !t.NotMatches.MatchString(text)) &&
		(len(t.Equals) == 0 || slices.ContainsFunc(t.Equals, func(want string) bool { return same(want, text) })))
	if !t.numeric() {
		return result
	}
	n, isNumber := number(text)
	if !isNumber {
		return min(result, unknown)
	}
	return min(result, truthOf(n > t.Over && n < t.Under))
}

var decimal = regexp.MustCompile(`^[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?$`)

// number reads only what every program reads alike: not "9,000", "0x10" or "NaN".
func number(text string) (n float64, ok bool) {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && decimal.MatchString(text)
}

// same compares text in any letter case, and 5 with 5.0. Long ids differ though their floats are equal.
func same(a, b string) bool {
	const exactDigits = 15
	x, aIsNumber := number(a)
	y, bIsNumber := number(b)
	return strings.EqualFold(a, b) || aIsNumber && bIsNumber && x == y && max(len(a), len(b)) <= exactDigits
}
