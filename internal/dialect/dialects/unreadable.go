package dialects

import (
	"regexp"
	"strings"
)

// hostedAgents are the sessions of agents that a provider runs, which hand calls to the client too.
var hostedAgents = regexp.MustCompile(`/v1/(?:agents/sessions(?:/[^/]+/events)?|sessions/[^/]+/events)/?$|` +
	`/threads/(?:[^/]+/)?runs|/agentAliases/[^/]+/sessions/[^/]+/text$`)

// unreadableEnds are the ends of the paths of model calls for which there is no dialect.
var unreadableEnds = []string{
	":rawPredict", ":streamRawPredict", // Google
	"/completions", "/completion", "/v1/complete", // text completions
	"/api/generate", "/v1/chat", "/v2/chat", // Ollama and Cohere
}

// Unreadable reports whether a POST to path is a model call that no dialect reads.
func Unreadable(path string) bool {
	if hostedAgents.MatchString(path) {
		return true
	}
	for _, end := range unreadableEnds {
		if strings.HasSuffix(strings.TrimSuffix(path, "/"), end) {
			d, _ := ForPath(path)
			return d == nil
		}
	}
	return false
}
