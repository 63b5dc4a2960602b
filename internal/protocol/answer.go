package protocol

import (
	"maps"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Answer is a run's answer, which the model has put in a call to an output tool.
type Answer struct {
	// Text is prose, or else the call's arguments.
	Text       string
	Structured bool
}

// HasOutputs reports whether an output tool is on offer.
func (f *Form) HasOutputs() bool { return f != nil && f.outputs != nil }

func (f *Form) isOutput(tool string) bool {
	_, is := f.outputs[tool]
	return is
}

// proseTool returns an output tool on offer that takes prose.
func (f *Form) proseTool() (string, bool) {
	for _, tool := range slices.Sorted(maps.Keys(f.outputs)) {
		if f.outputs[tool] != "" {
			return tool, true
		}
	}
	return "", false
}

// AnswerIn returns the answer in a reply that has these calls, if they are one call to an output tool.
func (f *Form) AnswerIn(calls []transcript.Call) (Answer, bool) {
	if f == nil || len(calls) != 1 || !f.isOutput(calls[0].Tool) || calls[0].Computed {
		return Answer{}, false
	}
	arguments := rawjson.Lenient(calls[0].Arguments.String())
	if text := arguments.Get(f.outputs[calls[0].Tool]); text.IsString() {
		return Answer{Text: text.Str()}, true
	}
	return Answer{Text: arguments.Raw(), Structured: true}, arguments.IsObject()
}

// Call returns a native call that gives text as the answer. Like is the model's own such call, or nil.
// It reports whether a tool on offer takes that text.
func (f *Form) Call(text string, like *transcript.Call) (call transcript.Call, ok bool) {
	tool, prose := f.proseTool()
	arguments := rawjson.Lenient("{}")
	switch {
	case like != nil:
		call, tool, arguments = *like, like.Tool, rawjson.Lenient(like.Arguments.String())
		prose = f.outputs[tool] != ""
	case !prose && len(f.outputs) == 1:
		tool = slices.Collect(maps.Keys(f.outputs))[0]
	case !prose:
		return call, false
	}
	if whole := rawjson.Lenient(text); whole.IsObject() && (!prose || whole.Get(f.outputs[tool]).Exists()) {
		call.Tool, call.Arguments = tool, transcript.Plain(text)
		return call, true
	}
	p := rawjson.NewPatch(arguments)
	p.Set(arguments, f.outputs[tool], rawjson.Quote(text))
	call.Tool, call.Arguments = tool, transcript.Plain(p.String())
	return call, prose
}

// WritesAnswers reports whether an answer is text in the protocol's own wording.
func (f *Form) WritesAnswers() bool { return f.Writes() && f.text.Write.Answer != "" }

// WriteAnswer words an answer. It reports whether the runtime would find that answer in it, and nothing to run.
func (f *Form) WriteAnswer(text string) (string, bool) {
	literal := rawjson.Quote(text)
	if tool, ok := f.proseTool(); ok && rawjson.Lenient(text).Get(f.outputs[tool]).Exists() {
		literal = rawjson.Lenient(text).Get(f.outputs[tool]).Raw()
	}
	written := strings.NewReplacer("{text}", text, "{python}", asPython(literal)).Replace(f.text.Write.Answer)
	calls := f.Parse(written).Calls
	_, answers := f.AnswerIn(calls)
	return written, len(calls) == 0 || answers
}

// WriteBeside puts text in front of a script's calls. It reports whether the runtime would find only those calls.
func (f *Form) WriteBeside(text string, script Script) (string, bool) {
	written := strings.NewReplacer("{text}", text, "{calls}", script.Code).Replace(f.text.Write.Beside)
	return written, slices.EqualFunc(f.Parse(written).Calls, script.Calls, func(a, b transcript.Call) bool {
		return a.Tool == b.Tool && a.Arguments == b.Arguments
	})
}

// WriteResult words a result, as the runtime would in a user's turn.
func (f *Form) WriteResult(tool, text string) string {
	return strings.NewReplacer("{tool}", tool, "{text}", text).Replace(f.text.Write.Result)
}
