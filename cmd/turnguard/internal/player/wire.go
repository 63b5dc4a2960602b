package player

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/rawjson"
)

// Wire plays a script in one dialect. It has templates for what only a runtime or a model writes,
// and leaves the rest to the proxy's own code for that dialect.
type Wire struct{ path, request, tool, call, result string }

// Tool is one that a request offers. Its Schema is JSON, or "" for any object.
type Tool struct{ Name, Schema string }

// Turn is the user's words, or the model's words and calls.
type Turn struct {
	User, Text string
	Calls      []Call

	// given is the reply that the turn was read from. A signature in it has to go back.
	given string
}

// Call is a call with its result.
type Call struct {
	ID, Tool, Arguments, Result string
	// LostCall and LostResult leave a half of the pair out of the history.
	LostCall, LostResult bool
}

func (w Wire) dialect() dialect.Dialect {
	d, _ := dialects.ForPath(w.path)
	return d
}

// Request returns the path and the body that ask for the model's next turn.
func (w Wire) Request(model string, tools []Tool, history []Turn) (path string, body []byte) {
	r := dialect.Request{Dialect: w.dialect()}
	var items, declared []string
	for _, turn := range history {
		if turn.User != "" {
			items = append(items, r.UserTurn(turn.User))
		}
		if reply := rawjson.Lenient(cmp.Or(turn.given, w.Reply(turn))); turn.Text != "" || len(r.Dialect.Reply(reply).Calls) > 0 {
			items = append(items, dialect.Raws(rawjson.Lenient(r.Dialect.History(reply)))...)
		}
		var results []string
		for _, c := range turn.Calls {
			if !c.LostResult {
				results = append(results, c.fill(w.result))
			}
		}
		if len(results) > 0 {
			items = append(items, r.ResultTurns(results...)...)
		}
	}
	for _, t := range tools {
		schema := cmp.Or(t.Schema, `{"type":"object"}`)
		declared = append(declared, fill(w.tool, "$tool", rawjson.Quote(t.Name), "$schema", schema))
	}
	return fill(w.path, "$model", url.PathEscape(model)), []byte(fill(w.request,
		"$model", rawjson.Quote(model), "$history", rawjson.Array(items...), "$tools", rawjson.Array(declared...)))
}

// Reply returns the body in which the model takes its turn.
func (w Wire) Reply(turn Turn) string {
	d, change := w.dialect(), dialect.Amendment{DropText: turn.Text == ""}
	for _, c := range turn.Calls {
		if !c.LostCall {
			change.AddCalls = append(change.AddCalls, rawjson.Lenient(c.fill(w.call)))
		}
	}
	words := rawjson.Lenient(d.Compose(dialect.Answer{Text: turn.Text}))
	return dialect.Edited(words, func(p *rawjson.Patch) { d.Amend(p, words, change) })
}

// Read returns the turn in a successful reply.
func (w Wire) Read(body []byte) Turn {
	reply := w.dialect().Reply(rawjson.Lenient(string(body)))
	turn := Turn{Text: reply.Text, given: string(body)}
	for _, c := range reply.Calls {
		turn.Calls = append(turn.Calls, Call{ID: c.ID, Tool: c.Tool, Arguments: c.Arguments.String()})
	}
	return turn
}

// fill writes the call or its result. Where a dialect embeds arguments, any that are no JSON go as a string.
func (c Call) fill(template string) string {
	object := c.Arguments
	if !json.Valid([]byte(object)) {
		object = rawjson.Quote(object)
	}
	return fill(template, "$id", rawjson.Quote(c.ID), "$tool", rawjson.Quote(c.Tool),
		"$text", rawjson.Quote(c.Arguments), "$object", object, "$result", rawjson.Quote(c.Result))
}

func fill(template string, namesAndValues ...string) string {
	return strings.NewReplacer(namesAndValues...).Replace(template)
}
