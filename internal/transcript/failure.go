package transcript

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

var (
	leadingError = regexp.MustCompile(`^(?:[\w.]+(?:Error|Exception)\b ?[:(]|\{'error': ['{]|\{'(?:success|ok)': False|❌|(?i:` +
		`<(?:tool_use_)?error>|<status>failed|\[?(?:error|fatal|failed|failure:|exception:)(?:$|[^\w./-]|\.(?:\s|$))|` +
		`an? (?:\w+ )?(?:error|exception) (?:has )?occurred|(?:unable to|could not|couldn't) |(?:permission|access) denied|` +
		`(?:tool|command|request|operation|execution)(?: call| execution)? (?:error|failed|timed out|was (?:denied|rejected))|` +
		`the user (?:doesn't want to|denied|rejected|declined)|(?:http\S* )?[45]\d\d:? (?:bad|unauth|forbidden|not found|too many|internal|service un|gateway))` + `)`)
	exitCode = regexp.MustCompile(`(?im)^\W*(?:(?:the )?(?:process|command) (?:finished with |completed with |failed with )?)?` +
		`(?:exit(?:ed with)?[ _](?:code|status)|return ?code)\W{1,3}([0-9]+)`)
	failedStatuses = []string{"error", "errored", "failed", "failure", "fatal", "denied", "declined", "rejected", "timeout", "timed_out"}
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
	for _, end := range [...]string{head, tail} {
		// An exit code settles it, whatever the program printed.
		if code, found := exitCodeIn(end); found {
			return strings.Trim(code, "0") != ""
		}
	}
	return leadingError.MatchString(head) || hasTraceback(text)
}

func exitCodeIn(text string) (code string, found bool) {
	for line := range strings.Lines(text) {
		// The pattern is slow, and most lines need not meet it.
		if strings.Contains(line, "xit") || strings.Contains(line, "XIT") || strings.Contains(line, "eturn") {
			if m := exitCode.FindStringSubmatch(line); m != nil {
				return m[1], true
			}
		}
	}
	return "", false
}

// hasTraceback leaves out one that is indented or numbered, as in a file that was read or written.
func hasTraceback(text string) bool {
	before, _, found := strings.Cut(text, "Traceback (most recent call last)")
	lead := before[strings.LastIndexByte(before, '\n')+1:]
	return found && (lead == "" || !strings.ContainsAny(lead[:1], " \t0123456789"))
}

func objectShowsFailure(object rawjson.Value) bool {
	for key, v := range object.Members() {
		var failed bool
		switch strings.ToLower(strings.ReplaceAll(key, "_", "")) {
		case "error", "iserror", "errormessage":
			failed = v.Filled() || v.True()
		case "errors":
			// GraphQL and bulk APIs list errors beside what did work.
			failed = v.Filled() && !object.Get("data").Filled()
		case "success", "ok":
			failed = v.False()
		case "exitcode", "returncode", "exitstatus":
			failed = v.Int() != 0
		case "status", "statuscode":
			failed = slices.Contains(failedStatuses, strings.ToLower(v.Str())) || leadingError.MatchString(v.Str()) || v.Int() >= 400 && v.Int() < 600
		case "metadata":
			failed = objectShowsFailure(v)
		case "result", "output":
			// Gemini wraps every result in an object.
			failed = isOnlyMember(object) && wrapsFailure(v)
		}
		if failed {
			return true
		}
	}
	return false
}

func wrapsFailure(v rawjson.Value) bool {
	if v.IsObject() {
		return objectShowsFailure(v)
	}
	return v.IsString() && showsFailure(v.Str())
}

func isOnlyMember(object rawjson.Value) bool {
	n := 0
	for range object.Members() {
		n++
	}
	return n == 1
}
