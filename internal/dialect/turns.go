package dialect

import (
	"cmp"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file writes history items for every dialect, from its Layout and its parts.

// Turn returns a history item in which role says text.
func (r *Request) Turn(role transcript.Role, text string) string {
	layout := r.Dialect.Layout()
	switch {
	case role == transcript.System:
		return rawjson.Object("role", `"system"`, layout.Content, rawjson.Quote(text))
	case layout.Calls != "": // some servers of such a dialect take only a string
		return item(layout, role, rawjson.Quote(text))
	}
	return item(layout, role, rawjson.Array(r.Dialect.TextPart(role, text)))
}

// UserTurn returns a history item in which the user says text.
func (r *Request) UserTurn(text string) string { return r.Turn(transcript.User, text) }

// ResultTurns returns the history items that hold results, each in the form of a Result's Source.
func (r *Request) ResultTurns(results ...string) []string {
	if layout := r.Dialect.Layout(); layout.Nested {
		return []string{item(layout, transcript.User, rawjson.Array(results...))}
	}
	return results
}

func item(layout transcript.Layout, role transcript.Role, content string) string {
	name := rawjson.Quote(speaker(layout, role))
	return rawjson.Object("type", layout.ItemType, layout.RoleKey(), name, layout.Content, content)
}

// speaker returns the dialect's name for the user or the model.
func speaker(layout transcript.Layout, role transcript.Role) string {
	if role == transcript.User {
		return cmp.Or(layout.User, "user")
	}
	return cmp.Or(layout.Model, "assistant")
}
