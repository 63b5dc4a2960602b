package recovery

import (
	"slices"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// wave is how many results are few enough to be probed one by one, at once.
const wave = 4

// A finding is what is known of a probe, or of a result.
type finding uint8

const (
	// unasked is a probe that has not been made: not yet, or for want of budget.
	unasked finding = iota
	unknown
	clean
	blocked
)

// harmless is the control. If it is blocked, so is everything, and no probe can tell anything.
var harmless = &transcript.Result{CallID: "control00", Content: transcript.Plain("Done.")}

// A resultID tells results apart, the copies that each call of Mend makes afresh included.
type resultID struct {
	source rawjson.Value
	callID string
}

func idOf(r *transcript.Result) resultID { return resultID{r.Source, r.CallID} }

// search looks for the results that are blocked alone. It starts from the top at each call of Mend, and
// takes the answers that it already has from the trials. Where one is missing, it stops and wants that probe.
type search struct {
	probes []guard.Trial
	// left is how many more probes may be made.
	left int
	want [][]*transcript.Result

	known map[resultID]finding
	// narrowest is the smallest set of several results that was blocked, with no culprit found in it.
	narrowest []*transcript.Result
	// sound is set once some probe has passed, and hopeless once the control has not.
	sound, hopeless bool
	// filters is set once some probe has been blocked.
	filters bool
}

func newSearch(trials []guard.Trial, maxProbes int) *search {
	s := &search{known: map[resultID]finding{}}
	for _, trial := range trials {
		if trial.Probe != nil {
			s.probes = append(s.probes, trial)
		}
	}
	s.left = maxProbes - len(s.probes)
	return s
}

func (s *search) stopped() bool { return len(s.want) > 0 || s.hopeless }

// ask returns what the probe of group has shown, or wants it.
func (s *search) ask(group ...*transcript.Result) finding {
	i := slices.IndexFunc(s.probes, func(t guard.Trial) bool {
		return slices.EqualFunc(t.Probe, group, func(a, b *transcript.Result) bool { return idOf(a) == idOf(b) })
	})
	if i < 0 {
		if len(s.want) < s.left {
			s.want = append(s.want, group)
		}
		return unasked
	}
	f := findingOf(s.probes[i])
	s.sound, s.filters = s.sound || f == clean, s.filters || f == blocked
	if f == clean || len(group) == 1 {
		for _, result := range group {
			s.known[idOf(result)] = f
		}
	}
	return f
}

func findingOf(probe guard.Trial) finding {
	switch {
	case probe.Refusal == nil:
		return clean
	case probe.Refusal.Recoverable():
		return blocked
	}
	return unknown
}

// control makes sure, unless some probe has passed, that the provider does not block everything.
func (s *search) control() {
	if !s.sound && !s.stopped() {
		s.hopeless = s.ask(harmless) == blocked
	}
}

// open returns those of results that no probe has settled.
func (s *search) open(results []*transcript.Result) []*transcript.Result {
	return slices.DeleteFunc(
		slices.Clone(results),
		func(r *transcript.Result) bool { return s.known[idOf(r)] >= clean },
	)
}

// find returns more of results that are blocked alone, or nil. Those from turn fresh on are the likeliest.
func (s *search) find(results []*transcript.Result, fresh int) []*transcript.Result {
	results = slices.DeleteFunc(slices.Clone(results), func(r *transcript.Result) bool {
		return !probeable(r) || s.known[idOf(r)] != unasked
	})
	if len(results) <= wave {
		return s.among(results)
	}
	if s.left+len(s.probes) > wave {
		s.control()
	}
	newest := since(results, fresh)
	if found := s.among(newest); found != nil {
		return found
	}
	return s.among(results[len(newest):])
}

func (s *search) among(results []*transcript.Result) (found []*transcript.Result) {
	if s.stopped() {
		return nil
	}
	if len(results) > wave {
		if s.ask(results...) != blocked {
			return nil
		}
		return s.halve(results)
	}
	for _, result := range results {
		if s.ask(result) == blocked {
			found = append(found, result)
		}
	}
	if len(found) > 1 {
		s.control()
	}
	if s.stopped() {
		return nil
	}
	return found
}

// halve narrows a blocked group down to one result. If one half passes, the other is taken to be blocked.
func (s *search) halve(group []*transcript.Result) []*transcript.Result {
	for len(group) > 1 {
		s.narrowest = group
		switch half := len(group) / 2; s.ask(group[:half]...) {
		case blocked:
			group = group[:half]
		case clean:
			group = group[half:]
		default:
			return nil
		}
	}
	s.narrowest = group
	if s.ask(group[0]) != blocked {
		return nil
	}
	s.narrowest = nil
	return group
}

// smallestBlocked returns a part of group that is blocked, and that would pass without any one of its members.
// It returns nil if the group passes, or if the probes run out. The likeliest members come first.
func (s *search) smallestBlocked(group []*transcript.Result) (needed []*transcript.Result) {
	if s.ask(group...) != blocked {
		return nil
	}
	for rest := group; len(rest) > 0; {
		// Find the fewest of the rest that are blocked beside those needed. The last of them is needed too.
		fewest, most := 0, len(rest)
		if needed == nil {
			fewest = 1
		}
		for fewest < most {
			switch n := fewest + (most-fewest)/3; s.ask(slices.Concat(rest[:n], needed)...) {
			case blocked:
				most = n
			case clean:
				fewest = n + 1
			default:
				return nil
			}
		}
		if most == 0 {
			break
		}
		rest, needed = rest[:most-1], slices.Insert(needed, 0, rest[most-1])
	}
	return needed
}

// passing reports whether a probe failed for a reason that may be gone by the next request.
func (s *search) passing() bool {
	return slices.ContainsFunc(s.probes, func(t guard.Trial) bool { return t.Refusal != nil && t.Refusal.Passing() })
}
