// Package explain puts what the journal holds into words: what the guards did, and why.
package explain

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
)

const reportVersion = 1

// Query names a request or a conversation.
type Query struct {
	ID string
	// Tenant, if set, leaves other tenants' conversations out.
	Tenant string
	// NoText leaves model text out, as audit.text: false asks.
	NoText bool
	// Whole asks for all of a request's conversation.
	Whole bool
}

// Explain says what the guards did.
func Explain(ctx context.Context, r journal.Reader, q Query) (*Report, error) {
	// An approval's id is the only one that a user is shown.
	if held, err := (approval.Queue{Store: r.Facts}).Get(ctx, q.ID); err == nil {
		q.ID = held.RequestID
	}
	found, err := r.Find(ctx, journal.Query{ID: q.ID, Tenant: q.Tenant})
	if err != nil {
		return nil, err
	}
	for _, record := range found.Records {
		if record.Unreadable != nil {
			return nil, record.Unreadable
		}
	}
	report := newReport(q, found.Records)
	if found.Request && !report.tellsOf(q.ID) {
		q.Whole = true
		report = newReport(q, found.Records)
		report.Untouched = &Untouched{found.Home.Conversation, found.Home.Tenant}
	}
	return report, nil
}

// Report is the answer to "why did this happen?".
type Report struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Conversations is empty if no guard acted or ID is unknown, and has more
	// than one if several tenants use the same id. If ID names a request on
	// which a guard acted, its conversation lists only that request.
	Conversations []Conversation `json:"conversations"`
	// Untouched is set if ID names a request of which no event or edit is stored.
	Untouched *Untouched `json:"untouched,omitempty"`
}

// Untouched says where a request belongs. It is empty if no guard has acted
// in that conversation, and the replica that was asked has not served it lately.
type Untouched struct {
	Conversation string `json:"conversation,omitempty"`
	Tenant       string `json:"tenant,omitempty"`
}

// tellsOf reports whether id is that of one of r's conversations or requests.
func (r *Report) tellsOf(id string) bool {
	return slices.ContainsFunc(r.Conversations, func(c Conversation) bool {
		return c.ID == id || slices.ContainsFunc(c.Requests, func(r Request) bool { return r.ID == id })
	})
}

// Conversation lists the requests of one conversation on which a guard acted.
type Conversation struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	// Earlier is set if this is an id that the conversation asked for had before. Others may share it.
	Earlier     bool      `json:"earlier,omitempty"`
	ExtraCalls  int       `json:"extra_calls"`
	ExtraTokens int       `json:"extra_tokens"`
	Requests    []Request `json:"requests"`
}

// Request is what happened to one request.
type Request struct {
	ID          string    `json:"id"`
	Time        time.Time `json:"time"`
	Policy      string    `json:"policy,omitempty"`
	Dialect     string    `json:"dialect,omitempty"`
	UpstreamIDs []string  `json:"upstream_ids,omitempty"`
	ExtraCalls  int       `json:"extra_calls"`
	ExtraTokens int       `json:"extra_tokens"`
	// RuntimeSaw says what the runtime got in reply, and RuntimeText is the text of that if a guard changed it.
	RuntimeSaw  string  `json:"runtime_saw,omitempty"`
	RuntimeText string  `json:"runtime_text,omitempty"`
	Events      []Event `json:"events,omitempty"`
	Edits       []Edit  `json:"edits,omitempty"`
	// Unsent is an answer that the user has not been given.
	Unsent *Unsent `json:"unsent_answer,omitempty"`
}

// Event is an audit event, and what it means.
type Event struct {
	audit.Event
	Summary string `json:"summary"`
	// TextIs says what Text is.
	TextIs string `json:"text_is,omitempty"`
	// Redacted is set if the audit log has more: in shadow, nothing of a tool's is stored.
	Redacted bool `json:"redacted,omitempty"`
}

// Edit is one difference between the runtime's history and the provider's.
type Edit struct {
	Kind   fact.Kind `json:"kind"`
	Tool   string    `json:"tool,omitempty"`
	CallID string    `json:"call_id,omitempty"`
	// Runtime and Provider say what each side has in this place.
	Runtime  string `json:"runtime"`
	Provider string `json:"provider"`
	// Answer is the model's text and Text is turnguard's, as the provider sees them.
	Answer string `json:"answer,omitempty"`
	Text   string `json:"text,omitempty"`
}

// Unsent is an answer that was held or withheld, and why it has not gone out.
type Unsent struct {
	Why  string `json:"why"`
	Text string `json:"text,omitempty"`
}

func newReport(q Query, records []journal.Record) *Report {
	report := &Report{Version: reportVersion, ID: q.ID, Conversations: []Conversation{}}
	for _, rec := range records {
		c := Conversation{ID: rec.Key.Conversation, Tenant: rec.Key.Tenant, Earlier: rec.Earlier}
		whole := q.Whole || q.ID == c.ID || rec.Earlier && q.ID == records[0].Key.Conversation
		for _, r := range requestsOf(&rec) {
			if asked := whole || q.ID == r.ID; !asked || len(r.Events)+len(r.Edits) == 0 {
				continue
			}
			if q.NoText {
				r.dropText()
			}
			c.ExtraCalls += r.ExtraCalls
			c.ExtraTokens += r.ExtraTokens
			c.Requests = append(c.Requests, *r)
		}
		if len(c.Requests) > 0 {
			report.Conversations = append(report.Conversations, c)
		}
	}
	return report
}

// requestsOf groups the record's events and facts by the request that made them, oldest first.
func requestsOf(rec *journal.Record) []*Request {
	var requests []*Request
	byID := map[string]*Request{}
	request := func(id string, at time.Time) *Request {
		if byID[id] == nil {
			byID[id] = &Request{ID: id, Time: at}
			requests = append(requests, byID[id])
		}
		return byID[id]
	}
	for _, e := range rec.Events {
		request(e.RequestID, e.Time).addEvent(e)
	}
	// A store returns facts in no order.
	for _, f := range slices.SortedFunc(slices.Values(rec.Facts), compareFacts) {
		request(f.RequestID, time.Unix(f.Time, 0).UTC()).addFact(&f, rec.Facts)
	}
	slices.SortStableFunc(requests, func(a, b *Request) int { return a.Time.Compare(b.Time) })
	return requests
}

func compareFacts(a, b fact.Fact) int {
	// Kinds go in reverse, so that a result set aside leads the turns cleared for it.
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.CallID, b.CallID))
}

func (r *Request) addEvent(e journal.Entry) {
	r.Events = append(r.Events, Describe(e, false))
	r.Policy, r.Dialect = cmp.Or(e.Policy, r.Policy), cmp.Or(e.Dialect, r.Dialect)
	r.RuntimeSaw, r.RuntimeText = runtimeSaw(r.Events)
	// Each event carries the request's totals so far.
	r.ExtraCalls, r.ExtraTokens = max(r.ExtraCalls, e.ExtraCalls), max(r.ExtraTokens, e.ExtraTokens)
	if len(e.UpstreamIDs) > len(r.UpstreamIDs) {
		r.UpstreamIDs = e.UpstreamIDs
	}
	if e.Kind == audit.AnswerWithheld && !e.InShadow() {
		r.Unsent = &Unsent{Why: withheldWhy, Text: e.WithText(true).Text}
	}
}

func (r *Request) addFact(f *fact.Fact, all []fact.Fact) {
	if edit, ok := describeEdit(f); ok {
		edit.Answer, edit.Text = audit.Mask(edit.Answer), audit.Mask(edit.Text)
		r.Edits = append(r.Edits, edit)
	}
	ends := func(other fact.Fact) bool { return other.Kind == fact.RoundEnded && other.Anchor == f.Anchor }
	if f.Kind == fact.Nudged && f.Held != nil && !f.Held.Shown && !slices.ContainsFunc(all, ends) {
		r.Unsent = &Unsent{Why: openRoundWhy, Text: audit.Mask(f.Held.Answer)}
	}
}

func (r *Request) dropText() {
	for i := range r.Events {
		r.Events[i].Event = r.Events[i].WithText(false)
	}
	r.RuntimeText = ""
	for i := range r.Edits {
		if r.Edits[i].Kind != fact.SetAside { // a nudge may quote the model, and a notice never does
			r.Edits[i].Answer, r.Edits[i].Text = "", ""
		}
	}
	if r.Unsent != nil {
		r.Unsent.Text = ""
	}
}
