package policytest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/audit"
)

// outcome is what a test saw. Status and Text are of the runtime's last reply,
// Sent is the last request upstream, and the lists cover the whole test.
type outcome struct {
	Policy, Text, Sent                      string
	Status                                  int
	Calls, Actions, Events, Findings, Files []string
	Denied, Asked, Pending, Rules           []string
	Repaired, Mended                        []string
}

func newOutcome(steps []Step, sent string) *outcome {
	last := steps[len(steps)-1]
	o := &outcome{Policy: last.Policy, Text: last.Answer.Text, Sent: sent, Status: last.Status}
	if !last.succeeded() {
		o.Text = string(last.Body)
	}
	for _, step := range steps {
		o.Actions = append(o.Actions, step.Actions...)
		for _, call := range step.Answer.Calls {
			o.Calls = append(o.Calls, call.Tool)
		}
		for _, e := range step.Events {
			o.add(&e)
		}
	}
	return o
}

func (o *outcome) add(e *audit.Event) {
	o.Events = append(o.Events, string(e.Kind))
	if counted, ok := e.Intervention(); ok {
		o.Rules = append(o.Rules, counted.Rule)
	}
	switch e.Kind {
	case audit.FindingMade:
		if e.Finding != nil {
			o.Findings = append(o.Findings, e.Category)
		} else {
			o.Findings = append(o.Findings, e.Rule)
		}
	case audit.FinalNudge:
		o.Files = append(o.Files, e.Files...)
	case audit.CallDenied:
		o.Denied = append(o.Denied, e.Tool)
	case audit.CallAsked:
		o.Asked = append(o.Asked, e.Tool)
	case audit.CallPending:
		o.Pending = append(o.Pending, e.Tool)
	case audit.Repaired:
		o.Repaired = append(o.Repaired, e.Defect)
	case audit.ReplyMended:
		o.Mended = append(o.Mended, e.Defect)
	}
}

// expectation checks only what it sets. An empty list, unlike an absent one, expects none.
type expectation struct {
	Policy       string   `yaml:"policy"`
	Status       int      `yaml:"status"`
	Text         string   `yaml:"text"`
	TextContains []string `yaml:"text_contains"`
	Calls        []string `yaml:"calls"`
	Actions      []string `yaml:"actions"`
	Events       []string `yaml:"events"`
	Findings     []string `yaml:"findings"`
	Files        []string `yaml:"files"`
	Denied       []string `yaml:"denied"`
	Asked        []string `yaml:"asked"`
	Pending      []string `yaml:"pending"`
	Rules        []string `yaml:"rules"`
	Mended       []string `yaml:"mended"`
	Repaired     []string `yaml:"repaired"`
	Sent         []string `yaml:"sent"`
	NotSent      []string `yaml:"not_sent"`
}

func (e *expectation) compare(got *outcome) []string {
	var failures []string
	require := func(ok bool, format string, args ...any) {
		if !ok {
			failures = append(failures, fmt.Sprintf(format, args...))
		}
	}
	sameSet := func(key string, want, got []string) {
		require(want == nil || slices.Equal(set(want), set(got)), "%s: expected %q, got %q", key, want, set(got))
	}
	require(e.Policy == "" || e.Policy == got.Policy, "policy: expected %q, got %q", e.Policy, got.Policy)
	require(e.Status == 0 || e.Status == got.Status, "status: expected %d, got %d", e.Status, got.Status)
	require(e.Text == "" || strings.TrimSpace(e.Text) == strings.TrimSpace(got.Text),
		"text: expected %q, got %q", e.Text, got.Text)
	for _, part := range e.TextContains {
		require(strings.Contains(got.Text, part), "text_contains: expected %q in %q", part, got.Text)
	}
	require(e.Calls == nil || slices.Equal(e.Calls, got.Calls), "calls: expected %q, got %q", e.Calls, got.Calls)
	sameSet("actions", e.Actions, got.Actions)
	sameSet("events", e.Events, got.Events)
	sameSet("findings", e.Findings, got.Findings)
	sameSet("files", e.Files, got.Files)
	sameSet("denied", e.Denied, got.Denied)
	sameSet("asked", e.Asked, got.Asked)
	sameSet("pending", e.Pending, got.Pending)
	sameSet("rules", e.Rules, got.Rules)
	sameSet("mended", e.Mended, got.Mended)
	sameSet("repaired", e.Repaired, got.Repaired)
	for _, part := range e.Sent {
		require(holds(gjson.Parse(got.Sent), part), "sent: the last request upstream lacks %q", part)
	}
	for _, part := range e.NotSent {
		require(!holds(gjson.Parse(got.Sent), part), "not_sent: the last request upstream holds %q", part)
	}
	return failures
}

func set(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
