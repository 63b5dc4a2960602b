package finish

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/screen"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// None of these tells the model to repeat a call, or to go past a point where it should ask.
var nudges = map[Kind]string{
	Empty: "Your last reply was empty. If the work is not finished, carry on from where you are. " +
		"If it is, give your answer now.",
	Announced: "Your last reply said what you would do next, and then ended, so that step has not been taken. " +
		"Carry on now. If the work is finished, or you need something from the user first, say so.",
	CallAsText: "Your last reply held a tool call written out as text, so the tool did not run. " +
		"If you meant to call it, make a real tool call now. If not, give your answer.",
}

// Needs implements guard.Judge.
func (c *Config) Needs(r *guard.Request) guard.Need {
	switch {
	case !c.applies(r):
		return 0
	case c.Mode == guard.Shadow:
		return guard.MayAudit
	}
	return guard.MayNudge
}

// applies leaves out a reply that only continues text that the runtime began.
func (c *Config) applies(r *guard.Request) bool {
	return c.Mode != guard.Off && r.MayNudge && r.AfterModel() < len(r.Turns)
}

// Judge implements guard.Judge.
func (c *Config) Judge(_ context.Context, r *guard.Request, reply *guard.Reply) guard.Decision {
	if reply.Kind != guard.Answer || reply.Round != nil || !c.applies(r) {
		return guard.Decision{}
	}
	kind := c.kindOf(r, reply)
	if !slices.Contains(c.Kinds, kind) {
		return guard.Decision{}
	}
	event := audit.Event{Kind: audit.FinalNudge, Stop: string(kind)}
	// Some servers fail to parse a call only when they stream, and would print it again.
	nudge := guard.Nudge{Text: nudges[kind], Resume: true, Unstreamed: kind == CallAsText, Event: event}
	return guard.Decision{Nudge: &nudge}
}

func (c *Config) kindOf(r *guard.Request, reply *guard.Reply) Kind {
	switch text := withoutThinking(reply.Text); {
	case text == "":
		if !reply.Media && !c.maySayNothing(r) {
			return Empty
		}
	case r.Fixed() || len(r.Tools) == 0:
	case printsCall(r, text) && !c.wantsWords(r):
		return CallAsText
	case c.announces(text) && !c.wantsWords(r) && !waitsForJob(r):
		return Announced
	}
	return ""
}

func (c *Config) wantsWords(r *guard.Request) bool { return matchesAny(c.WordsOnly, lastSaid(r)) }

// invitesSilence reports whether the user, or the prompt of a request with no tools, allows an empty answer.
// An agent's long prompt speaks of silence for other occasions.
func (c *Config) invitesSilence(r *guard.Request) bool {
	for i := 0; len(r.Tools) == 0 && i < len(r.Turns) && r.Turns[i].Role == transcript.System; i++ {
		if matchesAny(c.Silence, r.Turns[i].Text.String()) {
			return true
		}
	}
	return matchesAny(c.Silence, lastSaid(r))
}

// withoutThinking cuts the reasoning that some servers leave at the start of the text.
func withoutThinking(text string) string {
	text = strings.TrimSpace(text)
	for _, tag := range [...]string{"think>", "thinking>"} {
		if strings.HasPrefix(text, "<"+tag) {
			_, text, _ = strings.Cut(text, "</"+tag)
		}
	}
	return strings.TrimSpace(text)
}

// maySayNothing reports whether the user has been answered in another way, or is owed no answer.
func (c *Config) maySayNothing(r *guard.Request) bool {
	if !r.Addressed || c.invitesSilence(r) {
		return true
	}
	last := r.AfterModel() - 1
	if last < r.Start {
		return false
	}
	turn := &r.Turns[last]
	if len(turn.Calls) == 0 {
		// The run had its answer, and only a reminder has come since.
		return !transcript.Blank(turn.Text.String())
	}
	for i := range turn.Calls {
		for _, a := range r.Actions.Of(&turn.Calls[i]) {
			if a.In(c.AnswerTools) && a.Outcome() != tools.Failed {
				return true
			}
		}
	}
	return false
}

// waitsForJob reports whether the run has left a job going, whose end will wake the model.
func waitsForJob(r *guard.Request) bool {
	var last *tools.Action
	for a := range r.Actions.Run() {
		last = a
	}
	return last != nil && (last.Outcome() == tools.Running || launchedAgent(r))
}

var worksAlone = regexp.MustCompile(`(?i)\b(?:working|running) in the background|you will be notified`)

// launchedAgent reports whether the newest results say that work goes on, which for a subagent is no job's outcome.
func launchedAgent(r *guard.Request) bool {
	for result := range r.Results(r.AfterModel()) {
		if text := result.Content.Raw(); worksAlone.MatchString(text[:min(len(text), ending)]) {
			return true
		}
	}
	return false
}

// lastSaid returns the end of the user's last message.
func lastSaid(r *guard.Request) string {
	if r.Start == 0 {
		return ""
	}
	const most = 2000
	return tail(r.Said(&r.Turns[r.Start-1]), most)
}

// tail returns the last n bytes of text, with its apostrophes made plain.
func tail(text string, n int) string {
	return strings.ReplaceAll(text[max(0, len(text)-n):], "’", "'")
}

func matchesAny(patterns []*regexp.Regexp, text string) bool {
	return screen.New(text).Matches(patterns...)
}
