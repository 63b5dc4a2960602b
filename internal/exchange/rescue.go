package exchange

import (
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard/recovery"
	"github.com/turnguard/turnguard/internal/policy"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

const probesAtOnce = 4

// rescue is one recovery.
type rescue struct {
	*exchange
	first  *reply
	edits  transcript.Edits
	offer  []string
	notice string
	count  int
	alone  []fact.Fact
}

func (r *rescue) run() *reply {
	t := &r.req.Transcript
	search := r.policy.Recovery.Search(t, r.edits)
	blocked := r.probe(search.Probe)
	for _, result := range blocked {
		r.alone = append(r.alone, fact.Alone(result))
	}
	found := slices.Concat(blocked, search.Assume)
	if len(found) > 0 {
		var culprit []fact.Fact
		if search.Sole {
			culprit = append(culprit, fact.Alone(found[0]))
		}
		if rep := r.retry(1, recovery.SetAside(t, r.edits, found, r.notice), found, culprit); rep != nil {
			return rep
		}
	}
	if swept, rest := r.policy.Recovery.Sweep(r.stop.Run, r.edits, found, r.notice); !r.same(r.edits, swept) {
		if rep := r.retry(2, swept, rest, nil); rep != nil {
			return rep
		}
	}
	r.recoveryFailed()
	return r.giveUp(r.first, audit.StillBlocked)
}

// probe returns the results that are blocked alone. A probe that errs proves nothing.
func (r *rescue) probe(results []*transcript.Result) []*transcript.Result {
	if len(results) == 0 {
		return nil
	}
	results = results[:r.spend(len(results))]
	query := strings.Join(slices.DeleteFunc(strings.Split(r.in.Query, "&"), func(p string) bool { return p == "alt=sse" }), "&")
	blocked := make([]*transcript.Result, len(results))
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for i, result := range results {
		body := r.req.Probe(result)
		group.Go(func() error {
			r.safely(func() {
				rep := r.send(Call{Purpose: Probe, Path: r.endpoint.Unstreamed, Query: query, Body: body})
				if r.ledger.discard(rep); rep.block.Action == block.Recover {
					blocked[i] = result
				}
			})
			return nil
		})
	}
	_ = group.Wait()
	return slices.DeleteFunc(blocked, func(result *transcript.Result) bool { return result == nil })
}

// retry tries one step. It returns nil if the request is still stopped.
func (r *rescue) retry(step int, edits transcript.Edits, removed []*transcript.Result, ifPassed []fact.Fact) *reply {
	if r.ctx.Err() != nil {
		return r.first
	}
	if r.spend(1) == 0 {
		return r.giveUp(r.first, audit.OverBudget)
	}
	r.count += len(removed)
	r.emit(guardRecovery, policy.Enforce, audit.Event{Kind: audit.SetAside, Step: step, Count: r.count, Results: describe(removed)})
	edits.Offer = r.offer
	rep, edits := r.attempt(Retry, edits)
	r.edits = edits
	offered := r.onlyOffered(rep)
	if rep.block.Action == block.Recover || offered == nil {
		r.ledger.discard(rep)
		return nil
	}
	rep = offered
	if !rep.passed() {
		r.emit(guardRecovery, policy.Enforce, audit.Event{Kind: audit.GaveUp, Reason: audit.RetryFailed, Step: step, Status: rep.status})
		return rep
	}
	r.answer = rep
	r.commit(edits, slices.Concat(r.alone, ifPassed)...)
	r.recoverySucceeded()
	r.ledger.act(actionRecovered)
	r.emit(guardRecovery, policy.Enforce, audit.Event{Kind: audit.Recovered, Step: step, Count: r.count})
	return rep
}

// onlyOffered returns rep without its calls to tools that are not on offer, or nil if nothing is left.
func (r *rescue) onlyOffered(rep *reply) *reply {
	var dropped []rawjson.Value
	for _, call := range rep.Calls {
		if len(r.offer) > 0 && !slices.Contains(r.offer, call.Tool) {
			dropped = append(dropped, call.Source)
		}
	}
	switch {
	case len(dropped) == 0 || !rep.passed():
		return rep
	case len(dropped) == len(rep.Calls) && transcript.Blank(rep.Text):
		return nil
	}
	return r.amend(rep, dialect.Amendment{DropCalls: dropped})
}
