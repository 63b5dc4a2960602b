package explain

import "github.com/turnguard/turnguard/cmd/turnguard/internal/journal"

// Page is a run of findings, newest first.
type Page struct {
	Findings []Finding `json:"findings"`
	journal.Paging
}

// Finding is an event with which a guard stepped in, or would have.
type Finding struct {
	Event
	Key string `json:"key"`
	// CountedAs is the guard under which it is counted.
	CountedAs string `json:"counted_as"`
	// Markable is set where a guard made a judgement, and enough is here to tell whether it was right.
	Markable bool            `json:"markable"`
	Verdict  journal.Verdict `json:"verdict,omitempty"`
}

// NewPage puts a page of findings into words.
func NewPage(stored *journal.Page, noText bool) *Page {
	page := &Page{Findings: []Finding{}, Paging: stored.Paging}
	for _, f := range stored.Findings {
		page.Findings = append(page.Findings, NewFinding(&f, noText))
	}
	return page
}

// NewFinding puts a finding into words.
func NewFinding(f *journal.Finding, noText bool) Finding {
	// What shadow leaves of a claim is the model's sentence and the rule's reason. Of anything else it leaves names.
	shown := !f.Redacted || f.Finding != nil && f.Evidence != "" && f.Message != ""
	return Finding{Describe(f.Entry, noText), f.Key, f.CountedAs.Guard, shown && f.CountedAs.Judges(), f.Verdict}
}
