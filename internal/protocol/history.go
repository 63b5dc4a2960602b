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
	for i := range t.Turns {
		switch turn := &t.Turns[i]; {
		case turn.Role == transcript.Assistant && len(turn.Calls) == 0:
			t.Partial = t.Partial || len(open) > 0 // its runtime keeps results elsewhere
			if open, answered = nil, false; !f.readInline(t, i) {
				answered = f.readModel(turn)
				open = turn.Calls
			}
		case turn.Role != transcript.User:
			open, answered = nil, false
		case len(open) > 0 || answered:
			f.readUser(turn, i, open, answered)
			open, answered = nil, false
		case i == len(t.Turns)-1 && strings.Contains(turn.Text.Raw(), "Observation:"):
			t.Partial = true // the whole run may be in this one message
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

// readInline reads a turn of the model's to which the runtime has appended the result, and reports whether i is one.
// Some runtimes keep a finished run in one such turn. That reads as its answer, beside one long result.
func (f *Form) readInline(t *transcript.Transcript, i int) bool {
	if f.text.Inline == nil {
		return false
	}
	turn := &t.Turns[i]
	text := turn.Text.Written()
	at := f.text.Inline.FindStringIndex(text)
	if at == nil {
		return false
	}
	script := f.Parse(text[:at[0]])
	// A model may make up a result, and then the real one follows in a turn of its own.
	if len(script.Calls) == 0 || i+1 < len(t.Turns) && f.text.Result.MatchString(t.Turns[i+1].Text.String()) {
		return false
	}
	content, call := text[at[1]:], &script.Calls[len(script.Calls)-1]
	turn.Results = []transcript.Result{{
		Tool: call.Tool, Content: transcript.Plain(content), Turn: i, Call: call, Source: turn.Source[0],
		Written: &transcript.Written{Lead: text[:at[1]], Strings: slices.Collect(turn.Text.Strings())},
	}}
	call.Result = &turn.Results[0]
	turn.Text, turn.Calls = transcript.Plain(script.Words), script.Calls
	if answer, ended := f.closingAnswer(content); ended {
		turn.Text, turn.Calls, t.Partial = transcript.Plain(answer), nil, true
	}
	return true
}

// closingAnswer finds the answer in the last step of a text that holds several.
func (f *Form) closingAnswer(text string) (answer string, found bool) {
	if f.text.Lead == nil || f.text.Answer == nil {
		return "", false
	}
	step, at := "", 0
	for line := range strings.Lines(text) {
		if f.text.Lead.MatchString(line) {
			step = text[at:]
		}
		at += len(line)
	}
	if match := f.text.Answer.FindStringSubmatch(step); match != nil {
		return match[1], true
	}
	return "", false
}

// readUser splits a turn into the result of calls, and the user's own words. Those are believed only
// after an answer: in any other result, a page could have written them.
func (f *Form) readUser(turn *transcript.Turn, index int, calls []transcript.Call, answered bool) {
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
		Tool: calls[len(calls)-1].Tool, Content: transcript.Plain(content), IsError: isError(lead), Turn: index,
		Call: &calls[len(calls)-1], Source: turn.Source[0],
		Written: &transcript.Written{Lead: lead, Strings: holders},
	}}
	if said != "" {
		turn.Results[0].Source = rawjson.Value{} // so that no edit takes the user's words with it
	}
	for i := range calls {
		calls[i].Result = &turn.Results[0]
	}
}

func isError(lead string) bool { return strings.Contains(lead, "Error") }
