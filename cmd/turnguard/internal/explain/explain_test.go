package explain

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/session"
)

var acme = fact.Key{Tenant: "acme", Conversation: "c1"}

func inMemory() journal.Reader {
	return journal.Reader{Facts: session.NewMemory(session.Options{}), Journals: session.NewMemory(session.Options{})}
}

func eachStore(t *testing.T, test func(*testing.T, journal.Reader)) {
	t.Run("memory", func(t *testing.T) { test(t, inMemory()) })
	t.Run("redis", func(t *testing.T) {
		store := session.NewRedis(redistest.Client(t, redistest.Start(t).URL), session.Options{Timeout: 10 * time.Second})
		test(t, journal.Reader{Facts: store, Journals: store})
	})
}

// replica writes one request's events, and exits.
func replica(t *testing.T, r journal.Reader, key fact.Key, request string, events ...audit.Event) {
	t.Helper()
	j := journal.New(r)
	for _, e := range events {
		e.Time, e.RequestID, e.Tenant, e.Conversation = time.Now(), request, key.Tenant, key.Conversation
		j.Write(e)
	}
	require.NoError(t, j.Close(t.Context()))
	require.Zero(t, j.Dropped())
}

func explain(t *testing.T, r journal.Reader, q Query) *Report {
	t.Helper()
	report, err := Explain(t.Context(), r, q)
	require.NoError(t, err)
	return report
}

// nudge leaves a conversation in the middle of a nudge round.
func nudge(t *testing.T, r journal.Reader, key fact.Key, request, answer string) {
	t.Helper()
	replica(t, r, key, request, audit.Event{Kind: audit.FinalNudge, Files: []string{"a.mp4"}, ExtraCalls: 1, ExtraTokens: 5})
	require.NoError(t, r.Facts.Add(t.Context(), key, []fact.Fact{
		{Kind: fact.Nudged, Anchor: "n", RequestID: request, Text: "Send a.mp4", Held: &fact.Held{Answer: answer}},
	}))
}

func TestARequestAndItsConversation(t *testing.T) {
	eachStore(t, func(t *testing.T, r journal.Reader) {
		replica(t, r, acme, "r1",
			audit.Event{Kind: audit.GuardBlock, UpstreamIDs: []string{"u1"}},
			audit.Event{Kind: audit.SetAside, UpstreamIDs: []string{"u1", "u2"}, ExtraCalls: 1, ExtraTokens: 10},
			audit.Event{Kind: audit.Recovered, UpstreamIDs: []string{"u1", "u2", "u3"}, ExtraCalls: 2, ExtraTokens: 30})
		require.NoError(t, r.Facts.Add(t.Context(), acme, []fact.Fact{
			{Kind: fact.SetAside, Anchor: "a", RequestID: "r1", Tool: "web_fetch", CallID: "call_1", Text: "[set aside]"},
			{Kind: fact.BlockedAlone, Anchor: "a", RequestID: "r1"},
			{Kind: fact.Chain, Anchor: "b", RequestID: "clean"},
		}))
		nudge(t, r, acme, "r2", "Done.")

		requests := explain(t, r, Query{ID: "r1"}).Conversations[0].Requests
		require.Len(t, requests, 1)
		assert.Len(t, requests[0].Events, 3)
		assert.Equal(t, []string{"u1", "u2", "u3"}, requests[0].UpstreamIDs)
		require.Len(t, requests[0].Edits, 1)
		assert.Equal(t, "[set aside]", requests[0].Edits[0].Text)

		whole := explain(t, r, Query{ID: "c1"}).Conversations[0]
		assert.Len(t, whole.Requests, 2)
		assert.Equal(t, 3, whole.ExtraCalls, "running totals are not added up within a request")
		assert.Equal(t, 35, whole.ExtraTokens)

		for _, q := range []Query{{ID: "clean"}, {ID: "unknown"}, {ID: "r1", Tenant: "other"}} {
			assert.Contains(t, explain(t, r, q).String(), "on record for "+q.ID)
		}
	})
}

func TestAnswersThatNeverWentOut(t *testing.T) {
	r := inMemory()
	unsent := func(q Query) *Unsent { return explain(t, r, q).Conversations[0].Requests[0].Unsent }
	nudge(t, r, acme, "r1", "Here is the summary.")
	assert.Equal(t, &Unsent{openRoundWhy, "Here is the summary."}, unsent(Query{ID: "r1"}))
	assert.NotContains(t, asJSON(t, explain(t, r, Query{ID: "r1", NoText: true})), "Here is")

	require.NoError(t, r.Facts.Add(t.Context(), acme, []fact.Fact{{Kind: fact.RoundEnded, Anchor: "n", RequestID: "r2"}}))
	assert.Nil(t, unsent(Query{ID: "r1"}))

	replica(t, r, acme, "r3", audit.Event{Kind: audit.AnswerWithheld, Text: "All tests pass."})
	assert.Equal(t, &Unsent{withheldWhy, "All tests pass."}, unsent(Query{ID: "r3"}))
}

func TestFactsAreFoundAfterTheirEventsHaveExpired(t *testing.T) {
	eachStore(t, func(t *testing.T, r journal.Reader) {
		require.NoError(t, r.Facts.Add(t.Context(), acme, []fact.Fact{{Kind: fact.SetAside, Anchor: "a", RequestID: "r1", Tool: "web_fetch"}}))
		assert.Contains(t, explain(t, r, Query{ID: "c1"}).String(), "web_fetch")
		assert.Contains(t, explain(t, r, Query{ID: "r1"}).String(), "web_fetch")
	})
}

func TestTextCannotSteerTheTerminal(t *testing.T) {
	r := inMemory()
	const hostile = "\x1b[2J\u009b31m\r\u202e\nRequest forged"
	nudge(t, r, fact.Key{Tenant: "acme", Conversation: hostile}, "r1", hostile+" 你好")
	text := explain(t, r, Query{ID: "r1"}).String()
	assert.False(t, strings.ContainsAny(text, "\x1b\u009b\r\u202e"), "%q", text)
	assert.NotContains(t, text, "\nRequest forged")
	assert.Contains(t, text, `\x1b[2J`)
	assert.Contains(t, text, "你好")
}

func TestAnyRequestLeadsToItsConversation(t *testing.T) {
	eachStore(t, func(t *testing.T, r journal.Reader) {
		j := journal.New(r)
		j.Finish(journal.Finished{ID: "before", Key: acme, Guarded: false, Watched: true})
		j.Finish(journal.Finished{ID: "after", Key: acme, Guarded: true, Watched: true})
		j.Finish(journal.Finished{ID: "clean", Key: fact.Key{Tenant: "acme", Conversation: "quiet"}, Guarded: false, Watched: true})
		assert.Contains(t, explain(t, j.Reader, Query{ID: "clean"}).String(), "the rest of its conversation quiet.")
		require.NoError(t, j.Close(t.Context()))
		assert.Equal(t, &Untouched{}, explain(t, r, Query{ID: "clean"}).Untouched, "clean traffic leaves no id")

		nudge(t, r, acme, "r1", "Done.")
		for _, id := range []string{"before", "after"} {
			report := explain(t, r, Query{ID: id})
			assert.Equal(t, &Untouched{"c1", "acme"}, report.Untouched)
			assert.Contains(t, report.String(), "Request r1")
			assert.Equal(t, &Report{Version: 1, ID: id, Conversations: []Conversation{}},
				explain(t, r, Query{ID: id, Tenant: "other"}))
		}
	})
}

func TestWithoutTextANudgeThatQuotesTheModelIsHidden(t *testing.T) {
	r := inMemory()
	require.NoError(t, r.Facts.Add(t.Context(), acme, []fact.Fact{
		{Kind: fact.Nudged, Anchor: "n", RequestID: "r1", Text: "“All tests pass.”: no call ran them", Held: &fact.Held{}},
	}))
	assert.Contains(t, explain(t, r, Query{ID: "c1"}).String(), "All tests pass")
	assert.NotContains(t, asJSON(t, explain(t, r, Query{ID: "c1", NoText: true})), "All tests pass")
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return string(data)
}

func TestARequestLeadsToWhatHappenedUnderAnEarlierID(t *testing.T) {
	r, opening := inMemory(), fact.Key{Tenant: "acme", Conversation: "opening"}
	replica(t, r, opening, "r1", audit.Event{Kind: audit.CallAsked, Tool: "bash"})
	j := journal.New(r)
	j.Finish(journal.Finished{ID: "r2", Key: acme, Origin: fact.Origin{Earlier: []fact.Key{opening}}, Watched: true})
	require.NoError(t, j.Close(t.Context()))
	assert.Regexp(t, `(?s)an id that it had earlier.*Asked the user`, explain(t, r, Query{ID: "r2"}).String())
}

func TestTheStatusIsShownWhereTheReplyWasUpstreamsOwn(t *testing.T) {
	r := inMemory()
	j := journal.New(r)
	j.Write(audit.Event{Kind: audit.SetAside, RequestID: "r1", Mode: "enforce"})
	j.Finish(journal.Finished{ID: "r1", Status: 500})
	require.NoError(t, j.Close(t.Context()))
	assert.Equal(t, "Status 500.", explain(t, r, Query{ID: "r1"}).Conversations[0].Requests[0].RuntimeSaw)
}

func TestSecretsThatAnOlderReleaseStoredAreMasked(t *testing.T) {
	r := inMemory()
	replica(t, r, acme, "r1", audit.Event{Kind: audit.CallAsked, Tool: "bash", Text: "PGPASSWORD=hunter2 psql"})
	nudge(t, r, acme, "r2", "Log in with password=hunter2")
	shown := asJSON(t, explain(t, r, Query{ID: "c1"}))
	assert.Contains(t, shown, "PGPASSWORD=*** psql")
	assert.NotContains(t, shown, "hunter2")
}

func TestAnotherGuardsFindingIsInItsOwnWords(t *testing.T) {
	r := inMemory()
	replica(t, r, acme, "r1",
		audit.Event{Kind: audit.FindingMade, Guard: "dlp", Rule: "card", Message: "It holds a card's number.", Text: "4242"})
	assert.Regexp(t, `dlp +\[finding\] Finding: card\. It holds a card's number\.\n +evidence +\| 4242`,
		explain(t, r, Query{ID: "r1"}).String())
}
