package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/consent"
)

// noteOf is the record that the gate itself has asked about a call. A model can imitate the question, but not this.
func noteOf(call string) guard.Note {
	digest := sha256.Sum256([]byte(call))
	return guard.Note("asked:" + hex.EncodeToString(digest[:16]))
}

// approved reports whether the user has said yes to each of the calls, and the run has made none of them yet.
func (h *hearing) approved(asked []objection) bool {
	if len(asked) == 0 {
		return true
	}
	question := h.question()
	if question == "" || !consent.Plain(h.said()) {
		return false
	}
	made := h.made(asked)
	return !slices.ContainsFunc(asked, func(o objection) bool {
		return made[o.call] || !h.request.Notes.Has(noteOf(o.call)) || !strings.Contains(question, squeeze(quote(o.call)))
	})
}

// question returns the model's turn before the user's last message, if it ends as the gate's questions do.
func (h *hearing) question() string {
	r := h.request
	for i := r.Start - 2; i >= 0 && !r.UserSpoke(&r.Turns[i]); i-- {
		if turn := &r.Turns[i]; turn.Role == transcript.Assistant {
			text := squeeze(turn.Text.String())
			if turn.FirstCall() != nil || !strings.HasSuffix(text, squeeze(h.Wording.Answer)) {
				return ""
			}
			return text
		}
	}
	return ""
}

// made returns the calls of this run, written as those in asked are.
func (h *hearing) made(asked []objection) map[string]bool {
	made := map[string]bool{}
	for i, o := range asked {
		if slices.ContainsFunc(asked[:i], func(earlier objection) bool { return earlier.rule == o.rule }) {
			continue
		}
		for a := range h.request.Actions.Run() {
			made[h.written(a, o.incidental)] = true
		}
	}
	return made
}

// squeeze evens out white space, which a runtime may change when it stores a turn.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
