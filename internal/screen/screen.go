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

// Text is ready to be matched many times. It is not safe for concurrent use.
type Text struct{ text, lower string }

// New prepares a text.
func New(text string) *Text { return &Text{text: text} }

// Matches reports whether any of the patterns does.
func (t *Text) Matches(patterns ...*regexp.Regexp) bool {
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool {
		n, text := needsOf(p.String()), t.text
		if n.anyCase {
			if t.lower == "" {
				t.lower = strings.ToLower(t.text)
			}
			text = t.lower
		}
		has := func(literal string) bool { return strings.Contains(text, literal) }
		return strings.HasPrefix(text, n.start) && slices.ContainsFunc(n.oneOf, has) && p.MatchString(t.text)
	})
}

// needs is what every text that a pattern matches has. With anyCase, it is in lower case.
type needs struct {
	start   string
	oneOf   []string
	anyCase bool
}

// needsByPattern is bounded, since patterns come only from the config.
var needsByPattern sync.Map

func needsOf(pattern string) *needs {
	if known, ok := needsByPattern.Load(pattern); ok {
		return known.(*needs)
	}
	n := &needs{oneOf: []string{""}}
	if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		n.anyCase = ignoresCase(tree)
		n.oneOf = n.literals(tree)
		if parts := tree.Sub; tree.Op == syntax.OpConcat && parts[0].Op == syntax.OpBeginText && parts[1].Op == syntax.OpLiteral {
			n.start = n.literals(parts[1])[0]
		}
	}
	needsByPattern.Store(pattern, n)
	return n
}

func ignoresCase(tree *syntax.Regexp) bool {
	return tree.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(tree.Sub, ignoresCase)
}

// literals returns texts of which every match of tree holds one.
func (n *needs) literals(tree *syntax.Regexp) (best []string) {
	shortest := func(texts []string) int {
		return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
	}
	switch tree.Op {
	case syntax.OpLiteral:
		if n.anyCase {
			return []string{strings.ToLower(string(tree.Rune))}
		}
		return []string{string(tree.Rune)}
	case syntax.OpAlternate:
		for _, branch := range tree.Sub {
			best = append(best, n.literals(branch)...)
		}
		return best
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if texts := n.literals(part); best == nil || shortest(texts) > shortest(best) {
				best = texts
			}
		}
		return best
	}
	return []string{""}
}
