package tools

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// edge is how much of each end of a text is searched for a status. The middle is the tool's output.
const edge = 320

var (
	exitCode = regexp.MustCompile(`(?i)^\W*(?:(?:the )?(?:process|command) (?:\w+ with )?)?` +
		`(?:exit(?:ed with)?[ _](?:code|status)|return ?code)\W{1,3}(-?[0-9]+)`)
	stillRunning = regexp.MustCompile(`(?im)^\W*(?:process|command|script) (?:is )?(?:still running|running ` +
		`(?:in (?:the )?background|with))(?:.{0,24}?\b(?:session id|session|id|pid)\b\W{1,3}([\w-]+))?`)
	jobStatus = regexp.MustCompile(`(?m)^<status>(\w+)</status>`)
)

// report is one output of a tool, with its wrapping off and its structure read.
type report struct {
	text string
	// object is the text, if that is a JSON object.
	object rawjson.Value
	// json is the innermost object or list that was read, which may hold more than the text.
	json string
	// status is what an exit code or a job's state says. Words have no part in it.
	status Outcome
	// flagged is set by an error flag, or by one of the policy's failure patterns.
	flagged bool
	// job is the id under which a running job reports later.
	job string
}

// printed is all that an action's call returned.
type printed struct {
	reports []*report
	// shared is set when the reports are of several actions, and cannot be told apart.
	shared bool
}

func (a *Action) read() *printed {
	if a.printed != nil {
		return a.printed
	}
	var reports []*report
	for _, result := range resultsOf(a.Call) {
		reports = append(reports, a.readResult(result)...)
	}
	all := &printed{reports: reports, shared: a.siblings > 1}
	for _, sibling := range a.reader.Of(a.Call) {
		if sibling.printed = all; len(reports) == a.siblings {
			sibling.printed = &printed{reports: reports[sibling.position : sibling.position+1]}
		}
	}
	return a.printed
}

func resultsOf(call *transcript.Call) []*transcript.Result {
	if call.Result == nil {
		return nil
	}
	return append([]*transcript.Result{call.Result}, call.Later...)
}

func (a *Action) readResult(result *transcript.Result) (reports []*report) {
	habits, whole := a.reader.habits, result.Content.String()
	flagged := result.IsError || matchesAny(habits.FailurePatterns, whole)
	texts := []string{whole}
	if a.Wrapped && a.wrapper.JavaScript != "" && result.Content.Value().IsArray() {
		// A script prints each value as a part of its own.
		texts = partTexts(result.Content.Value())
	}
	for _, text := range texts {
		text = habits.open(text)
		if a.Wrapped && a.wrapper.Result != "" && strings.HasPrefix(text, "{") {
			if inner := gjson.Get(structured(text).Raw(), a.wrapper.Result); inner.Exists() {
				text = inner.String()
			}
		}
		if text == "" {
			continue
		}
		for _, r := range a.readText(text) {
			r.flagged = r.flagged || flagged || r.text != whole && matchesAny(habits.FailurePatterns, r.text)
			reports = append(reports, r)
		}
	}
	if len(reports) == 0 {
		return []*report{{flagged: flagged}}
	}
	return reports
}

// open takes the envelopes off a text.
func (h *Habits) open(text string) string { return transcript.Without(text, h.Envelopes) }

// structured returns the object or list that text is, in JSON or as Python prints it.
func structured(text string) rawjson.Value {
	if strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
		if value := rawjson.Lenient(text); value.Exists() {
			return value
		}
	}
	if converted := fromPython(text); converted != "" {
		return rawjson.Lenient(converted)
	}
	return rawjson.Value{}
}

// readText returns one report, or one for each item of a batch.
func (a *Action) readText(text string) []*report {
	r := &report{}
	list := r.read(text, a)
	if a.siblings > 1 || !isBatch(list) || a.readsOnly() {
		return []*report{r}
	}
	var reports []*report
	for item := range list.Items() {
		part := &report{flagged: r.flagged}
		part.read(item.Raw(), a)
		part.json, reports = r.json, append(reports, part)
	}
	return reports
}

// isBatch knows a list in which each item says how it went, or one that holds nothing but an error.
func isBatch(list rawjson.Value) bool {
	for item := range list.Items() {
		verdict := item.Either("success", "ok").Or(item.Either("isError", "is_error"))
		lone := list.Len() == 1 && item.Get("error").Filled()
		if !verdict.True() && !verdict.False() && !item.Either("exit_code", "exitCode").Exists() && !lone {
			return false
		}
	}
	return list.Len() > 0
}

// read takes the layers off a text. If the last is a list, it returns that.
func (r *report) read(text string, a *Action) (list rawjson.Value) {
	const maxLayers = 6
	habits, tail := a.reader.habits, text[max(0, len(text)-edge):]
	// A repr of Python's MCP library ends in its flag, which survives a cut that leaves the rest unreadable.
	r.flagged = r.flagged || strings.HasSuffix(tail, "isError=True") ||
		strings.HasSuffix(tail, "isError=False") && strings.Contains(tail, `"isError": true`)
	for range maxLayers {
		value := structured(text)
		r.text, r.object = text, rawjson.Value{}
		if !value.Exists() {
			break
		}
		r.text, r.json = value.Raw(), value.Raw()
		inner, wraps := textOfParts(value)
		if value.IsObject() {
			r.object = value
			inner, wraps = r.readObject(a.Script() != "")
		} else if !wraps {
			return value
		}
		if !wraps {
			return list
		}
		text = habits.open(inner)
	}
	if r.status == Unknown {
		r.readStatus(habits)
	}
	return list
}

// textOfParts joins MCP's list of content parts.
func textOfParts(parts rawjson.Value) (text string, found bool) {
	if !parts.First().Get("type").IsString() || !parts.First().Get("text").IsString() {
		return "", false
	}
	text = strings.Join(partTexts(parts), "\n")
	return text, text != ""
}

// readObject takes in an object's flags, and returns the output that it wraps, if it does.
func (r *report) readObject(shell bool) (inner string, wraps bool) {
	object := r.object
	r.flagged = r.flagged || hasErrorFlag(object)
	for _, holder := range [...]rawjson.Value{object, object.Get("metadata"), object.Get("details")} {
		for key, value := range holder.Members() {
			if key = plainKey(key); key == "exitcode" || key == "returncode" || key == "exitstatus" {
				r.status = exitOutcome(value.Raw())
			}
		}
	}
	output := object.Either("output", "stdout")
	if job := object.Either("session_id", "sessionId"); r.status == Unknown && output.Exists() && job.Exists() {
		r.status, r.job = Running, strings.Trim(job.Raw(), `"`)
	}
	if success := object.Get("success"); shell && (success.True() || success.False()) {
		if output = output.Or(object.Get("result")); r.status == Unknown {
			r.status = failedIf(success.False())
		}
	}
	if text, found := textOfParts(object.Get("content")); found {
		return text, true
	}
	switch only := object.Either("output", "result"); {
	case (only.IsObject() || only.IsArray()) && hasOneMember(object):
		return only.Raw(), true
	case only.IsString() && hasOneMember(object):
		return only.Str(), true
	case output.IsString() && r.status != Unknown:
		r.text = strings.TrimSpace(output.Str() + "\n" + object.Get("stderr").Str() + "\n" + object.Get("error").Str())
		r.object = rawjson.Value{}
	}
	return "", false
}

func (r *report) readStatus(habits *Habits) {
	head, tail := r.text[:min(len(r.text), edge)], r.text[max(0, len(r.text)-edge):]
	if r.job, r.status = runningJob(head, habits); r.status == Running {
		return
	}
	// A runtime puts its own code first or last, and a program may print another in between.
	for _, part := range [...]string{head, tail} {
		if r.status == Unknown {
			r.status = exitIn(part)
		}
	}
	if last := tail[strings.LastIndexByte(tail, '\n')+1:]; exitIn(last) == Failed {
		r.status = Failed
	}
	if r.status == Unknown && strings.Contains(head, "<status>") {
		r.status = statusIn(head)
	}
}

func exitIn(text string) Outcome {
	for line := range strings.Lines(text) {
		// The pattern is slow, and most lines need not meet it.
		if strings.Contains(line, "xit") || strings.Contains(line, "XIT") || strings.Contains(line, "eturn") {
			if m := exitCode.FindStringSubmatch(line); m != nil {
				return exitOutcome(m[1])
			}
		}
	}
	return Unknown
}

func runningJob(head string, habits *Habits) (job string, status Outcome) {
	patterns := habits.RunningPatterns
	if strings.Contains(head, "unning") {
		patterns = append(slices.Clip(patterns), stillRunning)
	}
	for _, pattern := range patterns {
		if m := pattern.FindStringSubmatch(head); m != nil {
			return append(m, "")[1], Running
		}
	}
	return "", Unknown
}

func statusIn(text string) Outcome {
	switch m := jobStatus.FindStringSubmatch(text); {
	case m == nil:
	case m[1] == "completed":
		return Confirmed
	case m[1] == "running":
		return Running
	case m[1] == "killed" || slices.Contains(failedStatuses, m[1]):
		return Failed
	}
	return Unknown
}

func exitOutcome(code string) Outcome {
	switch code = strings.Trim(code, `"`); {
	case code == "null" || code == "":
		return Unknown
	case strings.Trim(code, "0.") == "":
		return Confirmed
	}
	return Failed
}

// hasErrorFlag finds MCP's flag under any number of wrapping objects. A list in one is data, and is not searched.
func hasErrorFlag(object rawjson.Value) bool {
	for key, value := range object.Members() {
		if (key == "isError" || key == "is_error") && value.True() || value.IsObject() && hasErrorFlag(value) {
			return true
		}
	}
	return false
}

func partTexts(parts rawjson.Value) (texts []string) {
	for part := range parts.Items() {
		if text, ok := transcript.PartText(part); ok {
			texts = append(texts, text.Str())
		}
	}
	return texts
}

func hasOneMember(object rawjson.Value) bool {
	n := 0
	for range object.Members() {
		n++
	}
	return n == 1
}

func plainKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

func matchesAny(patterns []*regexp.Regexp, text string) bool {
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) })
}
