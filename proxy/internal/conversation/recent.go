package conversation

import (
	"strings"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Recent remembers digests of the latest replies, which show what a later request does not: that a pipeline
// has passed an answer on, or that a run's calls were pruned. Sharing them among replicas costs a write for
// each reply, so that is done only for runtimes that do such things, and guards that enforce.
type Recent struct{ known }

// longestAnswer bounds what is hashed.
const longestAnswer = 16 << 10

func (m Recent) name(parts ...string) string {
	return "recent-" + fact.Digest(parts...) + ":" + m.id.caller.Tenant()
}

func (m Recent) sharesCalls() bool {
	return m.id.guards.Pipelines && m.id.guards.ModeOf("claims") == guard.Enforce
}

func (m Recent) sharesAnswers() bool {
	return m.sharesCalls() || m.id.guards.Pipelines && m.id.guards.GatesCalls()
}

// NoteAnswer remembers an answer that is going out.
func (m Recent) NoteAnswer(text string) {
	if text = strings.TrimSpace(text); text != "" && len(text) <= longestAnswer {
		m.store.Main.Note(m.name(text), m.sharesAnswers())
	}
}

// Relayed reports whether the user's last turn is such an answer, alone or after a few lines of the app's.
func (m Recent) Relayed(r *transcript.Run) bool {
	const maxLines = 8
	var names []string
	for text, handed := handedOver(r); handed && len(names) < maxLines && len(text) <= longestAnswer; {
		names = append(names, m.name(text))
		end := strings.IndexAny(text, ":\n")
		text, handed = strings.TrimSpace(text[end+1:]), end >= 0
	}
	return m.store.noted(names, m.sharesAnswers())
}

// NoteCalls remembers the first of the calls that are going out, unless they are the first of their run.
func (m Recent) NoteCalls(r *transcript.Run, calls []transcript.Call) {
	if firstCall(r) != nil && len(calls) > 0 && calls[0].ID != "" {
		m.store.Main.Note(m.callName(r, &calls[0]), m.sharesCalls())
	}
}

// Pruned reports whether the run's first call in sight is known to have had others before it.
func (m Recent) Pruned(r *transcript.Run) bool {
	call := firstCall(r)
	return call != nil && m.store.noted([]string{m.callName(r, call)}, m.sharesCalls())
}

// callName takes in the user's words, since counted ids recur in other runs.
func (m Recent) callName(r *transcript.Run, call *transcript.Call) string {
	const enough = 256
	var words string
	if r.Start > 0 {
		words = r.Turns[r.Start-1].Text.Raw()
	}
	return m.name(call.ID, call.Tool, words[:min(len(words), enough)])
}

func firstCall(r *transcript.Run) *transcript.Call {
	for call := range r.Calls() {
		return call
	}
	return nil
}
