package dialect

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file edits calls and results that may be written as text, of which a dialect knows nothing.

func (r *Request) setAside(p *rawjson.Patch, result *transcript.Result, notice string) {
	if result.Written == nil {
		r.Dialect.SetAside(p, r, result, notice)
		return
	}
	text := rawjson.Quote(result.Written.Lead + notice)
	for _, holder := range result.Written.Strings {
		p.Replace(holder, text)
		text = Placeholder
	}
}

func (r *Request) change(p *rawjson.Patch, turn *transcript.Turn, change transcript.Change) {
	if len(turn.Calls) > 0 && turn.Calls[0].Written {
		turn = &transcript.Turn{Role: turn.Role, Text: turn.Text, Signed: turn.Signed, Source: turn.Source}
	}
	r.Dialect.Change(p, turn, change)
}
