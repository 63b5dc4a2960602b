package demo

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/policytest"
	"github.com/turnguard/turnguard/internal/audit"
)

const noteMark = "»"

// narrate tells the steps of a run as the user's exchanges.
func (s *story) narrate(steps []policytest.Step) (all []exchange) {
	var files []string
	for _, step := range steps {
		if step.User != "" && step.User != s.OwnNudge {
			all = append(all, exchange{prompt: step.User})
		}
		x := &all[len(all)-1]
		if step.User != "" && step.User == s.OwnNudge {
			x.story = append(x.story, line{faint, fmt.Sprintf("· the runtime's own nudge: %q", step.User)})
		}
		for _, e := range step.Events {
			x.story = append(x.story, line{note, noteMark + " " + describe(e)})
		}
		for _, call := range step.Answer.Calls {
			x.story = append(x.story, line{faint, "· calls " + call.Tool})
			if call.Tool == deliveryTool {
				files = append(files, gjson.Get(call.Arguments, "ids.0").Str)
			}
		}
		x.result = s.result(step, files)
	}
	return all
}

// result is what a runtime that shows only the last message gives the user.
func (s *story) result(last policytest.Step, files []string) []line {
	text := line{plain, last.Answer.Text}
	switch {
	case last.Status != http.StatusOK:
		return []line{{bad, fmt.Sprintf("HTTP %d: %s", last.Status, gjson.GetBytes(last.Body, "error.message").Str)}}
	case len(files) > 0:
		return []line{text, {good, "[attached: " + strings.Join(files, ", ") + "]"}}
	case s.WantsFile:
		return []line{text, {bad, "[nothing attached]"}}
	}
	return []line{text}
}

// describe says what explain would, without the made-up ids of calls.
func describe(e audit.Event) string {
	if e.Finding != nil {
		e.Source, _, _ = strings.Cut(e.Source, " call_")
	}
	for i := range e.Results {
		e.Results[i].CallID = ""
	}
	return explain.Describe(journal.Entry{Event: e}, true).Summary
}
