package conversation

import (
	"strings"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Recent remembers digests of this process's latest replies, which show what a later request does not: that a
// pipeline has passed an answer on, or that a run's calls were pruned. A clean reply writes nothing to the store.
type Recent struct{ seen Filled }

// longestAnswer bounds what is hashed.
const longestAnswer = 16 << 10

func (c *Conversation) recentKey(parts ...string) fact.Key {
	return fact.Key{Tenant: c.ID.caller.Tenant(), Conversation: fact.Digest(parts...)}
}

// NoteAnswer remembers an answer that is going out.
func (m *Recent) NoteAnswer(c *Conversation, text string) {
	if text = strings.TrimSpace(text); text != "" && len(text) <= longestAnswer {
		m.seen.add(c.recentKey(text))
	}
}

// Relayed reports whether the user's last turn is such an answer, alone or after a few lines of the app's.
func (m *Recent) Relayed(c *Conversation, r *transcript.Run) bool {
	const maxLines = 8
	text, handed := handedOver(r)
	for i := 0; handed && i < maxLines && len(text) <= longestAnswer; i++ {
		if m.seen.has(func() fact.Key { return c.recentKey(text) }) {
			return true
		}
		end := strings.IndexAny(text, ":\n")
		text, handed = strings.TrimSpace(text[end+1:]), end >= 0
	}
	return false
}

// NoteCalls remembers the first of the calls that are going out, unless they are the first of their run.
func (m *Recent) NoteCalls(c *Conversation, r *transcript.Run, calls []transcript.Call) {
	if firstCall(r) != nil && len(calls) > 0 && calls[0].ID != "" {
		m.seen.add(c.callKey(r, &calls[0]))
	}
}

// Pruned reports whether the run's first call in sight is known to have had others before it.
func (m *Recent) Pruned(c *Conversation, r *transcript.Run) bool {
	call := firstCall(r)
	return call != nil && m.seen.has(func() fact.Key { return c.callKey(r, call) })
}

// callKey takes in the user's words, since counted ids recur in other runs.
func (c *Conversation) callKey(r *transcript.Run, call *transcript.Call) fact.Key {
	const enough = 256
	var words string
	if r.Start > 0 {
		words = r.Turns[r.Start-1].Text.Raw()
	}
	return c.recentKey(call.ID, call.Tool, words[:min(len(words), enough)])
}

func firstCall(r *transcript.Run) *transcript.Call {
	for call := range r.Calls() {
		return call
	}
	return nil
}
