package dialect

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The rules in this file rename past calls. Each new name follows from the history before it, so it never changes.

var (
	plainName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	notPlain  = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)
	nineID    = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
	kimiID    = regexp.MustCompile(`^functions\.[^:]+:\d+$`)
)

// longestName is the limit that providers put on a tool's name, and OpenAI on an item's id.
const longestName = 64

// shortDigest returns nine letters and digits, which every provider but Kimi takes as an id.
func shortDigest(text string) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	sum := sha256.Sum256([]byte(text))
	for i, b := range sum[:9] {
		sum[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(sum[:9])
}

// ownCalls returns the calls that the request itself holds, and that the runtime ran.
func (w rewriting) ownCalls() (calls []*transcript.Call) {
	for i := range w.Turns {
		for j := range w.Turns[i].Calls {
			if call := &w.Turns[i].Calls[j]; !call.Hosted && call.Source.Exists() {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// pairSources returns the Source of a call and of each of its results.
func pairSources(call *transcript.Call) []rawjson.Value {
	sources := []rawjson.Value{call.Source}
	if call.Result != nil {
		sources = append(sources, call.Result.Source)
	}
	for _, result := range call.Later {
		sources = append(sources, result.Source)
	}
	return sources
}

// renameCalls gives another id to each call whose own breaks the rule. Repeats are told apart by their order.
func (w rewriting) renameCalls() {
	seen := map[string]int{}
	for n, call := range w.ownCalls() {
		seen[call.ID]++
		if call.ID == "" || w.allows(call.ID, seen[call.ID]) {
			continue
		}
		id := shortDigest(call.ID + "\x00" + strconv.Itoa(seen[call.ID]))
		if w.Name == transcript.KimiIDs {
			id = fmt.Sprintf("functions.%s:%d", call.Tool, n)
		}
		for _, source := range pairSources(call) {
			w.Dialect.SetID(w.patch, source, id)
		}
	}
}

// allows reports whether the rule takes the nth use of id.
func (w rewriting) allows(id string, nth int) bool {
	switch w.Name {
	case transcript.PlainIDs:
		return plainName.MatchString(id)
	case transcript.ShortIDs:
		return len(id) <= w.Limit
	case transcript.NineIDs:
		return nth == 1 && nineID.MatchString(id)
	case transcript.KimiIDs:
		return nth == 1 && kimiID.MatchString(id)
	default:
		return nth == 1
	}
}

// dropItemIDs drops the ids that another provider gave to whole items. An item can do without one.
func (w rewriting) dropItemIDs() {
	prefixes := map[string]string{"function_call": "fc", "custom_tool_call": "ctc", "message": "msg"}
	if w.layout.ItemType == "" {
		return // a call's id is then what its result names
	}
	for item := range w.History.Items() {
		id, prefix := item.Get("id").Str(), prefixes[item.Get("type").Str()]
		if prefix != "" && (!strings.HasPrefix(id, prefix) || len(id) > longestName || !plainName.MatchString(id)) {
			w.patch.Drop(item, "id")
		}
	}
}

// untieItems drops the ids that tie a turn's messages and calls to reasoning which the runtime has lost.
func (w rewriting) untieItems() {
	for _, turn := range w.spokenTurns() {
		lost := w.layout.ItemType != "" && turn.Role == transcript.Assistant &&
			w.Dialect.Lacks(turn, transcript.MissingReasoning)
		for _, item := range turn.Source {
			if lost && item.Get("role").Or(item.Get("call_id")).Exists() {
				w.patch.Drop(item, "id")
			}
		}
	}
}

// legalNames renames the calls whose tool the model made up. The digest keeps the name from being a real tool's.
func (w rewriting) legalNames() {
	for _, call := range w.ownCalls() {
		if plainName.MatchString(call.Tool) && len(call.Tool) <= longestName || w.Offers(call.Tool) {
			continue
		}
		kept := notPlain.ReplaceAllString(call.Tool, "_")
		name := "unknown_" + kept[:min(len(kept), longestName/2)] + "_" + shortDigest(call.Tool)
		for _, source := range pairSources(call) {
			w.patch.Replace(nameIn(source), rawjson.Quote(name))
		}
	}
}

// nameIn returns the tool's name in a call or a result. Some dialects wrap those in one more object.
func nameIn(source rawjson.Value) rawjson.Value {
	name := source.Get("name").Or(source.Get("tool_name"))
	for _, inner := range source.Members() {
		name = name.Or(inner.Get("name"))
	}
	return name
}
