package claims_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnguard/turnguard/policy/internal/claims"
)

func TestEachRuleDecidesItsExamples(t *testing.T) {
	for name, text := range claims.RuleExamples() {
		steps := strings.Split(text, " ¶ ")
		e := example{answer: steps[len(steps)-1]}
		for _, step := range steps[:len(steps)-1] {
			if tools, ok := strings.CutPrefix(step, "tools: "); ok {
				e.tools = tools
			} else {
				e.steps = append(e.steps, step)
			}
		}
		var rules []string
		in := e.input(t)
		_, decisions := guard(t, "").Verify(in.request, in.Reply.Reply)
		for _, d := range decisions {
			rules = append(rules, d.Rule)
		}
		assert.True(t, slices.Contains(rules, name), "%s: %q is decided by %s", name, text, rules)
	}
}
