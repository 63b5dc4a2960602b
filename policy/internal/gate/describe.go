package gate

import (
	"maps"
	"slices"

	"github.com/turnguard/turnguard/internal/guard"
)

var ruleRoles = map[Action]string{
	Allow: "allowed", Ask: "asked about", AskOperator: "put to an operator", Deny: "denied",
}

// Roles implements guard.Describer.
func (c *Config) Roles(tool string) (roles []string) {
	for _, rule := range c.Rules {
		switch {
		case !rule.Tool.MatchTool(tool):
		case rule.always():
			return append(roles, ruleRoles[rule.Action]) // no later rule is reached
		default:
			roles = append(roles, "sometimes "+ruleRoles[rule.Action])
		}
	}
	return roles
}

// Aims implements guard.Aimer.
func (c *Config) Aims() []guard.Aim {
	aims := guard.AimsAt("polling.tools", c.Polling.Tools)
	aims = append(aims, guard.AimsAt("trusted_tools", c.TrustedTools)...)
	for _, rule := range c.Rules {
		arguments := slices.Sorted(maps.Keys(rule.When))
		if rule.condition != nil {
			arguments = append(arguments, rule.condition.Arguments...)
			aims = append(aims, guard.AimsAt("rules.if", rule.condition.Tools)...)
		}
		for _, tool := range rule.Tool {
			aim := guard.Aim{Key: "rules", Tool: tool}
			if rule.Action != Allow {
				aim.Rule = rule.Name
			}
			aims = append(aims, aim)
			for _, path := range arguments {
				aims = append(aims, guard.Aim{Key: "rules", Tool: tool, Argument: path, Rule: aim.Rule})
			}
		}
	}
	return aims
}
