package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// hookEntries checks the policy's hooks, and returns them as guards. With shadow, none enforces.
func (s *settings) hookEntries(set *guard.Set, d *yamlconf.Decoder, key string, shadow bool) (entries []guard.Entry) {
	for i, h := range s.Hooks {
		at := yamlconf.Join(key, fmt.Sprintf("hooks[%d]", i))
		taken := slices.ContainsFunc(slices.Concat(set.Guards, entries), func(e guard.Entry) bool { return e.Name == h.Name })
		d.Require(h.Name != "" && !taken, at+".name", "expected a name that no other hook or guard has")
		d.Require(h.URL != nil || d.Faulty(at+".url"), at+".url", "expected the address to post to")
		d.Require(h.Timeout >= 0, at+".timeout", "expected a time such as 2s")
		if h.Mode = cmp.Or(h.Mode, guard.Enforce); shadow && h.Mode == guard.Enforce {
			h.Mode = guard.Shadow
		}
		entries = append(entries, guard.Entry{Name: h.Name, Mode: h.Mode, Guard: &h})
	}
	// The gate puts a hook's questions. Where it does not enforce, one with no rules of its own does.
	if !set.GatesCalls() && slices.ContainsFunc(entries, func(e guard.Entry) bool { return e.Mode == guard.Enforce }) {
		entries = append(entries, guard.Entry{Name: "hooks", Mode: guard.Enforce, Guard: s.Gate.ForReferrals(set)})
	}
	return entries
}
