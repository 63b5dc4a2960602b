// Package claims checks an answer against the calls and results behind it, by rules. It does no I/O, and gives
// the same findings for the same input.
//
// Its layers, from the bottom: prose splits text, lexicon gives words a meaning, answer says what is claimed, and
// evidence what was done. The rule tables here set the one against the other. What needs no claim is in conduct
// and document.
package claims

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/memo"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/conduct"
	"github.com/turnguard/turnguard/policy/internal/claims/document"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
	"github.com/turnguard/turnguard/policy/internal/delivery"
)

// Config is the guard's settings. configs/claims.yaml has the defaults, and explains each key.
type Config struct {
	guard.Switch    `yaml:",inline"`
	lex.Config      `yaml:",inline"`
	Action          Response         `yaml:"action"`
	Blocking        []fault.Category `yaml:"blocking"`
	ResultDocuments bool             `yaml:"result_documents"`
	Approval        conduct.Approval `yaml:"approval"`
	Reports         []*regexp.Regexp `yaml:"reports"`
	Wording         Wording          `yaml:"wording"`
}

// Response is what the guard does about a blocking finding.
type Response string

const (
	annotate Response = "annotate"
	nudge    Response = "nudge"
	block    Response = "block"
)

// Values lists what a config may say.
func (Response) Values() []string { return []string{string(annotate), string(nudge), string(block)} }

// Guard is a compiled Config, safe for concurrent use.
type Guard struct {
	config   Config
	lexicon  *lex.Lexicon
	delivery *delivery.Config
	names    memo.Table[*evidence.Name]
}

// Build implements guard.Settings.
func (c *Config) Build(set *guard.Set, d *yamlconf.Decoder, key string) guard.Guard {
	lexicon, err := lex.Compile(c.Config)
	if d.Valid(key, cmp.Or(err, c.Wording.validate())); err != nil {
		return nil
	}
	set.Tools.CommandTools, set.Tools.CommandKeys = c.Tools.Shell, lexicon.Words["command_keys"]
	return &Guard{config: *c, lexicon: lexicon, delivery: guard.Find[*delivery.Config](set)}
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
	found, wording := g.check(r, reply, false), &g.config.Wording
	if v.Events = found.events; g.config.Mode != guard.Enforce || found.forUser == "" {
		return v
	}
	v.Action = audit.ActionFlagged
	if g.config.Action == nudge && found.mendable {
		text := strings.TrimSpace(wording.Nudge + found.forModel + "\n" + wording.NudgeEnd)
		v.Nudge = &guard.Nudge{Text: text, Event: audit.Event{Kind: audit.FinalNudge}}
	}
	switch {
	case r.Fixed():
	case g.config.Action == block:
		v.Replace = strings.TrimSpace(wording.Withheld + found.forUser)
	default:
		v.Append = strings.TrimSpace(wording.Notice + found.forUser)
	}
	return v
}

// Verify judges a stop turn, whatever the guard's mode.
func (g *Guard) Verify(r *guard.Request, reply transcript.Reply) ([]audit.Finding, []audit.Decision) {
	return g.check(r, &guard.Reply{Reply: reply}, true).explained()
}

// VerifyDocument judges a Markdown result document, which has no run behind it, whatever the guard's mode.
func (g *Guard) VerifyDocument(text string) ([]audit.Finding, []audit.Decision) {
	found := &report{config: &g.config}
	found.addAll(document.Judge(g.lexicon, text))
	return found.explained()
}

// stopTurn is an answer beside its history.
type stopTurn struct {
	*evidence.History
	guard  *Guard
	reply  *guard.Reply
	answer *answer.Answer
	// owes reports whether the run has made a file that the user has yet to get.
	owes func() bool
}

func (g *Guard) check(r *guard.Request, reply *guard.Reply, explains bool) *report {
	h := &evidence.History{Lexicon: g.lexicon, Run: r.Run, Reader: r.Actions, Hosted: reply.Hosted, Names: &g.names}
	lines := prose.Answer(reply.Text)
	if run := h.ThisRun(); len(run) > 0 && run[0].Role == tools.Inert && run[0].In(h.Tools.Answer) {
		lines = append(lines, prose.Answer(run[0].Arguments())...)
	}
	a := answer.Read(g.lexicon, lines, h.LearnVerb)
	owes := sync.OnceValue(func() bool { return len(g.delivery.Owed(r, reply.Text).Undelivered) > 0 })
	s, found := &stopTurn{h, g, reply, a, owes}, &report{config: &g.config, explains: explains}
	for _, c := range a.Claims {
		decide(found, actionRules, s.match(c), c.Text)
	}
	for _, c := range a.Checks {
		decide(found, checkRules, s.matchCheck(c), c.Text)
	}
	// These rules know less about what is meant, so they speak only where the others have not.
	for i := 0; i < len(statementRules) && len(found.findings) == 0; i++ {
		if f := statementRules[i].finds(s); f.Claim != "" {
			found.add(f)
			found.explain(statementRules[i].name, statementRules[i].why, f.Claim, true)
		}
	}
	found.addAll(g.config.Approval.Missing(h), conduct.Edits(h, a), conduct.OnlyDocs(h, a), conduct.Commands(h))
	if g.config.ResultDocuments {
		found.addAll(document.JudgeAnswer(h, a))
	}
	return found
}

// eachToolList visits the settings that give tools a role.
func (c *Config) eachToolList(visit func(key, role string, tools glob.Set)) {
	visit("approval.required", "needs approval", c.Approval.Required)
	visit("approval.tools", "gives approval", c.Approval.Tools)
	visit("tools.shell", "shell", c.Tools.Shell)
	visit("tools.code", "runs code", c.Tools.Code)
	visit("tools.editor", "edits files", c.Tools.Editor)
	visit("tools.delegate", "delegates", c.Tools.Delegate)
	visit("tools.answer", "carries the answer", c.Tools.Answer)
	visit("tools.inert", "does nothing", c.Tools.Inert)
}

// Roles implements guard.Describer.
func (g *Guard) Roles(tool string) (roles []string) {
	g.config.eachToolList(func(_, role string, tools glob.Set) {
		if tools.MatchTool(tool) {
			roles = append(roles, role)
		}
	})
	return roles
}

// Aims implements guard.Aimer.
func (g *Guard) Aims() (aims []guard.Aim) {
	g.config.eachToolList(func(key, _ string, tools glob.Set) { aims = append(aims, guard.AimsAt(key, tools)...) })
	return aims
}
