package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// The rules in this file drop members that a provider does not take, and that a request can do without.

var (
	// spareSetting matches a setting with its value. None caps cost, sets a format, or is for safety or retention.
	spareSetting = regexp.MustCompile(`(?i)^(?:(?:temperature|top_?[pk]|min_p|seed|\w+_?penalty|stream_options|` +
		`prompt_cache_key|context_management)=|parallel_tool_calls=true|reasoning_effort="(?:medium|x?high)")`)
	// spareInTool is a list too, since other members of a tool may limit what it can do.
	spareInTool = regexp.MustCompile(
		`^(?:eager_input_streaming|input_examples|strict|title|annotations|output_?[sS]chema|cache_control)$`)
	// meaningful matches the members of a history that the model reads, or that hold it together.
	// Runtimes make up the others for their own records, so those cannot be listed.
	meaningful = regexp.MustCompile(`(?i)^(?:role|type|id|name|parts|text|refusal|summary|prefix|partial|source|format|` +
		`args|arguments|input|output|action|response|result|code|json|custom|namespace)$|` +
		`content|tool|function|call|data|url|image|audio|video|file|document|reason|think|thought|signature|guard|safety`)
)

// framing are the members whose own members are the protocol's. Any other may hold the caller's data.
var framing = strings.Fields(`content parts output tool_calls function cache_control image_url
	functionCall function_call functionResponse function_response toolUse toolResult`)

// spareMembers returns the members that a request can do without, in the order in which a prompt is cached.
// It looks only for those of one name, unless that is "".
func (r *Request) spareMembers(only string) (found []transcript.Member) {
	type test func(key string, holder rawjson.Value, name string) bool
	var search func(string, rawjson.Value, test)
	search = func(key string, v rawjson.Value, spare test) {
		for item := range v.Items() {
			search(key, item, spare)
		}
		for name, member := range v.Members() {
			if cmp.Or(only, name) == name && spare(key, v, name) {
				place := key + "." + v.Get("type").Str()
				if name == "name" { // a server may refuse it on a result, and still tell speakers apart by it
					place += v.Get("role").Str()
				}
				found = append(found, transcript.Member{Name: name, Place: place, Holder: v, Value: member})
			}
			if slices.Contains(framing, name) {
				search(name, member, spare)
			}
		}
	}
	search("tools", r.Root.Get("tools"), func(key string, _ rawjson.Value, name string) bool {
		return spareInTool.MatchString(name) || key == "cache_control" && name != "type"
	})
	search("system", r.Root.Get("system"), spareInHistory)
	search("history", r.History, spareInHistory)
	for _, group := range settingGroups(r.Root) {
		for name, v := range group.Members() {
			if cmp.Or(only, name) == name && v != r.History && spareSetting.MatchString(name+"="+v.Raw()) {
				found = append(found, transcript.Member{Name: name, Holder: group, Value: v})
			}
		}
	}
	return found
}

func spareInHistory(key string, holder rawjson.Value, name string) bool {
	switch {
	case !holder.Get(name).Exists():
		return name != "content" // to some servers, null content is not the same as none
	case name == "id" && strings.HasPrefix(key, "function"): // Gemini pairs its calls by name
		return true
	case name == "id" || name == "name":
		return holder.Get("role").Exists()
	}
	return !meaningful.MatchString(name)
}

func (w rewriting) dropMember() {
	name, _, _ := strings.Cut(w.Of, " ")
	for _, member := range w.spareMembers(name) {
		if member.Key() == w.Of {
			w.patch.Remove(member.Value)
		}
	}
}

// mostCacheMarks is what Claude takes in one request.
const mostCacheMarks = 4

// fitCacheMarks keeps the first mark and the newest ones, and lets none outlive one before it.
func (w rewriting) fitCacheMarks() {
	var marks []rawjson.Value
	for _, member := range w.spareMembers("cache_control") {
		if member.Value.IsObject() {
			marks = append(marks, member.Value)
		}
	}
	if surplus := len(marks) - mostCacheMarks; surplus > 0 {
		for _, mark := range marks[1 : 1+surplus] {
			w.patch.Remove(mark)
		}
		marks = slices.Delete(marks, 1, 1+surplus)
	}
	brief := false
	for _, mark := range marks {
		if long := mark.Get("ttl").Str() == "1h"; long && brief {
			w.patch.Drop(mark, "ttl")
		} else if !long {
			brief = true
		}
	}
}
