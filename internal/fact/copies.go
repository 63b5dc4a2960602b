package fact

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"iter"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/turnguard/turnguard/internal/transcript"
)

const (
	// copyHead is how many letters at one end of a text find it again. Fewer could be there by chance.
	copyHead = 16
	// leastPart is how many letters of a copy must match, if not all do.
	leastPart = 48
	// copyAnchor holds the number of a text's letters, and their digest.
	copyAnchor = "letters.%d.%s"
	// maxCopyChecks keeps the search linear in a text that repeats one start.
	maxCopyChecks = 4096
)

// Copies returns the facts by which copies of results can be found. They hold no text: only
// hashes of ever longer stretches from each end, so that a copy which was cut short is found too.
func Copies(results []*transcript.Result) []Fact {
	var facts []Fact
	for _, result := range results {
		if runes := lettersOf(result.Content.String()).runes; len(runes) >= copyHead {
			hashes := append(hashStretches(runes), hashStretches(reversed(runes))...)
			facts = append(facts, Fact{
				Kind: Noted, Anchor: anchorOfCopy(runes), Tool: result.Tool, Raw: base64.StdEncoding.EncodeToString(hashes),
			})
		}
	}
	return facts
}

func anchorOfCopy(runes []rune) string {
	return fmt.Sprintf(copyAnchor, len(runes), Digest(string(runes)))
}

// stretches yields the bounds of the stretches into which n letters are divided.
func stretches(n int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from, to := 0, copyHead; from < n && yield(from, min(to, n)); {
			from, to = to, to+max(2*copyHead, to/16)
		}
	}
}

func hashOf(runes []rune) uint32 {
	return uint32(xxh3.Hash(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(runes))), 4*len(runes))))
}

func hashStretches(runes []rune) (hashes []byte) {
	for from, to := range stretches(len(runes)) {
		hashes = binary.BigEndian.AppendUint32(hashes, hashOf(runes[from:to]))
	}
	return hashes
}

// Quoting returns the note that a conversation's ordinary requests quote results, and so are searched for copies.
func Quoting() Fact { return Fact{Kind: Noted, Anchor: "quoting"} }

// Quotes reports whether the conversation has that note.
func (m *Memory) Quotes() bool { return m.Find(Noted, Quoting().Anchor) != nil }

// HasCopy reports whether Copies has noted a result with the same text in this conversation.
func (m *Memory) HasCopy(result *transcript.Result) bool {
	return m.Find(Noted, anchorOfCopy(lettersOf(result.Content.String()).runes)) != nil
}

// Copy is all or part of a noted result, found in a text.
type Copy struct {
	From, To int
	// Before and After are 0 for a whole copy. Otherwise one is how many more bytes on that side may belong to it.
	Before, After int
	Tool          string
	// Foreign is set if the result was noted in another conversation.
	Foreign bool
}

// A trace is one end of a noted text.
type trace struct {
	Copy
	length int
	hashes []byte
}

// traces are those of the starts of texts and those of their ends, by their first hash.
type traces [2]map[uint32][]trace

func (t traces) add(f *Fact, foreign bool) {
	var length int
	var digest string
	hashes, _ := base64.StdEncoding.DecodeString(f.Raw)
	if _, err := fmt.Sscanf(f.Anchor, copyAnchor, &length, &digest); err != nil || len(hashes) < 8 {
		return
	}
	for end, half := range [][]byte{hashes[:len(hashes)/2], hashes[len(hashes)/2:]} {
		first := binary.BigEndian.Uint32(half)
		t[end][first] = append(t[end][first], trace{Copy{Tool: f.Tool, Foreign: foreign}, length, half})
	}
}

// match returns how many letters at the start of runes are the trace's, and the length of the stretch that is not.
func (t trace) match(runes []rune) (matched, next int) {
	hashes := t.hashes
	for from, to := range stretches(t.length) {
		if to > len(runes) || len(hashes) < 4 || hashOf(runes[from:to]) != binary.BigEndian.Uint32(hashes) {
			return from, min(to, len(runes)) - from
		}
		hashes = hashes[4:]
	}
	return t.length, 0
}

// CopiesIn returns the copies in text of the results that Copies has noted.
func (m *Memory) CopiesIn(text string) []Copy {
	found, known := m.exactCopiesIn(text), traces{{}, {}}
	for _, f := range m.facts[Noted] {
		known.add(f, false)
	}
	for i := range m.Foreign {
		if f := &m.Foreign[i]; m.Find(Noted, f.Anchor) == nil {
			known.add(f, true)
		}
	}
	if len(known[0]) == 0 {
		return found
	}
	l := lettersOf(text)
	last := len(l.runes) - 1
	findTraces(l.runes, known[0], func(t trace, at, matched, next int) {
		t.From, t.To = int(l.starts[at]), int(l.ends[at+matched-1])
		if matched < t.length {
			t.After = max(1, int(l.ends[at+matched+next-1])-t.To)
		}
		found = append(found, t.Copy)
	})
	findTraces(reversed(l.runes), known[1], func(t trace, at, matched, next int) {
		if t.From, t.To = int(l.starts[last-at-matched+1]), int(l.ends[last-at]); matched < t.length {
			t.Before = max(1, t.From-int(l.starts[last-at-matched-next+1]))
			found = append(found, t.Copy)
		}
	})
	return found
}

func findTraces(runes []rune, known map[uint32][]trace, found func(t trace, at, matched, next int)) {
	checks := 0
	for at := 0; at+copyHead <= len(runes) && checks < maxCopyChecks; at++ {
		whole := 0
		for _, t := range known[hashOf(runes[at:at+copyHead])] {
			checks++
			matched, next := t.match(runes[at:])
			if matched == t.length || matched >= leastPart {
				found(t, at, matched, next)
			}
			whole = max(whole, matched-copyHead)
		}
		at += whole
	}
}

// exactCopiesIn reads the notes that earlier versions made: a hash of 32 bytes, a length and a digest.
func (m *Memory) exactCopiesIn(text string) (found []Copy) {
	const headLength, maxChecks = 32, 256
	type known struct {
		length int
		digest string
	}
	byHead := map[uint64][]known{}
	for anchor := range m.facts[Noted] {
		var head uint64
		var k known
		if !strings.HasPrefix(anchor, "copy.") {
			continue
		}
		if _, err := fmt.Sscanf(anchor, "copy.%x.%d.%s", &head, &k.length, &k.digest); err == nil && k.length > 0 {
			byHead[head] = append(byHead[head], k)
		}
	}
	checks := 0
	for at := 0; len(byHead) > 0 && at+headLength <= len(text) && checks < maxChecks; at++ {
		for _, k := range byHead[xxh3.HashString(text[at:at+headLength])] {
			if checks++; k.length <= len(text)-at && Digest(text[at:at+k.length]) == k.digest {
				found = append(found, Copy{From: at, To: at + k.length})
			}
		}
	}
	return found
}
