package reply

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/protocol"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file is for a runtime that finds calls in a reply's text, or takes its answer from a call.
// The guards see the reply as the runtime will, and what goes out is put back in that form.

// reading is what a Reply has beside the guards' view, where that differs from the dialect's.
type reading struct {
	// native is the reply as its dialect reads it.
	native transcript.Reply
	// script is its text, as the protocol reads that.
	script protocol.Script
	// output is the cleared call that holds the answer, once the reply has been taken for a stop turn.
	output *transcript.Call
}

// readForm finds the calls and the answer in a reply's text.
func (r *Reply) readForm() {
	form := r.reader.Form
	if !form.Writes() || len(r.Calls) > 0 {
		return
	}
	script := form.Parse(r.Text)
	if len(script.Calls) == 0 && script.Words == r.Text {
		return
	}
	r.reading = &reading{native: r.Reply, script: script}
	r.Text, r.Calls = script.Words, script.Calls
	r.Ending = dialect.Ending(r.Ending != transcript.Unfinished, r.Calls)
}

// AwaitProse holds a stream for as long as its text may turn out to be a call.
func (o *Outbox) AwaitProse(r *Reply) {
	var text strings.Builder
	mayCall := func(e sse.Event) bool {
		text.WriteString(o.request.Dialect.Delta(rawjson.Lenient(e.Data)))
		return o.reader.Form.MayCall(text.String())
	}
	if !slices.ContainsFunc(r.stream.held, func(e sse.Event) bool { return !mayCall(e) }) {
		r.Wait(UntilEnd, func(e sse.Event) bool {
			o.Heard(e)
			return mayCall(e)
		})
	}
}

// Written reports whether the reply's calls are part of its text.
func (r *Reply) Written() bool { return r.reading != nil && len(r.reading.script.Calls) > 0 }

// TakeAnswer makes a stop turn of a reply whose one call, which the guards have cleared as given, is to an output tool.
func (r *Reply) TakeAnswer(cleared []transcript.Call) (answer protocol.Answer, ok bool) {
	if answer, ok = r.reader.Form.AnswerIn(cleared); !ok || r.Ending != transcript.Called {
		return answer, false
	}
	r.reading = cmp.Or(r.reading, &reading{native: r.Reply})
	r.reading.output = &cleared[0]
	r.Text, r.Calls, r.Ending = answer.Text, nil, transcript.Stopped
	return answer, true
}

// Output returns the call that holds the reply's answer, or nil.
func (r *Reply) Output() *transcript.Call {
	if r == nil || r.reading == nil {
		return nil
	}
	return r.reading.output
}

// Formed reports whether the reply's Text is not what the runtime would get as text.
func (r *Reply) Formed() bool { return r != nil && r.reading != nil }

// Native returns the reply as its dialect reads it.
func (r *Reply) Native() *Reply {
	if !r.Formed() {
		return r
	}
	native := *r
	native.Reply, native.reading = r.reading.native, nil
	return &native
}

// inForm returns an outbox that holds the same in the dialect's own terms, with no Form left to mind.
func (o *Outbox) inForm() *Outbox {
	form, d := o.reader.Form, o.draft
	plain := &Outbox{Outlet: o.Outlet, reader: o.reader, draft: d}
	plain.draft.Reply = d.Reply.Native()
	// An answer that was taken out of its form has not been shown yet. It goes beside the calls, or back into that form.
	var owed []string
	for _, r := range o.shown {
		switch {
		case r.Formed() && !r.Begun():
			owed = append(owed, r.Text)
		case r == d.Reply:
			plain.shown = append(plain.shown, plain.draft.Reply)
		default:
			plain.shown = append(plain.shown, r.Native())
		}
	}
	switch {
	case d.Error != nil:
	case len(d.Calls) > 0 && d.Calls[0].Written:
		plain.draft = o.written(plain.draft, Paragraphs(append(owed, d.Text)...))
	case len(d.Calls) > 0:
		plain.draft.Text = Paragraphs(append(owed, d.Text)...)
	case d.Reply.Formed() || form.Forced() && (!d.Own || d.Text != ""):
		plain.draft = o.answer(plain.draft, owed)
	}
	return plain
}

// written returns the draft for calls that are part of a reply's text, with words in front of them.
func (o *Outbox) written(d Draft, words string) Draft {
	script := o.draft.Reply.reading.script
	if len(d.Calls) != len(script.Calls) {
		return Draft{Error: d.Reply.Unreadable()}
	}
	if text, ok := o.reader.Form.WriteBeside(words, script); ok && words != "" && !d.Reply.Begun() {
		return Draft{Reply: d.Reply, Text: text}
	}
	return Draft{Reply: d.Reply, Own: true}
}

// answer returns the draft for a reply with no call to run.
func (o *Outbox) answer(d Draft, owed []string) Draft {
	form, from, output := o.reader.Form, o.draft.Reply, o.draft.Reply.Output()
	own := from != nil && (d.Own || d.Words.Raw() == from.Body.Raw() && d.Words.Exists()) && (output != nil || !from.Written())
	if own && (from.Begun() || !o.Shown(from)) {
		owed = append(owed, from.Text)
	}
	text := Paragraphs(append(owed, d.Text)...)
	asItCame := Draft{Reply: d.Reply, Own: true}
	if output != nil && !output.Written {
		asItCame.Calls = []transcript.Call{*output}
	}
	switch {
	case own && text == from.Text:
		return asItCame
	case from != nil && from.Written() && from.Begun():
		return Draft{Error: from.Unreadable()}
	case form.WritesAnswers():
		if written, ok := form.WriteAnswer(text); ok {
			return Draft{Reply: d.Reply, Text: written, Usage: d.Usage}
		}
	case output != nil && !output.Written:
		// A structured answer of the model's stands, if the text cannot take its place.
		if call, ok := form.Call(text, output); ok {
			asItCame.Calls[0] = call
		}
		return asItCame
	case !form.Forced() && !rawjson.Lenient(text).IsObject():
		if !form.MayCall(text) || len(form.Parse(text).Calls) == 0 {
			return Draft{Reply: d.Reply, Text: text, Usage: d.Usage}
		}
	default:
		if call, ok := form.Call(text, nil); ok {
			return o.reader.composeCall(d, call)
		}
	}
	return Draft{Error: o.reader.Error(http.StatusBadGateway, "the request takes no answer in words: "+text)}
}

// composeCall returns a draft whose reply is one call of turnguard's making.
func (rd *Reader) composeCall(like Draft, call transcript.Call) Draft {
	empty := rd.Compose(like.Reply, dialect.Answer{Usage: like.Usage})
	made := rawjson.Lenient(rd.Request.Dialect.NewCall(call.Tool, call.Arguments.String()))
	r := empty.Amend(dialect.Amendment{DropText: true, AddCalls: []rawjson.Value{made}})
	r.Continues = ""
	return Draft{Reply: r, Own: true, Calls: r.Calls}
}
