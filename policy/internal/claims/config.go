package claims

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/policy/internal/claims/conduct"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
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

// Wording holds every line that the guard writes.
type Wording struct {
	Notice   string            `yaml:"notice"`
	Withheld string            `yaml:"withheld"`
	Nudge    string            `yaml:"nudge"`
	NudgeEnd string            `yaml:"nudge_end"`
	Findings map[string]string `yaml:"findings"`
}

func (w *Wording) validate() error {
	for _, kind := range lex.Keys(fault.Kinds) {
		if strings.TrimSpace(w.Findings[kind]) == "" {
			return fmt.Errorf("wording.findings.%s: must not be empty", kind)
		}
	}
	if strings.TrimSpace(w.Withheld) == "" {
		return fmt.Errorf("wording.withheld: must not be empty")
	}
	return lex.CheckNames("wording.findings", lex.Keys(w.Findings), "kinds of finding", lex.Keys(fault.Kinds))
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
