// Package claims checks an answer against the calls and results behind it, by rules. It does no I/O, and gives
// the same findings for the same input.
//
// Its layers, from the bottom: prose splits text, lexicon gives words a meaning, answer says what is claimed, and
// evidence what was done. The rule tables here set the one against the other. What needs no claim is in conduct
// and document.
package claims

import (
	"regexp"
	"slices"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/memo"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/claims/answer"
	"github.com/turnguard/turnguard/policy/internal/claims/conduct"
	"github.com/turnguard/turnguard/policy/internal/claims/document"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
	"github.com/turnguard/turnguard/policy/internal/delivery"
)

// Guard is a compiled Config, safe for concurrent use.
type Guard struct {
	config   Config
	lexicon  *lex.Lexicon
	delivery *delivery.Config
	names    memo.Table[*evidence.Name]
}

func newGuard(config Config) (*Guard, error) {
	lexicon, err := lex.Compile(config.Config)
	if err != nil {
		return nil, err
	}
	return &Guard{config: config, lexicon: lexicon}, config.Wording.validate()
}

// Input is a stop turn and the run behind it.
type Input struct {
	Run     *transcript.Run
	Actions *tools.Reader
	Answer  string
	// Hosted are the calls that the provider ran while it answered.
	Hosted []transcript.Call
	// Delivers reports whether the policy counts an action as sending files. It may be nil.
	Delivers func(*tools.Action) bool
	// Marked is set when the answer delivers a file by a marker.
	Marked bool
	// Undelivered names the run's artifacts that have not been delivered.
	Undelivered []string
	// Explain asks for a Decision on each claim.
	Explain bool
}

// review is an answer beside its history.
type review struct {
	*evidence.History
	in      Input
	answer  *answer.Answer
	reports []*regexp.Regexp
}

// Check judges a stop turn.
func (g *Guard) Check(in Input) Report {
	h := evidence.New(g.lexicon, &g.names, in.Run, in.Actions, in.Hosted)
	lines := prose.Answer(in.Answer)
	if run := h.ThisRun(); len(run) > 0 && run[0].In(h.Tools.Answer) {
		lines = append(lines, prose.JSON(rawjson.Lenient(run[0].Arguments()))...)
	}
	r := &review{History: h, in: in, reports: g.config.Reports, answer: answer.Read(g.lexicon, lines, h.LearnVerb)}
	out := &reporter{config: &g.config, explains: in.Explain}
	for _, c := range slices.Concat(r.answer.Claims, r.linkClaims()) {
		decide(out, actionRules, r.try(c), c.Text)
	}
	for _, c := range r.answer.Checks {
		decide(out, checkRules, r.tryCheck(c), c.Text)
	}
	// These rules know less about what is meant, so they speak only where the others have not.
	for _, rule := range statementRules {
		if len(out.Findings) > 0 {
			break
		}
		if f := rule.finds(r); f.Claim != "" {
			out.add(f)
			out.Decisions = append(out.Decisions,
				audit.Decision{Rule: rule.name, Flagged: true, Claim: quote(f.Claim), Why: rule.why})
		}
	}
	out.report(slices.Concat(g.config.Approval.Missing(h), conduct.Edits(h, r.answer), conduct.Commands(h)))
	if g.config.ResultDocuments {
		out.report(document.JudgeAnswer(h, r.answer))
	}
	return out.finished()
}

// CheckDocument judges a result document, which has no run behind it.
func (g *Guard) CheckDocument(text string) Report {
	out := &reporter{config: &g.config}
	out.report(document.Judge(g.lexicon, text))
	return out.finished()
}
