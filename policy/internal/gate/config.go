package gate

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy/internal/destructive"
)

// Config is the guard's settings.
type Config struct {
	guard.Switch `yaml:",inline"`
	Rules        []Rule `yaml:"rules"`
	// Let names the expressions that the rules' conditions share.
	Let map[string]string `yaml:"let"`
	// Provenance is the action for a write whose destination is from untrusted text. TrustedTools give none.
	Provenance   Action   `yaml:"provenance"`
	TrustedTools glob.Set `yaml:"trusted_tools"`
	// Destructive is the action for the catalogue's commands, and Catalogue for those of one of its rules.
	Destructive Action            `yaml:"destructive"`
	Catalogue   map[string]Action `yaml:"catalogue"`
	Operator    Operator          `yaml:"operator"`
	// Repeats is how often in a row a call may give the same result. 0 is no limit.
	Repeats   int       `yaml:"repeats"`
	Polling   Polling   `yaml:"polling"`
	Unguarded Unguarded `yaml:"unguarded"`
	// Incidental are the arguments of a shell tool that an approval does not depend on.
	Incidental glob.Set `yaml:"incidental"`
	// MaxShown is the most that one question may show of its calls.
	MaxShown yamlconf.Size `yaml:"max_shown"`
	Wording  Wording       `yaml:"wording"`
}

// Action is what becomes of a call.
type Action string

// The actions.
const (
	Allow Action = "allow"
	Ask   Action = "ask"
	// AskOperator puts the call to someone on the admin listener. No word of the user's counts.
	AskOperator Action = "ask_operator"
	Deny        Action = "deny"
)

// Values lists what a config may say, the mildest first.
func (Action) Values() []string {
	return []string{string(Allow), string(Ask), string(AskOperator), string(Deny)}
}

func (a Action) stricter(than Action) bool {
	return slices.Index(a.Values(), string(a)) > slices.Index(a.Values(), string(than))
}

// Unguarded says what becomes of traffic that the gate cannot read.
type Unguarded string

const refuse Unguarded = "refuse"

// Values lists what a config may say.
func (Unguarded) Values() []string { return []string{"pass", string(refuse)} }

// Polling recognises the calls that rightly repeat.
type Polling struct {
	Tools glob.Set `yaml:"tools"`
	// Scrolls are tools that rightly repeat, unless their result shows a page that has not moved.
	Scrolls glob.Set `yaml:"scrolls"`
	// Commands match a command of a script, with its arguments.
	Commands glob.Set `yaml:"commands"`
	// Results match a short result that says "not yet".
	Results []*regexp.Regexp `yaml:"results"`
}

// Wording is every line that the user may read.
type Wording struct {
	// Question and Answer open and close a request for approval.
	Question string `yaml:"question"`
	Answer   string `yaml:"answer"`
	// Always offers to remember the answer.
	Always string `yaml:"always"`
	// NotTaken, Spent and Moved say why a question is asked again.
	NotTaken string `yaml:"not_taken"`
	Spent    string `yaml:"spent"`
	Moved    string `yaml:"moved"`
	// NotRun follows an answer to the user's yes in which the model has not made the call.
	NotRun string `yaml:"not_run"`
	// Pending opens the list of the calls that await an operator.
	Pending string `yaml:"pending"`
	// Unavailable stands in place of calls that need a store which is down.
	Unavailable string `yaml:"unavailable"`
	// Denied opens the list of the calls that were refused.
	Denied string `yaml:"denied"`
	// Unjudged stands in place of calls that could not be checked.
	Unjudged string `yaml:"unjudged"`

	// The rest say why a call was stopped.
	Rule      string `yaml:"rule"`
	Unchecked string `yaml:"unchecked"`
	Repeated  string `yaml:"repeated"`
	Early     string `yaml:"early"`
	Untrusted string `yaml:"untrusted"`
	// Effects replace the catalogue's own words, by the name of its rule.
	Effects map[string]string `yaml:"effects"`
}

// Build implements guard.Settings.
func (c *Config) Build(set *guard.Set, d *yamlconf.Decoder, key string) guard.Guard {
	g := &Gate{Config: c}
	for i := range c.Rules {
		c.checkRule(d, i, fmt.Sprintf("%s.rules[%d]", key, i))
	}
	g.compile(d, key)
	d.Require(c.Repeats != 1, key+".repeats", "expected 2 or more, or 0 for no limit")
	d.Positive(key+".max_shown", int64(c.MaxShown))
	d.Require(c.Operator.Wait >= 0, key+".operator.wait", "expected a time such as 45s, or 0s")
	d.Require(c.Operator.Expires > c.Operator.Wait, key+".operator.expires", "expected more than operator.wait")
	checkNames(d, key+".catalogue", c.Catalogue)
	checkNames(d, key+".wording.effects", c.Wording.Effects)
	for field, value := range reflect.ValueOf(c.Wording).Fields() {
		blank := value.Kind() == reflect.String && strings.TrimSpace(value.String()) == ""
		d.Require(!blank, key+".wording."+field.Tag.Get("yaml"), "expected text, got nothing")
	}
	set.RefuseUnguarded = c.Unguarded == refuse && c.Mode == guard.Enforce
	set.Unjudged = c.Wording.Unjudged
	return g
}

// ForReferrals returns a gate that only asks about what other guards refer to it, in c's words.
func (c *Config) ForReferrals(set *guard.Set) *Gate {
	set.Unjudged, set.RefuseUnguarded = c.Wording.Unjudged, c.Unguarded == refuse
	return &Gate{Config: &Config{
		Switch: guard.Switch{Mode: guard.Enforce}, Destructive: Allow, Provenance: Allow,
		Operator: c.Operator, Incidental: c.Incidental, MaxShown: c.MaxShown, Wording: c.Wording,
	}}
}

func checkNames[V any](d *yamlconf.Decoder, key string, byRule map[string]V) {
	for name := range byRule {
		known := slices.Sorted(maps.Keys(destructive.Effects()))
		d.Require(slices.Contains(known, name), yamlconf.Join(key, name),
			"the catalogue has no such rule; %s", yamlconf.Suggest(name, known))
	}
}
