package tools

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Object returns the action's arguments if they are an object that every parser reads alike, or else refuses.
func (a *Action) Object() (object rawjson.Value, ok bool) {
	if a.object == nil {
		value := readObject(a.Arguments())
		a.object = &parsedArguments{value, value.IsObject() && !repeatsAKey(value)}
	}
	return a.object.value, a.object.clean
}

type parsedArguments struct {
	value rawjson.Value
	clean bool
}

// Garbled reports whether the arguments were meant as JSON, and have no one reading. Runtimes mend such
// arguments in different ways, so nobody can say what would run.
func (a *Action) Garbled() bool {
	if a.Wraps() {
		// A wrapper is opened as it is written, so it must need no mending.
		outer := a.Call.Arguments.String()
		object := rawjson.Lenient(outer)
		if (!object.IsObject() || repeatsAKey(object)) && !a.isFreeText(outer) {
			return true
		}
	}
	_, ok := a.Object()
	return !ok && !a.isFreeText(a.Arguments())
}

// Wraps reports whether the call is to a wrapper, whether or not a tool could be made out in it.
func (a *Action) Wraps() bool { return a.Wrapped || len(a.name.wrappers) > 0 }

// brokenJSON tells an attempt at JSON from a script, by its first character or by a key near its start.
var brokenJSON = regexp.MustCompile(
	`^\s*(?:[^\w\s./~$#(*\\!-]|\w+["']?\s*[:{]|[^'"=]{0,200}?(?:^|[\s(>])\{\s*\\*"\w+\\*"\s*:)`)

func (a *Action) isFreeText(arguments string) bool {
	return a.Call.FreeText && arguments == a.Call.Arguments.String() || !brokenJSON.MatchString(arguments)
}

// readObject parses arguments, and undoes the two slips that have one reading: a line break that is not
// escaped, and an object that is encoded again as a string.
func readObject(arguments string) rawjson.Value {
	const maxEncodings = 3
	for range maxEncodings {
		value, err := rawjson.Parse(arguments)
		if err != nil && strings.ContainsAny(arguments, "\n\r\t") {
			value = rawjson.Lenient(escapeBreaks(arguments))
		}
		if !value.IsString() {
			return value
		}
		arguments = value.Str()
	}
	return rawjson.Value{}
}

func escapeBreaks(text string) string {
	var b strings.Builder
	quoted, escaped := false, false
	for _, c := range []byte(text) {
		if quoted && !escaped && (c == '\n' || c == '\r' || c == '\t') {
			fmt.Fprintf(&b, `\u%04x`, c)
			continue
		}
		b.WriteByte(c)
		quoted = quoted != (c == '"' && !escaped)
		escaped = c == '\\' && !escaped
	}
	return b.String()
}

// repeatsAKey reports whether two readers of value might see different things in it.
func repeatsAKey(value rawjson.Value) bool {
	seen := map[string]bool{}
	for key, member := range value.Members() {
		if seen[key] || repeatsAKey(member) {
			return true
		}
		seen[key] = true
	}
	for item := range value.Items() {
		if repeatsAKey(item) {
			return true
		}
	}
	return false
}

// History returns the run whose actions r reads.
func (r *Reader) History() *transcript.Run { return r.run }
