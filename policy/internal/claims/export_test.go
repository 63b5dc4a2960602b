package claims

import (
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
)

// RuleExamples returns the example of each rule in the tables, by the rule's name.
func RuleExamples() map[string]string {
	examples := map[string]string{}
	for _, r := range actionRules {
		examples[r.name] = r.example
	}
	for _, r := range checkRules {
		examples[r.name] = r.example
	}
	for _, r := range statementRules {
		examples[r.name] = r.example
	}
	return examples
}

// Check judges a stop turn, and says whether a nudge could mend it.
func (g *Guard) Check(r *guard.Request, reply *guard.Reply, explains bool) ([]audit.Finding, []audit.Decision, bool) {
	found := g.check(r, reply, explains)
	return found.findings, found.decisions, found.mendable
}
