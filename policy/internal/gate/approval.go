package gate

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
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

// settle lets the calls go out if the user has approved all of asked, and else puts a question in d.
func (v *review) settle(asked []objection, mayGoOut bool, d *guard.Decision) error {
	if v.Mode != guard.Enforce {
		d.Events = append(d.Events, events(audit.CallAsked, asked)...)
		return nil
	}
	hint, approved := "", len(asked) == 0
	var err error
	if !approved && mayGoOut {
		if hint, approved, err = v.takeApproval(asked); err != nil {
			return err
		}
	}
	if approved {
		if err := v.countWrites(); err != nil {
			return err
		}
		d.Events = append(d.Events, events(audit.CallApproved, asked)...)
		return nil
	}
	// No call goes out with a question, so it also lists those that were approved, to be approved with the rest.
	if d.Question, err = v.ask(hint, asked); err == nil {
		d.Events = append(d.Events, events(audit.CallAsked, asked)...)
	}
	return err
}

// takeApproval uses up the user's yes to each of the calls. Failing that, hint may say why their answer did not do.
func (v *review) takeApproval(asked []objection) (hint string, approved bool, err error) {
	q := v.question()
	for _, o := range asked {
		switch folder, moved := v.movedSinceAnswer(o.of); {
		case !q.shows(o):
			return "", false, nil
		case q.answerTo(o) < consent.Yes:
			return v.Wording.NotTaken, false, nil
		case moved:
			return v.Wording.Moved + "\n\n" + quote(folder), false, nil
		}
	}
	for _, o := range asked {
		if taken, err := v.request.Notes.Take(grantOf(q.code, o.call)); !taken {
			return v.Wording.Spent, false, err
		}
	}
	for _, o := range asked {
		if o.remember && q.answerTo(o) == consent.Always {
			v.remember(q, o.rule)
		}
	}
	return "", true, nil
}

// ask stores what a yes would approve, and returns the question.
func (v *review) ask(hint string, asked []objection) (string, error) {
	const codeLength = 10
	code := strings.ToLower(rand.Text()[:codeLength])
	grants := []guard.Note{grantOf(code, "")} // for the question itself, which a no takes
	closing := v.Wording.Answer + " (ref " + code + ")"
	for _, o := range asked {
		grants = append(grants, grantOf(code, o.call))
	}
	if slices.ContainsFunc(asked, func(o objection) bool { return o.remember }) {
		closing = v.Wording.Always + "\n" + closing
	}
	for _, grant := range grants {
		if err := v.request.Notes.Grant(grant); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(hint + "\n\n" + v.list(v.Wording.Question, asked) + "\n\n" + closing), nil
}

// declined returns the event for a no that the user has just given to one of the gate's questions.
func (v *review) declined() []audit.Event {
	r := v.request
	if v.Mode != guard.Enforce || r.AfterModel() >= r.Start || consent.Read(r.Said(&r.Turns[r.Start-1]), nil) != consent.No {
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
	if folder := destructive.Folder("", v.passed); folder != "" && a.Script() != "" {
		return "in " + folder + ": " + call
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
