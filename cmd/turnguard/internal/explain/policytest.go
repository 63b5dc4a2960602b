package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/audit"
)

// PolicyTest returns the start of a test for `turnguard check` that holds f to its verdict.
// No conversation is stored, so the reader fills that in.
func (f *Finding) PolicyTest() string {
	var p printer
	p.line("# From request %s: %s", f.RequestID, f.Summary)
	p.line("# turnguard stores no conversations. Replace each TODO from your runtime's own log, then run:")
	p.line("#   turnguard check turnguard.yaml THIS-FILE")
	rule, _ := f.Intervention()
	should, expected := "finds", "["+string(f.Kind)+"]"
	if f.Verdict == journal.Wrong {
		should, expected = "does not find", "[]"
	}
	p.line("- name: %s", scalar(fmt.Sprintf("%s %s %s", rule.Guard, should, rule.Rule)))
	p.line("  policy: %s", scalar(f.Policy))
	p.scene(f)
	p.line("  expect:")
	switch {
	case f.Finding != nil && f.Verdict != journal.Wrong:
		p.line("    findings: [%s]", scalar(f.Category))
	case f.Verdict != journal.Wrong && !f.InShadow() && f.Kind != audit.FindingMade && f.Kind != audit.RepairFailed:
		p.line("    actions: [%s]", cmp.Or(actions[f.Kind], string(f.Kind)))
	default:
		p.line("    events: %s", expected)
	}
	return p.String()
}

// actions are what the runtime is told of an enforced event, where that has another name.
var actions = map[audit.Kind]string{
	audit.GuardBlock: audit.ActionRecovered,
	audit.SetAside:   audit.ActionRecovered,
	audit.FinalNudge: audit.ActionNudged + ", " + audit.ActionRestored,
}

// scene writes the conversation and the upstream's part, as far as f shows them.
func (p *printer) scene(f *Finding) {
	tool, answer := "TODO_tool", "TODO what the model answered"
	if f.Finding != nil {
		answer = cmp.Or(strings.Trim(journal.ModelsWords(f.Evidence), "“”"), answer)
		if source := strings.Fields(f.Source); len(source) > 1 && source[0] == "call" {
			tool = source[1]
		}
	}
	if len(f.Results) > 0 {
		tool = f.Results[0].Tool
	}
	tool = scalar(cmp.Or(f.Tool, tool))
	p.line("  tools: [%s]", tool)
	p.line("  conversation:")
	p.line("    - user: TODO what the user asked")
	if f.CountedAs == "gate" {
		p.line("  upstream:")
		p.line("    - call: %s", tool)
		p.line("      arguments: {}  # TODO %s", strings.Join(strings.Fields(f.Text), " "))
		if f.Kind == audit.CallDenied && !f.InShadow() && f.Verdict != journal.Wrong { // only then is the model asked again
			p.line("    - assistant: I could not do that.")
		}
		return
	}
	p.line("    - call: %s", tool)
	p.line("      arguments: {}  # TODO")
	p.line("      result: TODO what the tool returned")
	if f.CountedAs == "recovery" {
		p.line("  guardrail: {words: [TODO what the tool returned]}")
	}
	p.line("  upstream:")
	p.line("    - assistant: %s", scalar(answer))
}

// scalar quotes text for YAML, of which JSON is a part.
func scalar(text string) string {
	quoted, _ := json.Marshal(Printable(text)) // a string cannot fail
	return string(quoted)
}
