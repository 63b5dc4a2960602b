package transcript

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// literalsByPattern is bounded, since patterns come only from the config.
var literalsByPattern sync.Map

// subject is a text in which several patterns are looked for.
type subject struct{ text, lower string }

func newSubject(text string) subject { return subject{text, strings.ToLower(text)} }

// matches first looks for the words that a pattern needs, which is many times faster than
// running it. Nearly every text has none of them.
func (s subject) matches(p *regexp.Regexp) bool {
	has := func(literal string) bool { return strings.Contains(s.lower, literal) }
	return slices.ContainsFunc(literalsOf(p.String()), has) && p.MatchString(s.text)
}

// literalsOf returns texts in lower case, of which every match of pattern holds one.
func literalsOf(pattern string) []string {
	if known, ok := literalsByPattern.Load(pattern); ok {
		return known.([]string)
	}
	texts := []string{""}
	if tree, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		texts = literals(tree)
	}
	literalsByPattern.Store(pattern, texts)
	return texts
}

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
