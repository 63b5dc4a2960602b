package dialect

import (
	"path"
	"strings"
	"unicode/utf8"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Repairs mends the form of a history.
type Repairs interface {
	transcript.Shape
	// TextPart returns a part in which role says text.
	TextPart(role transcript.Role, text string) string
	// DropReasoning removes all of a turn's reasoning, signed or not.
	DropReasoning(p *rawjson.Patch, turn *transcript.Turn)
	// StandIn gives a model's turn what the provider takes in place of a signature, or of reasoning.
	StandIn(p *rawjson.Patch, turn *transcript.Turn, defect transcript.Defect, change transcript.Change)
}

// repair applies edits.Repairs. It comes first, so that any other edit to the same place prevails.
func (r *Request) repair(p *rawjson.Patch, written passages, edits transcript.Edits) {
	if len(edits.Repairs) == 0 {
		return
	}
	m := mending{Request: r, edits: edits, written: written, within: map[*transcript.Result][]transcript.Repair{}}
	for _, repair := range edits.Repairs {
		if repair.Result != nil {
			m.within[repair.Result] = append(m.within[repair.Result], repair)
		}
	}
	m.inPlace(p, edits.Repairs)
	m.pair(p)
}

// addStandIns supplies missing signatures and reasoning, in every turn: a runtime that drops one drops them all.
// It comes last, since other edits may take what it stands in for.
func (r *Request) addStandIns(p *rawjson.Patch, edits transcript.Edits) {
	for _, repair := range edits.Repairs {
		if repair.Defect.Habitual() && !repair.IsRule() {
			r.Dialect.StandIn(p, &r.Turns[repair.Turn], repair.Defect, edits.Turns[repair.Turn])
		}
	}
}

// mending is the repairs of one request, being applied.
type mending struct {
	*Request
	edits   transcript.Edits
	written passages
	// within holds the repairs of each result, which go with it if it moves.
	within map[*transcript.Result][]transcript.Repair
}

func (m mending) inPlace(p *rawjson.Patch, repairs []transcript.Repair) {
	removable := map[rawjson.Value]bool{}
	for _, repair := range repairs {
		switch part := repair.Part; repair.Defect {
		case transcript.EmptyText:
			if _, known := removable[part.List]; !known {
				removable[part.List] = m.doesWithoutEmptyText(part.List)
			}
			if removable[part.List] {
				p.Remove(part.Source)
			} else {
				p.Replace(part.Data, rawjson.Quote(repair.Text))
			}
		case transcript.EmptyMessage:
			m.fill(p, repair)
		case transcript.EmptyResult:
			m.Dialect.SetAside(p, m.Request, repair.Result, repair.Text)
		case transcript.BadArguments:
			m.Dialect.SetArguments(p, repair.Call, "{}")
		case transcript.BadReasoning:
			m.Dialect.DropReasoning(p, &m.Turns[repair.Turn])
		case transcript.WrongMediaType:
			relabel(p, part, repair.Text)
		case transcript.BrokenMedia, transcript.OversizedMedia, transcript.RefusedMedia:
			m.withdraw(p, repair)
		case transcript.OversizedResult:
			m.cut(p, repair)
		case transcript.OversizedArguments:
			cutArguments(p, repair)
		case transcript.SplitPair:
			m.dropHalf(p, repair)
		default: // pair, addStandIns and the rules have the rest
		}
	}
}

// withdraw puts a notice in place of a file or, if files stand apart, after the text that it came with.
func (m mending) withdraw(p *rawjson.Patch, repair transcript.Repair) {
	switch layout, own := m.Dialect.Layout(), m.Dialect.Traits().Withdraw; {
	case own != nil:
		own(p, repair)
	case layout.Files == "":
		p.Replace(repair.Part.Source, m.Dialect.TextPart(transcript.User, repair.Text))
	default:
		message := m.Turns[repair.Turn].Source[0]
		text := message.Get(layout.Content).Str() + "\n\n" + repair.Text
		p.Set(message, layout.Content, rawjson.Quote(strings.TrimLeft(text, "\n")))
		p.Remove(repair.Part.Source)
	}
}

// dropHalf takes out a call that the provider ran, or its result. Nothing may follow a call for the runtime.
func (m mending) dropHalf(p *rawjson.Patch, repair transcript.Repair) {
	if repair.Result != nil {
		m.Dialect.SetAside(p, m.Request, repair.Result, repair.Text)
	}
	switch {
	case repair.Call == nil:
	case m.Turns[repair.Turn].FirstCall() != nil:
		p.Remove(repair.Call.Source)
	default:
		p.Replace(repair.Call.Source, m.Dialect.TextPart(transcript.Assistant, repair.Text))
	}
}

// doesWithoutEmptyText reports whether list is valid once its empty texts are gone. It must keep
// something beside reasoning, and two pieces of signed reasoning must not become neighbours.
func (m mending) doesWithoutEmptyText(list rawjson.Value) bool {
	var left, afterReasoning, gap bool
	for source := range list.Items() {
		switch part := m.Dialect.Part(source); {
		case part.Empty():
			gap = afterReasoning
		case part.Kind != transcript.ReasoningPart:
			left, afterReasoning, gap = true, false, false
		case gap:
			return false
		default:
			afterReasoning = true
		}
	}
	return left
}

func (m mending) fill(p *rawjson.Patch, repair transcript.Repair) {
	layout, item := m.Dialect.Layout(), repair.Part.Source
	if calls := item.Get(layout.Calls); calls.IsArray() && !calls.Filled() {
		p.Remove(calls)
		if calls == repair.Part.Data {
			return
		}
	}
	switch {
	case repair.Call != nil:
		p.Replace(repair.Part.Data, "null")
	case layout.Strings && !repair.Part.Data.IsArray():
		p.Set(item, layout.Content, rawjson.Quote(repair.Text))
	default:
		p.Set(item, layout.Content, rawjson.Array(m.Dialect.TextPart(m.Turns[repair.Turn].Role, repair.Text)))
	}
}

func relabel(p *rawjson.Patch, part transcript.Part, mediaType string) {
	if part.Type.Exists() {
		if !strings.Contains(part.Type.Str(), "/") {
			mediaType = path.Base(mediaType)
		}
		p.Replace(part.Type, rawjson.Quote(mediaType))
	} else if _, data, isURL := strings.Cut(part.Data.Str(), ","); isURL {
		p.Replace(part.Data, rawjson.Quote("data:"+mediaType+";base64,"+data))
	}
}

// cut keeps both ends of a result's text, and its files.
func (m mending) cut(p *rawjson.Patch, repair transcript.Repair) {
	content := repair.Result.Content
	text := content.String()
	if len(text) <= 2*repair.Keep {
		return
	}
	text = Ends(text, repair.Keep, repair.Text)
	switch value := content.Value(); {
	case repair.Result.Written != nil:
		m.written[repair.Result.Written] = text
	case value.IsString():
		p.Replace(value, rawjson.Quote(text))
	case value.IsArray():
		for part := range value.Items() {
			if old, isText := transcript.PartText(part); isText && text == "" {
				p.Remove(part)
			} else if isText {
				p.Replace(old, rawjson.Quote(text))
				text = ""
			}
		}
	default:
		m.Dialect.SetAside(p, m.Request, repair.Result, text)
	}
}

// Ends returns about keep bytes of each end of text, which is longer than both, with notice between them.
func Ends(text string, keep int, notice string) string {
	head, tail := keep, len(text)-keep
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return text[:head] + "\n\n" + notice + "\n\n" + text[tail:]
}

// cutArguments keeps both ends of each long argument. If the whole is still long, it keeps both ends of that.
func cutArguments(p *rawjson.Patch, repair transcript.Repair) {
	value, text := repair.Call.Arguments.Value(), repair.Call.Arguments.String()
	if len(text) <= 2*repair.Keep {
		return
	}
	cut := Ends(text, repair.Keep, repair.Text)
	if object := rawjson.Lenient(text); object.IsObject() {
		whole := rawjson.Object("arguments", rawjson.Quote(cut))
		cut = Edited(object, func(p *rawjson.Patch) {
			for _, v := range object.Members() {
				if long := v.Str(); len(long) > 2*repair.Keep {
					p.Replace(v, rawjson.Quote(Ends(long, repair.Keep, repair.Text)))
				}
			}
		})
		if len(cut) > 3*len(whole) {
			cut = whole
		}
	}
	if value.IsString() {
		cut = rawjson.Quote(cut)
	}
	p.Replace(value, cut)
}

// LastCacheMark returns the last cache_control among parts, which an edit that replaces them must keep.
func LastCacheMark(parts rawjson.Value) (mark rawjson.Value) {
	for part := range parts.Items() {
		mark = part.Get("cache_control").Or(mark)
	}
	return mark
}

// IsObjectText reports whether v is a string that holds a JSON object.
func IsObjectText(v rawjson.Value) bool { return rawjson.Lenient(v.Str()).IsObject() }

// DataURL returns v if it is a URL that holds a file itself, and otherwise nothing.
func DataURL(v rawjson.Value) rawjson.Value {
	if !strings.HasPrefix(v.Raw(), `"data:`) {
		return rawjson.Value{}
	}
	return v
}

// NoSignature is what Gemini accepts in place of a call's thought signature, as JSON.
const NoSignature = `"skip_thought_signature_validator"`
