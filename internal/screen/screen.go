// Package screen matches a policy's regular expressions against a text. It first looks for the words that a
// pattern needs, which is many times faster than running it, and nearly every text has none of them.
package screen

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// Text is ready to be matched many times.
type Text struct{ text, lower string }

// New prepares a text.
func New(text string) Text { return Text{text, strings.ToLower(text)} }

// Matches reports whether any of the patterns does.
func (t Text) Matches(patterns ...*regexp.Regexp) bool {
	has := func(literal string) bool { return strings.Contains(t.lower, literal) }
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool {
		n := needsOf(p.String())
		return strings.HasPrefix(t.lower, n.start) && slices.ContainsFunc(n.oneOf, has) && p.MatchString(t.text)
	})
}

// needs is what every text that a pattern matches has, in lower case.
type needs struct {
	start string
	oneOf []string
}

// needsByPattern is bounded, since patterns come only from the config.
var needsByPattern sync.Map

func needsOf(pattern string) *needs {
	if known, ok := needsByPattern.Load(pattern); ok {
		return known.(*needs)
	}
	n := &needs{oneOf: []string{""}}
	if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		n.oneOf = literals(tree)
		if parts := tree.Sub; tree.Op == syntax.OpConcat && parts[0].Op == syntax.OpBeginText && parts[1].Op == syntax.OpLiteral {
			n.start = literals(parts[1])[0]
		}
	}
	needsByPattern.Store(pattern, n)
	return n
}

// literals returns texts of which every match of tree holds one.
func literals(tree *syntax.Regexp) (best []string) {
	shortest := func(texts []string) int {
		return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return []string{strings.ToLower(string(tree.Rune))}
	case syntax.OpAlternate:
		for _, branch := range tree.Sub {
			best = append(best, literals(branch)...)
		}
		return best
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if texts := literals(part); best == nil || shortest(texts) > shortest(best) {
				best = texts
			}
		}
		return best
	}
	return []string{""}
}
