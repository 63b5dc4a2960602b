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
	return slices.ContainsFunc(s, func(pattern string) bool { return matches(pattern, name) })
}

func matches(pattern, name string) bool {
	// Nearly every try fails on its first or last letter, and a long history makes thousands.
	p, n := len(pattern)-1, len(name)-1
	if p >= 0 && n >= 0 && (differs(pattern[0], name[0]) || differs(pattern[p], name[n])) {
		return false
	}
	name, pattern = strings.ToLower(name), strings.ToLower(pattern)
	// Most of the rest, such as *shell*, fail for want of their first word.
	word := strings.TrimLeft(pattern, "*")
	if end := strings.IndexFunc(word, func(c rune) bool { return c == '*' || c == '?' || c == '\\' }); end >= 0 {
		word = word[:end]
	}
	return strings.Contains(name, word) && match.Match(name, pattern)
}

// differs reports whether p is a letter, and n another.
func differs(p, n byte) bool {
	p |= 0x20
	return p >= 'a' && p <= 'z' && p != n|0x20
}

// MatchTool is Match for a tool's name, with or without its namespace.
func (s Set) MatchTool(name string) bool { return slices.ContainsFunc(s, NewTool(name).Is) }

// Tool is a tool's name, ready to be matched many times.
type Tool struct {
	full, bare string
	// loose is set when the server's name ends in a single underscore, so that bare may still hold a part of it.
	loose bool
}

// NewTool splits off the namespace that MCP clients put in front of a name
// (mcp__server__fetch, server__fetch, server.fetch, mcp_server_fetch).
func NewTool(name string) Tool {
	for i := len(name) - 1; i >= 0; i-- {
		if c := name[i]; c == '.' || c == ':' || c == '/' || c == '_' && i > 0 && name[i-1] == '_' {
			return Tool{full: name, bare: name[i+1:]}
		}
	}
	if rest, found := strings.CutPrefix(name, "mcp_"); found {
		return PrefixedTool(name, len("mcp_")+strings.IndexByte(rest, '_')+1)
	}
	return Tool{full: name}
}

// PrefixedTool is a tool whose name opens with at least n bytes that name its server.
func PrefixedTool(name string, n int) Tool { return Tool{full: name, bare: name[n:], loose: true} }

// Is reports whether pattern matches the tool, with or without its namespace.
func (t Tool) Is(pattern string) bool {
	if matches(pattern, t.full) || t.bare != "" && matches(pattern, t.bare) {
		return true
	}
	// A server's name may have a second word. One word alone is not tried: get_message is not message.
	_, rest, _ := strings.Cut(t.bare, "_")
	return t.loose && strings.Contains(rest, "_") && matches(pattern, rest)
}
