package tools

import (
	"slices"
	"strings"
)

// Outcome says how an action ended.
type Outcome uint8

// The outcomes.
const (
	// Unknown is an action with no result yet, or one of a script's several of which some failed.
	Unknown Outcome = iota
	// Confirmed is an action that ended, with no sign of failure.
	Confirmed
	// Failed is an action that ended in an error, timed out, or was refused.
	Failed
	// Running is a job that was started, and that nothing since has shown to have ended.
	Running
)

func (o Outcome) String() string { return [...]string{"unknown", "confirmed", "failed", "running"}[o] }

type ending struct {
	output  string
	outcome Outcome
}

// Output returns all that the tool printed, without wrapping. For a job it includes what later calls read of it.
func (a *Action) Output() string {
	if p := a.read(); len(p.reports) == 1 && p.reports[0].status != Running {
		return p.reports[0].text
	}
	return a.end().output
}

// JSON returns the result as a JSON object or list, or "" if it is neither. Envelopes and wrappers are taken off,
// and Python's way of printing a value is converted. Unlike Output, it keeps what stands beside a command's output.
func (a *Action) JSON() string {
	for _, r := range slices.Backward(a.read().reports) {
		if r.json != "" {
			return r.json
		}
	}
	return ""
}

// Crashed is the proof of failure that holds for a program, which may print anything: an error flag, an exit
// code, a test runner's count, or an error with which the output opens or ends.
func (a *Action) Crashed() bool {
	return a.Outcome() == Failed && slices.ContainsFunc(a.read().reports, func(r *report) bool {
		tests, _ := TestsIn(r.text)
		return r.flagged || r.status == Failed || r.status == Running || tests.Failed > 0 || opensWithError(r.text) ||
			endsInError(r.text) || endsInTraceback(r.text) || objectShowsFailure(r.object)
	})
}

// Outcome says how the action ended. Structure outranks words: first an error flag or an exit code,
// then a test runner's last summary or git's receipt, and only then what the output says.
func (a *Action) Outcome() Outcome { return a.end().outcome }

func (a *Action) end() *ending {
	if a.ending != nil {
		return a.ending
	}
	p := a.read()
	reports := p.reports
	if !p.shared && len(reports) > 0 && reports[len(reports)-1].status == Running {
		reports = slices.Concat(reports[:len(reports)-1], []*report{a.followJob(reports[len(reports)-1])})
	}
	texts := make([]string, len(reports))
	a.ending = &ending{}
	if len(reports) > 0 || a.Call.Hosted {
		// A provider may keep the result of a call that it ran.
		a.ending.outcome = Confirmed
	}
	for i, r := range reports {
		texts[i] = r.text
		if outcome := a.judge(r); a.ending.outcome != Failed && outcome != Confirmed {
			a.ending.outcome = outcome
		}
	}
	a.ending.output = strings.Join(texts, "\n")
	if p.shared {
		a.shareEnding()
	}
	return a.ending
}

// shareEnding gives one ending to all the actions of a script whose output cannot be divided.
func (a *Action) shareEnding() {
	if a.ending.outcome != Confirmed {
		a.ending.outcome = Unknown
	}
	for _, sibling := range a.reader.Of(a.Call) {
		sibling.ending = a.ending
	}
}

func (a *Action) judge(r *report) Outcome {
	switch {
	case r.flagged || r.status == Failed:
		return Failed
	case a.printed.shared:
		if tests, found := TestsIn(r.text); found && tests.Failed > 0 {
			return Failed
		}
	case a.Script() != "":
		return a.judgeShell(r)
	}
	switch {
	case r.status != Unknown:
		return r.status
	case r.object.IsObject():
		return failedIf(objectShowsFailure(r.object) || a.saysFailure(messageIn(r.object)))
	}
	return failedIf(a.saysFailure(r.text))
}

func (a *Action) saysFailure(text string) bool {
	return text != "" && (opensWithError(text) || hasTraceback(text) || isRefusal(text) && !a.readsOnly())
}

func (a *Action) judgeShell(r *report) Outcome {
	tests, tested := TestsIn(r.text)
	if r.status == Running && !tested {
		return Running
	}
	// Most output shows nothing amiss, and then the script need not be parsed.
	troubled := tests.Failed > 0 || !tested && endsInError(r.text)
	switch {
	case troubled && r.status == Confirmed:
		return failedIf(a.hidesFailure())
	case troubled:
		return failedIf(!a.onlyPrints() || !tested && !strings.Contains(r.text, "\n"))
	case tested || r.status == Confirmed || hasGitReceipt(r.text):
		return Confirmed
	case r.object.IsObject():
		return failedIf(objectShowsFailure(r.object))
	}
	return failedIf(opensWithError(r.text) || hasTraceback(r.text))
}

func failedIf(failed bool) Outcome {
	if failed {
		return Failed
	}
	return Confirmed
}

// printers show text that they did not write, so an error in their output is not theirs.
var printers = []string{"cat", "head", "tail", "grep", "egrep", "rg", "sed", "awk", "less", "nl", "sort", "uniq", "cut",
	"wc", "jq", "tee", "ls", "cd", "pwd", "echo", "printf", "sleep", "export", "set", "true", ":"}

func prints(c Command) bool {
	if c.Program() == "git" && len(c.Args) > 1 {
		return slices.Contains([]string{"log", "show", "diff", "grep", "blame"}, c.Args[1])
	}
	return slices.Contains(printers, c.Program())
}

func (a *Action) onlyPrints() bool {
	return a.Complete() && !slices.ContainsFunc(a.Commands(), func(c Command) bool { return !prints(c) })
}

// hidesFailure reports whether the script's exit code may not be that of its work, as in "go test | tail".
func (a *Action) hidesFailure() bool {
	return slices.ContainsFunc(a.Commands(), func(c Command) bool { return c.Masked && !c.Substituted && !prints(c) })
}
