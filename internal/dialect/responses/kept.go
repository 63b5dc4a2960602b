package responses

import (
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/rawjson"
)

func (Dialect) Items(body rawjson.Value) map[string]string {
	items := map[string]string{}
	for item := range body.Get("output").Items() {
		if id := item.Get("id").Str(); id != "" && (item.Get("call_id").Exists() || dialect.Own(id)) {
			items[id] = item.Raw()
		}
	}
	return items
}

// strands reports whether item is reasoning that has lost the item after it to one of turnguard's making.
// The provider refuses it then, but a stream had given it out before that was known.
func strands(item, next rawjson.Value) bool {
	return dialect.Own(next.Get("id").Str()) && strings.HasPrefix(item.Get("id").Str(), "rs")
}

func dropStranded(p *rawjson.Patch, items rawjson.Value) {
	var previous rawjson.Value
	for item := range items.Items() {
		if strands(previous, item) {
			p.Remove(previous)
		}
		previous = item
	}
}

func (Dialect) Inline(p *rawjson.Patch, r *dialect.Request, known map[string]string) {
	dropStranded(p, r.History)
	items := slices.Collect(r.History.Items())
	for i, item := range items {
		switch id := item.Get("id").Str(); {
		case !dialect.Own(id):
		case !isReference(item):
			// An item that is sent whole is taken under any id.
		case known[id] == "":
			if call := lostCall(items, i); call != "" {
				p.Replace(item, call)
			} else {
				p.Remove(item)
			}
		default:
			whole := rawjson.Lenient(known[id])
			p.Replace(item, dialect.Edited(whole, func(p *rawjson.Patch) { p.Drop(whole, "id") }))
		}
	}
}

// lostCall returns a stand-in for the call that items[at] refers to, whose record is lost, or "" if it is no call or
// has no result. The provider would refuse that result alone, in every later request. Results follow in their calls' order.
func lostCall(items []rawjson.Value, at int) string {
	isCall := func(item rawjson.Value) bool {
		return kind(item) == functionCall || isReference(item) && strings.HasPrefix(item.Get("id").Str(), "fc_")
	}
	if !isCall(items[at]) {
		return ""
	}
	first, end := at, at
	for first > 0 && isCall(items[first-1]) {
		first--
	}
	for end < len(items) && isCall(items[end]) {
		end++
	}
	result := end + at - first
	if result >= len(items) || kind(items[result]) != functionCall+"_output" {
		return ""
	}
	return rawjson.Object("type", rawjson.Quote(functionCall), "call_id", items[result].Get("call_id").Raw(),
		"name", `"earlier_call"`, "arguments", `"{}"`)
}

func (Dialect) Redirect(p *rawjson.Patch, r *dialect.Request, previous, items string) {
	if previous == "" {
		p.Drop(r.Root, "previous_response_id")
	} else {
		p.Set(r.Root, "previous_response_id", rawjson.Quote(previous))
	}
	r.Surround(p, dialect.Raws(rawjson.Lenient(items)), nil)
}
