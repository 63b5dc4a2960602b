package transcript

import (
	"cmp"
	"iter"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Defect is a fault in the form of a history. Its name is audited and stored.
type Defect string

// The defects.
const (
	MissingResult   Defect = "missing_result"
	MisplacedResult Defect = "misplaced_result"
	OrphanResult    Defect = "orphan_result"
	SecondResult    Defect = "second_result"
	EmptyText       Defect = "empty_text"
	EmptyMessage    Defect = "empty_message"
	EmptyResult     Defect = "empty_result"
	BadArguments    Defect = "bad_arguments"
	BadReasoning    Defect = "bad_reasoning"
	// MissingSignature and MissingReasoning are calls without what their provider wants beside them.
	MissingSignature Defect = "missing_signature"
	MissingReasoning Defect = "missing_reasoning"
	WrongMediaType   Defect = "wrong_media_type"
	BrokenMedia      Defect = "broken_media"
	OversizedMedia   Defect = "oversized_media"
	// RefusedMedia is a file in which only the provider sees a fault.
	RefusedMedia    Defect = "refused_media"
	OversizedResult Defect = "oversized_result"
	// SplitPair is half of a call that the provider ran itself.
	SplitPair          Defect = "split_pair"
	OversizedArguments Defect = "oversized_arguments"

	// A Rule mends each of these.
	MissingCall Defect = "missing_call"
	RoleOrder   Defect = "role_order"
	CallID      Defect = "call_id"
	CallName    Defect = "bad_call_in_history"
	ToolSchema  Defect = "tool_schema"
	Parameter   Defect = "parameter"
	Context     Defect = "context"
	BadText     Defect = "bad_text"
	// MessageForm is a history whose content is sound, but is written in a way that the provider does not take.
	MessageForm Defect = "message_form"
)

// Loses reports whether the repair of d takes content out.
func (d Defect) Loses() bool {
	switch d {
	case OrphanResult, SecondResult, SplitPair, BadArguments, OversizedArguments, BadReasoning,
		BrokenMedia, OversizedMedia, RefusedMedia, OversizedResult:
		return true
	default:
		return false
	}
}

// Habitual reports whether d comes back with every call, so that one repair stands for all of them.
func (d Defect) Habitual() bool { return d == MissingSignature || d == MissingReasoning }

// Repair mends one defect: at one place, or everywhere by a Rule.
type Repair struct {
	Defect Defect
	// Turn is the index of the turn at fault. Call, Result and Part narrow the place, as far as the defect does.
	Turn   int
	Call   *Call
	Result *Result
	Part   Part
	// Text is what the repair puts in: a notice, a placeholder or a media type.
	Text string
	// Keep is how many bytes stay at each end of a text that is cut.
	Keep int
	Rule Rule
}

// IsRule reports whether r has a Rule, and so no place.
func (r Repair) IsRule() bool { return r.Rule.Name != "" }

// Site returns r as Sites yields it: the defect and the place, without the edit.
func (r Repair) Site() Repair {
	r.Text, r.Keep = "", 0
	return r
}

// Form is the request that a transcript was read from. Only repair asks.
type Form interface {
	Shape
	Sent(edits Edits) Sent
}

// Shape is what a dialect knows about the inside of its turns.
type Shape interface {
	Layout() Layout
	// Part classes one element of a list of content, and fills in Kind, Data and Type.
	Part(source rawjson.Value) Part
	// ResultParts returns the list of content in a result, if it has one.
	ResultParts(result *Result) rawjson.Value
	// Garbled reports whether a call's arguments should be a JSON object, and are not.
	Garbled(call *Call) bool
	// Reasons reports whether a model's turn holds reasoning, or a signature of it.
	Reasons(turn *Turn) bool
	// Lacks reports whether a turn has the Habitual defect.
	Lacks(turn *Turn, defect Defect) bool
}

// Layout is how a dialect arranges a history.
type Layout struct {
	// Envelope is the member of the body that holds the request, where the body is not the request itself.
	Envelope string
	// Content is the member of a history item that holds its parts.
	Content string
	// Strings is set where that member may be a plain string.
	Strings bool
	// Calls is the member that lists an item's calls, where they are not among its parts.
	Calls string
	// Quotes is set where a call's arguments are JSON in a string.
	Quotes bool
	// Files is the member that lists an item's files, where they are not among its parts.
	Files string
	// Steps is set where an item has no role, and its type says whose it is.
	Steps bool
	// Nested is set where results are parts of a user's item, and adjacent items of one role count as one.
	Nested bool
	// Loose is set where a call may have several results, anywhere after it.
	Loose bool
	// Signs is set where calls are meant to carry a signature.
	Signs bool
	// User and Model are the two speakers' roles, where those are not "user" and "assistant".
	User, Model string
	// ItemType is the type of a message as JSON, where items have one.
	ItemType string
	// System is the member of the body that holds the system prompt, where messages may add to it.
	System string
	// HostedResult is the type of a result that the provider makes outside the model's turn.
	HostedResult string
	// FullSchema is the member of a tool that takes any JSON Schema, where the usual one does not.
	FullSchema string
}

// RoleKey returns the member of an item that says whose it is.
func (l Layout) RoleKey() string {
	if l.Steps {
		return "type"
	}
	return "role"
}

// PartKind says what a Part holds.
type PartKind uint8

// The kinds of part.
const (
	OtherPart PartKind = iota
	TextPart
	MediaPart
	ReasoningPart
)

// Part is one element of the content of a turn or of a result.
type Part struct {
	Kind PartKind
	// Source is the element, and List the array that holds it.
	Source, List rawjson.Value
	// Data is the text, or a file as base64 or a data URL. It is absent for a file that is only referred to.
	Data rawjson.Value
	// Type is the file's media type or only its format, such as "png", unless Data states it.
	Type rawjson.Value
}

// MediaType returns what Type declares, in lower case.
func (p Part) MediaType() string {
	declared := strings.ToLower(p.Type.Str())
	switch {
	case declared == "" || strings.Contains(declared, "/"):
		return declared
	case declared == "pdf":
		return "application/pdf"
	}
	return "image/" + declared
}

// Empty reports whether p is text with nothing in it.
func (p Part) Empty() bool { return p.Kind == TextPart && blankValue(p.Data) }

// blankValue reports whether v is absent, white space or an empty list, without decoding a long text.
func blankValue(v rawjson.Value) bool {
	const longestBlank = 256
	if v.IsString() {
		return len(v.Raw()) <= longestBlank && Blank(v.Str())
	}
	return !v.Exists() || v.IsArray() && !v.Filled()
}

// Parts yields the place of each part of turn i, and of its results.
func (t *Transcript) Parts(i int) iter.Seq[Repair] {
	return func(yield func(Repair) bool) {
		each := func(list rawjson.Value, result *Result) bool {
			for source := range list.Items() {
				part := t.Form.Part(source)
				part.Source, part.List = source, list
				if !yield(Repair{Turn: i, Result: result, Part: part}) {
					return false
				}
			}
			return true
		}
		turn, layout := &t.Turns[i], t.Form.Layout()
		for _, item := range turn.Source {
			if turn.speaks(layout, item) && !each(item.Get(cmp.Or(layout.Files, layout.Content)), nil) {
				return
			}
		}
		for j := range turn.Results {
			if result := &turn.Results[j]; turn.Role != Assistant && !each(t.Form.ResultParts(result), result) {
				return
			}
		}
	}
}

// speaks reports whether item, one of the turn's, is a message of the user's or the model's.
func (t *Turn) speaks(layout Layout, item rawjson.Value) bool {
	return t.Role == User && item.IsObject() ||
		t.Role == Assistant && (item.Get("role").Exists() || layout.Steps && item.Get("type").Str() == layout.Model)
}

// Repairable reports whether a history without calls holds anything that a stored repair could apply to.
func (t *Transcript) Repairable() bool {
	for _, defect := range []Defect{BadReasoning, EmptyMessage, EmptyText, BrokenMedia} {
		for range t.Sites(defect) {
			return true
		}
	}
	return false
}

// WritesCalls reports whether the history has calls or results that are written as text.
func (t *Transcript) WritesCalls() bool {
	for i := range t.Turns {
		turn := &t.Turns[i]
		if len(turn.Calls) > 0 && turn.Calls[0].Written || len(turn.Results) > 0 && turn.Results[0].Written != nil {
			return true
		}
	}
	return false
}
