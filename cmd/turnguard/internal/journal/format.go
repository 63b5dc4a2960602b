package journal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/session"
)

// A journal's name carries the version of its entries' format. Only those of one request or
// conversation hold text or a conversation's id, so forgetting one leaves the shared ones alone.
const (
	v1 = "v1:"
	v2 = "v2:"

	// recentJournal points to the newest events.
	recentJournal = v2 + "recent"
	// oldRecentJournal holds the newest events of an older build.
	oldRecentJournal = v1 + "recent"
)

func requestJournal(id string) string { return v1 + "request:" + id }

// tenantsJournal lists the tenants that have a conversation with this id.
func tenantsJournal(conversation string) string { return v1 + "tenants:" + conversation }

func conversationJournal(key fact.Key) string {
	return v1 + "conversation:" + key.Tenant + ":" + key.Conversation
}

// tagJournal holds the key of the conversation with this tag, once a guard has acted in it.
func tagJournal(tag string) string { return v2 + "tag:" + tag }

// tagOf stands for a conversation where its id must not.
func tagOf(key fact.Key) string { return digest(key.Tenant, key.Conversation)[:16] }

func activityJournal(version string, t time.Time) string { return version + "activity:" + hourOf(t) }

// listsJournal names the lists of findings that an hour has.
func listsJournal(t time.Time) string { return v2 + "lists:" + hourOf(t) }

// findingsJournal points to one rule's findings in one hour, so that a noisy rule crowds out no other.
func findingsJournal(t time.Time, r Rule) string {
	return v2 + "findings:" + hourOf(t) + ":" + digest(r.Policy, r.Guard, r.Name, strconv.FormatBool(r.Shadow))[:16]
}

func marksJournal(t time.Time) string { return v2 + "marks:" + hourOf(t) }

func hourOf(t time.Time) string { return t.UTC().Format("2006-01-02T15") }

// hoursBack yields the start of each hour from now back to the one that holds since.
func hoursBack(since time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		hour := time.Now().Truncate(time.Hour)
		for !hour.Before(since.Truncate(time.Hour)) && yield(hour) {
			hour = hour.Add(-time.Hour)
		}
	}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// Entry is an event as it is stored.
type Entry struct {
	audit.Event
	// Redacted is set if something of a tool's was left out.
	Redacted bool `json:"redacted,omitempty"`
}

// atRest returns what may be stored of e. In shadow that is no text of the user's, and nothing
// from a tool's arguments or output, which file names and most evidence are.
func atRest(e audit.Event) Entry {
	if !e.InShadow() {
		return Entry{Event: e}
	}
	stored := Entry{Event: e, Redacted: e.Text != "" || len(e.Files) > 0}
	stored.Text, stored.Files, stored.Count = "", nil, max(e.Count, len(e.Files))
	if e.Finding != nil {
		finding := *e.Finding
		finding.Evidence = ModelsWords(finding.Evidence)
		stored.Finding, stored.Redacted = &finding, stored.Redacted || finding.Evidence != e.Evidence
	}
	return stored
}

// ModelsWords returns the quote of the answer with which a finding's evidence may open.
func ModelsWords(evidence string) string {
	quote, _, closed := strings.Cut(evidence, "”")
	if !closed || !strings.HasPrefix(quote, "“") {
		return ""
	}
	return quote + "”"
}

// eventKey identifies e, in the same way before and after it is stored.
func eventKey(e *audit.Event) string {
	parts := []string{strconv.FormatInt(e.Time.UnixNano(), 10), string(e.Kind), e.Tool, e.Rule, e.Defect}
	if e.Finding != nil {
		parts = append(parts, e.ID)
	}
	return e.RequestID + "." + digest(parts...)[:8]
}

func requestOf(eventKey string) string {
	return eventKey[:max(strings.LastIndexByte(eventKey, '.'), 0)]
}

func keyOf(e *audit.Event) fact.Key {
	return fact.Key{Tenant: e.Tenant, Conversation: e.Conversation}
}

// entries are what to append to each journal.
type entries map[string][][]byte

func (e entries) add(journal string, v any) { e[journal] = append(e[journal], encode(v)) }

func encode(v any) []byte {
	entry, _ := json.Marshal(v) // strings, numbers and times cannot fail
	return entry
}

func read[T any](ctx context.Context, store session.Store, journal string) ([]T, error) {
	lines, err := store.Journal(ctx, journal)
	if err != nil {
		return nil, err
	}
	values, err := decode[T](lines)
	if err != nil {
		return nil, fmt.Errorf("journal %s: %w", journal, err)
	}
	return values, nil
}

// decode counts equal entries once, since a write that timed out may have landed before it was repeated.
func decode[T any](lines [][]byte) ([]T, error) {
	values := make([]T, 0, len(lines))
	seen := make(map[string]bool, len(lines))
	for _, line := range lines {
		if seen[string(line)] {
			continue
		}
		seen[string(line)] = true
		var v T
		if err := json.Unmarshal(line, &v); err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}
