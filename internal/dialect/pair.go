package dialect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// pairing is the repairs that add, move and remove results, being applied.
type pairing struct {
	mending
	patch *rawjson.Patch
	// added holds the result that each call is to get.
	added map[*transcript.Call]string
	// gone holds the results that leave their place, with the notice that says so.
	gone map[*transcript.Result]string
	// refilled marks the turns that get a result.
	refilled map[int]bool
}

// pair gives each call one result, straight after it and in the order of the calls.
func (m mending) pair(p *rawjson.Patch) {
	g := pairing{m, p, map[*transcript.Call]string{}, map[*transcript.Result]string{}, map[int]bool{}}
	callers, holders := map[int]bool{}, map[int]bool{}
	for _, repair := range m.edits.Repairs {
		if repair.IsRule() {
			continue
		}
		switch repair.Defect {
		case transcript.MissingResult:
			g.added[repair.Call], callers[repair.Turn] = m.missing(repair), true
		case transcript.MisplacedResult:
			g.added[repair.Call], callers[repair.Turn] = m.edited(repair.Result), true
			g.gone[repair.Result], holders[repair.Result.Turn] = "", true
		case transcript.OrphanResult, transcript.SecondResult:
			g.gone[repair.Result], holders[repair.Turn] = repair.Text, true
		default: // inPlace and addStandIns have the rest
		}
	}
	for _, i := range slices.Sorted(maps.Keys(callers)) {
		g.answer(i)
	}
	for i := range holders {
		g.vacate(i)
	}
}

// missing returns the result for a call that has none.
func (m mending) missing(repair transcript.Repair) string {
	result := m.Dialect.Result(repair.Call, repair.Text)
	if wordless := m.Dialect.Traits().WordlessResult; wordless != nil && result == "" {
		return wordless(repair.Call)
	}
	return result
}

// edited returns a result as JSON, with all the edits that it would get where it stands.
func (m mending) edited(result *transcript.Result) string {
	return Edited(result.Source, func(p *rawjson.Patch) {
		m.inPlace(p, m.within[result])
		if notice, ok := m.edits.Notices[result]; ok {
			m.Dialect.SetAside(p, m.Request, result, notice)
		}
	})
}

// answer puts in the added results of turn i's calls.
func (g pairing) answer(i int) {
	present := g.Answers(i)
	placed := map[*transcript.Result]bool{}
	for _, result := range present {
		placed[result] = true
	}
	var waiting []string
	for j := range g.Turns[i].Calls {
		call := &g.Turns[i].Calls[j]
		if result, ok := g.added[call]; ok {
			waiting = append(waiting, result)
		} else if placed[call.Result] {
			g.patch.Insert(call.Result.Source, waiting...)
			waiting = nil
		}
	}
	switch {
	case len(waiting) == 0:
	case len(present) > 0:
		g.insertAfter(present[len(present)-1], waiting)
	default:
		g.insertAt(g.AnswerTurn(i), waiting)
	}
}

func (g pairing) insertAfter(last *transcript.Result, results []string) {
	layout := g.Dialect.Layout()
	if !layout.Nested {
		g.insertAt(last.Turn+1, results)
		return
	}
	g.refilled[last.Turn] = true
	list, passed := g.Turns[last.Turn].Source[0].Get(layout.Content), false
	for part := range list.Items() {
		if passed {
			g.patch.Insert(part, results...)
			return
		}
		passed = part == last.Source
	}
	g.patch.Append(list, results...)
}

// insertAt puts results in front of what turn i holds. Where roles must alternate, they join it.
func (g pairing) insertAt(i int, results []string) {
	items := g.ResultTurns(results...)
	if i == len(g.Turns) {
		g.Surround(g.patch, nil, items)
		return
	}
	layout, turn := g.Dialect.Layout(), &g.Turns[i]
	switch first := turn.Source[0].Get(layout.Content).First(); {
	case layout.Nested && turn.Role == transcript.User && first.Exists():
		g.refilled[i] = true
		g.patch.Insert(first, results...)
	case turn.Source[0] == g.History:
		g.Surround(g.patch, items, nil)
	default:
		g.patch.Insert(turn.Source[0], items...)
	}
}

// vacate removes the results that leave turn i. If that would leave the model
// nothing to answer, a notice stays. A result's own text never does: in a user's
// turn it would carry the user's authority.
func (g pairing) vacate(i int) {
	turn, notice, left := &g.Turns[i], "", 0
	for j := range turn.Results {
		if text, isGone := g.gone[&turn.Results[j]]; isGone {
			g.patch.Remove(turn.Results[j].Source)
			notice = max(notice, text)
			left--
		}
	}
	layout := g.Dialect.Layout()
	list := turn.Source[0].Get(layout.Content)
	switch {
	case layout.Nested && (left+list.Len() > 0 || g.refilled[i]):
	case layout.Nested && (notice == "" || g.spoken(i-1) || g.spoken(i+1)):
		g.patch.Remove(turn.Source[0])
	case layout.Nested:
		g.patch.Append(list, g.Dialect.TextPart(transcript.User, notice))
	case notice != "" && g.alone(i):
		g.patch.Replace(turn.Source[0], g.UserTurn(notice))
	}
}

// spoken reports whether turn i is the user's, and holds more than results.
func (g pairing) spoken(i int) bool {
	return i >= 0 && i < len(g.Turns) && g.Turns[i].Role == transcript.User && len(g.Turns[i].Results) == 0
}

// alone reports whether turn i is the first of some results that follow no call and no user.
func (g pairing) alone(i int) bool {
	if i == 0 {
		return true
	}
	before := &g.Turns[i-1]
	return before.Role == transcript.System || before.Role == transcript.Assistant && before.FirstCall() == nil
}

// addAwaited answers a call that only the provider holds, after the results with which the request begins.
func (w rewriting) addAwaited() {
	kind, id, _ := strings.Cut(w.Of, " ")
	call := &transcript.Call{ID: id, Source: rawjson.Lenient(rawjson.Object("type", rawjson.Quote(kind)))}
	added := w.ResultTurns(w.Dialect.Result(call, w.text))
	var last rawjson.Value
	for _, turn := range w.spokenTurns() {
		if turn.Role != transcript.Tool {
			break
		}
		last = turn.Source[0]
	}
	if last.Exists() {
		w.patch.InsertAfter(last, added...)
	} else {
		w.Surround(w.patch, added, nil)
	}
}

// addAwaitedCall gives a result a call. A streamed round goes out under the id of its first reply, which has no
// calls, so only the store knows which reply the runtime's results belong to.
func (w rewriting) addAwaitedCall() {
	for result := range w.Results(0) {
		if w.Previous != "" && result.CallID == w.Of && result.Call == nil {
			shown := *result
			shown.Tool = cmp.Or(shown.Tool, "earlier_call")
			w.patch.Insert(result.Source, w.Dialect.ProbeStep(w.Request)(&shown)...)
			w.patch.Remove(result.Source)
			return
		}
	}
}
