package journal

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
)

// PageSize is how many findings a Page holds at most.
const PageSize = 25

// ErrNoFinding is the error for a key that names no finding.
var ErrNoFinding = errors.New("the finding is unknown, was forgotten, or has expired")

// pointer leads to an event. It holds nothing that would have to be forgotten with it.
type pointer struct {
	// Time is in Unix nanoseconds.
	Time int64  `json:"t"`
	Key  string `json:"k"`
	// Tenant is enough of the tenant's digest to filter by.
	Tenant string `json:"n,omitempty"`
}

func pointTo(e *audit.Event) pointer {
	return pointer{e.Time.UnixNano(), eventKey(e), shortTenant(e.Tenant)}
}

func shortTenant(tenant string) string { return tenant[:min(len(tenant), 8)] }

func newestFirst(a, b pointer) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Key, b.Key))
}

func (p pointer) cursor() string { return strconv.FormatInt(p.Time, 10) + "-" + p.Key }

// Filter selects findings. An empty field selects all.
type Filter struct {
	Since               time.Time
	Policy, Guard, Rule string
	// Mode is enforce or shadow.
	Mode string
	// Tenants are digests, or their first 8 characters or more.
	Tenants []string
	// From is where the page begins, as another Page gives it.
	From string
}

func (f *Filter) admits(r Rule) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(f.Policy, r.Policy) && is(f.Guard, r.Guard) && is(f.Rule, r.Name) &&
		(f.Mode == "" || (f.Mode == "shadow") == r.Shadow)
}

func (f *Filter) anyTenant(is func(tenant string) bool) bool {
	return len(f.Tenants) == 0 || slices.ContainsFunc(f.Tenants, is)
}

// start returns how many of pointers come before the page.
func (f *Filter) start(pointers []pointer) int {
	digits, key, _ := strings.Cut(f.From, "-")
	at, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return 0
	}
	n, _ := slices.BinarySearchFunc(pointers, pointer{Time: at, Key: key}, newestFirst)
	return n
}

// Page is a run of findings, newest first.
type Page struct {
	Findings []Finding
	Paging
}

// Paging says where a Page lies among all that its filter selects.
type Paging struct {
	// Newer counts the findings before this page, and Gone those on it that are no longer stored.
	Newer int `json:"newer"`
	Gone  int `json:"gone"`
	// From, Previous and Next are values for Filter.From. Next is "" on the last page.
	From     string `json:"from"`
	Previous string `json:"previous"`
	Next     string `json:"next"`
}

// Finding is an event with which a guard stepped in, or would have.
type Finding struct {
	Entry
	Key       string
	CountedAs Rule
	Verdict   Verdict
}

func newFinding(e Entry) Finding {
	rule, _ := ruleOf(&e.Event)
	return Finding{Entry: e, Key: eventKey(&e.Event), CountedAs: rule}
}

// Findings returns one page of the findings that f selects.
func (r Reader) Findings(ctx context.Context, f Filter) (*Page, error) {
	pointers, err := r.pointers(ctx, &f)
	if err != nil {
		return nil, err
	}
	start := f.start(pointers)
	end := min(start+PageSize, len(pointers))
	page := &Page{Paging: Paging{Newer: start}}
	if start < end {
		page.From = pointers[start].cursor()
	}
	if start > PageSize {
		page.Previous = pointers[start-PageSize].cursor()
	}
	if end < len(pointers) {
		page.Next = pointers[end].cursor()
	}
	events, err := r.follow(ctx, pointers[start:end])
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		if f.anyTenant(func(t string) bool { return strings.HasPrefix(e.Tenant, t) }) {
			page.Findings = append(page.Findings, newFinding(e))
		}
	}
	page.Gone = end - start - len(events)
	return page, r.addVerdicts(ctx, page.Findings)
}

// pointers returns those that f selects, newest first, as far back as its page needs.
func (r Reader) pointers(ctx context.Context, f *Filter) ([]pointer, error) {
	old, err := read[Entry](ctx, r.Journals, oldRecentJournal)
	if err != nil {
		return nil, err
	}
	var all []pointer
	for hour := range hoursBack(f.Since) {
		lists, err := r.listsIn(ctx, hour, f)
		if err != nil {
			return nil, err
		}
		found := slices.Concat(slices.Collect(maps.Values(lists))...)
		for _, e := range old {
			if rule, ok := ruleOf(&e.Event); ok && f.admits(rule) && e.Time.Truncate(time.Hour).Equal(hour) {
				found = append(found, pointTo(&e.Event))
			}
		}
		found = slices.DeleteFunc(found, func(p pointer) bool {
			return minuteOf(time.Unix(0, p.Time)) < minuteOf(f.Since) ||
				!f.anyTenant(func(t string) bool { return p.Tenant == shortTenant(t) })
		})
		slices.SortFunc(found, newestFirst)
		all = append(all, found...)
		if len(all) > f.start(all)+PageSize {
			break
		}
	}
	return all, nil
}

// listsIn returns the pointers of an hour, for each rule that f admits.
func (r Reader) listsIn(ctx context.Context, hour time.Time, f *Filter) (map[Rule][]pointer, error) {
	rules, err := read[Rule](ctx, r.totals(), listsJournal(hour))
	lists := map[Rule][]pointer{}
	for _, rule := range rules {
		if f.admits(rule) && err == nil {
			lists[rule], err = read[pointer](ctx, r.Journals, findingsJournal(hour, rule))
		}
	}
	return lists, err
}

// follow returns the events behind pointers, leaving out those that are no longer stored.
func (r Reader) follow(ctx context.Context, pointers []pointer) (events []Entry, err error) {
	requests := map[string][]Entry{}
	for _, p := range pointers {
		id := requestOf(p.Key)
		if requests[id] == nil {
			if requests[id], err = r.events(ctx, requestJournal(id)); err != nil {
				return nil, err
			}
		}
		i := slices.IndexFunc(requests[id], func(e Entry) bool { return eventKey(&e.Event) == p.Key })
		if i >= 0 {
			events = append(events, requests[id][i])
		}
	}
	return events, nil
}

// Finding returns the finding with this key, and its verdict.
func (r Reader) Finding(ctx context.Context, key string) (*Finding, error) {
	events, err := r.follow(ctx, []pointer{{Key: key}})
	if err != nil {
		return nil, err
	}
	if len(events) == 0 || !newFinding(events[0]).CountedAs.Judges() {
		return nil, ErrNoFinding
	}
	findings := []Finding{newFinding(events[0])}
	return &findings[0], r.addVerdicts(ctx, findings)
}

// Recent returns the newest events of all replicas, newest first.
func (r Reader) Recent(ctx context.Context) ([]Entry, error) {
	pointers, err := read[pointer](ctx, r.Journals, recentJournal)
	if err != nil {
		return nil, err
	}
	old, err := read[Entry](ctx, r.Journals, oldRecentJournal)
	if err != nil {
		return nil, err
	}
	for _, e := range old {
		pointers = append(pointers, pointTo(&e.Event))
	}
	slices.SortFunc(pointers, newestFirst)
	return r.follow(ctx, pointers[:min(len(pointers), keepEvents)])
}
