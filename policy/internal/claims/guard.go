package claims

import (
	"context"
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy/internal/delivery"
)

// Response is what the guard does about a blocking finding.
type Response string

const (
	annotate Response = "annotate"
	nudge    Response = "nudge"
	block    Response = "block"
)

// Values lists what a config may say.
func (Response) Values() []string { return []string{string(annotate), string(nudge), string(block)} }

// Build implements guard.Settings.
func (c *Config) Build(set *guard.Set, d *yamlconf.Decoder, key string) guard.Guard {
	g, err := newGuard(*c)
	if d.Valid(key, err); err != nil {
		return nil
	}
	set.Tools.CommandTools, set.Tools.CommandKeys = c.Tools.Shell, g.lexicon.Words["command_keys"]
	g.delivery = guard.Find[*delivery.Config](set)
	return g
}

// Needs implements guard.Judge.
func (g *Guard) Needs(r *guard.Request) guard.Need {
	need := guard.MayAudit
	if g.config.Action == nudge && r.MayNudge && len(r.Tools) > 0 {
		need |= guard.MayNudge
	}
	switch {
	case r.Fixed():
		return need
	case g.config.Action == block:
		return need | guard.MayReplace
	}
	return need | guard.MayAppend
}

// Judge implements guard.Judge.
func (g *Guard) Judge(_ context.Context, r *guard.Request, reply *guard.Reply) (v guard.Decision) {
	if g.config.Mode == guard.Off || reply.Kind != guard.Answer {
		return v
	}
	findings := g.Check(g.input(r, reply)).Findings
	for _, f := range findings {
		v.Events = append(v.Events, audit.Event{Kind: audit.FindingMade, Finding: &f.Finding, Message: f.Reason})
	}
	blocking := slices.DeleteFunc(findings, func(f Finding) bool { return !f.Blocking })
	if g.config.Mode != guard.Enforce || len(blocking) == 0 {
		return v
	}
	v.Action = audit.ActionFlagged
	if g.config.Action == nudge && slices.ContainsFunc(blocking, func(f Finding) bool { return f.Mendable }) {
		v.Nudge = &guard.Nudge{Text: g.config.Wording.nudge(blocking), Event: audit.Event{Kind: audit.FinalNudge}}
	}
	switch {
	case r.Fixed():
	case g.config.Action == block:
		v.Replace = list(g.config.Wording.Withheld, blocking)
	default:
		v.Append = list(g.config.Wording.Notice, blocking)
	}
	return v
}

func (g *Guard) input(r *guard.Request, reply *guard.Reply) Input {
	text := reply.Text
	sends := func(c transcript.Call) bool { return slices.ContainsFunc(r.Actions.Of(&c), g.delivery.Sends) }
	marked := len(g.delivery.Markers(text)) > 0 || len(g.delivery.Paths(text)) > 0
	return Input{
		Run:         r.Run,
		Actions:     r.Actions,
		Answer:      text,
		Hosted:      reply.Hosted,
		Delivers:    g.delivery.Sends,
		Marked:      marked || slices.ContainsFunc(reply.Calls, sends),
		Undelivered: reply.Owed,
	}
}

// Verify judges a stop turn, whatever the guard's mode.
func (g *Guard) Verify(r *guard.Request, reply transcript.Reply) ([]audit.Finding, []audit.Decision) {
	in := g.input(r, &guard.Reply{Reply: reply, Owed: g.delivery.Owed(r, reply.Text).Undelivered})
	in.Explain = true
	return audited(g.Check(in))
}

// VerifyDocument judges a Markdown result document, whatever the guard's mode.
func (g *Guard) VerifyDocument(text string) ([]audit.Finding, []audit.Decision) {
	return audited(g.CheckDocument(text))
}

func audited(report Report) ([]audit.Finding, []audit.Decision) {
	findings := make([]audit.Finding, len(report.Findings))
	for i, f := range report.Findings {
		findings[i] = f.Finding
	}
	return findings, report.Decisions
}
