package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/guard/claims"
	"github.com/turnguard/turnguard/internal/guard/delivery"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Stop is a stop turn, with what its request says about it.
type Stop struct {
	Run   *transcript.Run
	Reply transcript.Reply
	// Staged names the user's own files.
	Staged []string
	// Phase is set for a stage of a pipeline, which has its own output contract.
	Phase bool
	// MayNudge is false if the run has had its nudge, or cannot have one.
	MayNudge bool
}

// Fixed reports whether the answer's text must go out as the model wrote it.
func (s Stop) Fixed() bool { return s.Phase || s.Run.WantsJSON }

// Verdict is what the delivery and claims guards make of a stop turn.
type Verdict struct {
	// Files are undelivered though the model has a way to deliver them.
	Files    []string
	Findings []claims.Finding
	// Flagged is set when the claims guard enforces, and a finding is blocking.
	Flagged bool
	// Nudge is the run's one nudge, on behalf of Guard.
	Nudge, Guard string
	// Notice follows the answer, and Refusal replaces it, unless a nudge mends it.
	Notice, Refusal string
}

// Holds reports whether a reply to s.Run must wait until it is known not to be a stop turn.
func (p *Policy) Holds(s Stop) bool {
	if p.Claims.Mode == Enforce {
		if p.Claims.Action == Block && !s.Fixed() || p.Claims.Action == Nudge && s.MayNudge && len(s.Run.Tools) > 0 {
			return true
		}
	}
	return s.MayNudge && p.Delivery.Mode == Enforce && len(p.delivery(s).Undelivered) > 0
}

// Annotates reports whether a notice may be added to a reply to s.Run.
func (p *Policy) Annotates(s Stop) bool { return p.Claims.Mode == Enforce && !s.Fixed() }

// JudgesLive reports whether a stop turn that was not held is still of interest when it ends.
func (p *Policy) JudgesLive() bool { return p.Claims.Mode != Off || p.Delivery.Mode == Shadow }

func (p *Policy) delivery(s Stop) delivery.State {
	if p.Delivery.Mode == Off || !p.Delivery.Possible(s.Run.Transcript) {
		return delivery.State{}
	}
	return p.Delivery.Check(s.Run, s.Staged, s.Reply.Text)
}

// Judge runs the delivery and claims guards on a stop turn.
func (p *Policy) Judge(s Stop) Verdict {
	state := p.delivery(s)
	v := Verdict{Files: state.Undelivered}
	var nudges []string
	if p.Delivery.Mode == Enforce && len(v.Files) > 0 {
		nudges, v.Guard = append(nudges, p.Delivery.Nudge(s.Run.Transcript, state)), "delivery"
	}
	if p.Claims.Mode != Off {
		v.Findings = p.findings(s.Run, s.Reply, v.Files)
	}
	blocking := slices.DeleteFunc(slices.Clone(v.Findings), func(f claims.Finding) bool { return !f.Blocking })
	if v.Flagged = p.Claims.Mode == Enforce && len(blocking) > 0; v.Flagged {
		if p.Claims.Action == Nudge && slices.ContainsFunc(blocking, func(f claims.Finding) bool { return f.Mendable }) {
			nudges, v.Guard = append(nudges, claims.Nudge(blocking)), cmp.Or(v.Guard, "claims")
		}
		switch {
		case s.Fixed():
		case p.Claims.Action == Block:
			v.Refusal = claims.Refusal(blocking)
		default:
			v.Notice = strings.TrimSpace(claims.Notice(blocking))
		}
	}
	if s.MayNudge {
		v.Nudge = strings.Join(nudges, "\n\n")
	}
	return v
}

// Findings runs the claims guard on a stop turn, whatever its mode.
func (p *Policy) Findings(run *transcript.Run, reply transcript.Reply) []claims.Finding {
	return p.findings(run, reply, p.delivery(Stop{Run: run, Reply: reply}).Undelivered)
}

func (p *Policy) findings(run *transcript.Run, reply transcript.Reply, undelivered []string) []claims.Finding {
	return p.claims.Check(claims.Input{
		Run:         run,
		Answer:      reply.Text,
		Hosted:      reply.Hosted,
		Delivers:    p.Delivery.Delivers,
		Marked:      len(p.Delivery.Markers(reply.Text)) > 0 || slices.ContainsFunc(reply.Calls, func(c transcript.Call) bool { return p.Delivery.Delivers(&c) }),
		Undelivered: undelivered,
	})
}

// Mode is the strongest mode of any guard.
func (p *Policy) Mode() Mode {
	for _, mode := range [...]Mode{Enforce, Shadow} {
		if p.Recovery.Mode == mode || p.Delivery.Mode == mode || p.Claims.Mode == mode {
			return mode
		}
	}
	return Off
}
