package claims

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
