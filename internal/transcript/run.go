package transcript

import (
	"iter"
	"regexp"
)

// Habits is what a policy knows about how its runtime writes a history.
type Habits struct {
	// Reminders match text that the runtime adds to user turns by itself.
	Reminders []*regexp.Regexp `yaml:"reminders"`
	// Summaries match text that the runtime leaves in place of history it has dropped.
	Summaries []*regexp.Regexp `yaml:"summaries"`
}

// Run is the part of a transcript since the user last spoke.
type Run struct {
	*Transcript
	// Start is the index of the run's first turn: the one after the user's.
	Start int
	// Side is set for a request of the runtime's own, such as a summary or a title.
	Side bool
	// Relayed reports whether the user's last message is known to hold a model's answer, as in a pipeline.
	// Pruned reports whether the runtime is known to have dropped the run's first calls.
	Relayed, Pruned func() bool

	habits Habits
}

// Run finds the current run.
func (t *Transcript) Run(habits Habits) *Run {
	r := &Run{Transcript: t, Start: len(t.Turns), habits: habits, Relayed: never, Pruned: never}
	for r.Start > 0 && !r.UserSpoke(&t.Turns[r.Start-1]) {
		r.Start--
	}
	return r
}

func never() bool { return false }

// UserSpoke reports whether turn is the user's own, and not only results or reminders.
func (r *Run) UserSpoke(turn *Turn) bool {
	if turn.Role != User {
		return false
	}
	text := turn.Text.String()
	if Blank(text) {
		return len(turn.Results) == 0
	}
	return len(turn.Attachments) > 0 || Without(text, r.habits.Reminders) != ""
}

// Said returns a user turn's text, without what the runtime added to it.
func (r *Run) Said(turn *Turn) string { return Without(turn.Text.String(), r.habits.Reminders) }

// Calls yields the run's calls, oldest first.
func (r *Run) Calls() iter.Seq[*Call] { return calls(r.Turns[r.Start:]) }

// EarlierCalls yields the calls of the runs before this one, oldest first.
func (r *Run) EarlierCalls() iter.Seq[*Call] { return calls(r.Turns[:r.Start]) }

func calls(turns []Turn) iter.Seq[*Call] {
	return func(yield func(*Call) bool) {
		for i := range turns {
			for j := range turns[i].Calls {
				if !yield(&turns[i].Calls[j]) {
					return
				}
			}
		}
	}
}

// OutOfSight reports whether work may have been done that the history does not show.
func (r *Run) OutOfSight() bool {
	if r.Partial || len(r.habits.Summaries) == 0 {
		return r.Partial
	}
	for i := range r.Turns {
		if r.IsSummary(&r.Turns[i]) {
			return true
		}
	}
	return false
}

// GoesOn reports whether the run goes on from work of which it shows at most an account: an earlier stage's, or its
// own before it was trimmed.
func (r *Run) GoesOn() bool {
	if len(r.Turns) == 0 {
		return false
	}
	last := &r.Turns[len(r.Turns)-1]
	if last.Role == Assistant && r.Start == len(r.Turns)-1 && len(last.Calls) == 0 && !Blank(last.Text.String()) {
		return true
	}
	for i := 0; i < len(r.Turns) && r.Turns[i].Role != User; i++ {
		if len(r.Turns[i].Calls) > 0 {
			return true // a window has cut off the user's message
		}
	}
	return r.Relayed() || r.Pruned()
}

// IsSummary reports whether turn holds the runtime's summary of history that it has dropped.
func (r *Run) IsSummary(turn *Turn) bool {
	return turn.Role != Tool && turn.Text.opensWith(r.habits.Summaries...)
}
