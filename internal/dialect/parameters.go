package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The names that two settings have in the dialects.
var (
	limitNames = []string{
		"max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens",
		"num_predict",
	}
	stopNames = []string{"stop", "stop_sequences", "stopSequences"}
)

// settingGroups returns the top of a body, and the objects in which dialects group their settings.
func settingGroups(root rawjson.Value) []rawjson.Value {
	generation := root.Get("generationConfig").Or(root.Get("generation_config"))
	return []rawjson.Value{
		root, generation, root.Get("inferenceConfig"), root.Get("additionalModelRequestFields"), root.Get("options"),
	}
}

// settings returns the settings with one of names.
func settings(root rawjson.Value, names []string) (found []rawjson.Value) {
	for _, group := range settingGroups(root) {
		for _, name := range names {
			if v := group.Get(name); v.Raw() != "" {
				found = append(found, v)
			}
		}
	}
	return found
}

// renameLimit gives the limit on a reply its other name. If the request has both, the lower one stays.
func (w rewriting) renameLimit() {
	name := "max_tokens"
	if w.Of == name {
		name = "max_completion_tokens"
	}
	old, other := w.Root.Get(w.Of), w.Root.Get(name)
	if w.layout.Calls == "" { // only Chat has two names for it
		return
	}
	w.patch.Remove(old)
	if old.Exists() && (!other.Exists() || old.Int() < other.Int()) {
		w.patch.Set(w.Root, name, old.Raw())
	}
}

func (w rewriting) lowerLimit() {
	for _, limit := range settings(w.Root, limitNames) {
		if limit.Int() > w.Limit {
			w.patch.Replace(limit, strconv.Itoa(w.Limit))
		}
	}
}

// lowerBudget leaves half of the limit for the answer, where thinking would take it all. The limit is a cap on cost.
func (w rewriting) lowerBudget() {
	const least = 1024
	limit, budget := sent{w.Request}.OutputLimit()
	for _, thinking := range settings(w.Root, []string{"thinking"}) {
		if budget >= limit && limit > least {
			w.patch.Replace(thinking.Get("budget_tokens"), strconv.Itoa(max(least, limit/2)))
		}
	}
}

func (w rewriting) dropStop() {
	for _, stop := range settings(w.Root, stopNames) {
		w.patch.Remove(stop)
	}
}

// noEmptyTools drops the settings that mean nothing without a tool.
func (w rewriting) noEmptyTools() {
	choice := w.Root.Get("tool_choice")
	optional := slices.Contains([]string{"auto", "none"}, choice.Get("type").Or(choice).Str())
	if !declaresTools(w.Root) && (optional || !choice.Exists()) {
		w.patch.Drop(w.Root, "tools", "tool_choice", "parallel_tool_calls")
	}
}

func declaresTools(root rawjson.Value) bool {
	return root.Get("tools").Filled() || root.Get("functions").Filled() || root.Get("toolConfig").Get("tools").Filled()
}

// declareTools gives a request that has no tools a stand-in for each one that its history calls.
func (w rewriting) declareTools() {
	var names []string
	for _, call := range w.ownCalls() {
		names = append(names, call.Tool)
	}
	if len(names) > 0 && !declaresTools(w.Root) {
		slices.Sort(names)
		w.Dialect.Declare(w.patch, w.Request, slices.Compact(names), w.text)
	}
}

// ReplyLimits are what a request asked of its reply, and the provider no longer enforces after a repair.
type ReplyLimits struct {
	// Stops end the reply's text.
	Stops []string
	// NoCalls is set where the only tools on offer are stand-ins.
	NoCalls bool
}

// ReplyLimits returns those that repairs leave to turnguard.
func (r *Request) ReplyLimits(repairs []transcript.Repair) (limits ReplyLimits) {
	for _, repair := range repairs {
		switch repair.Rule.Name {
		case transcript.DeclareTools:
			limits.NoCalls = !declaresTools(r.Root)
		case transcript.DropStop:
			for _, stop := range settings(r.Root, stopNames) {
				for _, v := range append(List(stop), stop) {
					if v.Str() != "" {
						limits.Stops = append(limits.Stops, v.Str())
					}
				}
			}
		default: // the provider enforces all else
		}
	}
	return limits
}

// Any reports whether the reply has to be held to a limit.
func (l ReplyLimits) Any() bool { return l.NoCalls || len(l.Stops) > 0 }

// Cut returns text up to the first stop, and whether it holds one.
func (l ReplyLimits) Cut(text string) (string, bool) {
	whole := len(text)
	for _, stop := range l.Stops {
		text, _, _ = strings.Cut(text, stop)
	}
	return text, len(text) < whole
}
