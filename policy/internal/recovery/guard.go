package recovery

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// MayMend implements guard.Mender.
func (c *Config) MayMend(r *guard.Request) bool {
	for result, untrusted := range c.results(r, 0) {
		if untrusted || c.probesOthers() && probeable(result) {
			return true
		}
	}
	// The model may have copied what is gone.
	return len(r.Edits.Notices) > 0 || c.probes() && len(c.labelledCopies(r).results) > 0 ||
		r.AfterModel() == 0 && len(c.knownCopies(r, true)) > 0
}

// Foresee sets aside new results whose content has been blocked alone before, and copies of those that are gone.
func (c *Config) Foresee(r *guard.Request) *guard.Retry {
	if !r.Memory.Guarded() && len(r.Memory.Foreign) == 0 {
		return nil
	}
	first := r.AfterModel()
	if r.Side && r.Memory.First(fact.Noted) != nil { // another model may write the summary, and has no edits of its own
		first = 0
	}
	fresh := c.suspects(r, first)
	again := slices.DeleteFunc(slices.Concat(fresh.untrusted, fresh.others), func(result *transcript.Result) bool {
		return !r.Memory.BlockedAlone(result) && (first > 0 || !r.Memory.HasCopy(result))
	})
	var cuts []transcript.Cut
	if r.AfterModel() == 0 || r.Memory.Quotes() {
		cuts = c.knownCopies(r, false)
	}
	if len(again)+len(cuts) == 0 {
		return nil
	}
	edits := setAside(r.Transcript, r.Edits, again, c.Notice, copies{})
	edits.Cuts = append(edits.Cuts, cuts...)
	return &guard.Retry{
		Edits:  edits,
		Facts:  quoting(r, cuts),
		Action: audit.ActionRecovered,
		Before: []audit.Event{
			{Kind: audit.SetAside, Count: len(again) + len(cuts), Results: guard.Describe(again...)},
		},
	}
}

// Mend implements guard.Mender.
func (c *Config) Mend(r *guard.Request, refusal guard.Refusal, trials []guard.Trial) guard.Step {
	if refusal.AnswerWaits { // no long search, which the next request can make
		brief := *c
		brief.OtherResults, c = KeepOthers, &brief
	}
	event := audit.Event{
		Kind:      audit.GuardBlock,
		Outcome:   audit.Final,
		Signature: refusal.Block.Signature,
		Status:    refusal.Status,
	}
	switch {
	case refusal.Block.Action == block.Final:
		return guard.Step{Events: []audit.Event{event}}
	case refusal.Block.Action != block.Recover:
		return guard.Step{}
	case !c.MayMend(r) && len(c.knownCopies(r, true)) == 0:
		event.Outcome, event.Results = audit.NothingToRemove, present(r)
		return guard.Step{Events: []audit.Event{event}}
	}
	x := c.newRescue(r, trials)
	step := guard.Step{GiveUp: audit.StillBlocked, Explained: true}
	if !stoodBefore(r) {
		step = x.step()
	}
	step.Present = present(r)
	if len(trials) == 0 {
		event.Outcome, event.Count = audit.Recoverable, len(x.untrusted)+len(x.others)
		step.Events = []audit.Event{event}
	}
	return step
}

// present names each tool that has a result in r, with the size of all its results.
func present(r *guard.Request) []audit.Result {
	const maxTools = 32
	var named []audit.Result
	for result := range r.Results(0) {
		tool := result.Tool
		if result.Call != nil {
			tool = r.Actions.Of(result.Call)[0].Tool
		}
		i := slices.IndexFunc(named, func(n audit.Result) bool { return n.Tool == tool })
		if i < 0 && len(named) < maxTools {
			i, named = len(named), append(named, audit.Result{Tool: strings.Clone(tool)})
		}
		if i >= 0 {
			named[i].Bytes += len(result.Content.Raw())
		}
	}
	return named
}

// offered returns the notice, and the tools that a retry may call, or nil if there is no limit.
func (c *Config) offered(r *guard.Request) (notice string, tools []string) {
	if r.Alternatives || r.Side || r.WritesCalls() {
		return c.Notice, nil
	}
	tools = slices.DeleteFunc(slices.Clone(r.Tools), func(tool string) bool {
		return !slices.ContainsFunc(c.Offer, r.Actions.Name(tool).Is)
	})
	if r.FixedTools && len(tools) > 0 {
		return c.Notice + " The next reply may use only these tools: " + strings.Join(tools, ", ") + ".", tools
	}
	return c.Notice, tools
}
