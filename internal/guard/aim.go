package guard

// Aimer is a guard whose settings name tools. Its aims show an operator which name nothing in the traffic.
type Aimer interface {
	Aims() []Aim
}

// Aim is one setting that names tools.
type Aim struct {
	// Key is where the setting stands in its guard's section, without list indexes.
	Key string
	// Tool is a pattern.
	Tool string
	// Argument or Result is a path that the setting reads in a call to such a tool.
	Argument, Result string
	// Rule is the name under which the setting is audited whenever it matches, or "" if it is not.
	Rule string
}

// AimsAt returns an Aim for each of patterns.
func AimsAt(key string, patterns []string) []Aim {
	aims := make([]Aim, len(patterns))
	for i, pattern := range patterns {
		aims[i] = Aim{Key: key, Tool: pattern}
	}
	return aims
}
