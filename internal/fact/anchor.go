package fact

import (
	"encoding/hex"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/turnguard/turnguard/internal/transcript"
)

// The prefixes of a nudge's anchor, and of the anchor of the answer it holds.
const (
	byID      = "id."
	byHistory = "history."
	ofHeld    = "held."
)

// A label is what tells results, or turns, apart without decoding them.
type label struct{ tool, callID string }

func resultLabel(r *transcript.Result) label { return label{r.Tool, r.CallID} }

func turnLabel(t *transcript.Turn) label {
	if len(t.Calls) == 0 {
		return label{}
	}
	return label{t.Calls[0].Tool, t.Calls[0].ID}
}

// occurrences numbers equal digests, which tells apart what has no id of its own.
type occurrences map[string]int

func (o occurrences) anchor(digest string) string {
	o[digest]++
	return digest + "." + strconv.Itoa(o[digest])
}

// rawDigest recognises bytes seen before. It only ever spares decoding them.
func rawDigest(r *transcript.Result) string {
	sum := xxh3.HashString128Seed(r.Content.Raw(), xxh3.HashString(r.Tool+"\x00"+r.CallID)).Bytes()
	return hex.EncodeToString(sum[:])
}

func contentAnchor(r *transcript.Result) string {
	d := newDigest()
	d.content(r.Content)
	return d.sum()
}

// resultAnchors yields the anchor of each result that has one of the labels.
func (m *Memory) resultAnchors(t *transcript.Transcript, labels map[label]bool) iter.Seq2[*transcript.Result, string] {
	return func(yield func(*transcript.Result, string) bool) {
		seen := occurrences{}
		for r := range t.Results(0) {
			if !labels[resultLabel(r)] || !r.Source.Exists() {
				continue
			}
			digest, known := m.digests[rawDigest(r)]
			if !known {
				digest = Digest(r.Tool, r.CallID, contentAnchor(r))
			}
			if !yield(r, seen.anchor(digest)) {
				return
			}
		}
	}
}

// turnAnchors yields the index and anchor of each model turn that has one of the labels.
func turnAnchors(t *transcript.Transcript, labels map[label]bool) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		seen := occurrences{}
		for i := range t.Turns {
			turn := &t.Turns[i]
			if turn.Role != transcript.Assistant || len(turn.Source) == 0 || !labels[turnLabel(turn)] {
				continue
			}
			d := newDigest(turnLabel(turn).callID)
			d.turn(turn)
			if !yield(i, seen.anchor(d.sum())) {
				return
			}
		}
	}
}

// NudgeAnchor returns the anchor of a nudge that call, the first of a reply to t, has answered.
func NudgeAnchor(t *transcript.Transcript, call *transcript.Call) string {
	repeated := false
	for result := range t.Results(0) {
		repeated = repeated || result.CallID == call.ID
	}
	if !repeated && looksRandom(strings.ReplaceAll(call.ID, call.Tool, "")) {
		return idAnchor(call)
	}
	history := newDigest()
	for i := range t.Turns {
		history.turn(&t.Turns[i])
	}
	return historyAnchor(history, call.ID, call)
}

func idAnchor(call *transcript.Call) string { return byID + Digest(call.Tool, call.ID) }

func historyAnchor(history digest, id string, call *transcript.Call) string {
	d := newDigest(history.sum(), id)
	d.call(call)
	return byHistory + d.sum()
}

// looksRandom tells a provider's random id from a counter such as call_0.
// A wrong no only makes an anchor stricter.
func looksRandom(id string) bool {
	for word := range strings.FieldsFuncSeq(id, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		// Random text keeps switching between digits and the two letter cases.
		switches := 0
		for i := 1; i < len(word); i++ {
			if word[i]>>5 != word[i-1]>>5 {
				switches++
			}
		}
		if len(word) >= 8 && switches >= 4 {
			return true
		}
	}
	return false
}

// Conversation returns an id for a conversation whose runtime gives none: a
// digest of the first user message and of the first calls, which are those of
// reply if the history has none.
func Conversation(t *transcript.Transcript, reply transcript.Reply) string {
	d := newDigest()
	if i := slices.IndexFunc(t.Turns, func(turn transcript.Turn) bool { return turn.Role == transcript.User }); i >= 0 {
		d.add(t.Turns[i].Text.String())
	}
	for i := range t.Turns {
		if d.firstCalls(t.Turns[i].Calls) || d.firstResults(t.Turns[i:]) {
			return d.sum()
		}
	}
	d.firstCalls(slices.Concat(reply.Hosted, reply.Calls))
	return d.sum()
}

// firstCalls adds the least id of calls: results, which may be all that a
// history shows of them, can come in any order.
func (d digest) firstCalls(calls []transcript.Call) bool {
	var least *transcript.Call
	for i := range calls {
		if c := &calls[i]; (c.ID != "" || !c.Hosted) && (least == nil || c.ID < least.ID) {
			least = c
		}
	}
	if least != nil && least.ID != "" {
		d.add(least.ID)
	} else if least != nil {
		d.call(least)
	}
	return least != nil
}

func (d digest) firstResults(turns []transcript.Turn) bool {
	var calls []transcript.Call
	for i := 0; i < len(turns) && len(turns[i].Results) > 0; i++ {
		calls = append(calls, transcript.Call{ID: turns[i].Results[0].CallID})
	}
	return d.firstCalls(calls)
}
