package discovery

import (
	"fmt"
	"strconv"
	"strings"
)

const suggestionHead = `# A starting point, guessed from the names and shapes of your tools. Check each rule.
# Every guard is in shadow, so this changes no reply. Merge it into any policy that you already have.
policies:
`

// Suggest returns a config with a commented policy for each in the report.
func (r *Report) Suggest() string {
	var b suggestion
	b.WriteString(suggestionHead)
	for _, p := range r.Policies {
		b.line(1, "# %s in %s", plural(len(p.Tools), "tool"), plural(p.Requests, "request"))
		b.line(1, "%s:", scalar(p.Name))
		if p.Preset != "" && p.Preset != "default" {
			b.line(2, "preset: %s", scalar(p.Preset))
		}
		b.gate(p.Tools)
		b.recovery(p.Tools)
		b.delivery(p.Tools)
		for _, guard := range []string{"repair", "claims", "replies", "finish"} {
			b.line(2, "%s: {mode: shadow}", guard)
		}
	}
	return b.String()
}

type suggestion struct{ strings.Builder }

func (b *suggestion) line(depth int, format string, args ...any) {
	fmt.Fprintf(b, strings.Repeat("  ", depth)+format+"\n", args...)
}

// list writes a key with its items, if it has any.
func (b *suggestion) list(comment, key string, items []string, inherit bool) {
	if len(items) == 0 {
		return
	}
	b.line(3, "# %s", comment)
	b.line(3, "%s:", key)
	for _, item := range items {
		b.line(4, "- %s", item)
	}
	if inherit {
		b.line(4, "- ...  # and the built-in ones")
	}
}

func (b *suggestion) gate(tools []*Tool) {
	var rules []string
	for _, t := range tools {
		risk := t.risk()
		if risk == "" {
			continue
		}
		rule := fmt.Sprintf("{tool: %s, action: ask}  # %s; %s", scalar(t.Name), risk, plural(t.Calls, "call"))
		if amount := t.Arguments.first(amountFields, "number"); amount != "" {
			rule += fmt.Sprintf("\n          # To ask only about large sums, add: when: {%s: {over: 100}}", amount)
		}
		rules = append(rules, rule)
	}
	b.line(2, "gate:")
	b.line(3, "mode: shadow")
	b.list("`ask` puts the call to the user first, and `deny` refuses it. The first match decides.", "rules", rules, false)
}

func (b *suggestion) recovery(tools []*Tool) {
	var untrusted []string
	for _, t := range tools {
		if t.readsOutside() || t.plays("untrusted") {
			untrusted = append(untrusted, scalar(t.Name))
		}
	}
	b.line(2, "recovery:")
	b.line(3, "mode: shadow")
	b.list("These read what strangers wrote, so they are suspected first.", "untrusted_tools", untrusted, true)
	if len(untrusted) > 0 {
		b.line(3, "other_results: probe  # then the results of other tools")
	}
}

func (b *suggestion) delivery(tools []*Tool) {
	var artifacts, deliverers []string
	for _, t := range tools {
		if field := t.artifactField(); field != "" {
			artifacts = append(artifacts, fmt.Sprintf("{tool: %s, result: %s}", scalar(t.Name), field))
		}
		if t.delivers() {
			deliverers = append(deliverers, scalar(t.Name))
		}
	}
	b.line(2, "delivery:")
	b.line(3, "mode: shadow")
	b.list("These make files, and name them in this field of their result.", "artifacts", artifacts, true)
	b.list("These hand a file to the user.", "deliver_tools", deliverers, true)
}

// scalar quotes a name, so that YAML reads it as text whatever it looks like.
func scalar(name string) string { return strconv.Quote(name) }
