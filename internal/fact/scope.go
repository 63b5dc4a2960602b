package fact

import (
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// Confine makes f apply only to histories that begin as h does.
func (h *History) Confine(f *Fact) {
	f.Scope, f.RawScope = lastOf(h.unitPrefixes()), lastOf(h.turnPrefixes())
}

func (h *History) within(f *Fact) bool {
	return f.RawScope != "" && isAmong(f.RawScope, h.turnPrefixes()) || isAmong(f.Scope, h.unitPrefixes())
}

// scopeAt returns a scope: one of prefixes, with its place among them.
func scopeAt(prefixes []string, n int) string { return strconv.Itoa(n) + "." + prefixes[n] }

func lastOf(prefixes []string) string { return scopeAt(prefixes, len(prefixes)-1) }

func isAmong(scope string, prefixes []string) bool {
	count, sum, _ := strings.Cut(scope, ".")
	n, err := strconv.Atoi(count)
	return err == nil && n >= 0 && n < len(prefixes) && prefixes[n] == sum
}

func (h *History) unitPrefixes() []string {
	if h.prefixes == nil {
		w := walk{quick: true}
		h.prefixes = []string{h.upTo(&w, 0, 0, nil)}
		h.upTo(&w, 0, len(h.Turns), func() { h.prefixes = append(h.prefixes, w.sum()) })
	}
	return h.prefixes
}

func (h *History) turnPrefixes() []string {
	if h.rawPrefixes != nil {
		return h.rawPrefixes
	}
	var sum uint64
	add := func(texts ...string) {
		for _, text := range texts {
			sum = xxh3.HashStringSeed(text, sum)
		}
	}
	h.rawPrefixes = append(make([]string, 0, len(h.Turns)+1), "")
	for i := range h.Turns {
		turn := &h.Turns[i]
		add(strconv.Itoa(int(turn.Role)), turn.Text.Raw())
		for _, call := range turn.Calls {
			add(call.Tool, call.Arguments.Raw())
		}
		for _, result := range turn.Results {
			add(result.Content.Raw())
		}
		h.rawPrefixes = append(h.rawPrefixes, strconv.FormatUint(sum, 36))
	}
	return h.rawPrefixes
}

// Lineage tells apart conversations that have begun alike. It is the scope
// of the first thing that was learnt in this one, or else that of h.
func (m *Memory) Lineage(h *History) string {
	scopes := map[string]bool{}
	for _, facts := range m.facts {
		for _, f := range facts {
			scopes[f.Scope] = true
		}
	}
	prefixes := h.unitPrefixes()
	for n := range prefixes {
		if scope := scopeAt(prefixes, n); scopes[scope] {
			return scope
		}
	}
	return lastOf(prefixes)
}
