package tools

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

var (
	leadingError = regexp.MustCompile(`^(?:[\w.]+(?:Error|Exception)\b ?[:(]|E(?:CONN[A-Z]+|TIMEDOUT)\b|❌|` +
		`\{(?:'[^{[]*, )?'(?:error': (?:'[^']|\{)|(?:success|ok)': False|status': '(?:error|fail))|` +
		`(?i:<(?:tool_use_)?error>|<status>failed|\[\w+[ _]error\]|something went wrong|` +
		`(?:#+ |\[)?(?:error|fatal|failure:|exception:|ошибка|erreur|fehler|erro)(?:$|[^\pL\w./-]|\.(?:\s|$))|` +
		`\[?failed(?:$|[:\]!,\n]|\.(?:\s|$)| (?:to|with|after|because|due|while|during|at|in|on|for)\b| [-(])|` +
		`an? (?:\w+ )?(?:error|exception) (?:has )?occurred|(?:unable to|could not|couldn't) |` +
		`(?:permission|access) denied|(?:api|mcp|http|validation|script|input) error\b|` +
		`\S+ is not a valid (?:tool|function)|(?:unknown|no such|invalid) (?:tool|function)\b|` +
		`[\w-]+ (?:verification|validation) failed|` +
		`(?:tool|command|request|operation|execution|script)(?: call| execution| use)? ` +
		`(?:error|failed|timed out|(?:was )?(?:denied|rejected|not approved|aborted|blocked|interrupted))|` +
		`(?:the )?user (?:doesn't want to|denied|rejected|declined|did not approve)|(?:rejected|aborted) by user|` +
		`(?:http\S*|status code:?) [45]\d\d\b|` +
		`[45]\d\d:? (?:bad|unauth|forbidden|not found|too many|internal|service un|gateway)))`)

	// refusal is how a tool says, in a sentence of its own, that it did not do what it was asked.
	// It and the next two are for text in lower case.
	refusal = regexp.MustCompile(`\b(?:not (?:be )?(?:found|valid|provided|allowed|permitted|approved|` +
		`authori[sz]ed|supported|eligible|sent|delivered|enough)|(?:does not|doesn't) exist|no such|` +
		`invalid|insufficient|unauthori[sz]ed|forbidden|cannot|can't|could not|unable to|must be one of|` +
		`(?:is|are) (?:required|full|missing)|unavailable|missing required|(?:limit|quota) (?:exceeded|reached)|` +
		`too many requests|returned an error|nothing was \w+|(?:authentication|authori[sz]ation|login) failed|` +
		`^(?:\w+ )?timeout(?:$|[.:]| after)|timed out|` +
		`(?:was|were) (?:denied|declined|rejected|refused)|(?:requires|needs) approval|` +
		`(?:failed|declined|denied|rejected|refused|bounced|error)(?:[:!]|\.?$|\.\s)|no (?:se )?(?:encontr|pud|existe))|` +
		`^(?:please (?:provide|specify|choose)|missing|no (?:\w+ ){1,3}provided)\b|не (?:найден|удалось)`)
	opensWell = regexp.MustCompile(`^\W*(?:ok|done|[a-z]+ed|sent|wrote)\b[^:.]`)
	success   = regexp.MustCompile(`success|\b(?:created|updated|saved|added|deleted|removed)\b|\b(?:no|0|without) (?:errors?|failed)`)
	measure   = regexp.MustCompile(`(?im)\w*(?:errors?|failed|failures?)(?: rate)? ?[:=] *` +
		`(?:0|\d+\.\d+(?:e-?\d+)?)%?(?:$|\s*[,;|()]|\s+\w+:)`)
	quoted = regexp.MustCompile(`"[^"]*"|\B'[^']*'|“[^”]*”`)

	// fatalLine is the last word of a program that gives up.
	fatalLine = regexp.MustCompile(`^(?:fatal: |error: failed to push|! \[(?:remote )?rejected\]|` +
		`npm (?:ERR!|error) |make(?:\[\d+\])?: \*\*\* |error: could not compile|error: script .* exited|` +
		`ELIFECYCLE|error Command failed|BUILD FAIL|Found [1-9]\d* errors?\b|curl: \(\d+\)|` +
		`\S*(?:sh|\(eval\)):.* (?:command )?not found|\S+: No module named|[\w.]+Error: )`)
	gitReceipt = regexp.MustCompile(`(?m)^(?:\[[^\]\n]+ [0-9a-f]{7,40}\] |` +
		` [ +*] ?(?:[0-9a-f]{7,40}\.{2,3}[0-9a-f]{7,40}|\[new (?:branch|tag)\]) +\S+ -> )`)

	failedStatuses = []string{"error", "errored", "failed", "failure", "fatal", "denied", "declined", "rejected",
		"timeout", "timed_out", "unavailable", "unauthorized", "forbidden"}
	readVerbs = []string{"get", "list", "read", "search", "find", "fetch", "query", "lookup", "look", "view", "show",
		"grep", "glob", "ls", "check", "describe", "count", "browse", "think", "ask", "websearch", "webfetch"}
)

func opensWithError(text string) bool {
	text = text[:min(len(text), edge)]
	return leadingError.MatchString(text) && leadingError.MatchString(withoutMeasures(text))
}

// withoutMeasures takes out what only counts or measures errors: "Failed: 0", "Mean absolute error: 23.1".
func withoutMeasures(text string) string {
	return measure.ReplaceAllLiteralString(colour.ReplaceAllLiteralString(text, ""), "n")
}

// isRefusal reads a short result that has no flag, such as "Event not found."
func isRefusal(text string) bool {
	if len(text) > edge || strings.Count(text, "\n") > 1 || strings.HasPrefix(text, "[") {
		return false
	}
	if strings.ContainsAny(text, `"'“`) {
		text = quoted.ReplaceAllLiteralString(text, "")
	}
	if text = strings.ToLower(text); strings.Contains(text, "successfully") || opensWell.MatchString(text) {
		return false
	}
	if !refusal.MatchString(text) {
		return false
	}
	text = withoutMeasures(text)
	at := refusal.FindStringIndex(text)
	// In "Task created: fix invalid ids" the trouble is only the subject.
	return at != nil && !success.MatchString(text[:at[1]])
}

// readsOnly reports whether the tool's name says that it looks things up, so that "not found" is its answer.
func (a *Action) readsOnly() bool {
	return slices.ContainsFunc(NameWords(a.Tool), func(word string) bool { return slices.Contains(readVerbs, word) })
}

// endsInError reports whether a program gave up in the last lines of text, with no receipt after that.
func endsInError(text string) bool {
	lines := strings.Split(text[max(0, len(text)-3*edge):], "\n")
	left := 6
	for _, line := range slices.Backward(lines) {
		switch trimmed := strings.TrimSpace(line); {
		case left == 0 || hasGitReceipt(line):
			return false
		case fatalLine.MatchString(strings.TrimPrefix(trimmed, "Output: ")) && !measure.MatchString(trimmed):
			return true
		case trimmed != "" && !strings.HasPrefix(line, "hint: "):
			left--
		}
	}
	return false
}

func hasGitReceipt(text string) bool {
	return (strings.Contains(text, "] ") || strings.Contains(text, " -> ")) &&
		gitReceipt.MatchString(text[max(0, len(text)-summaryBytes):])
}

// hasTraceback leaves out one that is indented or numbered, as in a file that was read or written.
func hasTraceback(text string) bool {
	before, _, found := strings.Cut(text, "Traceback (most recent call last)")
	lead := before[strings.LastIndexByte(before, '\n')+1:]
	return found && (lead == "" || !strings.ContainsAny(lead[:1], " \t0123456789"))
}

// endsInTraceback reports whether little but the error's own message follows the last traceback.
func endsInTraceback(text string) bool {
	const longestMessage = 4
	at := strings.LastIndex(text, "Traceback (most recent call last)")
	if at < 0 || !hasTraceback(text) {
		return false
	}
	after := 0
	for line := range strings.Lines(text[at:]) {
		if after++; line[0] == ' ' {
			after = 0
		}
	}
	return after <= longestMessage
}

func objectShowsFailure(object rawjson.Value) bool {
	for key, v := range object.Members() {
		var failed bool
		switch plainKey(key) {
		case "error", "errormessage", "exception":
			failed = v.Filled() || v.True()
		case "errors":
			// GraphQL and bulk APIs list errors beside what did work.
			failed = v.Filled() && !object.Get("data").Filled()
		case "success", "ok":
			failed = v.False()
		case "status", "statuscode":
			failed = slices.Contains(failedStatuses, strings.ToLower(v.Str())) || opensWithError(v.Str()) ||
				v.Int() >= 400 && v.Int() < 600
		case "metadata":
			failed = objectShowsFailure(v)
		}
		if failed {
			return true
		}
	}
	return false
}

// messageIn returns the sentence of an object that holds nothing else but codes: {"code":7,"detail":"Not Found"}.
func messageIn(object rawjson.Value) (message string) {
	for key, v := range object.Members() {
		switch key = plainKey(key); {
		case key == "message" || key == "msg" || key == "detail":
			message = v.Str()
		case !strings.HasSuffix(key, "code"):
			return ""
		}
	}
	return message
}
