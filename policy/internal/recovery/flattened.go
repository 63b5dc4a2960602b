package recovery

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Flattened says how a runtime writes a history as one text, to have it summarised.
type Flattened struct {
	// Result matches the label in front of a result.
	Result *regexp.Regexp `yaml:"result"`
	// End matches whatever follows one.
	End *regexp.Regexp `yaml:"end"`
}

// flatTexts returns the strings in which r may hold results as text.
func flatTexts(r *guard.Request) (texts []rawjson.Value) {
	for i := range r.Turns {
		turn := &r.Turns[i]
		if turn.Role == transcript.User && len(turn.Results) == 0 || turn.Role == transcript.System && r.MayBeFlattened() {
			texts = append(texts, turn.Strings()...)
		}
	}
	return texts
}

// copies are the results in a flattened history, newest first, and where each one is by its id.
type copies struct {
	results []*transcript.Result
	places  map[string]transcript.Cut
}

// labelledCopies finds the results that r's runtime has labelled as such, and r's edits leave in place.
func (c *Config) labelledCopies(r *guard.Request) copies {
	// The bound keeps the ids at the nine characters that Mistral wants.
	const maxCopies = 10_000
	found := copies{places: map[string]transcript.Cut{}}
	// Only the runtime's own request is trusted to hold nothing but copies under such labels.
	if !r.Side || !r.MayBeFlattened() || c.Flattened.Result == nil || c.Flattened.End == nil {
		return found
	}
	for _, in := range flatTexts(r) {
		text := in.Str()
		labels := c.Flattened.Result.FindAllStringIndex(text, maxCopies)
		for i, end := len(labels)-1, len(text); i >= 0 && len(found.results) < maxCopies; i-- {
			body := strings.TrimLeftFunc(text[labels[i][1]:end], unicode.IsSpace)
			from := end - len(body)
			if next := c.Flattened.End.FindStringIndex(body); next != nil {
				body = body[:next[0]]
			}
			body, end = strings.TrimSpace(body), labels[i][0]
			cut := transcript.Cut{In: in, From: from, To: from + len(body), Notice: c.Notice}
			if body != "" && withoutOverlaps([]transcript.Cut{cut}, r.Edits.Cuts) != nil {
				id := fmt.Sprintf("copy%05d", len(found.results))
				found.places[id] = cut
				found.results = append(found.results, &transcript.Result{CallID: id, Content: transcript.Plain(body)})
			}
		}
	}
	return found
}

// FlattenedResults implements guard.Flattener.
func (c *Config) FlattenedResults(r *guard.Request) (cuts []transcript.Cut) {
	found := c.labelledCopies(r)
	for _, result := range slices.Backward(found.results) {
		cuts = append(cuts, found.places[result.CallID])
	}
	return cuts
}
