package fact

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/transcript"
)

// History digests the beginnings of one request's history. Hashing is dear, so
// each digest is made only when it is asked for, and goes on from the one before.
type History struct {
	*transcript.Run
	// Named is set if the caller gives the conversation an id, and Declared if that is X-Turnguard-Conversation.
	Named, Declared bool
	// Context returns a digest of all that stands beside the history.
	Context func() string

	all, run walk
	// Element n of prefixes is the digest of the first n messages and results, and of rawPrefixes that of n turns' bytes.
	prefixes, rawPrefixes []string
}

// A walk has hashed the turns from first up to next.
type walk struct {
	digest
	first, next int
	// quick is set for a scope, which every request of its conversation must compute.
	quick bool
}

// units adds what a turn says, and calls done after each result and message. A runtime's
// own text is left out, since it moves and changes, and so is how it groups results.
func (h *History) units(w *walk, turn *transcript.Turn, done func()) {
	d := w.digest
	for _, result := range turn.Results {
		switch {
		case result.Call != nil && result.Call.Hosted:
			continue
		case w.quick:
			d.add(strconv.FormatUint(checksum(result.Content), 36))
		default:
			d.content(result.Content)
		}
		done()
	}
	switch {
	case turn.Role == transcript.Assistant:
		d.add("model", modelDigest(turn.Text.String(), turn.Calls))
		done()
	case h.UserSpoke(turn):
		d.add("user", strings.TrimSpace(h.Said(turn)))
		if len(turn.Results) == 0 {
			d.media(turn.Text)
		}
		done()
	}
}

// modelDigest is that of a model turn, without its ids.
func modelDigest(text string, calls []transcript.Call) string {
	d := newDigest(Squeeze(text))
	for i := range calls {
		if !calls[i].Hosted {
			d.call(&calls[i])
		}
	}
	return d.sum()
}

// upTo returns the digest of the turns from first up to end.
func (h *History) upTo(w *walk, first, end int, done func()) string {
	if w.hash == nil || w.first != first || w.next > end {
		*w = walk{digest: newDigest(), first: first, next: first, quick: w.quick}
	}
	for ; w.next < end; w.next++ {
		h.units(w, &h.Turns[w.next], done)
	}
	return w.sum()
}

// whole returns the digest of all turns before end.
func (h *History) whole(end int) string { return h.upTo(&h.all, 0, end, func() {}) }

// ofRun returns the digest of the turns before end, from the user's last message on.
func (h *History) ofRun(end int) string {
	first, floor := end, 0
	if h.run.hash != nil && h.run.next <= end {
		floor = h.run.next
	}
	for first > floor && !h.UserSpoke(&h.Turns[first-1]) {
		first--
	}
	if first == floor && floor > 0 {
		first = h.run.first + 1
	}
	return h.upTo(&h.run, max(first-1, 0), end, func() {})
}

// Beginning tells apart conversations whose first calls have the same id, by what those returned.
func (h *History) Beginning() string {
	var w walk
	end := slices.IndexFunc(h.Turns, func(turn transcript.Turn) bool { return len(turn.Results) > 0 })
	return h.upTo(&w, 0, end+1, func() {})
}
