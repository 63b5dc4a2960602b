package journal

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/session"
)

func lastHours() time.Time { return time.Now().Add(-3 * time.Hour) }

// recorded writes events, each of a request of its own unless it names one, and returns their closed journal.
func recorded(t *testing.T, r Reader, events ...audit.Event) *Journal {
	t.Helper()
	j := New(r)
	for i, e := range events {
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		if e.RequestID == "" {
			e.RequestID = fmt.Sprint("r", i)
		}
		j.Write(e)
	}
	require.NoError(t, j.Close(t.Context()))
	require.Zero(t, j.Dropped())
	return j
}

// every follows the pages of f to the last.
func every(t *testing.T, r Reader, f Filter) (findings []Finding) {
	t.Helper()
	f.Since = lastHours()
	for {
		page, err := r.Findings(t.Context(), f)
		require.NoError(t, err)
		require.Len(t, findings, page.Newer)
		findings = append(findings, page.Findings...)
		if f.From = page.Next; f.From == "" {
			return findings
		}
	}
}

func denied(policy, mode, tenant string) audit.Event {
	return audit.Event{Kind: audit.CallDenied, Guard: "gate", Rule: "repeats", Policy: policy, Mode: mode, Tenant: tenant}
}

func TestEveryCountedFindingCanBeOpened(t *testing.T) {
	eachStore(t, func(t *testing.T, r Reader) {
		rare := audit.Event{Kind: audit.Repaired, Defect: "empty_text", Policy: "a", Time: time.Now().Add(-2 * time.Hour)}
		events := []audit.Event{rare, denied("b", "shadow", "12345678aa"), denied("b", "shadow", "12345678bb")}
		same := time.Now()
		for range keepEvents + 60 {
			e := denied("a", "enforce", "87654321")
			e.Time = same
			events = append(events, e)
		}
		j := recorded(t, r, events...)

		all := every(t, r, Filter{})
		keys := map[string]bool{}
		for _, f := range all {
			keys[f.Key] = true
		}
		assert.Len(t, keys, len(events))
		assert.Equal(t, audit.Repaired, all[len(all)-1].Kind, "newest first")
		for want, filters := range map[int][]Filter{
			0: {{Policy: "b", Mode: "enforce"}, {Tenants: []string{"nobody"}}},
			1: {{Guard: "repair"}, {Rule: "empty_text"}, {Tenants: []string{"12345678bb"}}},
			2: {{Policy: "b"}, {Mode: "shadow"}, {Tenants: []string{"12345678"}}},
		} {
			for _, f := range filters {
				assert.Len(t, every(t, r, f), want, "%+v", f)
			}
		}
		counts, err := j.Activity(t.Context(), lastHours(), time.Hour)
		require.NoError(t, err)
		total := 0
		for _, c := range counts {
			total += c.N
		}
		assert.Len(t, events, total)
	})
}

func TestCountsOutliveEventsInMemory(t *testing.T) {
	r := inMemory()
	r.Journals, r.Totals = session.NewMemory(session.Options{MaxMemory: 256 << 10}), session.NewMemory(session.Options{})
	recorded(t, r, audit.Event{Kind: audit.Repaired, RequestID: "old", Time: time.Now().Add(-2 * time.Hour)})
	events := make([]audit.Event, 1500)
	for i := range events {
		events[i] = denied("a", "enforce", "t")
	}
	j := recorded(t, r, events...)
	require.Empty(t, stored(t, r, "old"), "the event has been pushed out")
	counts, err := j.Activity(t.Context(), lastHours(), time.Minute)
	require.NoError(t, err)
	assert.Equal(t, "repair", counts[0].Guard)
}

func TestWhatIsNoFindingOfAGuard(t *testing.T) {
	r := inMemory()
	claim := &audit.Finding{ID: "f", Category: "fake_completion"}
	recorded(t, r,
		audit.Event{Kind: audit.FindingMade, Finding: claim},
		audit.Event{Kind: audit.FinalNudge, Guard: "claims"},
		audit.Event{Kind: audit.FindingMade, Finding: claim, Again: true},
		audit.Event{Kind: audit.GuardBlock, Mode: "shadow", Outcome: audit.Final})
	assert.Len(t, every(t, r, Filter{Guard: "claims"}), 1, "a claim counts once around its nudge")
	assert.Empty(t, every(t, r, Filter{Guard: "recovery"}), "it would never touch that block")
	assert.Len(t, every(t, r, Filter{Guard: audit.ByProvider}), 1)
}

func TestMarksGiveEachRuleARate(t *testing.T) {
	eachStore(t, func(t *testing.T, r Reader) {
		e := denied("a", "shadow", "t")
		j := recorded(t, r, e, e, e, e)
		findings := every(t, r, Filter{})
		for i, verdicts := range [][]Verdict{{Right}, {Right, Wrong, Right}, {Right, Wrong}, {Wrong, Unmarked}} {
			for _, verdict := range verdicts {
				require.NoError(t, r.Mark(t.Context(), findings[i].Key, verdict))
			}
		}
		require.ErrorIs(t, r.Mark(t.Context(), "r0.unknown", Right), ErrNoFinding)
		assert.Equal(t, Wrong, every(t, r, Filter{})[2].Verdict)

		counts, err := j.Activity(t.Context(), lastHours(), time.Minute)
		require.NoError(t, err)
		scores, err := r.Scores(t.Context(), counts, lastHours())
		require.NoError(t, err)
		assert.Equal(t, []*Score{{Rule{"a", "gate", "repeats", true}, 4, 2, 1}}, scores)
	})
}

// dump returns all that r's journals hold.
func dump(t *testing.T, r Reader) string {
	t.Helper()
	var all strings.Builder
	require.NoError(t, r.Journals.Walk(t.Context(), func(item archive.Item) {
		lines, err := r.Journals.Journal(t.Context(), item.Journal)
		require.NoError(t, err)
		fmt.Fprintf(&all, "%s %s\n", item.Journal, lines)
	}))
	return all.String()
}

func TestInShadowNothingOfAToolsIsStored(t *testing.T) {
	eachStore(t, func(t *testing.T, r Reader) {
		events := []audit.Event{
			{Kind: audit.FinalNudge, Guard: "delivery", Files: []string{"MARK.pdf"}},
			{Kind: audit.CallAsked, Tool: "bash", Text: "rm -rf MARK"},
			{Kind: audit.FindingMade, Finding: &audit.Finding{ID: "a", Evidence: "“Tests pass.”: MARK failed."}},
			{Kind: audit.FindingMade, Finding: &audit.Finding{ID: "b", Evidence: "MARK.go has a placeholder: “MARK”"}},
		}
		for i := range events {
			events[i].Mode, events[i].Tenant, events[i].Conversation = "shadow", acme.Tenant, acme.Conversation
		}
		j := recorded(t, r, events...)
		assert.NotContains(t, dump(t, r), "MARK")

		elsewhere := string(encode(stored(t, r, "c1")))
		for _, want := range []string{`"count":1`, `"tool":"bash"`, "“Tests pass.”", `"redacted":true`} {
			assert.Contains(t, elsewhere, want)
		}
		assert.Equal(t, 5, strings.Count(string(encode(stored(t, j.Reader, "c1"))), "MARK"),
			"the replica that served it still knows")
	})
}

func TestAnOlderBuildsFindingsAndCountsStillShow(t *testing.T) {
	r, now := inMemory(), time.Now().UTC()
	event := fmt.Appendf(nil, `{"time":%q,"event":"final_nudge","request_id":"r1","conversation":"c1",`+
		`"policy":"p","mode":"shadow","guard":"delivery","files":["a.mp4"]}`, now.Format(time.RFC3339Nano))
	tally := fmt.Appendf(nil, `{"counts":[{"minute":%d,"guard":"delivery","shadow":true,"n":3}]}`, minuteOf(now))
	require.NoError(t, r.Journals.Append(t.Context(), map[string][][]byte{
		"v1:recent": {event}, "v1:request:r1": {event}, "v1:activity:" + now.Format("2006-01-02T15"): {tally},
	}, keepEvents))

	findings := every(t, r, Filter{Guard: "delivery"})
	require.Len(t, findings, 1)
	assert.Equal(t, []string{"a.mp4"}, findings[0].Files)
	counts, err := recorded(t, r).Activity(t.Context(), lastHours(), time.Minute)
	require.NoError(t, err)
	assert.Equal(t, []Count{{Slot{minuteOf(now), Rule{Guard: "delivery", Shadow: true}}, 3}}, counts)
}

var acme = fact.Key{Tenant: "acme", Conversation: "c1"}

func inMemory() Reader {
	return Reader{Facts: session.NewMemory(session.Options{}), Journals: session.NewMemory(session.Options{})}
}

func eachStore(t *testing.T, test func(*testing.T, Reader)) {
	t.Run("memory", func(t *testing.T) { test(t, inMemory()) })
	t.Run("redis", func(t *testing.T) {
		store := session.NewRedis(redistest.Client(t, redistest.Start(t).URL), session.Options{Timeout: 10 * time.Second})
		test(t, Reader{Facts: store, Journals: store})
	})
}

// replica writes one request's events, and exits.
func replica(t *testing.T, r Reader, key fact.Key, request string, events ...audit.Event) {
	t.Helper()
	j := New(r)
	for _, e := range events {
		e.Time, e.RequestID, e.Tenant, e.Conversation = time.Now(), request, key.Tenant, key.Conversation
		j.Write(e)
	}
	require.NoError(t, j.Close(t.Context()))
	require.Zero(t, j.Dropped())
}

// nudge leaves a conversation in the middle of a nudge round.
func nudge(t *testing.T, r Reader, key fact.Key, request, answer string) {
	t.Helper()
	replica(t, r, key, request, audit.Event{Kind: audit.FinalNudge, Files: []string{"a.mp4"}, ExtraCalls: 1, ExtraTokens: 5})
	require.NoError(t, r.Facts.Add(t.Context(), key, []fact.Fact{
		{Kind: fact.Nudged, Anchor: "n", RequestID: request, Text: "Send a.mp4", Held: &fact.Held{Answer: answer}},
	}))
}

func TestActivityAddsUpReplicasAndOutlivesEvents(t *testing.T) {
	r := inMemory()
	blocks := make([]audit.Event, keepEvents+100)
	for i := range blocks {
		blocks[i] = audit.Event{Kind: audit.GuardBlock, Mode: "shadow"}
	}
	replica(t, r, acme, "r1", blocks...)
	j := New(r)
	defer j.Close(t.Context())
	j.Write(audit.Event{Time: time.Now(), Kind: audit.GuardBlock, Mode: "enforce"})
	j.Write(audit.Event{Time: time.Now(), Kind: audit.Recovered, Mode: "enforce"})
	j.Write(audit.Event{Time: time.Now().Add(-2 * time.Hour), Kind: audit.GuardBlock, Mode: "enforce"})

	counts, err := j.Activity(t.Context(), time.Now().Add(-time.Hour), time.Minute)
	require.NoError(t, err)
	byShadow := map[bool]int{}
	for _, c := range counts {
		byShadow[c.Shadow] += c.N
	}
	assert.Equal(t, map[bool]int{true: len(blocks), false: 1}, byShadow)
}

func TestUnguardedTrafficCannotFillTheStore(t *testing.T) {
	r, now := inMemory(), time.Now()
	j := New(r)
	for i := range 1000 {
		j.Write(audit.Event{Time: now, Kind: audit.Unguarded, RequestID: strconv.Itoa(i)})
	}
	require.NoError(t, j.Close(t.Context()))
	recent, err := r.Recent(t.Context())
	require.NoError(t, err)
	assert.Len(t, recent, unguardedPerMinute)
	counts, err := j.Activity(t.Context(), now, time.Minute)
	require.NoError(t, err)
	assert.Equal(t, 1000, counts[0].N)
}

// lateStore's first write of r1's events lands, but its answer does not come back in time.
type lateStore struct {
	session.Store
	writes atomic.Int32
}

func (s *lateStore) Append(ctx context.Context, entries map[string][][]byte, keep int) error {
	err := s.Store.Append(ctx, entries, keep)
	if entries[requestJournal("r1")] != nil && s.writes.Add(1) == 1 {
		return errors.New("timeout")
	}
	return err
}

func TestARepeatedWriteShowsOnce(t *testing.T) {
	r := inMemory()
	late := &lateStore{Store: r.Journals}
	j := New(Reader{Facts: r.Facts, Journals: late})
	defer j.Close(t.Context())
	j.Write(audit.Event{Kind: audit.Recovered, RequestID: "r1"})
	require.Eventually(t, func() bool { return late.writes.Load() >= 2 }, 20*time.Second, 10*time.Millisecond)
	assert.Len(t, stored(t, r, "r1"), 1)
}

func TestWithRedisDownEventsAreDroppedAndCounted(t *testing.T) {
	server := redistest.Start(t)
	store := session.NewRedis(redistest.Client(t, server.URL), session.Options{})
	server.Kill()
	j := New(Reader{Facts: store, Journals: store})
	for range 2 * queueSize {
		j.Write(audit.Event{Kind: audit.Recovered})
	}
	require.NoError(t, j.Close(t.Context()))
	assert.EqualValues(t, 2*queueSize, j.Dropped())
	_, err := j.Find(t.Context(), Query{ID: "r1"})
	assert.Error(t, err, "an outage must not read as: no guard acted")
}

// stored returns the events to which an id leads.
func stored(t *testing.T, r Reader, id string) (events []Entry) {
	t.Helper()
	found, err := r.Find(t.Context(), Query{ID: id})
	require.NoError(t, err)
	for _, record := range found.Records {
		events = append(events, record.Events...)
	}
	return events
}

func TestCountsAgreeWithTheListAfterAReplicaIsKilled(t *testing.T) {
	r, e := inMemory(), denied("a", "enforce", "t")
	recorded(t, r, e, e, e)
	for _, hour := range []time.Time{time.Now(), time.Now().Add(-time.Hour)} {
		require.NoError(t, r.Journals.Reset(t.Context(), activityJournal(v2, hour)))
	}
	counts, err := r.Activity(t.Context(), lastHours(), MaxPeriod)
	require.NoError(t, err)
	require.Len(t, counts, 1)
	assert.Equal(t, 3, counts[0].N)
}

func TestAGuardThatIsNotBuiltInIsCountedByItsOwnRule(t *testing.T) {
	r := inMemory()
	recorded(t, r,
		audit.Event{Kind: audit.FindingMade, Guard: "dlp", Rule: "card_number"},
		audit.Event{Kind: audit.CallDenied, Guard: "dlp", Rule: "card_number"},
		audit.Event{Kind: audit.FinalNudge, Guard: "dlp", Rule: "card_number"},
		audit.Event{Kind: audit.CallDenied, Guard: "dlp", Rule: "card_number", By: "ann"})
	assert.Len(t, every(t, r, Filter{Guard: "dlp", Rule: "card_number"}), 3, "an operator's no begins nothing")
	assert.Empty(t, every(t, r, Filter{Guard: "delivery"}))
}
