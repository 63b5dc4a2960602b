package transcript

import (
	"iter"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Text is content that is decoded only when it is read. Most of a history is
// never read, and decoding it would cost more than relaying it.
type Text struct {
	plain string
	value rawjson.Value
	// earlier is the text in front of value, where a turn has several items.
	earlier *Text
}

// Plain returns s as a Text.
func Plain(s string) Text { return Text{plain: s} }

// Content returns the Text of a JSON string, a list of parts or an object.
func Content(v rawjson.Value) Text {
	// Looking now brings a repeated key to light before any guard has read it.
	for part := range v.Items() {
		part.Get("text")
	}
	return Text{value: v}
}

// Then returns t followed by the Content of v.
func (t Text) Then(v rawjson.Value) Text {
	if !t.value.Exists() {
		return Content(v)
	}
	earlier, next := t, Content(v)
	next.earlier = &earlier
	return next
}

// String decodes the text, each time it is called. Text parts are joined by
// line breaks and other parts are left out; an object is given as its JSON.
func (t Text) String() string { return t.join("\n") }

// Written returns the text as a model wrote it. Its parts are pieces of a stream, so nothing goes between them.
func (t Text) Written() string { return t.join("") }

func (t Text) join(between string) string {
	if t.earlier == nil {
		return t.last(between)
	}
	var texts []string
	for at := &t; at != nil; at = at.earlier {
		texts = append(texts, at.last(between))
	}
	slices.Reverse(texts)
	return strings.Join(texts, between)
}

func (t Text) last(between string) string {
	switch v := t.value; {
	case v.IsString():
		return v.Str()
	case v.IsArray():
		var texts []string
		for part := range v.Items() {
			if text, ok := PartText(part); ok {
				texts = append(texts, text.Str())
			}
		}
		return strings.Join(texts, between)
	case v.Exists():
		return v.Raw()
	}
	return t.plain
}

// Strings yields the JSON strings that hold the text of a turn that is one item.
func (t Text) Strings() iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		if t.value.IsString() {
			yield(t.value)
		}
		for part := range t.value.Items() {
			if text, ok := PartText(part); ok && !yield(text) {
				return
			}
		}
	}
}

// Raw returns the text undecoded, at no cost. JSON escapes may stand in it, so
// it serves only to rule things out and to measure size.
func (t Text) Raw() string {
	if t.earlier != nil {
		return t.String()
	}
	if t.value.Exists() {
		return t.value.Raw()
	}
	return t.plain
}

// Value returns the JSON behind the text, which is absent for a Plain one.
func (t Text) Value() rawjson.Value { return t.value }

// PartText returns the string in a part of a content list, if it is visible text.
func PartText(part rawjson.Value) (rawjson.Value, bool) {
	if part.IsString() {
		return part, true
	}
	text := part.Get("text")
	return text, text.IsString() && !part.Get("thought").True()
}

// Blank reports whether s holds only white space.
func Blank(s string) bool { return strings.TrimSpace(s) == "" }
