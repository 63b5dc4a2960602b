package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/audit"
)

const (
	withheldWhy  = "The claims guard withheld it."
	openRoundWhy = "Its nudge round has not ended: it is still running, or the runtime or the user broke it off."
)

var blockOutcomes = map[audit.Outcome]string{
	audit.Final:           " This kind of block is never retried.",
	audit.NothingToRemove: " The history has no result that may be set aside.",
}

var roundOutcomes = map[audit.Outcome]string{
	audit.Delivered:      "The model delivered after the nudge.",
	audit.DeliveryFailed: "The model tried to deliver, and every try failed.",
	audit.NotDelivered:   "The nudge round ended with nothing delivered.",
	audit.Declined:       "The model answered the nudge without calling a tool.",
	audit.Checked:        "The model finished checking its claims.",
	audit.UpstreamFailed: "A call of the nudge round failed upstream.",
	audit.NotStored:      "The nudge could not be stored, so it was abandoned.",
	audit.OutOfSteps:     "The nudge round reached max_steps.",
	audit.Continued:      "The model went on after the nudge.",
	audit.CallStopped:    "The nudge round ended because the gate stopped its calls.",
	audit.Ambiguous:      "The round could not be told from another caller's, so no answer was held for it.",
	audit.Unmatched:      "The nudge round and the requests after it could not be matched up.",
}

var reasons = map[audit.Reason]string{
	audit.UnreadableRequest: "the request could not be read",
	audit.UnreadableReply:   "the reply could not be read",
	audit.DuplicateKeys:     "the request's JSON repeats a key",
	audit.TooDeep:           "the request's JSON is nested too deeply",
	audit.ReplyTooLarge:     "the reply was too large to hold",
	audit.BufferFull:        "the proxy's buffers were full",
	audit.ProviderState:     "the provider keeps this history",
	audit.WebSocket:         "WebSockets are only tunnelled",
	audit.StoreError:        "the store failed",
	audit.TooManyFacts:      "the conversation has too many facts",
	audit.Panic:             "a guard panicked",
	audit.OverBudget:        "the budget for extra calls was spent",
	audit.UnknownAPI:        "no dialect reads this API",
	audit.UnknownProtocol:   "the prompt teaches calls as text that no protocol reads",
	audit.UnknownEnding:     "the reply ended for a reason that is not known",
	audit.Alternatives:      "several replies were asked for",
	audit.HeldTooLong:       "text had been held for max_hold",
	audit.StillBlocked:      "the request was still blocked",
	audit.Repeated:          "the same request had just failed to recover",
	audit.Paused:            "it is paused for this tenant after repeated failures",
	audit.AllBlocked:        "the provider blocks even a harmless result",
	audit.RetryFailed:       "the retry failed for another reason",
}

var earlyStops = map[string]string{
	"empty":        "the turn was empty",
	"announced":    "it announced a step and stopped",
	"repetition":   "its text kept repeating",
	"call_as_text": "it printed a call as text",
}

// Describe puts an event into words. It masks secrets, which older releases stored.
func Describe(e journal.Entry, noText bool) Event {
	e.Event = e.WithText(!noText)
	described := Event{Event: e.Event, Summary: summary(&e.Event), Redacted: e.Redacted}
	switch {
	case e.Text == "":
	case e.Kind == audit.Sent:
		described.TextIs = "sent"
	case e.Tool != "":
		described.TextIs = "call"
	case e.Kind == audit.FindingMade:
		described.TextIs = "evidence"
	case e.Kind == audit.FinalNudgeResult:
		described.TextIs = "dropped"
	default:
		described.TextIs = "model text"
	}
	return described
}

// summary puts an event in a sentence or two. It never quotes model text.
func summary(e *audit.Event) string { return strings.TrimSpace(happened(e) + " " + e.Message) }

func happened(e *audit.Event) string {
	did := func(enforced, shadow string) string {
		if e.InShadow() {
			return shadow
		}
		return enforced
	}
	switch e.Kind {
	case audit.GuardBlock:
		s := fmt.Sprintf("The provider blocked the request (%s, status %d).", e.Signature, e.Status)
		s += blockOutcomes[e.Outcome]
		if e.Outcome == audit.Recoverable {
			s += did("", " Would have tried to recover, with "+plural(e.Count, "result")+" to choose from.")
		}
		return s
	case audit.SetAside:
		return did("Set aside ", "Would have set aside ") + results(e) + "."
	case audit.Recovered:
		return fmt.Sprintf("The retry got through at step %d.", e.Step)
	case audit.GaveUp:
		return "Recovery gave up: " + why(e)
	case audit.ThinkingStripped:
		return "The provider rejected the history's signed thinking, so it was stripped for a retry."
	case audit.FinalNudge:
		return did("Nudged the model ", "Would have nudged the model ") + nudgeAim(e)
	case audit.FinalNudgeResult:
		return cmp.Or(roundOutcomes[e.Outcome], "The nudge round ended: "+string(e.Outcome)+".")
	case audit.FindingMade:
		return finding(e)
	case audit.AnswerWithheld:
		return did("Withheld the answer.", "Would have withheld the answer.")
	case audit.ProbeUnknown:
		return "A probe was neither blocked nor answered, so it cleared nothing."
	case audit.Repaired:
		return did("Repaired ", "Would have repaired ") + "a history that the provider refused: " + e.Defect + "."
	case audit.RepairFailed:
		return fmt.Sprintf("Tried to repair a history that the provider refused (%s), and the retry failed.", e.Defect)
	case audit.ReplyMended:
		return did("Stepped in on ", "Would have stepped in on ") + "a reply with a defect: " + e.Defect + "."
	case audit.CallPending:
		return did("Asked ", "Would have asked ") + "an operator about " + gated(e)
	case audit.CallDenied:
		if e.By != "" {
			return decider(e) + " denied " + gated(e)
		}
		return did("Denied ", "Would have denied ") + gated(e)
	case audit.CallAsked:
		return did("Asked ", "Would have asked ") + "the user about " + gated(e)
	case audit.CallApproved:
		return decider(e) + " approved " + gated(e)
	case audit.Sent:
		return got(e)
	case audit.Forgotten:
		return "An operator erased what was stored."
	case audit.Unguarded:
		return "Went through unguarded: " + why(e)
	}
	return string(e.Kind)
}

func why(e *audit.Event) string {
	s := cmp.Or(reasons[e.Reason], string(e.Reason))
	if e.Detail != "" {
		s += " (" + e.Detail + ")"
	}
	return s + "."
}

func results(e *audit.Event) string {
	var names []string
	for _, r := range e.Results {
		names = append(names, fmt.Sprintf("%s (%s)", call(r.Tool, r.CallID), plural(r.Bytes, "byte")))
	}
	if len(names) == 0 {
		return "the model's copies of what was set aside before"
	}
	return plural(len(names), "result") + ": " + strings.Join(names, ", ")
}

func nudgeAim(e *audit.Event) string {
	switch {
	case e.Stop != "":
		return "to go on: " + cmp.Or(earlyStops[e.Stop], e.Stop) + "."
	case len(e.Files) > 0:
		return "to deliver " + strings.Join(e.Files, ", ") + "."
	case e.Count > 0:
		return "to deliver " + plural(e.Count, "file") + "."
	}
	if e.Guard != "claims" {
		return "for " + cmp.Or(e.Rule, e.Guard) + "."
	}
	return "to back up its claims."
}

func decider(e *audit.Event) string {
	if e.Approval == "" && cmp.Or(e.By, audit.ByUser) == audit.ByUser {
		return "The user"
	}
	return strings.TrimSpace("Operator " + e.By)
}

func gated(e *audit.Event) string { return fmt.Sprintf("a call to %s (%s).", e.Tool, e.Rule) }

func finding(e *audit.Event) string {
	f := e.Finding
	if f == nil {
		return "Finding: " + cmp.Or(e.Rule, e.Guard) + "."
	}
	kind := "Finding"
	if f.Blocking {
		kind = "Blocking finding"
	}
	if e.Again {
		return fmt.Sprintf("After the nudge, the finding still stands: %s (%s).", f.Category, f.Source)
	}
	return fmt.Sprintf("%s of %s severity: %s (%s).", kind, f.Severity, f.Category, f.Source)
}

func call(tool, id string) string { return strings.TrimSpace(tool + " " + id) }

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
