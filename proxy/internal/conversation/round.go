package conversation

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Round is what has followed from a run's nudge.
type Round struct {
	// Held has the text that stood beside its first call, or else the answer that was stored.
	fact.Held
	// Repeats is set if the round's last message must be that answer. If not, the run simply goes on.
	Repeats bool
	// Anchor names its fact. It is "" if that is lost.
	Anchor string
	// First is the index of the earliest of its turns that the request shows.
	First int
	// Steps counts its upstream calls so far, and Texts are what the model wrote in them.
	Steps int
	Texts []string
}

// Round returns the round of r's run, or nil if that has had no nudge.
func (h *Hidden) Round(r *guard.Request) (round *Round) {
	for i := r.Start; i < len(r.Turns); i++ {
		turn := &r.Turns[i]
		var step *fact.Fact
		if at := slices.IndexFunc(h.places, func(p fact.Place) bool { return p.Turn == i }); at >= 0 {
			step = h.places[at].Fact
		}
		if round == nil {
			round = h.roundAt(r, i, step)
		}
		switch {
		case round == nil:
		case step != nil:
			round.Steps, round.Texts = max(round.Steps, step.Hidden.Step)+1, append(round.Texts, step.Hidden.Text)
		case turn.Role == transcript.Assistant:
			round.Steps++
		}
	}
	return round
}

// roundAt returns the round that shows first at turn i, whose fact is step if it has one; or nil.
// Each of a round's marks can fail without the others.
func (h *Hidden) roundAt(r *guard.Request, i int, step *fact.Fact) *Round {
	var opener *fact.Fact
	if step != nil {
		opener = h.memory.Hiding(step.Round())
	}
	by, marked := h.memory.IsAnswer(r.Run, i)
	marked = marked || slices.Contains(h.marked, i)
	if opener == nil && !marked && (step == nil || !step.Hidden.Nudged) && !slices.Contains(h.strays, i) {
		return nil
	}
	round := &Round{Held: fact.Held{Guard: by, Shown: true}, Repeats: marked, First: i}
	if opener != nil && opener.Held != nil {
		round.Held, round.Repeats, round.Anchor = *opener.Held, true, opener.Anchor
	}
	// The stored answer is the same words with their own white space and citations, unless the runtime has edited them.
	if beside := fact.TextBeside(r.Transcript, i); round.Shown && !transcript.Blank(beside) &&
		(round.Answer == "" || !strings.HasSuffix(fact.Squeeze(beside), fact.Squeeze(round.Answer))) {
		round.Answer, round.Body = beside, ""
	}
	return round
}

// Ended notes that an answer which the runtime had not had has gone out.
func (h *Hidden) Ended(round *Round) {
	if !round.Shown {
		h.store.add(h.home(round.Anchor), fact.Fact{Kind: fact.RoundEnded, Anchor: round.Anchor})
	}
}
