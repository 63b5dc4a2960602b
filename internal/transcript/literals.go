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

// matchesAny first looks for the words that a pattern needs, which is many times faster than a search that
// ignores letter case. Nearly every text has none of them.
func matchesAny(patterns []*regexp.Regexp, text string) bool {
	lower := strings.ToLower(text)
	has := func(literal string) bool { return strings.Contains(lower, literal) }
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool {
		return slices.ContainsFunc(literalsOf(p.String()), has) && p.MatchString(text)
	})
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
