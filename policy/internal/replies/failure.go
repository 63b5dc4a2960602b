package replies

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

const (
	stopRepeating = "Your last reply repeated the same words over and over, and was stopped. " +
		"Do not write them again. Take the next step, or give your answer."
	// wasStopped keeps an interrupted reply from passing for a finished one, should nothing follow it.
	wasStopped = "[This reply kept repeating itself, and was stopped.]"
)

var (
	tokenLimit   = regexp.MustCompile(`(?i)^(?:(?:model_)?length|max_(?:output_)?tokens)$`)
	endedForCall = regexp.MustCompile(`^(?:tool_(?:calls?|use)|function_call)$`)
	lastStop     = regexp.MustCompile("[.!?。！？`>}\\]][\"'”*)\\s]*$")
)

func outOfTokens(reply *guard.Reply) bool {
	return reply.Failure == nil && reply.Fault == 0 && tokenLimit.MatchString(reply.Reason)
}

// failure returns the defect of a reply that is of no use as a whole, and what the audit log says of it.
func (g *Guard) failure(r *guard.Request, reply *guard.Reply) (Defect, string) {
	switch fault := reply.Fault; {
	case fault == transcript.Stalled:
		return Stalled, "The stream went too long without an event."
	case fault == transcript.Repeating, outOfTokens(reply) && g.endsInRepeats(r, reply):
		return Repetition, "The model wrote one thing over and over."
	case fault == transcript.Dropped, fault == transcript.Unended && !looksWhole(reply):
		return Cut, "The stream stopped before the reply's end."
	case fault != 0:
	case reply.Failure != nil:
		return g.refusal(reply)
	case reply.Ending == transcript.Unfinished && (reply.Reason == "error" || matchesAny(g.BadSamples, reply.Reason)):
		return FailedGeneration, "The provider ended the reply as faulty."
	case lostCall(r, reply):
		return FailedGeneration, "The reply ended for a call, and holds none."
	}
	return "", ""
}

// lostCall reports whether the server has dropped a call that it could not parse.
// Some servers end a sound answer in the same way, so one with text passes unless a call was demanded.
func lostCall(r *guard.Request, reply *guard.Reply) bool {
	return reply.Ending == transcript.Unfinished && len(reply.Calls) == 0 && endedForCall.MatchString(reply.Reason) &&
		(transcript.Blank(reply.Text) && !reply.Media || r.MustCall && !reply.Begun)
}

// looksWhole reports whether a reply may only lack its finish reason, which some servers never send.
func looksWhole(reply *guard.Reply) bool {
	if len(reply.Calls) == 0 {
		const ending = 32
		return lastStop.MatchString(reply.Text[max(0, len(reply.Text)-ending):])
	}
	return !slices.ContainsFunc(reply.Calls, func(call transcript.Call) bool {
		return !call.Written && !call.FreeText && !rawjson.Lenient(arguments(&call)).IsObject()
	})
}

// refusal is failure for an error of upstream's. It reads the error's own words, and not the sample that it may quote.
func (g *Guard) refusal(reply *guard.Reply) (Defect, string) {
	failure := reply.Failure
	words := failure.Codes()
	for _, message := range gjson.GetMany(failure.Body, "error", "error.message", "response.error.message", "message") {
		words = append(words, message.Str)
	}
	switch said := strings.Join(words, "\n"); {
	case failure.Block.Action != "":
	case matchesAny(g.BadSamples, said):
		return FailedGeneration, "The provider could not read what its model wrote."
	// Once the stream has begun, upstream's own error tells the runtime more than another would.
	case failure.Status == http.StatusOK && !reply.Begun && !failure.Invalid() && matchesAny(g.Outages, said):
		return Cut, "The provider failed after it had taken the request."
	}
	return "", ""
}

// askAnew decides on a reply of which nothing can be used.
func (g *Guard) askAnew(r *guard.Request, reply *guard.Reply, defect Defect, message string) guard.Decision {
	d := guard.Decision{Events: []audit.Event{mended(defect, "", message)}, Action: audit.ActionMended}
	interrupted := reply.Fault == transcript.Repeating && reply.Ending == transcript.Stopped
	// A stall takes so long to show that a third is not worth the wait.
	spent := reply.Retries >= maxRetries || defect == Stalled && reply.Retries > 0
	switch {
	case !g.minds(defect):
		return guard.Decision{}
	case interrupted && r.MayNudge && !r.Fixed():
		// The user has seen the text, so the model goes on in the same reply.
		d.Append = wasStopped
		d.Nudge = &guard.Nudge{
			Text: stopRepeating, Resume: true, Event: audit.Event{Kind: audit.FinalNudge, Stop: string(Repetition)},
		}
	case interrupted, len(reply.Hosted) == 0 && (reply.Begun || !spent): // hosted tools would run a second time
		d.Resend = true
	case reply.Fault != transcript.Stalled && reply.Fault != transcript.Repeating:
		return guard.Decision{} // it passes as it came, where those two have been given an error for an end
	}
	return d
}
