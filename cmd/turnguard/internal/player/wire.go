package player

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Dialect names the wire format that a script is played in. The zero value is chat.
type Dialect string

// Values lists what a script may say.
func (Dialect) Values() []string {
	return []string{"chat", "messages", "responses", "gemini", "converse"}
}

// Wire returns the dialect's.
func (d Dialect) Wire() Wire {
	return map[Dialect]Wire{
		"chat": chat{}, "messages": messages{}, "responses": responses{}, "gemini": gemini{}, "converse": converse{},
	}[cmp.Or(d, "chat")]
}

// Wire is the little of a dialect that a script needs.
type Wire interface {
	// Request returns the path and the body that ask for the model's next turn.
	Request(model string, tools []Tool, history []Turn) (path string, body json.RawMessage)
	Reply(Turn) json.RawMessage
	// Read returns the turn in a successful reply.
	Read(reply gjson.Result) Turn
}

// Tool is one that a request offers. Its Schema is JSON, or "" for any object.
type Tool struct{ Name, Schema string }

func (t Tool) schema() raw { return raw(cmp.Or(t.Schema, `{"type":"object"}`)) }

// Turn is the user's words, or the model's words and calls.
type Turn struct {
	User, Text string
	Calls      []Call
}

// Call is a call with its result.
type Call struct {
	ID, Tool, Arguments, Result string
	// LostCall and LostResult leave a half of the pair out of the history.
	LostCall, LostResult bool

	// signature is Gemini's, which has to go back with the call.
	signature string
}

// made are the calls that the history shows.
func (s Turn) made() []Call {
	return slices.DeleteFunc(slices.Clone(s.Calls), func(c Call) bool { return c.LostCall })
}

// answered are the calls whose results the history shows.
func (s Turn) answered() []Call {
	return slices.DeleteFunc(slices.Clone(s.Calls), func(c Call) bool { return c.LostResult })
}

func (s Turn) spoke() bool { return s.Text != "" || len(s.made()) > 0 }

// object is the arguments for a dialect that embeds them. Any that are no JSON go as a string.
func (c Call) object() any {
	if json.Valid([]byte(c.Arguments)) {
		return raw(c.Arguments)
	}
	return c.Arguments
}

func readCall(id, tool gjson.Result, arguments string) Call {
	return Call{ID: id.Str, Tool: tool.Str, Arguments: arguments}
}

// raw is JSON text.
type raw = json.RawMessage

// jsonf is fmt.Sprintf with each argument encoded as JSON.
func jsonf(format string, args ...any) raw {
	for i, arg := range args {
		// Strings and valid JSON cannot fail.
		args[i], _ = json.Marshal(arg)
	}
	return fmt.Appendf(nil, format, args...)
}

func each[T any](items []T, encode func(T) raw) []raw {
	encoded := make([]raw, len(items))
	for i, item := range items {
		encoded[i] = encode(item)
	}
	return encoded
}

// when is a list of part, or an empty one.
func when(present bool, part raw) []raw {
	if present {
		return []raw{part}
	}
	return []raw{}
}

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func joined(texts gjson.Result) string {
	var all strings.Builder
	for _, text := range texts.Array() {
		all.WriteString(text.Str)
	}
	return all.String()
}
