package recovery

import (
	"maps"
	"math"
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// rescue is one recovery. Like its search, it runs from the top at each call of
// Mend, passes over the retries that have failed, and stops at the next step.
type rescue struct {
	*Config
	*search
	suspects
	request *guard.Request
	copies  copies
	notice  string
	offer   []string

	// failed is how many retries have failed, and passed how many of those have been passed over.
	failed, passed int
	next           *guard.Retry
	edits          transcript.Edits
	// removed are the results that edits take out, and alone those of them that are blocked by themselves.
	removed, alone []*transcript.Result
	// certain is how many of removed went before any guess.
	certain int
	// guessing is set once edits hold something that no probe has shown, and recurs if the block has come before.
	guessing, recurs bool
	// unsettledEarlier is set once edits take pages of earlier runs that probes could not reach.
	unsettledEarlier bool
}

func (c *Config) newRescue(r *guard.Request, trials []guard.Trial) *rescue {
	x := &rescue{Config: c, search: newSearch(trials, c.MaxProbes), suspects: c.suspects(r, 0), request: r}
	x.failed, x.edits = len(trials)-len(x.search.probes), r.Edits
	x.notice, x.offer = c.offered(r)
	if c.probes() {
		x.copies = c.labelledCopies(r)
		x.others = append(x.others, x.copies.results...)
	}
	return x
}

func (x *rescue) step() guard.Step {
	stages := []func(){
		x.takeKnown, x.probeUntrusted, x.probeOthers, x.probeTogether,
		x.repeatGuess, x.guess, x.sweepRun, x.sweepEarlier, x.sweepCopies, x.explain,
	}
	for _, stage := range stages {
		stage()
		switch {
		case x.next != nil:
			return guard.Step{Retry: x.next}
		case len(x.want) > 0:
			return guard.Step{Probes: x.want}
		case x.hopeless:
			return guard.Step{GiveUp: audit.AllBlocked}
		}
	}
	// With every result gone or clean, what is left is what the people in the conversation wrote.
	step := guard.Step{GiveUp: audit.StillBlocked, Explained: x.sound && len(x.kept)+len(x.open(x.others)) == 0}
	if r := x.request; step.Explained && r.Start > 0 {
		step.Facts = []fact.Fact{standing(r, r.Start-1, countResults(r))}
	}
	return step
}

// takeKnown needs no probe for what has been blocked alone before, or for the copies of what has been set aside.
func (x *rescue) takeKnown() {
	for _, result := range slices.Concat(x.untrusted, x.others) {
		if x.request.Memory.BlockedAlone(result) {
			x.known[idOf(result)], x.alone = blocked, append(x.alone, result)
		}
	}
	edits := x.without(x.alone)
	edits.Cuts = append(edits.Cuts, x.knownCopies(x.request, true)...)
	x.retry(1, x.alone, edits)
}

func (x *rescue) probeUntrusted() {
	if x.Config.probes() {
		x.probe(x.untrusted)
	}
}

// probeOthers is warier: a passing fault that blocks everything must not cost the agent its own work.
func (x *rescue) probeOthers() {
	if len(x.others) > 0 {
		x.control()
		x.probe(x.others)
	}
}

// probe retries each time it finds a result that is blocked alone.
func (x *rescue) probe(results []*transcript.Result) {
	for x.next == nil {
		found := x.find(results, x.request.AfterModel())
		if found == nil {
			return
		}
		x.alone = append(slices.Clip(x.alone), found...)
		x.try(1, found, noTurn)
	}
}

// probeTogether looks for pages that are blocked only together, and for what the model has copied from pages.
// All of the smallest blocked set go, so that nothing is left just under a filter's threshold.
func (x *rescue) probeTogether() {
	for x.next == nil && x.Config.probes() && !slices.ContainsFunc(x.unsettled(), probeable) {
		pages := slices.DeleteFunc(x.inPlace(x.untrusted), func(r *transcript.Result) bool { return !probeable(r) })
		group := slices.Concat(pages, x.modelTurns())
		if len(group) == 0 {
			return
		}
		if x.control(); x.stopped() {
			return
		}
		found := x.smallestBlocked(group)
		if found == nil {
			return
		}
		x.try(2, found, noTurn)
	}
}

// repeatGuess takes what got the request before this one through. The block has now come twice, so that is stored.
func (x *rescue) repeatGuess() {
	again := doubted(x.request, append(x.inPlace(x.untrusted), x.modelTurns()...))
	x.guessing, x.recurs, x.certain = true, len(again) > 0, len(x.removed)
	x.try(2, again, noTurn)
}

// guess takes the likeliest of the untrusted results: those that probes have not settled, or else the newest.
func (x *rescue) guess() {
	narrowed := map[*transcript.Result]bool{}
	for _, result := range x.narrowest {
		narrowed[result] = true
	}
	likely := slices.DeleteFunc(x.unsettled(), func(r *transcript.Result) bool {
		return !narrowed[r] && len(x.untrusted) > 1
	})
	switch newest := x.request.AfterModel(); {
	case len(likely) > 0 || len(x.removed) > 0:
	case len(x.unsettled()) > 0:
		likely = since(x.unsettled(), newest)
	default:
		likely = since(x.untrusted, newest)
	}
	x.try(1, likely, noTurn)
}

// unsettled returns the untrusted results that are still in place, and not known to be clean.
func (x *rescue) unsettled() []*transcript.Result { return x.open(x.inPlace(x.untrusted)) }

func (x *rescue) inPlace(results []*transcript.Result) []*transcript.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r *transcript.Result) bool {
		_, gone := x.edits.Notices[r]
		return gone
	})
}

// sweepRun sets aside the rest of the run's untrusted results, and clears what the model wrote in the run after
// the first of all that this recovery has taken.
func (x *rescue) sweepRun() {
	rest := since(x.inPlace(x.untrusted), x.request.Start)
	x.try(2, rest, max(x.firstCopy(slices.Concat(x.removed, rest)), x.request.Start))
}

// sweepEarlier goes on to earlier runs. Of what the model wrote there it takes only the newest turn,
// since the provider has accepted the others.
func (x *rescue) sweepEarlier() {
	newest := since(x.modelTurns(), x.request.AfterModel()-1)
	x.try(2, newest, noTurn)
	if unsettled := x.unsettled(); x.next == nil && len(unsettled) > 0 {
		x.unsettledEarlier = true
		x.try(2, unsettled, noTurn)
	}
	if x.next == nil && !x.passing() && len(since(x.removed, x.request.Start)) == 0 {
		x.try(2, x.inPlace(x.untrusted), noTurn)
	}
}

// sweepCopies is the last resort. It clears what the model wrote after pages that probes have
// shown to be blocked, up to the end of their run.
func (x *rescue) sweepCopies() {
	r := x.request
	if x.certain == 0 {
		return
	}
	end := slices.MaxFunc(x.shown(), func(a, b *transcript.Result) int { return a.Turn - b.Turn }).Turn + 1
	for end < len(r.Turns) && !r.UserSpoke(&r.Turns[end]) {
		end++
	}
	turns := since(x.modelTurns(), x.firstCopy(x.shown()))
	x.try(2, slices.DeleteFunc(turns, func(turn *transcript.Result) bool { return turn.Turn >= end }), noTurn)
}

// shown returns the removed results that went before any guess.
func (x *rescue) shown() []*transcript.Result { return x.removed[:x.certain] }

// explain finds out whether the provider blocks everything, which pauses recovery, or only this conversation.
func (x *rescue) explain() {
	if x.Config.probes() && len(x.kept) == 0 {
		x.control()
	}
}

// noTurn is a turn after every other.
const noTurn = math.MaxInt

// try makes the next retry: without suspects, and without what the model wrote from turn clearFrom on.
func (x *rescue) try(step int, suspects []*transcript.Result, clearFrom int) {
	edits := x.without(suspects)
	edits.ChangeFrom(x.request.Transcript, clearFrom, transcript.Clear)
	x.retry(step, slices.DeleteFunc(slices.Clone(suspects), isModelTurn), edits)
}

// without returns the edits so far with suspects taken out, and the thinking that this invalidates.
func (x *rescue) without(suspects []*transcript.Result) transcript.Edits {
	return setAside(x.request.Transcript, x.edits, suspects, x.notice, x.copies)
}

// retry makes edits, which take out results, the next retry. It does nothing if they change nothing.
func (x *rescue) retry(step int, results []*transcript.Result, edits transcript.Edits) {
	if len(results) == 0 && len(edits.Cuts) == len(x.edits.Cuts) && maps.Equal(edits.Turns, x.edits.Turns) {
		return
	}
	x.edits, x.removed = edits, append(x.removed, results...)
	if x.passed < x.failed {
		x.passed++
		return
	}
	edits.Offer = x.offer
	count := max(len(x.removed), len(edits.Cuts)-len(x.request.Edits.Cuts))
	x.next = &guard.Retry{
		Edits: edits, Action: audit.ActionRecovered, Provisional: !x.proven(), Facts: quoting(x.request, edits.Cuts),
		Before: []audit.Event{{Kind: audit.SetAside, Step: step, Count: count, Results: guard.Describe(results...)}},
		Events: []audit.Event{{Kind: audit.Recovered, Step: step, Count: count}},
	}
	for _, result := range x.alone {
		x.next.Facts = append(x.next.Facts, fact.Alone(result))
	}
	switch {
	case x.proven():
		x.next.Copies = fact.Copies(x.removed)
	case !x.unsettledEarlier || !x.passing():
		steps := modelSteps(x.request)
		for _, suspect := range append(x.clearedTurns(), x.removed...) {
			x.next.Facts = append(x.next.Facts, doubt(suspect, steps))
		}
	}
}

// proven reports whether the edits may be stored: probes have shown them all, or the block has come twice.
// A second block within one recovery counts only if a probe has shown that the filter reads the input.
func (x *rescue) proven() bool {
	if x.unsettledEarlier && x.passing() { // the next request may be able to probe them
		return false
	}
	return !x.guessing || x.recurs || x.failed > 0 && x.filters
}

// setAside returns edits with notice in place of suspects, and without the thinking that this invalidates.
func setAside(
	t *transcript.Transcript,
	edits transcript.Edits,
	suspects []*transcript.Result,
	notice string,
	c copies,
) transcript.Edits {
	edits = edits.Clone()
	first := len(t.Turns)
	for _, suspect := range suspects {
		switch {
		case isModelTurn(suspect):
			edits.Turns[suspect.Turn], first = transcript.Clear, min(first, suspect.Turn)
		case suspect.Source.Exists():
			edits.Notices[suspect], first = notice, min(first, suspect.Turn)
		default:
			edits.Cuts = append(edits.Cuts, c.places[suspect.CallID])
		}
	}
	edits.ChangeFrom(t, first, transcript.Unsign)
	return edits
}
