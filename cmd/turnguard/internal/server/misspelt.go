package server

import (
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
)

// spellcheck warns of a gate rule whose tool is nearly one that the traffic offers. Such a rule is valid,
// and stops nothing. It looks at one request a second for each policy, and warns of each name once.
type spellcheck struct {
	log     *slog.Logger
	mu      sync.Mutex
	checked map[string]time.Time
	warned  map[[2]string]bool
}

func newSpellcheck(log *slog.Logger) *spellcheck {
	return &spellcheck{log: log, checked: map[string]time.Time{}, warned: map[[2]string]bool{}}
}

func (s *spellcheck) inspect(set *guard.Set, r *guard.Request) {
	if len(r.Tools) == 0 || !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	if time.Since(s.checked[set.Policy]) < time.Second {
		return
	}
	s.checked[set.Policy] = time.Now()
	for entry, aimer := range guard.Each[guard.Aimer](set) {
		for _, aim := range aimer.Aims() {
			key := [2]string{set.Policy, aim.Tool}
			if entry.Name != "gate" || !strings.HasPrefix(aim.Key, "rules") || s.warned[key] {
				continue
			}
			if meant := nearMiss(aim.Tool, r.Actions.Offered()); meant != "" {
				s.warned[key] = true
				s.log.Warn("a gate rule names no tool of this request, but nearly; is it misspelt?",
					"policy", set.Policy, "rule_has", aim.Tool, "request_has", meant)
			}
		}
	}
}

// nearMiss returns the tool that pattern seems to be a slip for, or "" if it matches one or is like none.
func nearMiss(pattern string, tools []string) string {
	if slices.ContainsFunc(tools, glob.Set{pattern}.MatchTool) {
		return ""
	}
	want := letters(pattern)
	for _, tool := range tools {
		// An MCP client puts its server's name in front.
		bare := tool[strings.LastIndex(tool, "__")+1:]
		if len(tool) <= longestName && levenshtein.ComputeDistance(want, letters(bare)) <= min(2, len(want)/5) {
			return tool
		}
	}
	return ""
}

const longestName = 128

var punctuation = strings.NewReplacer("_", "", "-", "", " ", "", ".", "", "*", "")

func letters(name string) string { return punctuation.Replace(strings.ToLower(name)) }
