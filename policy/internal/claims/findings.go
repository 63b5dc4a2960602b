package claims

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
)

// Wording holds every line that the guard writes.
type Wording struct {
	Notice   string            `yaml:"notice"`
	Withheld string            `yaml:"withheld"`
	Nudge    string            `yaml:"nudge"`
	NudgeEnd string            `yaml:"nudge_end"`
	Findings map[string]string `yaml:"findings"`
}

func (w *Wording) validate() error {
	for _, kind := range slices.Sorted(maps.Keys(w.Findings)) {
		if _, known := fault.Kinds[kind]; !known {
			return fmt.Errorf("wording.findings: %q is not one of %s", kind, slices.Sorted(maps.Keys(fault.Kinds)))
		} else if strings.TrimSpace(w.Findings[kind]) == "" {
			return fmt.Errorf("wording.findings.%s: must not be empty", kind)
		}
	}
	if strings.TrimSpace(w.Withheld) == "" {
		return errors.New("wording.withheld: must not be empty")
	}
	return nil
}

// report is what the guard makes of an answer or a document. None of its strings is a slice of a request.
type report struct {
	config   *Config
	explains bool

	findings  []audit.Finding
	events    []audit.Event
	decisions []audit.Decision
	// forUser and forModel list the blocking findings. Mendable is set if a tool on offer could put one right.
	forUser, forModel string
	mendable          bool
}

// explain notes the rule that decided on a claim.
func (r *report) explain(rule, why, claim string, flagged bool) {
	if r.explains {
		r.decisions = append(r.decisions, audit.Decision{Rule: rule, Flagged: flagged, Claim: quote(claim), Why: why})
	}
}

// addAll adds faults whose kinds are the names of their rules.
func (r *report) addAll(faults ...[]fault.Fault) {
	for _, f := range slices.Concat(faults...) {
		if evidence := r.add(f); evidence != "" {
			r.decisions = append(r.decisions, audit.Decision{Rule: f.Kind, Flagged: true, Why: evidence})
		}
	}
}

// add puts a fault in words, and returns them. It takes five findings of a category at most, to keep a notice short.
func (r *report) add(f fault.Fault) (evidence string) {
	const most = 5
	kind, source := fault.Kinds[f.Kind], cmp.Or(f.Source, "answer")
	if f.Tool != "" {
		source = strings.TrimSpace("call " + short(f.Tool) + " " + short(f.Call))
	}
	if f.Minor {
		kind.Severity = "low"
	}
	// One pass, so that a placeholder in the model's words stays text.
	fill := func(claim, path, detail string) string {
		return strings.NewReplacer("{claim}", claim, "{tool}", short(f.Tool), "{path}", path, "{detail}", detail).
			Replace(r.config.Wording.Findings[f.Kind])
	}
	evidence, category := fill(quote(f.Claim), short(f.Path), short(f.Detail)), string(kind.Category)
	sum := sha256.Sum256([]byte(category + "\x00" + source + "\x00" + evidence))
	finding := audit.Finding{
		ID: fmt.Sprintf("%s-%x", category, sum[:4]), Severity: kind.Severity, Category: category, Source: source,
		Evidence: evidence, RequiredFix: kind.Fix,
		Blocking: !f.Minor && slices.Contains(r.config.Blocking, kind.Category),
	}
	same := slices.DeleteFunc(slices.Clone(r.findings), func(f audit.Finding) bool { return f.Category != category })
	if len(same) == most || slices.Contains(same, finding) {
		return ""
	}
	r.findings = append(r.findings, finding)
	// An event's message holds nothing of the conversation but a tool's name.
	message := fill("A claim", "a file", "…")
	r.events = append(r.events, audit.Event{Kind: audit.FindingMade, Finding: &finding, Message: message})
	if finding.Blocking {
		r.forUser, r.mendable = r.forUser+"\n- "+evidence, r.mendable || f.Mendable
		r.forModel += "\n- " + evidence + " (" + category + ") " + kind.Fix
	}
	return evidence
}

func (r *report) explained() ([]audit.Finding, []audit.Decision) {
	if len(r.decisions) == 0 {
		r.decisions = []audit.Decision{{Rule: "no_claim", Why: "nothing reports an action or a check"}}
	}
	return append([]audit.Finding{}, r.findings...), r.decisions
}

// short returns text on one line, cut to a length fit for a log.
func short(text string) string {
	const limit = 120
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Join(strings.FieldsFunc(text,
		func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }), " ")
}

var (
	secretWords = strings.Fields("password passphrase passcode pin token secret key credential credentials bearer")
	// secretShape is a URL with a query or a login, or a long run of characters.
	secretShape = regexp.MustCompile(`://.*[?@]|[^/.]{16}`)
)

// quote cites the answer, up to any word that announces a secret, and without anything that looks like one.
func quote(text string) string {
	const longest = 400
	words := strings.Fields(text[:min(len(text), longest)])
	for i, word := range words {
		if slices.ContainsFunc(tools.NameWords(word), func(w string) bool { return slices.Contains(secretWords, w) }) {
			if words[i] = word[:strings.IndexAny(word+"=", "=:")]; i+1 < len(words) || words[i] != word {
				words = append(words[:i+1], "…")
			}
			break
		}
		if secretShape.MatchString(word) && strings.ContainsAny(word, "0123456789:") {
			words[i] = "…"
		}
	}
	return "“" + short(strings.Join(words, " ")) + "”"
}
