package dialect

import (
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// splice applies s, and reports whether that has replaced the turn, to which change applies.
func (r *Request) splice(p *rawjson.Patch, s transcript.Splice, change transcript.Change) bool {
	items := r.changed(s.Hidden, s.Change)
	if s.Before == len(r.Turns) {
		r.Surround(p, nil, items)
		return false
	}
	turn := &r.Turns[s.Before]
	r.addRefused(p, s.Before, s.Refused)
	if len(turn.Source) == 0 || turn.Role != transcript.Assistant {
		return false // the provider keeps the turn, and what came before it
	}
	p.Insert(turn.Source[0], items...)
	if s.Turn == "" {
		return false
	}
	p.Insert(turn.Source[0], r.changed(s.Turn, max(s.Change, change))...)
	for _, item := range turn.Source {
		p.Remove(item)
	}
	return true
}

// changed returns the items of a stored array, with change applied to the model's.
func (r *Request) changed(array string, change transcript.Change) []string {
	items := rawjson.Lenient(array)
	if change == transcript.Keep || !items.Exists() {
		return Raws(items)
	}
	return Raws(rawjson.Lenient(Edited(items, func(p *rawjson.Patch) {
		for _, turn := range r.Dialect.Turns(items) {
			if turn.Role == transcript.Assistant {
				r.Dialect.Change(p, &turn, change)
			}
		}
	})))
}

// addRefused puts the results of refused calls among those that follow turn, in the order of the calls.
func (r *Request) addRefused(p *rawjson.Patch, turn int, refused []transcript.Refused) {
	if len(refused) == 0 {
		return
	}
	var ran []rawjson.Value
	for i := turn; i < len(r.Turns) && (i == turn || r.Turns[i].Role != transcript.Assistant); i++ {
		for _, result := range r.Turns[i].Results {
			if result.Source.Exists() && (result.Call == nil || !result.Call.Hosted) {
				ran = append(ran, result.Source)
			}
		}
	}
	for _, result := range refused {
		if result.After < len(ran) {
			p.Insert(ran[result.After], result.Result)
		} else if len(ran) > 0 {
			p.InsertAfter(ran[len(ran)-1], result.Result)
		}
	}
}
