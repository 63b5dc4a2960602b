package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy/internal/condition"
)

var (
	ruleName = regexp.MustCompile(`^[\pL\pN_.-]{1,80}$`)
	// toolPattern is what providers allow in a tool's name, and wildcards. Some runtimes put spaces between words.
	toolPattern = regexp.MustCompile(`^[\pL\pN_.:/@*?-]+(?: [\pL\pN_.:/@*?-]+)*$`)
)

// checkRule reports what is wrong with a rule, which stands at key, and gives it a name if it has none.
func (c *Config) checkRule(d *yamlconf.Decoder, i int, key string) {
	r := &c.Rules[i]
	d.Require(len(r.Tool) > 0, key+".tool", `expected the name of a tool, or "*" for all`)
	for _, tool := range r.Tool {
		d.Require(tool == "" || toolPattern.MatchString(tool), key+".tool",
			"no tool can be called %+q; write one name, with * for any text, or a list such as [a, b]", tool)
	}
	d.Require(r.Action != "", key+".action", "expected one of %s", strings.Join(r.Action.Values(), ", "))
	for path, test := range r.When {
		test.check(d, path, yamlconf.Join(key+".when", path))
	}
	hidden := slices.IndexFunc(c.Rules[:i], func(earlier Rule) bool { return earlier.hides(r) })
	d.Require(hidden < 0, key, "this rule can never match, since rules[%d] takes the same calls first", hidden)
	d.Require(!r.Remember || r.Action == Ask, key+".remember", "only a rule whose action is ask can remember")
	d.Require(!d.Has(key+".if") || strings.TrimSpace(r.If) != "", key+".if",
		"expected a condition, got nothing; put one that starts with ! in quotes")
	if milder := slices.IndexFunc(c.Rules[:i], func(earlier Rule) bool { return earlier.skips(r) }); milder >= 0 {
		d.Warn(key, "a user's yes to rules[%d] skips this stricter rule for the same tool; put this one first", milder)
	}

	if r.Name == "" || r.Name == r.defaultName() {
		r.Name = r.defaultName()
		return
	}
	d.Require(ruleName.MatchString(r.Name), key+".name", "expected letters, digits, _ . or -")
	same := slices.IndexFunc(c.Rules[:i], func(earlier Rule) bool { return earlier.Name == r.Name })
	d.Require(same < 0, key+".name", "rules[%d] has this name too", same)
}

// skips reports whether the user could approve, under r, a call that later would not leave to them.
func (r *Rule) skips(later *Rule) bool {
	return r.Action == Ask && later.Action.stricter(Ask) &&
		(slices.ContainsFunc(later.Tool, r.Tool.Match) || slices.ContainsFunc(r.Tool, later.Tool.Match))
}

// compile prepares the rules' conditions. A policy that has none pays nothing for CEL.
func (g *Gate) compile(d *yamlconf.Decoder, key string) {
	if len(g.Let) == 0 && !slices.ContainsFunc(g.Rules, func(r Rule) bool { return r.If != "" }) {
		return
	}
	scope, err := condition.NewScope(g.Let, func(name string, err error) {
		d.Valid(yamlconf.Join(key+".let", name), err)
	})
	if d.Valid(key+".let", err); err != nil {
		return
	}
	g.scope, g.Rules = scope, slices.Clone(g.Rules)
	for i := range g.Rules {
		r := &g.Rules[i]
		if r.condition = nil; r.If == "" {
			continue
		}
		r.condition, err = scope.Compile(r.If)
		if d.Valid(fmt.Sprintf("%s.rules[%d].if", key, i), err); err == nil {
			g.counted = append(g.counted, r.condition.Counted...)
		}
	}
	slices.Sort(g.counted)
	g.counted = slices.Compact(g.counted)
}

func (t *Test) check(d *yamlconf.Decoder, path, key string) {
	d.Require(t.tests(), key, "expected one of over, under, equals, matches, not_matches")
	d.Require(!t.tests() || t.Over < t.Under, key, "no number is over %v and under %v", t.Over, t.Under)
	d.Require(!strings.HasPrefix(path, "$.") && !strings.HasPrefix(path, "$[") && strings.TrimSpace(path) == path, key,
		"expected a path into the arguments, such as order.id, with nothing before it")
	if first, _, nested := strings.Cut(path, "."); nested && (first == "arguments" || first == "args") {
		d.Warn(key, "a path starts inside the arguments, so this needs an argument that is itself called %q", first)
	}
	if len(t.Equals) == 1 && strings.Contains(t.Equals[0], ", ") {
		d.Warn(key+".equals", "this is one value, commas included; write a list as [a, b]")
	}
}

// defaultName stays the same while other rules come and go, as marks and metrics need.
func (r *Rule) defaultName() string {
	if len(r.Tool) == 0 {
		return ""
	}
	return r.Tool[0] + "#" + r.digest()[:4]
}

// digest covers what the rule matches, and what it does then.
func (r *Rule) digest() string {
	digest := sha256.New()
	fmt.Fprintln(digest, r.Tool, r.If, r.Action)
	for _, path := range slices.Sorted(maps.Keys(r.When)) {
		t := r.When[path]
		fmt.Fprintln(digest, path, t.Over, t.Under, t.Equals, t.Matches, t.NotMatches)
	}
	return hex.EncodeToString(digest.Sum(nil))
}
