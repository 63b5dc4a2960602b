package repair

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

// otherNames starts a list of what the provider does take, or an echo of what it was sent.
var otherNames = hint(`expected one of|\b(supported|allowed|valid) (field|param|argument|key)\w*s( are|:)|'input':`)

// refusedMembers finds the members that the complaint names, among those that the request can do without.
func (e *refusedRequest) refusedMembers() []transcript.Repair {
	c := e.complaint
	words := map[string]bool{}
	for _, word := range keyword.FindAllString(otherNames.Split(c.words, 2)[0], -1) {
		words[unspelt(word)] = true
	}
	named := slices.DeleteFunc(e.sent().Spare(), func(m transcript.Member) bool {
		// A member of a message may be called "status" or "error", so a plain word must be marked as a name.
		byChance := m.Place != "" && plainWord.MatchString(m.Name) && !c.quotes(m.Name) && !c.names(m.Name+": ")
		return !words[unspelt(m.Name)] || byChance || m.Name == "temperature" && c.is(aboutBoth)
	})
	items := e.namedItems()
	named = narrowed(named, func(m transcript.Member) bool { return within(items, m.Holder) })
	// A path names each object on the way to its member.
	named = narrowed(named, func(m transcript.Member) bool { return strings.HasPrefix(m.Place, "cache_control") })
	var rules []transcript.Rule
	for _, m := range named {
		// A setting that is known may be refused only beside another, which the next conversation may not have.
		rule := transcript.Rule{Name: transcript.DropMember, Of: strings.Clone(m.Key()), General: c.is(aboutUnknown)}
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return e.needed(transcript.Parameter, rules...)
}

// unspelt lets reasoningEffort stand for reasoning_effort.
func unspelt(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// narrowed returns those of all for which has holds, or all of them if there are none.
func narrowed[T any](all []T, has func(T) bool) []T {
	if !slices.ContainsFunc(all, has) {
		return all
	}
	return slices.DeleteFunc(all, func(one T) bool { return !has(one) })
}
