package repair

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/turnguard/turnguard/internal/transcript"
)

const (
	// keptEnd is the most that stays of each end of a text that is cut.
	keptEnd = 16 << 10
	// minSuspicious is the least that is taken for the cause when the provider says nothing of size.
	minSuspicious = 128 << 10
	// leastOutput is the least room that is worth a reply. With less, the runtime had better compact.
	leastOutput = 1024
	// Few texts have less than denseToken bytes to a token, or more than sparseToken.
	denseToken, sparseToken = 3, 6
)

var (
	// statedWindow lists the ways to state a context window, the surest first.
	statedWindow = []*regexp.Regexp{
		hint(`(?:context[ _](?:length|window|size)|max_model_len)(?: is| of)?\W{0,4}(\d[\d,]{2,}\d)`),
		hint(`(?:<=|>) ?(\d[\d,]{2,}\d)`),
		hint(`(?:maximum|limit|allowed)\D{0,30}(\d[\d,]{2,}\d)`),
	}
	lowerBound = hint(`at least`)
	exclusive  = hint(`exclusive|(lower|less) than \d`)
)

// window returns the context window that the complaint states, or 0.
func (c complaint) window() int {
	for _, pattern := range statedWindow {
		if found := c.all(pattern); len(found) > 0 {
			return found[0]
		}
	}
	return 0
}

// prompt returns the size of the prompt that the complaint states, or 0. Limit is the request's limit on output.
func (c complaint) prompt(limit int) int {
	window, numbers := c.window(), c.all(number)
	others := slices.DeleteFunc(slices.Clone(numbers), func(n int) bool {
		return n == window || n == limit || n < 1000 // such as a status
	})
	if len(others) == 0 {
		return 0
	}
	most := slices.Max(others)
	if isTotal := most > window && slices.Contains(numbers, limit) && slices.Min(others) <= most-limit; isTotal {
		return most - limit
	}
	return most
}

// limitTooHigh finds a limit on output that is over the model's own.
func (e *refusedRequest) limitTooHigh() []transcript.Repair {
	limit, thinking := e.sent().OutputLimit()
	lower := slices.DeleteFunc(e.complaint.all(number), func(n int) bool { return n >= limit || n < leastOutput })
	if len(lower) == 0 || e.complaint.is(aboutPrompt) || e.complaint.is(aboutReasoning) || slices.Max(lower) <= thinking {
		return nil
	}
	rule := transcript.Rule{Name: transcript.LowerLimit, Limit: slices.Max(lower), General: true}
	if e.complaint.is(exclusive) {
		rule.Limit--
	}
	return e.needed(transcript.Context, rule)
}

// noRoomForOutput finds a prompt that fits, and a limit on output that does not fit beside it.
func (e *refusedRequest) noRoomForOutput() []transcript.Repair {
	c := e.complaint
	limit, thinking := e.sent().OutputLimit()
	if !c.is(aboutOutput) && !slices.Contains(c.all(number), limit) {
		return nil
	}
	window, prompt := c.window(), c.prompt(limit)
	room := window - prompt
	// vLLM stops counting once the window is full, so its count says only that this limit is too high.
	if prompt == 0 || window == 0 || c.is(lowerBound) || prompt+limit == window+1 {
		room = e.estimateRoom(window, limit)
	}
	room -= room / 8 // for the turns to come
	if room >= limit || room < min(leastOutput, cmp.Or(window/16, leastOutput))+thinking {
		return nil
	}
	// A history that has been compacted gets its own limit again.
	rule := transcript.Rule{Name: transcript.LowerLimit, Limit: room, From: e.size() - e.size()/8}
	return e.needed(transcript.Context, rule)
}

// estimateRoom returns the next limit to try where the prompt's size is not known, or 0.
func (e *refusedRequest) estimateRoom(window, limit int) int {
	size := e.size()
	for _, site := range e.sites(transcript.RefusedMedia, always) {
		size -= len(site.Part.Data.Raw())
	}
	tries := 3
	if e.asksForSummary() { // its retries are better spent on trimming
		tries = 1
	}
	if e.lowered++; e.lowered > tries || window > 0 && size/sparseToken > window {
		return 0
	}
	if room := window - size/denseToken; e.lowered == 1 && room > 2*leastOutput {
		return min(room, limit-limit/4)
	}
	return limit / 4
}

// kept returns how much of each end of a text stays: less than usual in a small window.
func (e *refusedRequest) kept() int {
	if window := e.complaint.window(); window > 0 && window < 2*keptEnd/denseToken {
		return window / 2
	}
	return keptEnd
}

// overStatedLength finds the arguments and the results that are longer than the complaint allows one string to be.
func (e *refusedRequest) overStatedLength() []transcript.Repair {
	longest := e.complaint.least(statedLength)
	if longest < 1000 || e.complaint.is(aboutTokens) {
		return nil
	}
	var found []transcript.Repair
	if e.complaint.is(aboutArguments) {
		found = e.sites(transcript.OversizedArguments, func(site transcript.Repair) bool {
			return len(site.Call.Arguments.String()) > longest
		})
	} else {
		found = e.sites(transcript.OversizedResult, func(site transcript.Repair) bool {
			return len(site.Result.Content.String()) > longest
		})
	}
	return keeping(found, min(keptEnd, longest/16))
}

var aboutTokens = hint(`token`)

func keeping(repairs []transcript.Repair, keep int) []transcript.Repair {
	for i := range repairs {
		repairs[i].Keep = keep
	}
	return repairs
}

// oversized finds the one result, file or call that makes up over half of a request that is too large.
func (e *refusedRequest) oversized() []transcript.Repair {
	least := 2*e.kept() + 2<<10
	dominates := func(size int) bool { return size >= least && 2*size > e.size() }
	// The bytes of a file say nothing of its tokens.
	if e.complaint.is(aboutBytes) && !e.complaint.is(aboutTokens) {
		files := e.removableFiles(transcript.OversizedMedia, func(site transcript.Repair) bool {
			return dominates(len(site.Part.Data.Raw()))
		})
		if len(files) > 0 {
			return files
		}
	}
	if e.complaint.is(aboutArguments) {
		return keeping(e.sites(transcript.OversizedArguments, func(site transcript.Repair) bool {
			return dominates(len(site.Call.Arguments.Raw()))
		}), e.kept())
	}
	return e.dominantResult(least)
}

// hugeResult is oversized for a complaint that says nothing.
func (e *refusedRequest) hugeResult() []transcript.Repair {
	if e.complaint.is(aboutSize) {
		return nil
	}
	return e.dominantResult(minSuspicious)
}

func (e *refusedRequest) dominantResult(least int) []transcript.Repair {
	return keeping(e.sites(transcript.OversizedResult, func(site transcript.Repair) bool {
		content := site.Result.Content
		if 2*len(content.Raw()) <= e.size() {
			return false
		}
		text := len(content.String()) // without its files, and without escapes
		return text >= least && 4*text > e.size()
	}), e.kept())
}
