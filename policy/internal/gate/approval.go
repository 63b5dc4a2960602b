package gate

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/consent"
	"github.com/turnguard/turnguard/policy/internal/destructive"
)

// noteOf is what the store knows of a question or a call.
func noteOf(parts ...string) guard.Note {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return guard.Note(hex.EncodeToString(sum[:16]))
}

// grantOf is the record that the question with this code has asked about a call. A model can imitate
// a question, but not this. It does not depend on the conversation's id, which a window or a token may change.
func grantOf(code, call string) guard.Note { return noteOf("grant", code, call) }

// agreed reports whether the user has said yes to each of the calls. If not, hint may say why their answer did not do.
func (v *review) agreed(asked []objection) (hint string, agreed bool) {
	for _, o := range asked {
		q := v.question()
		switch folder, moved := v.movedSinceAnswer(o.of); {
		case !q.shows(o):
			return "", false
		case q.answerTo(o.of) < consent.Yes:
			return v.Wording.NotTaken, false
		case moved:
			return v.Wording.Moved + "\n\n" + quote(folder), false
		}
	}
	return "", true
}

// takeYes uses up the user's yes to each of the calls, and reports whether it was there to be had.
func (v *review) takeYes(asked []objection) (bool, error) {
	for _, o := range asked {
		if taken, err := v.request.Notes.Take(grantOf(v.question().code, o.call)); !taken {
			return false, err
		}
	}
	if len(asked) > 0 {
		// If this fails, the model may be reminded of a call that it has made, and the user is asked again.
		_, _ = v.request.Notes.Take(grantOf(v.question().code, ""))
	}
	for _, o := range asked {
		if q := v.question(); o.remember && q.answerTo(o.of) == consent.Always {
			v.remember(q, o.rule)
		}
	}
	return true, nil
}

// ask stores what a yes would approve, and puts the question in d.
// No call goes out with a question, so it also lists those that were approved, to be approved with the rest.
func (v *review) ask(hint string, asked []objection, d *guard.Decision) error {
	const codeLength = 10
	code := strings.ToLower(rand.Text()[:codeLength])
	grants := []guard.Note{grantOf(code, "")} // for the question itself, which its first answer takes
	for _, o := range asked {
		grants = append(grants, grantOf(code, o.call))
	}
	for _, grant := range grants {
		if err := v.request.Notes.Grant(grant); err != nil {
			return err
		}
	}
	closing := v.Wording.Answer + " (ref " + code + ")"
	if slices.ContainsFunc(asked, func(o objection) bool { return o.remember }) {
		closing = v.Wording.Always + "\n" + closing
	}
	d.Question = strings.TrimSpace(hint + "\n\n" + v.list(v.Wording.Question, asked) + "\n\n" + closing)
	d.Awaited = awaited("the user's", asked)
	d.Events = append(d.Events, events(audit.CallAsked, asked)...)
	return nil
}

// awaited is what the model reads as the result of each call in a reply that waits for someone's approval.
func awaited(whose string, waiting []objection) string {
	var reasons []string
	for _, o := range waiting {
		if !slices.Contains(reasons, o.reason) {
			reasons = append(reasons, o.reason)
		}
	}
	return "Not run: it needs " + whose + " approval, and they have been asked. " + strings.Join(reasons, " ") +
		" If they agree, make this same call again."
}

// Approved implements guard.Asker.
func (g *Gate) Approved(r *guard.Request, answer string) []transcript.Call {
	if g.Mode != guard.Enforce || r.AfterModel() >= r.Start || !r.MayNudge || !r.Prose() || hesitates(answer) {
		return nil
	}
	q := (&review{Gate: g, request: r}).question()
	if q.text == "" {
		return nil
	}
	calls := r.Waiting(q.turn)
	for i := range calls {
		if slices.ContainsFunc(r.Actions.Of(&calls[i]), func(a *tools.Action) bool { return q.answerTo(a) >= consent.Yes }) {
			return calls
		}
	}
	return nil
}

var warning = regexp.MustCompile(
	`(?i)\b(?:wait|hold on|warning|careful|however|instead|first|(?:would|will) (?:also )?(?:lose|be lost))\b`)

// hesitates reports whether the model has answered a yes with a warning and a question, which the user should hear.
// A question alone is not enough: small models repeat the one that was answered.
func hesitates(answer string) bool {
	return strings.Contains(answer, "?") && warning.MatchString(answer)
}

// owesCall reports whether the user has just said yes to a question, and the model has done nothing since.
func (v *review) owesCall() bool {
	r := v.request
	return v.Mode == guard.Enforce && r.AfterModel() < r.Start && len(r.Actions.Offered()) > 0 &&
		consent.Plain(r.Said(&r.Turns[r.Start-1])) && v.question().text != ""
}

// remind nudges a model that takes the user's yes for the deed, where the call cannot be made for it.
func (v *review) remind() *guard.Nudge {
	if !v.request.MayNudge {
		return nil
	}
	if first, _ := v.request.Notes.Take(grantOf(v.question().code, "")); !first {
		return nil
	}
	return &guard.Nudge{
		Text: "The user has approved, but the call has not run yet. " +
			"Make it now, exactly as shown, as a real tool call.",
		Resume: true, Event: audit.Event{Kind: audit.FinalNudge, Rule: "approved_call"},
	}
}

// declined returns the event for a no that the user has just given to one of the gate's questions.
func (v *review) declined() []audit.Event {
	r := v.request
	if v.Mode != guard.Enforce || r.AfterModel() >= r.Start ||
		consent.Read(r.Said(&r.Turns[r.Start-1]), nil) != consent.No {
		return nil
	}
	q := v.question()
	if q.text == "" {
		return nil
	}
	if first, _ := r.Notes.Take(grantOf(q.code, "")); !first { // a store that is down is counted already
		return nil
	}
	_, shown, _ := strings.Cut(q.text, squeeze(v.Wording.Question))
	shown, _, _ = strings.Cut(shown, squeeze(v.Wording.Answer))
	tool, _, _ := strings.Cut(strings.TrimLeft(shown, "` "), " ")
	return []audit.Event{{Kind: audit.CallDenied, Rule: "declined", By: audit.ByUser, Tool: tool, Text: shown}}
}

// remember stores an "always". Strangers may share a derived id, so there it goes with the question's code.
func (v *review) remember(q *question, rule string) {
	// If either fails, the user is asked again.
	_, _ = v.request.Notes.Count(noteOf("always", rule), 1)
	v.request.Notes.Leave(noteOf("always", rule, q.code))
}

func (v *review) remembered(rule string) bool {
	r := v.request
	for i := range r.Turns {
		if q := v.readQuestion(&r.Turns[i]); q != nil && r.Notes.Has(noteOf("always", rule, q.code)) {
			return true
		}
	}
	n, _ := r.Notes.Count(noteOf("always", rule), 0)
	return n > 0
}

// placed adds to a shell call the folder to which the earlier calls of the reply go.
func (v *review) placed(a *tools.Action, call string) string {
	v.folder, v.unfollowed = destructive.Folder(v.folder, v.unfollowed), nil
	if v.folder != "" && a.Script() != "" {
		return "in " + v.folder + ": " + call
	}
	return call
}

// movedSinceAnswer reports whether a shell that keeps its folder has left the one in which the user said yes.
func (v *review) movedSinceAnswer(a *tools.Action) (folder string, moved bool) {
	if a.Script() == "" || destructive.SetsFolder(a) {
		return "", false
	}
	before := destructive.Folder("", slices.Collect(v.request.Actions.Earlier()))
	folder = destructive.Folder(before, slices.Collect(v.request.Actions.Run()))
	return cmp.Or(folder, "."), folder != before
}
