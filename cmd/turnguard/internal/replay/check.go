package replay

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// observed is what came back for one request.
type observed struct {
	recording.Reply
	actions []string
	// guarded is set if a guard has acted in the conversation.
	guarded bool
	// slow is set if the reply took long enough for a held stream to need keep-alives.
	slow bool
}

// check returns why got is not a right response to e, or "". It adds to
// got.actions what a stream shows too late for the header.
func check(e *recording.Exchange, got *observed) string {
	served := e.FirstReply()
	switch {
	case identical(&got.Reply, served) && !slices.Contains(got.actions, audit.ActionRestored):
		return ""
	case identical(&got.Reply, e.Received()):
		if len(got.actions) == 0 && isStream(&got.Reply) {
			got.actions = e.Actions
		}
		return ""
	case served.Cut:
		// The upstream failed, and the proxy may say so in its own way.
		if got.Cut || got.Status == served.Status || got.Status >= http.StatusInternalServerError {
			return ""
		}
	case got.Cut:
		return "the reply was cut off"
	}
	acted := len(got.actions) > 0 || got.guarded || len(e.Actions) > 0
	passedOn := func(c recording.Call) bool { return identical(&got.Reply, &c.Reply) }
	if acted && len(e.Calls) > 1 && slices.ContainsFunc(e.Calls[1:], passedOn) {
		return ""
	}
	if got.Status != served.Status && (!acted || got.Status != http.StatusOK) {
		return fmt.Sprintf("status %d in place of %d", got.Status, served.Status)
	}
	return checkContent(e, got)
}

// checkContent judges a reply whose bytes no recorded reply has.
func checkContent(e *recording.Exchange, got *observed) string {
	reply, whole := readReply(e, &got.Reply)
	if !whole {
		return "the reply is malformed"
	}
	served, _ := readReply(e, e.FirstReply())
	received, _ := readReply(e, e.Received())
	// After these the answer's text is the policy's to word.
	reworded := slices.Contains(got.actions, audit.ActionFlagged) || slices.Contains(got.actions, audit.ActionBlocked)
	extended := served.Ending == transcript.Stopped && len(reply.Text) > len(served.Text) &&
		strings.HasPrefix(reply.Text, served.Text)
	if extended && len(got.actions) == 0 && isStream(&got.Reply) {
		got.actions, reworded = append(got.actions, audit.ActionFlagged), true
	}
	switch {
	case reworded, e.Response != nil && alike(reply, received):
		return ""
	case slices.Contains(e.Actions, audit.ActionNudged) && reply.Text == served.Text && sameCalls(reply, received):
		// Older releases kept the answer back, and recorded the round's calls alone.
		got.actions = e.Actions
		return ""
	case len(got.actions) > 0 && slices.Equal(got.actions, e.Actions):
		return "the guards acted as recorded, but the reply differs"
	case len(got.actions) > 0, got.slow && isStream(&got.Reply) && alike(reply, served):
		return ""
	case got.guarded && len(reply.Calls) > 0 && sameCalls(reply, served):
		return "" // a step of a nudge round, whose text is dropped
	}
	return "the reply was changed, though no guard acted"
}

func identical(a, b *recording.Reply) bool {
	return a.Status == b.Status && a.Cut == b.Cut && bytes.Equal(a.Body, b.Body)
}

// alike ignores what a proxy makes afresh, such as ids.
func alike(a, b transcript.Reply) bool { return a.Text == b.Text && sameCalls(a, b) }

func sameCalls(a, b transcript.Reply) bool {
	return a.Ending == b.Ending && slices.EqualFunc(a.Calls, b.Calls, func(x, y transcript.Call) bool {
		return x.Tool == y.Tool && x.Arguments.String() == y.Arguments.String()
	})
}

func isStream(r *recording.Reply) bool {
	return strings.HasPrefix(contentType(r), "text/event-stream") || isFramed(r) || isArray(r)
}

func contentType(r *recording.Reply) string { return strings.ToLower(r.Header["content-type"]) }

// isFramed reports whether r is a stream that only its dialect can split: Bedrock's frames, or Ollama's lines.
func isFramed(r *recording.Reply) bool {
	return strings.HasPrefix(contentType(r), "application/vnd.amazon.eventstream") ||
		strings.HasPrefix(contentType(r), "application/x-ndjson")
}

func isArray(r *recording.Reply) bool { return bytes.HasPrefix(bytes.TrimSpace(r.Body), []byte("[")) }

// readReply reads r in e's dialect, streamed or not, and reports whether it is a whole reply.
func readReply(e *recording.Exchange, r *recording.Reply) (transcript.Reply, bool) {
	d := dialectOf(e)
	if d == nil {
		return transcript.Reply{}, false
	}
	if !isStream(r) {
		body := rawjson.Lenient(string(r.Body))
		return d.Reply(body), body.IsObject()
	}
	stream := d.NewStream()
	var events dialect.Frames = sse.NewReader(bytes.NewReader(r.Body), len(r.Body), isArray(r))
	if isFramed(r) {
		events = d.Split(new(dialect.Request), contentType(r), bytes.NewReader(r.Body), len(r.Body))
	}
	if events == nil {
		return transcript.Reply{}, false
	}
	for event, err := events.Next(); err == nil; event, err = events.Next() {
		stream.Add(event, rawjson.Lenient(event.Data))
	}
	reply := d.Reply(rawjson.Lenient(stream.Body()))
	// Gemini's streams have no last event but the one that ends the reply.
	return reply, stream.Done() || reply.Ending != transcript.Unfinished
}
