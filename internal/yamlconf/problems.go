package yamlconf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one fault in a file or a flag.
type Problem struct {
	// File is a flag's name if the value came from a flag. Line is then 0.
	File string
	Line int
	// Key is the path to the value, such as routes[0].upstream.
	Key     string
	Message string
}

func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	parts := slices.DeleteFunc([]string{place, p.Key, p.Message}, func(part string) bool { return part == "" })
	return strings.Join(parts, ": ")
}

// Problems is the error for a file that could be opened but is not valid.
type Problems []Problem

func (ps Problems) Error() string {
	const most = 100
	var lines []string
	if len(ps) > 1 {
		lines = append(lines, fmt.Sprintf("%d problems:", len(ps)))
	}
	for _, p := range ps[:min(len(ps), most)] {
		lines = append(lines, p.String())
	}
	if len(ps) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(ps)-most))
	}
	return strings.Join(lines, "\n")
}

// OrNil returns the problems in the order of their lines, or nil if there are none.
func (ps Problems) OrNil() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return ps
}

// Suggest names the choice that word is a misspelling of, or else lists them all.
func Suggest(word string, choices []string) string {
	word = strings.ToLower(clip(word))
	best, least := "", max(2, len(word)/3)+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(choice)); distance < least {
			best, least = choice, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "expected one of " + strings.Join(choices, ", ")
}

// clip shortens text that a message quotes.
func clip(text string) string { return fmt.Sprintf("%.60s", text) }
