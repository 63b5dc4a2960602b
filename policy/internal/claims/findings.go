package claims

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
)

// Report is what the guard makes of an answer or a document.
type Report struct {
	Findings []Finding
	// Decisions name the rule that decided on each claim, and the one behind each other finding.
	Decisions []audit.Decision
}

// Finding is a fault in words. Its strings are built afresh: none is a slice of a request.
type Finding struct {
	audit.Finding
	// Reason is the evidence with nothing of the conversation in it but a tool's name.
	Reason string
	// Mendable is set when a tool on offer could supply what is missing.
	Mendable bool
}

type reporter struct {
	Report
	config   *Config
	explains bool
}

// report adds faults whose rules have their own names.
func (r *reporter) report(faults []fault.Fault) {
	for _, f := range faults {
		if r.add(f) {
			why := r.Findings[len(r.Findings)-1].Evidence
			r.Decisions = append(r.Decisions, audit.Decision{Rule: f.Kind, Flagged: true, Why: why})
		}
	}
}

// add takes five findings of a category at most, which keeps a notice short.
func (r *reporter) add(f fault.Fault) (added bool) {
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
	evidence := fill(quote(f.Claim), short(f.Path), short(f.Detail))
	sum := sha256.Sum256([]byte(string(kind.Category) + "\x00" + source + "\x00" + evidence))
	id := fmt.Sprintf("%s-%x", kind.Category, sum[:4])
	same := slices.DeleteFunc(slices.Clone(r.Findings), func(old Finding) bool {
		return old.Category != string(kind.Category)
	})
	if len(same) == most || slices.ContainsFunc(same, func(old Finding) bool { return old.ID == id }) {
		return false
	}
	r.Findings = append(r.Findings, Finding{audit.Finding{
		ID: id, Severity: kind.Severity, Category: string(kind.Category), Source: source, Evidence: evidence,
		RequiredFix: kind.Fix, Blocking: !f.Minor && slices.Contains(r.config.Blocking, kind.Category),
	}, fill("A claim", "a file", "…"), f.Mendable})
	return true
}

func (r *reporter) finished() Report {
	if len(r.Decisions) == 0 {
		r.Decisions = []audit.Decision{{Rule: "no_claim", Why: "nothing reports an action or a check"}}
	}
	return r.Report
}

// list is what the user reads.
func list(heading string, findings []Finding) string {
	for _, f := range findings {
		heading += "\n- " + f.Evidence
	}
	return strings.TrimSpace(heading)
}

// nudge is what the model reads.
func (w *Wording) nudge(findings []Finding) string {
	text := w.Nudge
	for _, f := range findings {
		text += "\n- " + f.Evidence + " (" + f.Category + ") " + f.RequiredFix
	}
	return strings.TrimSpace(text + "\n" + w.NudgeEnd)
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
