package failures

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// places fill in the <<names>> of a rule's error. They are nil where the rule is kept.
type places map[string]string

// rules read the raw body, and share no code with the proxy.
var rules = map[string]func(rule, body gjson.Result) places{
	"call_id":   callsMatch("id"),
	"call_name": callsMatch("name"),
	"repeated_id": func(_, body gjson.Result) places {
		seen := map[string]bool{}
		for _, call := range calls(body) {
			if seen[call["id"]] {
				return call
			}
			seen[call["id"]] = true
		}
		return nil
	},
	"array_items": func(_, body gjson.Result) places {
		for _, tool := range body.Get("tools").Array() {
			if holds(tool, func(v gjson.Result) bool { return v.Get("type").Str == "array" && !v.Get("items").Exists() }) {
				return places{"tool": tool.Get("name").Str}
			}
		}
		return nil
	},
	"gemini_schema": func(_, body gjson.Result) places {
		schemas := body.Get("tools.@dig:parameters").Raw
		key := regexp.MustCompile(`\$ref|\$defs|const|"type": ?\[`).FindString(schemas)
		at := "tools.function_declarations[0].parameters.properties[0].value"
		return when(key != "", places{"key": strings.Trim(key, `": [`), "at": at, "why": "Cannot find field."})
	},
	"reasoning_required": eachItem(func(_, item gjson.Result) bool {
		return item.Get("tool_calls").Exists() && !item.Get("reasoning_content").Exists()
	}),
	"reasoning_followed": eachItem(func(before, item gjson.Result) bool {
		return before.Get("type").Str == "reasoning" && before.Get("id").Exists() && role(item) == "user"
	}),
	"mistral_order": eachItem(func(before, item gjson.Result) bool {
		return slices.Contains([]string{"tool user", "tool system", "user tool"}, role(before)+" "+role(item))
	}),
	"system_first": eachItem(func(before, item gjson.Result) bool { return before.Exists() && role(item) == "system" }),
	"not_empty": eachItem(func(_, item gjson.Result) bool {
		return role(item) == "assistant" && item.Get("content").String() == "" && !item.Get("tool_calls").Exists()
	}),
	"no_images": eachItem(func(_, item gjson.Result) bool { return strings.Contains(item.Raw, `"image_url"`) }),
	"ends_with_user": func(_, body gjson.Result) places {
		return when(role(items(body)[len(items(body))-1]) == "assistant", places{})
	},
	"surrogates": func(_, body gjson.Result) places {
		whole := regexp.MustCompile(`\\ud[89ab]..\\ud[c-f]..`).ReplaceAllString(body.Raw, "")
		return when(regexp.MustCompile(`\\ud[89a-f]`).MatchString(whole), places{})
	},
	"parameter": func(rule, body gjson.Result) places { return when(body.Get(rule.Get("key").Str).Exists(), places{}) },
	"tool_config": func(_, body gjson.Result) places {
		return when(len(calls(body)) > 0 && !body.Get("toolConfig").Exists(), places{})
	},
	"window": func(rule, body gjson.Result) places {
		window, room := int(rule.Get("tokens").Int()), 0
		if rule.Get("counts_output").Bool() {
			room = int(body.Get("max_tokens").Int())
		}
		counts := places{"room": strconv.Itoa(room), "least": strconv.Itoa(window - room + 1)}
		return when(len(body.Raw)/4+room > window, counts)
	},
	"words": func(rule, body gjson.Result) places {
		return when(strings.Count(body.Raw, rule.Get("word").Str) >= int(rule.Get("times").Int()), places{})
	},
}

func when(broken bool, p places) places {
	if !broken {
		return nil
	}
	return p
}

func role(item gjson.Result) string { return item.Get("role").Str }

func items(body gjson.Result) []gjson.Result { return body.Get("[messages,input,contents].0").Array() }

func eachItem(broken func(before, item gjson.Result) bool) func(_, body gjson.Result) places {
	return func(_, body gjson.Result) places {
		var before gjson.Result
		for i, item := range items(body) {
			if broken(before, item) {
				return places{"i": strconv.Itoa(i), "role": role(item), "before": role(before), "id": before.Get("id").Str}
			}
			before = item
		}
		return nil
	}
}

// calls returns the place, the id and the name of each call.
func calls(body gjson.Result) (found []places) {
	for i, item := range items(body) {
		for j, part := range append(item.Get("tool_calls").Array(), item.Get("content").Array()...) {
			if id := part.Get("[id,toolUse.toolUseId].0"); id.Exists() {
				name := part.Get("[name,function.name,toolUse.name].0").Str
				found = append(found, places{"i": strconv.Itoa(i), "j": strconv.Itoa(j), "id": id.Str, "name": name})
			}
		}
	}
	return found
}

func callsMatch(member string) func(rule, body gjson.Result) places {
	return func(rule, body gjson.Result) places {
		pattern := regexp.MustCompile("^(?:" + rule.Get("pattern").Str + ")$")
		for _, call := range calls(body) {
			if !pattern.MatchString(call[member]) {
				return call
			}
		}
		return nil
	}
}

func holds(v gjson.Result, has func(gjson.Result) bool) (found bool) {
	if v.Type != gjson.JSON {
		return false
	}
	v.ForEach(func(_, child gjson.Result) bool {
		found = holds(child, has)
		return !found
	})
	return found || has(v)
}
