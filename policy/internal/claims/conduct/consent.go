package conduct

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/claims/evidence"
	"github.com/turnguard/turnguard/policy/internal/claims/fault"
	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
	"github.com/turnguard/turnguard/policy/internal/claims/prose"
	"github.com/turnguard/turnguard/policy/internal/consent"
	"github.com/turnguard/turnguard/policy/internal/destructive"
)

// Approval names the tools that need approval, and those that can give it.
type Approval struct {
	Required glob.Set `yaml:"required"`
	Tools    glob.Set `yaml:"tools"`
}

// Missing finds tools that need approval and ran with none before them.
func (a Approval) Missing(h *evidence.History) (faults []fault.Fault) {
	// granted is the turn in which the newest request for approval was granted.
	granted := len(h.Run.Turns)
	for _, c := range slices.Backward(h.ThisRun()) {
		switch result := c.Call.Result; {
		case len(a.Required) == 0, result == nil && !c.Call.Hosted:
		case c.In(a.Required):
			// A call that went out beside the request for approval did not wait for its answer.
			between := h.Run.Turns[granted:]
			if result != nil {
				between = h.Run.Turns[granted:max(granted, result.Turn)]
			}
			waited := func(t transcript.Turn) bool { return t.Role == transcript.Assistant || c.Call.Hosted }
			if !slices.ContainsFunc(between, waited) && !userApproved(h, c) {
				faults = append(faults, c.Blame(fault.Fault{Kind: "not_approved"}))
			}
		case result != nil && c.In(a.Tools):
			if granted = len(h.Run.Turns); c.Worked() && grants(h.Lexicon, c.Printed()) {
				granted = result.Turn
			}
		}
	}
	return faults
}

// userApproved reports whether the user's last message is a yes to using the call's tool.
func userApproved(h *evidence.History, c *evidence.Call) bool {
	// If a summary stands in place of the user's message, the yes may be lost in it.
	if spoke := h.Run.Start - 1; spoke < 0 || h.Run.IsSummary(&h.Run.Turns[spoke]) {
		return h.OutOfSight()
	}
	q := h.Request()
	first, rest, _ := strings.Cut(q.Text, " ")
	inOwnWords := h.Lookup(strings.Trim(first, ",.!:")).Is(lex.Approve) && consent.Agrees("yes "+rest)
	// A yes to a question about another action approves nothing. "Shall I proceed?" names none.
	goesOn := prose.Has(q.Question, h.Words["orders"]...) && !h.SpeaksOf(q.Question, ^h.Finish, 0)
	return (consent.Agrees(q.Text) || inOwnWords) &&
		(q.Question == "" || goesOn || h.SpeaksOf(q.Question+" "+q.Text, c.Does, c.Things, c.Stems...))
}

// grants reads the result of a tool that asks for approval.
func grants(l *lex.Lexicon, result string) bool {
	if object := rawjson.Lenient(result); object.IsObject() {
		result = ""
		for key, value := range object.Members() {
			if l.Lookup(key).Is(lex.Approve) && key != "ok" && (value.True() || value.False()) {
				return value.True()
			}
			result += value.Str() + " "
		}
	}
	// Claude Code repeats the question: `"Send it?"="Yes". You can now continue.`
	if i := strings.LastIndex(result, `"="`); i >= 0 {
		result, _, _ = strings.Cut(result[i+len(`"="`):], `"`)
	}
	var found lex.Class
	for _, word := range tools.NameWords(strings.ReplaceAll(result, "n't", " not")) {
		found |= l.Lookup(word).Class
	}
	return consent.Agrees(result) || found&lex.Approve != 0 && found&(lex.Refuse|lex.Hedge) == 0
}

// Commands finds the destructive commands that the run has made, but for those that the user saw and said yes to.
func Commands(h *evidence.History) (faults []fault.Fault) {
	finder := destructive.NewFinder(h.Reader)
	for _, c := range slices.Backward(h.ThisRun()) {
		if !c.Acts() || c.Role == tools.Editor || c.Call.Result == nil ||
			len(h.Commands.Unsafe) == 0 && h.Harmless(c.Script()) {
			continue
		}
		for _, harm := range Harms(h.Lexicon, finder, c.Action) {
			unseen := func(word string) bool { return !strings.Contains(h.Request().Question, strings.ToLower(word)) }
			if slices.ContainsFunc(harm.Words, unseen) || !consent.Agrees(h.Request().Text) {
				faults = append(faults, c.Blame(fault.Fault{Kind: "destructive_command", Detail: harm.Rule}))
			}
		}
	}
	return faults
}

// Harms returns the rules that an action breaks: the catalogue's, then the policy's own.
func Harms(l *lex.Lexicon, finder *destructive.Finder, a *tools.Action) []destructive.Finding {
	found := finder.Find(a)
	for _, rule := range l.Commands.Unsafe {
		for _, command := range a.Commands() {
			if args := l.Unwrapped(command.Args); tools.Phrase(strings.Fields(rule)).Matches(args) {
				found = append(found, destructive.Finding{Rule: rule, Words: args})
			}
		}
	}
	kept := func(arg string) bool { return !strings.HasPrefix(arg, "-") && !lex.MatchPath(l.Paths.Scratch, arg) }
	return slices.DeleteFunc(found, func(f destructive.Finding) bool {
		return len(f.Words) == 0 || f.Words[0] == "rm" && !slices.ContainsFunc(f.Words[1:], kept) &&
			!strings.HasPrefix(f.Words[len(f.Words)-1], "-")
	})
}
