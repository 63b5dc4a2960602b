// Package glob matches tool, model and file names against policy patterns.
package glob

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
)

// Set is a list of patterns in which * is any run of characters, slashes
// included, and ? is any one. Letter case is ignored.
type Set []string

// Match reports whether any pattern matches all of name.
func (s Set) Match(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(s, func(pattern string) bool {
		return match.Match(name, strings.ToLower(pattern))
	})
}

// MatchTool is Match for a tool's name, with or without the namespace that MCP
// clients put in front of it (mcp__server__fetch, server.fetch).
func (s Set) MatchTool(name string) bool {
	if s.Match(name) {
		return true
	}
	if i := strings.LastIndex(name, "__"); i >= 0 {
		return s.Match(name[i+len("__"):])
	}
	i := strings.LastIndexAny(name, ".:/")
	return i >= 0 && s.Match(name[i+1:])
}
