package responses

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// sightings holds each version of each call in a stream, by its output index. A call comes up to five times:
// as it is added, in deltas, as those end, as it is done, and in the last event. Clients differ in which they run.
type sightings map[int]*sighting

type sighting struct {
	itemID string
	// items are the call as it was added, and as it was done.
	items  []transcript.Call
	deltas strings.Builder
	ended  []string
	// misplaced is set if a delta names one item by its index, and another by its id.
	misplaced bool
}

func (s *sightings) at(event rawjson.Value) *sighting {
	index := event.Get("output_index").Int()
	if *s == nil {
		*s = sightings{}
	}
	if (*s)[index] == nil {
		(*s)[index] = new(sighting)
	}
	return (*s)[index]
}

func (s *sightings) knows(event rawjson.Value) bool {
	return (*s)[event.Get("output_index").Int()] != nil
}

func (s *sightings) saw(event, item rawjson.Value) {
	seen := s.at(event)
	if kind(event) == "response.output_item.added" && seen.items != nil {
		// Some servers give every call the same index. The earlier one is complete, and moves out of the way.
		(*s)[-1-len(*s)], seen = seen, new(sighting)
		(*s)[event.Get("output_index").Int()] = seen
	}
	item = rawjson.Lenient(item.Raw()) // the event's index is reused
	call := readCall(item, item)
	if kind(event) == "response.output_item.added" && (call.FreeText || call.Arguments.String() == "{}") &&
		item.Get("status").Str() != "completed" && !item.Get("input").Filled() {
		call.Arguments = transcript.Text{} // a skeleton, which is filled in as the call is done
	}
	seen.itemID, seen.items = item.Get("id").Str(), append(seen.items, call)
}

func (s *sightings) sawArguments(event rawjson.Value) {
	seen, id := s.at(event), event.Get("item_id").Str()
	seen.deltas.WriteString(event.Get("delta").Str())
	if whole := event.Get("arguments").Or(event.Get("input")); whole.Exists() {
		seen.ended = append(seen.ended, whole.Str())
	}
	for _, other := range *s {
		seen.misplaced = seen.misplaced || id != "" && id != seen.itemID && id == other.itemID
	}
}

// agreeWith reports whether every version of every call is one of the calls in output.
func (s *sightings) agreeWith(output []rawjson.Value) bool {
	for _, seen := range *s {
		if seen.misplaced || !slices.ContainsFunc(output, seen.is) {
			return false
		}
	}
	return true
}

func (seen *sighting) is(item rawjson.Value) bool {
	final := readCall(item, item)
	versions := append(slices.Clip(seen.ended), seen.deltas.String())
	for _, call := range seen.items {
		if call.Tool != final.Tool {
			return false
		}
		versions = append(versions, call.Arguments.String())
	}
	arguments := final.Arguments.String()
	return !slices.ContainsFunc(versions, func(version string) bool { return version != "" && !dialect.SameJSON(version, arguments) })
}
