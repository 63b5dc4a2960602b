package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/turnguard/turnguard/internal/audit"
)

// String is the report as text for a terminal.
func (r *Report) String() string {
	var p printer
	switch found := len(r.Conversations) > 0; {
	case r.Untouched != nil && found:
		p.line("No guard's act is on record for %s itself. This is its conversation.", r.ID)
		p.line("")
	case r.Untouched != nil:
		p.line("No guard's act is on record for %s, nor for the rest of its %s.", r.ID,
			strings.TrimSpace("conversation "+r.Untouched.Conversation))
	case !found:
		p.line("Nothing is on record for %s: no guard acted, or the id is unknown, expired or forgotten.", r.ID)
	}
	for i, c := range r.Conversations {
		if i > 0 {
			p.line("")
		}
		p.line("Conversation %s of tenant %s", cmp.Or(c.ID, "(unknown)"), cmp.Or(c.Tenant, "(unknown)"))
		if c.Earlier {
			p.line("This is an id that it had earlier. Others that began with the same words may share it.")
		}
		for _, request := range c.Requests {
			p.request(&request)
		}
		if len(c.Requests) > 1 {
			p.line("")
			p.line("In all: %s", extra(c.ExtraCalls, c.ExtraTokens))
		}
	}
	return p.String()
}

type printer struct{ strings.Builder }

func (p *printer) request(r *Request) {
	p.line("")
	p.line("Request %s at %s", r.ID, r.Time.UTC().Format(time.RFC3339))
	p.field("policy", r.Policy)
	p.field("dialect", r.Dialect)
	for _, e := range r.Events {
		if e.Kind == audit.Sent {
			continue
		}
		p.field(cmp.Or(e.Guard, "proxy"), "["+strings.TrimSpace(string(e.Kind)+" "+e.Mode)+"] "+e.Summary)
		if e.Finding != nil {
			p.quote("evidence", e.Evidence)
			p.quote("fix", e.RequiredFix)
		}
		if r.Unsent == nil || r.Unsent.Text != e.Text {
			p.quote(e.TextIs, e.Text)
		}
		if e.Redacted {
			p.field("", "In shadow, tools' arguments and output are not stored. The audit log has the rest.")
		}
	}
	p.field("runtime got", r.RuntimeSaw)
	p.quote("text", r.RuntimeText)
	for _, e := range r.Edits {
		p.field("edit", "runtime has:   "+e.Runtime)
		p.field("", "provider sees: "+e.Provider)
		p.quote("answer", e.Answer)
		p.quote("inserted", e.Text)
	}
	if r.Unsent != nil {
		p.field("never sent", "An answer has not gone out. "+r.Unsent.Why)
		p.quote("answer", r.Unsent.Text)
	}
	p.field("upstream ids", strings.Join(r.UpstreamIDs, ", "))
	if len(r.Events) > 0 {
		p.field("cost", extra(r.ExtraCalls, r.ExtraTokens))
	}
}

func extra(calls, tokens int) string {
	return plural(calls, "extra call") + ", " + plural(tokens, "extra token")
}

func (p *printer) field(name, value string) {
	if value != "" {
		p.line("  %-13s %s", name, value)
	}
}

// quote marks every line of text, so that none can pass for the report's own.
func (p *printer) quote(name, text string) {
	for line := range strings.Lines(text) {
		p.line("    %-11s | %s", name, strings.TrimRight(line, "\r\n"))
		name = ""
	}
}

func (p *printer) line(format string, args ...any) {
	p.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n")
}

// Printable spells out the characters of s that would steer a terminal.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
