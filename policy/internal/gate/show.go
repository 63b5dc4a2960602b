package gate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/tools"
)

// written returns an action as the user sees it: the tool and its arguments on one line, and
// a shell's script below. Calls that differ only in layout or incidental arguments are written alike.
func (g *Gate) written(a *tools.Action, incidental glob.Set) string {
	if !singly(a) {
		return a.Call.Tool + "\n" + a.Call.Arguments.String()
	}
	arguments, ok := a.Object()
	if !ok {
		return a.Tool + "\n" + a.Arguments()
	}
	script := a.Script()
	if script != "" {
		incidental = slices.Concat(incidental, g.Incidental)
	}
	below := ""
	rest := sorted(arguments, func(key string, value rawjson.Value) bool {
		if script != "" && below == "" && strings.TrimSpace(value.Str()) == script {
			below = "\n" + script
			return false
		}
		return !incidental.Match(key)
	})
	if rest == "{}" {
		return a.Tool + below
	}
	return a.Tool + " " + rest + below
}

var repetition = regexp.MustCompile(`\b(?:for|while)\s*(?:await\s*)?\(|\.(?:map|flatMap|forEach)\(`)

// singly reports whether an action says all that its call will do with it. In a script that
// computes it or may repeat it, it does not, and the user has to see the script.
func singly(a *tools.Action) bool {
	return !a.Wrapped || a.Known() && !a.Garbled() && !repetition.MatchString(a.Call.Arguments.String())
}

// sorted writes JSON with its keys in order. Keep, unless nil, picks the outermost members.
func sorted(value rawjson.Value, keep func(string, rawjson.Value) bool) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, member := range value.Members() {
			if keep == nil || keep(key, member) {
				parts = append(parts, jsonString(key)+": "+sorted(member, nil))
			}
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	case value.IsArray():
		for item := range value.Items() {
			parts = append(parts, sorted(item, nil))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.IsString():
		return jsonString(value.Str())
	}
	return value.Raw()
}

func jsonString(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes, and a Builder never fails
	return strings.TrimSuffix(b.String(), "\n")
}

// list shows each call under the reason why it was stopped.
func (g *Gate) list(opening string, objections []objection) string {
	paragraphs := []string{opening}
	for _, o := range objections {
		paragraphs = append(paragraphs, quote(clip(o.call, int(g.MaxShown)))+"\n"+o.reason)
	}
	return strings.Join(paragraphs, "\n\n")
}

// quote puts text in a Markdown fence that it cannot close.
func quote(text string) string {
	longest, ticks := 2, 0
	for _, r := range text {
		if ticks++; r != '`' {
			ticks = 0
		}
		longest = max(longest, ticks)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + spelledOut(text) + "\n" + fence
}

// spelledOut writes out each character that would not be seen or could move others:
// a terminal's escapes, a change of direction, a lone CR.
func spelledOut(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, `\u{%x}`, r)
		}
	}
	return b.String()
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
