package delivery

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
)

// Needs implements guard.Judge.
func (c *Config) Needs(r *guard.Request) guard.Need {
	switch {
	case !r.MayNudge:
		return 0
	case c.Mode == guard.Shadow:
		return guard.MayAudit
	case !c.possible(r):
	case !r.Stream || len(c.state(r, nil).Undelivered) > 0: // only a stream gains by knowing early
		return guard.MayNudge
	}
	return 0
}

// Owed returns the state of the run with its answer, if the guard is on and the model has a way to deliver.
func (c *Config) Owed(r *guard.Request, answer string) State {
	if !c.possible(r) {
		return State{}
	}
	return c.state(r, &answer)
}

func (c *Config) possible(r *guard.Request) bool {
	return c.Mode != guard.Off && len(c.Artifacts) > 0 && len(c.ways(r)) > 0
}

// Judge implements guard.Judge.
func (c *Config) Judge(_ context.Context, r *guard.Request, reply *guard.Reply) guard.Decision {
	switch {
	case reply.Kind != guard.Answer:
		return guard.Decision{}
	case reply.Round != nil:
		return c.endRound(r, reply)
	}
	state := c.Owed(r, reply.Text)
	if len(state.Undelivered) == 0 {
		return guard.Decision{}
	}
	event := audit.Event{Kind: audit.FinalNudge, Files: state.Undelivered}
	return guard.Decision{Files: state.Undelivered, Nudge: &guard.Nudge{Text: c.nudge(r, state), Event: event}}
}

// endRound says whether a round delivered its files, and saves the markers that do so.
func (c *Config) endRound(r *guard.Request, reply *guard.Reply) guard.Decision {
	round := reply.Round
	d := guard.Decision{Salvaged: c.newMarkers(reply.Text, round.Texts)}
	answer := reply.Text + "\n\n" + d.Salvaged
	d.Files = c.Owed(r, answer).Undelivered
	delivering := d.Salvaged != ""
	for i := range reply.Calls {
		delivering = delivering || slices.ContainsFunc(r.Actions.Of(&reply.Calls[i]), c.Sends)
	}
	failed := !delivering && c.allTriesFailed(r, round.First)
	if failed && !r.Fixed() {
		d.Append = c.FailureNotice
	}
	switch {
	case round.Guard != "delivery":
	case failed:
		d.Outcome = cmp.Or(round.Outcome, audit.DeliveryFailed)
	case delivering || len(c.state(r, &answer).Undelivered) == 0:
		d.Outcome = audit.Delivered
	default:
		d.Outcome = cmp.Or(round.Outcome, audit.NotDelivered)
	}
	return d
}

// newMarkers returns the delivery markers in texts that answer lacks, one per line.
func (c *Config) newMarkers(answer string, texts []string) string {
	markers := c.Markers(answer)
	had := len(markers)
	for _, marker := range c.Markers(strings.Join(texts, "\n")) {
		if !slices.Contains(markers, marker) {
			markers = append(markers, marker)
		}
	}
	return strings.Join(markers[had:], "\n")
}
