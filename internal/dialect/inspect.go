package dialect

import (
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// keyRole is what a key of a reply means to Inspect.
type keyRole struct {
	spelling string
	// bit tells the key from the others of its object.
	bit uint64
	// holdsCall is set if the key's value is a call for the runtime.
	holdsCall bool
	// opaque is set if its value is the model's or the caller's own data, in which any key may stand.
	opaque bool
}

// replyKeys are the keys on the way to a call, in any dialect, by their lower case.
var replyKeys = func() map[string]keyRole {
	keys := map[string]keyRole{}
	add := func(role keyRole, spellings ...string) {
		for _, role.spelling = range spellings {
			role.bit = 1 << len(keys)
			keys[strings.ToLower(role.spelling)] = role
		}
	}
	add(keyRole{holdsCall: true}, "tool_calls", "function_call", "functionCall")
	add(keyRole{opaque: true}, "arguments", "args", "input", "action", "actions", "operation", "tools", "tool_choice",
		"text", "metadata", "usage", "logprobs", "trace", "reasoning_details", "provider_specific_fields")
	add(keyRole{}, "choices", "delta", "message", "function", "custom", "name", "index", "type", "content",
		"content_block", "partial_json", "item", "output", "response", "call_id", "candidates", "parts",
		"partialArgs", "jsonPath", "stringValue", "willContinue", "start", "toolUse", "contentBlockIndex", "output_index",
		"event_type", "interaction", "steps", "step")
	return keys
}()

// Inspect looks through a reply or an event in no dialect's terms. It reports whether there is a call
// in it, and whether a key on the way to one is repeated or in other letter case, which parsers take differently.
func Inspect(v rawjson.Value) (called, misleads bool) {
	look := func(inner rawjson.Value) {
		if inner.IsObject() || inner.IsArray() {
			c, m := Inspect(inner)
			called, misleads = called || c, misleads || m
		}
	}
	for item := range v.Items() {
		look(item)
	}
	var seen uint64
	for key, member := range v.Members() {
		role, known := replyKeys[folded(key)]
		misleads = misleads || known && (key != role.spelling || seen&role.bit != 0)
		seen |= role.bit
		called = called || role.holdsCall && Says(member) && !member.IsString() ||
			key == "type" && (strings.EqualFold(member.Str(), "tool_use") || strings.EqualFold(member.Str(), "function_call"))
		// What a tool of the provider's has returned is data too.
		if !role.opaque && (key != "result" || !strings.HasSuffix(v.Get("type").Str(), "_result")) {
			look(member)
		}
	}
	return called, misleads
}

// Says reports whether v has content. Some servers write out every object that they know, with empty values.
func Says(v rawjson.Value) bool {
	for _, member := range v.Members() {
		if raw := member.Raw(); raw != `""` && raw != "null" && raw != "0" {
			return true
		}
	}
	return v.Filled() && !v.IsObject()
}

// folded goes through upper case, which finds the other letters that Go's parser takes for "s" and "k".
func folded(key string) string {
	for i := range len(key) {
		if key[i] < '_' || key[i] > 'z' {
			return strings.ToLower(strings.ToUpper(key))
		}
	}
	return key
}
