// Package discovery learns which tools are in the traffic, and which of a policy's rules match
// none of them. It keeps names and shapes, never values, and a bounded number of those.
package discovery

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
)

// maxTools bounds the tools of one policy.
const maxTools = 500

// maxName is counted apart from toolName, where it would take megabytes to compile.
const maxName = 128

// toolName leaves out what a confused model, or a script, puts in place of a name.
var toolName = regexp.MustCompile(`^[\pL\pN_.:/-]+$`)

// Inventory is what has been seen of each policy's traffic, by the policy's name.
type Inventory map[string]*Traffic

// Traffic is what has been seen under one policy.
type Traffic struct {
	Requests int `json:"requests"`
	// Preset is that of all the requests, or auto if they had several.
	Preset string `json:"preset,omitempty"`
	// Last is when the newest came.
	Last  time.Time        `json:"last"`
	Tools map[string]*Tool `json:"tools"`
	// LeftOut is set if there were more than maxTools.
	LeftOut bool `json:"left_out,omitempty"`

	// fired counts each rule's findings, in all traffic and not only in the sample.
	fired map[audit.Intervention]int
}

// Tool is what has been seen of one tool.
type Tool struct {
	Name string `json:"name"`
	// Via is the wrapper through which the model calls it.
	Via string `json:"via,omitempty"`
	// Offered counts requests. Calls counts calls whose result came back, and Failed those that failed.
	Offered   int    `json:"offered"`
	Calls     int    `json:"calls"`
	Failed    int    `json:"failed"`
	Roles     []Role `json:"roles"`
	Arguments Shape  `json:"arguments,omitempty"`
	Result    Shape  `json:"result,omitempty"`
	// Paths says, of each path that the policy reads in this tool's calls, whether any call had it.
	Paths map[string]bool `json:"paths,omitempty"`

	// unjudged counts the Calls that were made before a recording began, so that no rule can have fired on them.
	unjudged int
	// aims are those that match the tool, of the guards that begin with guards.
	guards *guard.Entry
	aims   []aim
}

// Role is the part that a tool plays for a guard.
type Role struct {
	Guard string `json:"guard"`
	Role  string `json:"role"`
}

// aim is a guard.Aim, with its guard.
type aim struct {
	guard string
	guard.Aim
}

// aimsOf lists the aims of the guards that are not off.
func aimsOf(set *guard.Set) (aims []aim) {
	for entry, aimer := range guard.Each[guard.Aimer](set) {
		if entry.Mode == guard.Off {
			continue
		}
		for _, a := range aimer.Aims() {
			aims = append(aims, aim{entry.Name, a})
		}
	}
	return aims
}

// path names what a reads in a call, or is "".
func (a aim) path() string {
	switch {
	case a.Argument != "":
		return "arguments: " + a.Argument
	case a.Result != "":
		return "result: " + a.Result
	}
	return ""
}

// Add takes in a request. A runtime resends its history, so only the calls of the model's
// last turn are new, unless first says that nothing of this conversation was seen before.
func (inv Inventory) Add(set *guard.Set, r *guard.Request, first bool) {
	t := inv.traffic(set.Policy)
	t.count(1, set.Preset)
	t.Last = time.Now().UTC()
	for _, name := range r.Actions.Offered() {
		if tool := t.tool(name, set, r.Actions); tool != nil {
			tool.Offered++
		}
	}
	from := max(r.AfterModel()-1, 0)
	if first {
		from = 0
	}
	for i := from; i < len(r.Turns); i++ {
		for j := range r.Turns[i].Calls {
			t.addCall(set, r.Actions, &r.Turns[i].Calls[j], first)
		}
	}
}

// fire counts findings of a rule, under a policy whose traffic has been seen.
func (inv Inventory) fire(policy string, rule audit.Intervention, n int) {
	if t := inv[policy]; t != nil {
		t.fired[rule] += n
	}
}

func (inv Inventory) traffic(policy string) *Traffic {
	if inv[policy] == nil {
		inv[policy] = &Traffic{Tools: map[string]*Tool{}, fired: map[audit.Intervention]int{}}
	}
	return inv[policy]
}

func (t *Traffic) count(requests int, preset string) {
	if t.Requests > 0 && preset != t.Preset {
		preset = "auto"
	}
	t.Requests, t.Preset = t.Requests+requests, preset
}

// entry returns the tool of that name, or nil if there is no room for it.
func (t *Traffic) entry(name string) *Tool {
	switch {
	case t.Tools[name] != nil, utf8.RuneCountInString(name) > maxName, !toolName.MatchString(name):
	case len(t.Tools) >= maxTools:
		t.LeftOut = true
	default:
		name = strings.Clone(name) // it points into the request
		t.Tools[name] = &Tool{Name: name, Roles: []Role{}, Arguments: Shape{}, Result: Shape{}, Paths: map[string]bool{}}
	}
	return t.Tools[name]
}

// tool is entry, with the roles that the guards in set give the tool.
func (t *Traffic) tool(name string, set *guard.Set, reader *tools.Reader) *Tool {
	tool := t.entry(name)
	// A set may be copied for one request, but its guards are shared.
	if tool == nil || tool.guards == &set.Guards[0] {
		return tool
	}
	matcher := reader.Name(name)
	tool.guards, tool.Roles = &set.Guards[0], []Role{}
	tool.aims = nil
	for _, a := range aimsOf(set) {
		if a.path() != "" && matcher.Is(a.Tool) {
			tool.aims = append(tool.aims, a)
		}
	}
	for entry, describer := range guard.Each[guard.Describer](set) {
		for _, role := range describer.Roles(name) {
			if entry.Mode != guard.Off {
				tool.play(Role{entry.Name, role})
			}
		}
	}
	return tool
}

func (t *Tool) play(role Role) {
	if !slices.Contains(t.Roles, role) {
		t.Roles = append(t.Roles, role)
	}
}

func (t *Traffic) addCall(set *guard.Set, reader *tools.Reader, call *transcript.Call, unjudged bool) {
	if call.Result == nil {
		return
	}
	for _, action := range reader.Of(call) {
		if tool := t.tool(action.Tool, set, reader); tool != nil {
			tool.addAction(action)
			if unjudged {
				tool.unjudged++
			}
		}
	}
}

func (t *Tool) addAction(action *tools.Action) {
	t.Calls++
	if action.Wrapped && t.Via == "" {
		t.Via = strings.Clone(action.Call.Tool)
	}
	t.Arguments.add(action.Arguments())
	if action.Outcome() == tools.Failed {
		t.Failed++ // an error has a shape of its own, and lacks the paths of a result
	} else {
		t.Result.add(action.Output())
	}
	for _, a := range t.aims {
		switch path := a.path(); {
		case t.Paths[path]:
		case a.Argument != "":
			t.Paths[path] = selects(action.Arguments(), a.Argument)
		case a.Result != "" && action.Outcome() == tools.Confirmed:
			t.Paths[path] = selects(action.Output(), a.Result)
		}
	}
}

// selects reports whether path leads to anything in text. A path through a list always
// gives a list, which is empty if its last step is wrong.
func selects(text, path string) bool {
	v := gjson.Get(text, path)
	return v.Exists() && (!strings.Contains(path, "#.") || len(v.Array()) > 0)
}

// merge adds other to inv, and shares nothing with it that changes.
func (inv Inventory) merge(other Inventory) {
	for policy, theirs := range other {
		t := inv.traffic(policy)
		newer := !theirs.Last.Before(t.Last)
		if newer {
			t.Last = theirs.Last
		}
		t.count(theirs.Requests, theirs.Preset)
		t.LeftOut = t.LeftOut || theirs.LeftOut
		for _, name := range slices.Sorted(maps.Keys(theirs.Tools)) {
			if tool := t.entry(name); tool != nil {
				tool.merge(theirs.Tools[name], newer)
			}
		}
	}
}

func (t *Tool) merge(other *Tool, newer bool) {
	if newer || t.Offered+t.Calls == 0 {
		t.Roles = append([]Role{}, other.Roles...)
	}
	t.Via = max(t.Via, other.Via)
	t.Offered, t.Calls, t.Failed = t.Offered+other.Offered, t.Calls+other.Calls, t.Failed+other.Failed
	t.Arguments.merge(other.Arguments)
	t.Result.merge(other.Result)
	for path, found := range other.Paths {
		t.Paths[path] = t.Paths[path] || found
	}
}
