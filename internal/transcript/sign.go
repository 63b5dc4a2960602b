package transcript

import (
	"iter"
	"regexp"
	"slices"

	"github.com/turnguard/turnguard/internal/screen"
)

// Sign is something by which a kind of request is known. All that it sets must hold.
type Sign struct {
	// Headers match the request's headers. One that is absent matches nothing.
	Headers map[string]*regexp.Regexp `yaml:"headers"`
	// System matches the opening of a part of the system prompt, and User that of the last user turn.
	System *regexp.Regexp `yaml:"system"`
	User   *regexp.Regexp `yaml:"user"`
	// Tools are all on offer.
	Tools        []string `yaml:"tools"`
	WithoutTools bool     `yaml:"without_tools"`
}

// Signs are alternatives.
type Signs []Sign

// Match reports whether the request shows any of the signs. Its transcript is nil if it could not be read.
func (signs Signs) Match(t *Transcript, header func(name string) string) bool {
	newest := 0
	if t != nil {
		newest = t.AfterModel()
	}
	return signs.match(t, newest, header)
}

// MatchRun is like Match for what holds throughout a run: User may match any turn from the one that began it.
func (signs Signs) MatchRun(r *Run, header func(name string) string) bool {
	return signs.match(r.Transcript, max(r.Start-1, 0), header)
}

func (signs Signs) match(t *Transcript, first int, header func(string) string) bool {
	for i := range signs {
		if signs[i].inHeaders(header) && signs[i].inBody(t, first) {
			return true
		}
	}
	return false
}

// Empty reports whether the sign sets nothing, and so would match every request.
func (s *Sign) Empty() bool { return len(s.Headers) == 0 && !s.needsBody() }

func (s *Sign) needsBody() bool {
	return s.System != nil || s.User != nil || len(s.Tools) > 0 || s.WithoutTools
}

func (s *Sign) inHeaders(header func(string) string) bool {
	for name, pattern := range s.Headers {
		if header == nil {
			return false
		}
		if value := header(name); value == "" || pattern != nil && !pattern.MatchString(value) {
			return false
		}
	}
	return true
}

func (s *Sign) inBody(t *Transcript, first int) bool {
	if t == nil {
		return !s.needsBody()
	}
	return (!s.WithoutTools || len(t.Tools) == 0) &&
		!slices.ContainsFunc(s.Tools, func(tool string) bool { return !t.Offers(tool) }) &&
		(s.System == nil || t.systemOpensWith(s.System)) && (s.User == nil || t.userOpensWith(s.User, first))
}

func (t *Transcript) systemOpensWith(pattern *regexp.Regexp) bool {
	if t.systemOpenings == nil {
		for i := 0; i < len(t.Turns) && t.Turns[i].Role == System; i++ {
			for text := range t.Turns[i].Text.openings() {
				t.systemOpenings = append(t.systemOpenings, screen.New(text))
			}
		}
	}
	return slices.ContainsFunc(t.systemOpenings, func(text *screen.Text) bool { return text.Matches(pattern) })
}

// userOpensWith looks at what the user has written from turn first on.
func (t *Transcript) userOpensWith(pattern *regexp.Regexp, first int) bool {
	for i := first; i < len(t.Turns); i++ {
		if t.Turns[i].Role == User && t.Turns[i].Text.opensWith(pattern) {
			return true
		}
	}
	return false
}

func (t Text) opensWith(patterns ...*regexp.Regexp) bool {
	for text := range t.openings() {
		if screen.New(text).Matches(patterns...) {
			return true
		}
	}
	return false
}

// opening is how much of a part is searched. A runtime's own text starts with its marker.
const opening = 512

// openings yields the start of each part, without decoding the rest of it.
func (t Text) openings() iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := &t; at != nil; at = at.earlier {
			if at.plain != "" && !yield(at.plain[:min(len(at.plain), opening)]) ||
				at.value.IsString() && !yield(at.value.Opening(opening)) {
				return
			}
			for part := range at.value.Items() {
				if text, ok := PartText(part); ok && !yield(text.Opening(opening)) {
					return
				}
			}
		}
	}
}
