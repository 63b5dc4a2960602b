package protocol

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Some runtimes append a result to the turn that called for it. Others keep each
// finished run in one turn of the model's: its calls, their results and its answer.

// inlineTurn is such a turn, with its text decoded.
type inlineTurn struct {
	transcript.Turn
	text    string
	holders []rawjson.Value
}

// step is a call and its result, at offsets into the turn's text.
type step struct {
	Script
	from, called, result, to int
}

// addInline adds turn to t if it holds results, and reports whether it does.
func (f *Form) addInline(t *transcript.Transcript, turn transcript.Turn, later []transcript.Turn) bool {
	// A model may make up a result, and then the real one follows in a turn of its own.
	if f.text.Inline == nil || len(later) > 0 && f.text.Result.MatchString(later[0].Text.String()) {
		return false
	}
	in := inlineTurn{turn, turn.Text.Written(), slices.Collect(turn.Text.Strings())}
	first, ok := f.stepIn(in.text, 0, len(in.text))
	if !ok {
		return false
	}
	if f.addRun(t, in, first) {
		return true
	}
	model, results := in.read(first)
	model.Results, model.Signed = results, in.Signed
	t.Turns = append(t.Turns, model)
	return true
}

// addRun adds the turns that a finished run had while it went on, so that what was stored about them still applies.
// It reports whether in is such a run.
func (f *Form) addRun(t *transcript.Transcript, in inlineTurn, first step) bool {
	starts := f.leads(in.text, first.result)
	if len(starts) == 0 || f.text.Answer == nil {
		return false
	}
	last := starts[len(starts)-1]
	answer := f.text.Answer.FindStringSubmatch(in.text[last:])
	if answer == nil {
		return false
	}
	steps := []step{first}
	for i, from := range starts[:len(starts)-1] {
		if next, ok := f.stepIn(in.text, from, starts[i+1]-1); ok {
			steps[len(steps)-1].to = from - 1
			steps = append(steps, next)
		}
	}
	steps[len(steps)-1].to = last - 1
	for i, s := range steps {
		model, results := in.read(s)
		if i > 0 { // a page could have written this step, so its result proves nothing
			results[0].Call.Result, t.Partial = nil, true
		}
		t.Turns = append(t.Turns, model, transcript.Turn{Role: transcript.User, Results: results, Source: in.Source})
	}
	in.Text, in.Written = transcript.Plain(answer[1]), in.at(last, len(in.text))
	t.Turns = append(t.Turns, in.Turn)
	return true
}

// leads returns the offset of each line after from with which a turn of the model's could begin.
func (f *Form) leads(text string, from int) (starts []int) {
	for line := range strings.Lines(text[from:]) {
		if f.text.Lead != nil && text[from-1] == '\n' && f.text.Lead.MatchString(line) {
			starts = append(starts, from)
		}
		from += len(line)
	}
	return starts
}

// stepIn reads part of text as a call with its result.
func (f *Form) stepIn(text string, from, to int) (s step, ok bool) {
	at := f.text.Inline.FindStringIndex(text[from:to])
	if at == nil {
		return s, false
	}
	s = step{f.Parse(text[from : from+at[0]]), from, from + at[0], from + at[1], to}
	return s, len(s.Calls) > 0
}

// read returns the model's turn of a step, and its one result.
func (in inlineTurn) read(s step) (transcript.Turn, []transcript.Result) {
	// The white space in front of an empty result may reach the next step.
	from := min(s.result, s.to)
	call := &s.Calls[len(s.Calls)-1]
	results := []transcript.Result{{
		Tool: call.Tool, Content: transcript.Plain(in.text[from:s.to]), Call: call, Source: in.Source[0],
		Written: in.at(from, s.to),
	}}
	call.Result = &results[0]
	return transcript.Turn{
		Role: transcript.Assistant, Text: transcript.Plain(s.Words), Calls: s.Calls, Source: in.Source,
		Written: in.at(s.from, s.called),
	}, results
}

func (in inlineTurn) at(from, to int) *transcript.Written {
	return &transcript.Written{Text: in.text, Strings: in.holders, From: from, To: to}
}
