package dialect

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// This file edits calls and results that may be written as text, of which a dialect knows nothing.

// passages holds what replaces parts of texts. One text may have several, so they are applied together.
type passages map[*transcript.Written]string

// apply puts each edited text, whole, in the first of the strings that held it.
func (ps passages) apply(p *rawjson.Patch) {
	cuts, texts := map[rawjson.Value][]transcript.Cut{}, map[rawjson.Value]string{}
	for at, notice := range ps {
		for i, holder := range at.Strings {
			if i > 0 {
				p.Replace(holder, Placeholder)
				continue
			}
			cuts[holder] = append(cuts[holder], transcript.Cut{From: at.From, To: at.To, Notice: notice})
			texts[holder] = at.Text
		}
	}
	for holder, text := range texts {
		p.Replace(holder, rawjson.Quote(withCuts(text, cuts[holder])))
	}
}

func (r *Request) setAside(p *rawjson.Patch, written passages, result *transcript.Result, notice string) {
	if result.Written != nil {
		written[result.Written] = notice
		return
	}
	r.Dialect.SetAside(p, r, result, notice)
}

func (r *Request) change(p *rawjson.Patch, written passages, turn *transcript.Turn, change transcript.Change) {
	if turn.Written != nil && change == transcript.Clear {
		written[turn.Written], change = transcript.Placeholder, transcript.Unsign
	}
	if len(turn.Calls) > 0 && turn.Calls[0].Written {
		turn = &transcript.Turn{Role: turn.Role, Text: turn.Text, Signed: turn.Signed, Source: turn.Source}
	}
	r.Dialect.Change(p, turn, change)
}
