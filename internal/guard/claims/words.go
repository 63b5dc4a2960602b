package claims

import (
	"math/bits"
	"strings"
)

// dictionary finds words by a 64-bit hash of their lower case. Every word of
// every answer is looked up, and a map would take half of a check's time.
type dictionary struct {
	slots []slot
	shift int
}

type slot struct {
	hash uint64
	word *word
}

func newDictionary(words map[string]*word) dictionary {
	size := bits.Len(uint(len(words))) + 1
	d := dictionary{slots: make([]slot, 1<<size), shift: 64 - size}
	for text, w := range words {
		hash := hashOf(text)
		*d.slot(hash) = slot{hash, w}
	}
	return d
}

// slot returns the slot that holds hash, or the empty one where it would go.
func (d *dictionary) slot(hash uint64) *slot {
	for i := int(hash >> d.shift); ; i = (i + 1) & (len(d.slots) - 1) {
		if s := &d.slots[i]; s.hash == hash || s.word == nil {
			return s
		}
	}
}

func (d *dictionary) find(hash uint64) *word {
	if w := d.slot(hash).word; w != nil {
		return w
	}
	return unknown
}

// lookup finds a word in any letter case, with either kind of apostrophe.
func (d *dictionary) lookup(text string) *word { return d.find(hashOf(text)) }

func hashOf(text string) (hash uint64) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == "’"[0] && strings.HasPrefix(text[i:], "’") {
			c, i = '\'', i+len("’")-1
		}
		hash = mix(hash, c)
	}
	return hash
}

func mix(hash uint64, c byte) uint64 { return (hash ^ uint64(c|0x20)) * 0x9E3779B97F4A7C15 }

// wordAt returns the word that starts at i, and where it ends.
func (d *dictionary) wordAt(text string, i int) (w *word, end int) {
	var hash uint64
	for end = i; end < len(text) && isLetter[text[end]]; end++ {
		hash = mix(hash, text[end])
	}
	if end < len(text) && text[end] != ' ' {
		if joined := wordEnd(text, end); joined > end {
			return d.lookup(text[i:joined]), joined
		}
	}
	return d.find(hash), end
}

// survey is the union of the words in text, with no regard to grammar.
func (l *lexicon) survey(text string) (all word) {
	for i := 0; i < len(text); i++ {
		if !isLetter[text[i]] {
			continue
		}
		// Undecoded JSON has escapes, whose letter is not the word's.
		if i > 0 && text[i-1] == '\\' {
			i++
		}
		w, end := l.wordAt(text, i)
		all.add(w)
		i = end
	}
	return all
}

func (w *word) add(other *word) {
	w.class |= other.class
	w.says |= other.says
	w.does |= other.does
	w.things |= other.things
	w.loose |= other.loose
	w.checks |= other.checks
}
