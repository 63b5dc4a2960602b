package replies

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
)

const (
	// window is how much of a reply's end is searched, each time that stride more bytes have come.
	// What repeats must fit in it twice.
	window, stride = 2048, 256
	// A model is stuck once it has written one thing this many times.
	repeats = 100
	// dataRun is the least that counts where the repeats could be data, a table or padding.
	dataRun = 32 << 10
)

// meter measures the run of repeats at the end of what a model has written.
type meter struct {
	// wanted reports whether the user may have asked for repeats.
	wanted func() bool
	end    []byte
	// fresh counts the bytes since the last search.
	fresh int
	// period is the length of what repeats, or 0, and run that of all its repeats.
	period, run int
	// fenced is set inside a code block, and ticks counts the backticks that the text ends with.
	fenced bool
	ticks  int
}

func (g *Guard) newMeter(r *guard.Request) *meter {
	return &meter{wanted: sync.OnceValue(func() bool { return g.wantsRepeats(r) })}
}

func (g *Guard) wantsRepeats(r *guard.Request) bool {
	return r.Start > 0 && matchesAny(g.WantsRepeats, r.Said(&r.Turns[r.Start-1]))
}

// Runaway implements guard.Meter. Its answer does not depend on how the text is cut into pieces.
func (m *meter) Runaway(piece string, inCall bool) bool {
	for piece != "" {
		n := min(len(piece), stride-m.fresh)
		m.add(piece[:n])
		if piece = piece[n:]; m.fresh == stride && m.search(inCall) && !m.wanted() {
			return true
		}
	}
	return false
}

func (m *meter) add(text string) {
	m.end, m.fresh = append(m.end, text...), m.fresh+len(text)
	for i := range len(text) {
		if text[i] != '`' {
			m.ticks = 0
		} else if m.ticks++; m.ticks == len("```") {
			m.fenced = !m.fenced
		}
	}
}

func (m *meter) search(inCall bool) bool {
	if m.fresh = 0; len(m.end) < window {
		return false
	}
	m.end = m.end[:copy(m.end, m.end[len(m.end)-window:])]
	if m.period > 0 && hasPeriod(m.end, m.period) {
		m.run += stride
	} else {
		m.period, m.run = shortestPeriod(m.end), window
	}
	if m.period == 0 || m.run < repeats*m.period {
		return false
	}
	return m.run >= dataRun || !inCall && !m.fenced && isProse(string(m.end[:m.period]))
}

func hasPeriod(text []byte, period int) bool {
	return bytes.Equal(text[period:], text[:len(text)-period])
}

func shortestPeriod(text []byte) int {
	for period := 1; period <= len(text)/2; period++ {
		if text[period] == text[0] && hasPeriod(text, period) {
			return period
		}
	}
	return 0
}

// isProse reports whether text is a few words, and not a value, a row or a rule.
func isProse(text string) bool {
	const leastLetters = 8
	letters, others := 0, 0
	for _, c := range text {
		if unicode.IsLetter(c) {
			letters++
		} else if !unicode.IsSpace(c) {
			others++
		}
	}
	spaced := strings.ContainsAny(text, " ，。")
	return spaced && letters >= leastLetters && letters > 2*others && !strings.ContainsAny(text, "|\t{<=")
}

// leastAtLimit is how many repeats show that a reply which ran into its token limit was stuck.
const leastAtLimit = 4

// endsInRepeats reports whether the text or the last call of such a reply ends in a run of repeats.
func (g *Guard) endsInRepeats(r *guard.Request, reply *guard.Reply) bool {
	text := reply.Text
	if len(reply.Calls) > 0 {
		text = arguments(&reply.Calls[len(reply.Calls)-1])
	}
	end := []byte(text[max(len(text)/2, len(text)-window):])
	period := shortestPeriod(end)
	return len(end) >= stride && period > 0 && leastAtLimit*period <= len(end) && !g.wantsRepeats(r)
}

// repeatsCall reports whether the calls of such a reply end in a run of one call. The very last may be cut.
func repeatsCall(calls []transcript.Call) bool {
	if len(calls) <= leastAtLimit {
		return false
	}
	run := calls[len(calls)-1-leastAtLimit : len(calls)-1]
	return !slices.ContainsFunc(run, func(call transcript.Call) bool {
		return call.Written || call.Tool != run[0].Tool || call.Arguments.Raw() != run[0].Arguments.Raw()
	})
}
