package discovery

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy"
)

const reportVersion = 1

// Report says which tools each policy has met.
type Report struct {
	Version int `json:"version"`
	// Since is where a running proxy's counts begin. It keeps them by whole hours.
	Since    time.Time `json:"since,omitzero"`
	Policies []Policy  `json:"policies"`
}

// Policy is one policy's part of a Report.
type Policy struct {
	Name     string `json:"name"`
	Preset   string `json:"preset,omitempty"`
	Requests int    `json:"requests"`
	// Tools are sorted, the most called first.
	Tools     []*Tool     `json:"tools"`
	LeftOut   bool        `json:"left_out,omitempty"`
	Unmatched []Unmatched `json:"unmatched"`
	// Unread counts the requests whose prompt teaches calls as text that an enforcing gate cannot read.
	Unread int `json:"unread,omitempty"`
	// Doubtful are rules that fire on every call, as one does that cannot find its argument.
	Doubtful []Unmatched `json:"doubtful,omitempty"`
}

// Unmatched is a rule of the operator's own that matched nothing in the traffic.
type Unmatched struct {
	Key     string `json:"key"`
	Pattern string `json:"pattern"`
	// Rule is the name under which its findings are counted, if it has any.
	Rule string `json:"rule,omitempty"`
	Why  string `json:"why"`
}

// Report holds inv against the policies as they now are.
func (inv Inventory) Report(policies map[string]*policy.Policy) *Report {
	report := &Report{Version: reportVersion, Policies: []Policy{}}
	for _, name := range slices.Sorted(maps.Keys(inv)) {
		t := inv[name]
		p := Policy{Name: name, Preset: t.Preset, Requests: t.Requests, LeftOut: t.LeftOut, Unmatched: []Unmatched{}}
		p.Unread = t.fired[audit.Intervention{Guard: audit.ByNoGuard, Rule: string(audit.UnknownProtocol)}]
		p.Tools = slices.AppendSeq([]*Tool{}, maps.Values(t.Tools))
		slices.SortFunc(p.Tools, func(a, b *Tool) int { return cmp.Or(b.Calls-a.Calls, cmp.Compare(a.Name, b.Name)) })
		if current := policies[name]; current != nil {
			p.check(guardsOf(current), t.fired)
		}
		report.Policies = append(report.Policies, p)
	}
	return report
}

func guardsOf(p *policy.Policy) *guard.Set { return p.Guards(nil, func(string) string { return "" }) }

// inherited returns the aims that a policy has from its preset and the default.
// Those name the tools of many runtimes, so most are expected to match nothing.
func inherited(preset string) []aim {
	base, err := policy.Parse([]byte("preset: " + preset))
	if err != nil {
		return nil
	}
	return aimsOf(guardsOf(base))
}

// check finds the rules of set that matched nothing. A call that a rule stops never comes
// back in a history, so the rule's findings come before what the tools' calls show.
func (p *Policy) check(set *guard.Set, fired map[audit.Intervention]int) {
	reader := tools.NewReader(new(transcript.Transcript).Run(set.History), &set.Tools)
	builtIn := inherited(set.Preset)
	var idle []Unmatched
	for _, a := range aimsOf(set) {
		if slices.Contains(builtIn, a) {
			continue
		}
		named := slices.DeleteFunc(slices.Clone(p.Tools), func(t *Tool) bool { return !reader.Name(t.Name).Is(a.Tool) })
		u := Unmatched{a.guard + "." + a.Key, a.Tool, a.Rule, p.whyUnmatched(a, named)}
		findings, calls := fired[audit.Intervention{Guard: a.guard, Rule: a.Rule}], 0
		for _, t := range named {
			calls += t.Calls - t.unjudged
		}
		switch {
		case findings == 0 && u.Why != "":
			p.Unmatched = addOnce(p.Unmatched, u)
		case findings == 0 && a.Rule != "" && calls > 0:
			u.Why = "it has no finding, though " + plural(calls, "call") + " ran"
			idle = addOnce(idle, u)
		case findings > 0 && findings >= calls && strings.HasSuffix(u.Why, "?"):
			u.Why = "it fired " + plural(findings, "time") + ", but " + u.Why
			p.Doubtful = addOnce(p.Doubtful, u)
		}
	}
	for _, u := range idle {
		if !slices.ContainsFunc(p.Unmatched, func(v Unmatched) bool { return v.Rule == u.Rule && v.Pattern == u.Pattern }) {
			p.Unmatched = append(p.Unmatched, u)
		}
	}
}

func addOnce(list []Unmatched, u Unmatched) []Unmatched {
	if slices.Contains(list, u) {
		return list
	}
	return append(list, u)
}

// whyUnmatched returns "" if a matched, or if no call has yet put its path to the test.
func (p *Policy) whyUnmatched(a aim, named []*Tool) string {
	if len(named) == 0 {
		var names []string
		for _, t := range p.Tools {
			names = append(names, t.Name)
		}
		return "names no tool that was offered or called" + hint(a.Tool, names)
	}
	why := ""
	for _, t := range named {
		found, tried := t.Paths[a.path()]
		switch {
		case found:
			return ""
		case tried && a.Argument != "":
			why = fmt.Sprintf("no call had the argument %q", a.Argument) + hint(a.Argument, t.Arguments.names())
		case tried:
			why = fmt.Sprintf("no result had %q", a.Result) + hint(a.Result, t.Result.names())
		}
	}
	return why
}

// hint names the choice that word may be a misspelling of.
func hint(word string, choices []string) string {
	if suggestion := yamlconf.Suggest(word, choices); strings.HasSuffix(suggestion, "?") {
		return "; " + suggestion
	}
	return ""
}

// String is the report as text for a terminal.
func (r *Report) String() string {
	if len(r.Policies) == 0 {
		return "No model request has been seen.\n"
	}
	parts := make([]string, len(r.Policies))
	for i, p := range r.Policies {
		parts[i] = p.text()
	}
	return strings.Join(parts, "\n")
}

func (p *Policy) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Policy %s: %s in %s\n\n", p.Name, plural(len(p.Tools), "tool"), plural(p.Requests, "request"))
	if p.Unread > 0 {
		fmt.Fprintf(&b, "  WARNING: the gate cannot see this agent's calls. In %s, the prompt teaches\n"+
			"  calls as text in a form that is not known. Add a `protocols` entry.\n\n", plural(p.Unread, "request"))
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  TOOL\tOFFERED\tCALLS\tFAILED\tROLES")
	for _, t := range p.Tools {
		name := t.Name
		if t.Via != "" {
			name += " (via " + t.Via + ")"
		}
		fmt.Fprintf(table, "  %s\t%d\t%d\t%d\t%s\n", name, t.Offered, t.Calls, t.Failed, cmp.Or(t.roles(), "-"))
	}
	_ = table.Flush() // a Builder cannot fail
	if p.LeftOut {
		fmt.Fprintf(&b, "  ... and more: only %d are kept\n", maxTools)
	}
	list(&b, "Rules that never matched", p.Unmatched)
	list(&b, "Rules that may be misspelt", p.Doubtful)
	return b.String()
}

func list(b *strings.Builder, title string, rules []Unmatched) {
	if len(rules) > 0 {
		b.WriteString("\n  " + title + ":\n")
	}
	for _, u := range rules {
		if u.Rule != "" {
			u.Why += " (" + u.Rule + ")"
		}
		fmt.Fprintf(b, "    %s: %q: %s\n", u.Key, u.Pattern, u.Why)
	}
}

func (t *Tool) roles() string {
	roles := make([]string, len(t.Roles))
	for i, r := range t.Roles {
		roles[i] = r.Guard + ": " + r.Role
	}
	return strings.Join(roles, ", ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
