package protocol

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// readHistory gives the model's turns the calls that their text has, and makes results of the turns that answer those.
func (f *Form) readHistory(t *transcript.Transcript) {
	// open are the calls of the turn before. Answered is set if that turn has ended its run.
	var open []transcript.Call
	answered := false
	given := t.Turns
	t.Turns = make([]transcript.Turn, 0, len(given))
	for i, turn := range given {
		switch {
		case turn.Role == transcript.Assistant && len(turn.Calls) == 0:
			t.Partial = t.Partial || len(open) > 0 // its runtime keeps results elsewhere
			if open, answered = nil, false; f.addInline(t, turn, given[i+1:]) {
				continue
			}
			answered = f.readModel(&turn)
			open = turn.Calls
		case turn.Role != transcript.User:
			open, answered = nil, false
		case len(open) > 0 || answered:
			f.readUser(&turn, open, answered)
			open, answered = nil, false
		case i == len(given)-1 && strings.Contains(turn.Text.Raw(), "Observation:"):
			t.Partial = true // the whole run may be in this one message
		}
		t.Turns = append(t.Turns, turn)
	}
	for i := range t.Turns {
		for j := range t.Turns[i].Results {
			t.Turns[i].Results[j].Turn = i
		}
	}
}

// readModel reports whether the turn calls an output tool.
func (f *Form) readModel(turn *transcript.Turn) (answered bool) {
	script := f.Parse(turn.Text.Written())
	if answer, ok := f.AnswerIn(script.Calls); ok {
		turn.Text = transcript.Plain(answer.Text)
		return true
	}
	if len(script.Calls) > 0 {
		turn.Text, turn.Calls = transcript.Plain(script.Words), script.Calls
	}
	return slices.ContainsFunc(script.Calls, func(call transcript.Call) bool { return f.isOutput(call.Tool) })
}

// readUser splits a turn into the result of calls, and the user's own words. Those are believed only
// after an answer: in any other result, a page could have written them.
func (f *Form) readUser(turn *transcript.Turn, calls []transcript.Call, answered bool) {
	text := turn.Text.String()
	lead := f.text.Result.FindString(text)
	if lead == "" {
		return
	}
	var said string
	content := text[len(lead):]
	if answered && f.text.User != nil {
		if at := f.text.User.FindStringSubmatchIndex(content); at != nil {
			said = content[at[2]:at[3]]
		}
	}
	holders := slices.Collect(turn.Text.Strings())
	if turn.Text = transcript.Plain(said); len(calls) == 0 {
		return
	}
	turn.Results = []transcript.Result{{
		Tool: calls[len(calls)-1].Tool, Content: transcript.Plain(content), IsError: isError(lead),
		Call: &calls[len(calls)-1], Source: turn.Source[0],
		Written: &transcript.Written{Text: text, Strings: holders, From: len(lead), To: len(text)},
	}}
	if said != "" {
		turn.Results[0].Source = rawjson.Value{} // so that no edit takes the user's words with it
	}
	for i := range calls {
		calls[i].Result = &turn.Results[0]
	}
}

func isError(lead string) bool { return strings.Contains(lead, "Error") }
