package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
)

// runtimeSaw says what the runtime got in reply to the request with these events, and its text.
// The loop records each reply that a guard has changed, so nothing about one is guessed.
func runtimeSaw(events []Event) (what, text string) {
	changed := false
	for _, e := range slices.Backward(events) {
		// The journal notes a bare status where the loop noted no reply, and that must not hide one that it did.
		if e.Kind == audit.Sent && (what == "" || e.Text != "" || e.Got != nil && len(e.Got.Actions) > 0) {
			what, text = got(&e.Event), e.Text
		}
		changed = changed || mayChangeReply(&e.Event)
	}
	if what != "" {
		return what, text
	}
	if changed {
		return "Not recorded: the reply has not ended, or the record of it was lost.", ""
	}
	return "The provider's reply, unchanged.", ""
}

func mayChangeReply(e *audit.Event) bool {
	switch e.Kind {
	case audit.GuardBlock, audit.Unguarded, audit.CallApproved:
		return false
	case audit.FindingMade:
		return !e.InShadow() && e.Finding != nil && e.Blocking
	}
	return !e.InShadow()
}

// got puts a Sent event in a sentence.
func got(e *audit.Event) string {
	if e.Got == nil {
		return "A reply."
	}
	s := fmt.Sprintf("Status %d", e.Got.Status)
	if len(e.Got.Calls) > 0 {
		s += ", calling " + strings.Join(e.Got.Calls, ", ")
	}
	if len(e.Got.Actions) > 0 {
		s += " (" + strings.Join(e.Got.Actions, ", ") + ")"
	}
	return s + "."
}
