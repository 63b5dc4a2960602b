package journal

import (
	"errors"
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

func forget(t *testing.T, r Reader, id string) (*Forgotten, error) {
	digests := func(tenant string) []string { return []string{tenant} }
	return Eraser{Reader: r, Digests: digests, Audit: func(audit.Event) {}}.Forget(t.Context(), id, "")
}

func onRedis(t *testing.T) (*redistest.Server, Reader) {
	server := redistest.Start(t)
	store := session.NewRedis(redistest.Client(t, server.URL), session.Options{Timeout: 10 * time.Second})
	return server, Reader{Facts: store, Journals: store}
}

// leaveAll stores one of each thing that a conversation can leave. Its last request makes no event.
func leaveAll(t *testing.T, r Reader, key fact.Key) {
	t.Helper()
	nudge(t, r, key, "r1", "private")
	add := func(under fact.Key, f fact.Fact) { require.NoError(t, r.Facts.Add(t.Context(), under, []fact.Fact{f})) }
	add(fact.TicketKey("secret"), fact.Fact{Kind: fact.Ticket, Home: &key, RequestID: "r1"})
	add(fact.Key{Tenant: key.Tenant, Conversation: "reply:1"},
		fact.Fact{Kind: fact.Chain, Text: "private", Prior: &fact.Prior{Conversation: key.Conversation}, RequestID: "r2"})
	_, err := r.Facts.Count(t.Context(), "calls:"+fact.Digest(key.Conversation)+":"+key.Tenant, 1, time.Hour)
	require.NoError(t, err)
}

func assertErased(t *testing.T, server *redistest.Server) {
	t.Helper()
	for _, name := range server.Client.Keys(t.Context(), "*").Val() {
		assert.Regexp(t, `^turnguard:(log:v2:(recent|activity|lists|findings|guarded-requests)|count:\{)`, name)
	}
}

func TestForgetGoesByTheIndex(t *testing.T) {
	server, r := onRedis(t)
	for _, id := range []string{"c1", "r1", "r2"} {
		leaveAll(t, r, acme)
		require.NoError(t, server.Client.ConfigResetStat(t.Context()).Err())
		gone, err := forget(t, r, id)
		require.NoError(t, err)
		assert.Equal(t, &Forgotten{Found: true, Conversation: "c1", Tenant: "acme", Facts: 3, Events: 1}, gone, id)
		assert.NotContains(t, server.Client.Info(t.Context(), "commandstats").Val(), "scan", id)
		assertErased(t, server)
	}
}

func TestForgetSearchesForWhatNoIndexLists(t *testing.T) {
	server, r := onRedis(t)
	for _, id := range []string{"c1", "r1", "r2", "r3"} {
		leaveAll(t, r, acme)
		require.NoError(t, server.Client.Del(t.Context(), server.Client.Keys(t.Context(), "*:v3:*").Val()...).Err())
		if id == "r3" { // the conversation goes on after the upgrade
			replica(t, r, acme, id, audit.Event{Kind: audit.Recovered})
		}
		gone, err := forget(t, r, id)
		require.NoError(t, err)
		assert.Equal(t, 3, gone.Facts, id)
		assertErased(t, server)
	}
}

func TestForgetTakesOneTenantsConversation(t *testing.T) {
	eachStore(t, func(t *testing.T, r Reader) {
		leaveAll(t, r, acme)
		nudge(t, r, fact.Key{Tenant: "other", Conversation: "c1"}, "r3", "kept")
		_, err := forget(t, r, "c1")
		require.ErrorIs(t, err, ErrAmbiguous)

		gone, err := forget(t, r, "r1")
		require.ErrorIs(t, err, ErrIncomplete, "the other may be the same caller, with an older key")
		assert.ErrorContains(t, err, "tenant other has")
		assert.Equal(t, &Forgotten{Found: true, Conversation: "c1", Tenant: "acme", Facts: 3, Events: 1}, gone)
		assert.Empty(t, stored(t, r, "r1"))
		assert.Len(t, stored(t, r, "c1"), 1)

		gone, err = forget(t, r, "r3")
		require.NoError(t, err)
		assert.Equal(t, "other", gone.Tenant)
	})
}

func TestForgetFollowsEarlierIDsOrFails(t *testing.T) {
	server, r := onRedis(t)
	opening := fact.Key{Tenant: "acme", Conversation: "opening"}
	for id, resumed := range map[string]bool{"c1": false, "last": false, "r5": true} {
		leaveAll(t, r, opening)
		replica(t, r, acme, "r5", audit.Event{Kind: audit.Recovered})
		j := New(r)
		origin := fact.Origin{Derived: true, Earlier: []fact.Key{opening}, Resumed: resumed}
		j.Finish(Finished{ID: "last", Key: acme, Origin: origin, Guarded: true})
		require.NoError(t, j.Close(t.Context()))

		gone, err := forget(t, r, id)
		assert.Equal(t, resumed, errors.Is(err, ErrIncomplete), err)
		assert.Contains(t, gone.String(), "3 facts and 2 events.\nIts runtime gave it no id.")
		assertErased(t, server)
	}
}

func TestFactsOfAnotherVersionCanBeForgotten(t *testing.T) {
	server, r := onRedis(t)
	require.NoError(t, server.Client.HSet(t.Context(), "turnguard:conv:acme:c1", "v", 99, "new", "{}").Err())
	found, err := r.Find(t.Context(), Query{ID: "c1"})
	require.NoError(t, err)
	require.ErrorIs(t, found.Records[0].Unreadable, archive.ErrUnknownVersion)
	gone, err := forget(t, r, "c1")
	require.NoError(t, err)
	assert.True(t, gone.Found)
	assert.Zero(t, server.Client.DBSize(t.Context()).Val())
}
