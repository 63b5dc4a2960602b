package transcript

import (
	"regexp"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

var (
	leadingError = regexp.MustCompile(`^(?i:(?:<tool_use_error>|\[?(?:error|fatal|failed)\b))|^\w+(?:Error|Exception):`)
	exitCode     = regexp.MustCompile(`(?im)^\W*(?:(?:process|command) )?(?:exit(?:ed with)?[ _](?:code|status)|return ?code)\W{1,3}([0-9]+)`)
)

// showsFailure reports whether a result's content says that the tool failed.
func showsFailure(text string) bool {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{") {
		if object := rawjson.Lenient(text); object.IsObject() {
			return objectShowsFailure(object)
		}
	}
	// Tools report their status first or last; the middle is their output.
	const edge = 200
	head, tail := text[:min(len(text), edge)], text[max(0, len(text)-edge):]
	return leadingError.MatchString(head) || exitedBadly(head) || exitedBadly(tail) ||
		strings.Contains(text, "Traceback (most recent call last)")
}

func exitedBadly(text string) bool {
	m := exitCode.FindStringSubmatch(text)
	return m != nil && strings.Trim(m[1], "0") != ""
}

func objectShowsFailure(object rawjson.Value) bool {
	for key, v := range object.Members() {
		var failed bool
		switch strings.ToLower(strings.ReplaceAll(key, "_", "")) {
		case "error", "iserror":
			failed = v.Filled() || v.True()
		case "success", "ok":
			failed = v.False()
		case "exitcode", "returncode", "exitstatus":
			failed = v.Int() != 0
		case "status":
			failed = leadingError.MatchString(v.Str()) || v.Str() == "failure"
		case "metadata":
			failed = objectShowsFailure(v)
		}
		if failed {
			return true
		}
	}
	return false
}
