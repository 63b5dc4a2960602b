package loop

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

const (
	probesAtOnce = 4
	// A probe that meets a passing fault is made again after Retry-After, held within these bounds.
	shortestWait, longestWait = 100 * time.Millisecond, 2 * time.Second
)

// probe sends each list of results to the provider by itself. One that the budget does not allow shows nothing.
func (w *work) probe(probes [][]*transcript.Result) []guard.Trial {
	trials, all := make([]guard.Trial, len(probes)), make([]*guard.Trial, len(probes))
	for i, results := range probes {
		trials[i], all[i] = guard.Trial{Probe: results, Refusal: new(guard.Refusal)}, &trials[i]
	}
	all = all[:w.conv.Budget.SpendSpare(len(all))]
	again, wait := w.sendProbes(all)
	if len(again) > 0 && !w.waited {
		w.waited = true // a provider that stays busy must not hold the runtime up for every wave
		select {
		case <-time.After(wait):
			w.sendProbes(again[:w.conv.Budget.SpendSpare(len(again))])
		case <-w.up.ctx.Done():
		}
	}
	for _, trial := range all {
		if refusal := trial.Refusal; refusal != nil && !refusal.Recoverable() {
			w.ledger.audit(w.by, audit.Event{
				Kind:      audit.ProbeUnknown,
				Status:    refusal.Status,
				Signature: refusal.Block.Signature,
				Count:     len(trial.Probe),
			})
		}
	}
	return trials
}

// sendProbes fills in the trials. It returns those that are worth another try, and how long to wait for that.
func (w *work) sendProbes(trials []*guard.Trial) (again []*guard.Trial, wait time.Duration) {
	seconds := make([]int, len(trials))
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for i, trial := range trials {
		body := w.conv.Request.ApplyRules(w.conv.Request.Probe(trial.Probe...), w.request.Edits.Repairs)
		group.Go(func() error {
			w.ledger.safely(func() {
				rep := w.up.do(
					call{purpose: trip.Probe, body: body, hold: reply.UntilContent, timeout: w.set.Budget.Timeout},
				)
				w.ledger.discard(rep)
				trial.Refusal = probeRefusal(rep)
				seconds[i], _ = strconv.Atoi(rep.Header.Get("Retry-After")) // a date counts as no advice
			})
			return nil
		})
	}
	_ = group.Wait()
	for i, trial := range trials {
		if trial.Refusal != nil && trial.Refusal.Passing() {
			again, wait = append(again, trial), max(wait, time.Duration(seconds[i])*time.Second)
		}
	}
	return again, min(max(wait, shortestWait), longestWait)
}

// probeRefusal returns nil only if the probe has reached the model.
func probeRefusal(rep *reply.Reply) *guard.Refusal {
	refusal := rep.Refusal()
	switch {
	case rep.Lost != nil:
		return cmp.Or(refusal, &guard.Refusal{Status: rep.Status})
	case refusal != nil && strings.Contains(refusal.Body, "model output limit was reached"):
		return nil // OpenAI's error for a reasoning model that has used up a small limit
	}
	return refusal
}
