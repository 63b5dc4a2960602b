package audit

import "cmp"

// What an Intervention names in place of a guard.
const (
	// ByProvider is a block that recovery leaves alone.
	ByProvider = "provider"
	// ByNoGuard is traffic that went unguarded.
	ByNoGuard = "unguarded"
)

// Intervention is one occasion on which a guard stepped in, or in shadow would have. The metrics
// and the page both count these. A hook names its own rules; all else is from the config or a fixed set.
type Intervention struct{ Guard, Rule string }

// Intervention returns the occasion that e begins, if it begins one.
func (e *Event) Intervention() (Intervention, bool) {
	by := func(guard, rule string) (Intervention, bool) {
		return Intervention{cmp.Or(e.Guard, guard), cmp.Or(e.Rule, rule)}, true
	}
	switch {
	case e.Kind == GuardBlock && e.Outcome == Recoverable:
		return Intervention{"recovery", e.Signature}, true
	case e.Kind == GuardBlock:
		return Intervention{ByProvider, string(e.Outcome)}, true
	case e.Kind == Unguarded:
		return Intervention{ByNoGuard, string(e.Reason)}, true
	case e.Kind == SetAside && e.Step == 0: // no block comes before it
		return Intervention{"recovery", "known_content"}, true
	case e.Kind == Repaired, e.Kind == RepairFailed:
		return Intervention{"repair", e.Defect}, true
	case e.Kind == ReplyMended:
		return by("replies", e.Defect)
	case e.Kind == CallAsked, e.Kind == CallPending, e.Kind == CallDenied && e.By == "": // a person's no ends one
		return by("gate", "call")
	case e.Kind == FinalNudge && e.Guard != "claims" && e.Guard != "replies": // what led to it is counted
		if e.Guard == "" || e.Guard == "delivery" {
			return by("delivery", "undelivered")
		}
		return by(e.Guard, cmp.Or(e.Stop, "nudge"))
	case e.Kind == FindingMade && !e.Again:
		if e.Finding != nil {
			return by("claims", e.Category)
		}
		return by("unnamed", "finding")
	}
	return Intervention{}, false
}

// InShadow reports whether e says only what would have happened.
func (e *Event) InShadow() bool { return e.Mode == "shadow" }
