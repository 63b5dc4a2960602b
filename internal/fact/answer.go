package fact

import (
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

// This file tells an answer that stands beside calls from the words that models often put there.
// Its marks hold no text, so a wrong match can only repeat the caller's own.

// TextBeside returns the text that came with the calls of turn i. Some runtimes make it a turn of its own.
func TextBeside(t *transcript.Transcript, i int) string {
	turn := &t.Turns[i]
	if turn.Role != transcript.Assistant {
		return ""
	}
	text := turn.Text.Written()
	if i > 0 && transcript.Blank(text) && t.Turns[i-1].Role == transcript.Assistant && len(t.Turns[i-1].Calls) == 0 {
		return t.Turns[i-1].Text.Written()
	}
	return text
}

// Answer returns the fact that text, beside a call to tool in the turn after r's last, is an answer.
func Answer(r *transcript.Run, text, tool, guard string) Fact {
	return Fact{Kind: Answered, Anchor: answerAnchor(r, len(r.Turns), text, tool), Tool: tool, Text: guard}
}

// answerAnchor needs nothing of the history but the user's last words. It counts equal turns before this one,
// since a model that has seen a round often writes the same turn by itself in the next run.
func answerAnchor(r *transcript.Run, end int, text, tool string) string {
	text, said, equal := Squeeze(text), "", 0
	if r.Start > 0 {
		said = strings.TrimSpace(r.Said(&r.Turns[r.Start-1]))
	}
	for i := range end {
		if call := r.Turns[i].FirstCall(); call != nil && call.Tool == tool && Squeeze(TextBeside(r.Transcript, i)) == text {
			equal++
		}
	}
	return Digest(said, text, tool, strconv.Itoa(equal))
}

// IsAnswer reports whether a fact marks the text beside the calls of turn i as an answer,
// and which guard asked for its round.
func (m *Memory) IsAnswer(r *transcript.Run, i int) (guard string, marked bool) {
	if call := r.Turns[i].FirstCall(); call != nil && len(m.facts[Answered]) > 0 {
		if f := m.Find(Answered, answerAnchor(r, i, TextBeside(r.Transcript, i), call.Tool)); f != nil {
			return f.Text, true
		}
	}
	return "", false
}

// Squeeze takes out all white space, since runtimes trim text, and join its parts in different ways.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
