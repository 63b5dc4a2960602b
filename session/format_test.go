package session_test

import (
	"maps"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/session"
)

var everyField = []fact.Fact{
	{Kind: fact.SetAside, Anchor: "a1", RequestID: "req_1", Time: 1, Tool: "web_fetch", CallID: "call_1", Text: "<set aside> é\n", Raw: "r1"},
	{Kind: fact.Nudged, Anchor: "a2", Time: 2, Items: `{"role":"user"}`, Held: &fact.Held{
		Answer: "Done.", Dialect: "chat", Files: []string{"a.mp4"}, Usage: transcript.Usage{Input: 3, Output: 4},
	}},
	{Kind: fact.Chain, Anchor: "a3", Time: 3, Prior: &fact.Prior{
		Conversation: "c", Guarded: true, Nudge: "a2", NudgeAt: 1, Local: true, Previous: "resp_1",
		Turns: []fact.PriorTurn{{User: true, Text: "hi", Attachments: []string{"in.csv"}, Calls: []fact.PriorCall{
			{ID: "call_2", Tool: "code_exec", Arguments: "{}", Result: new("error"), Failed: true},
		}}},
	}},
}

// version1 is what running deployments hold. A change that this test notices
// needs a new fact.Version, unless old and new replicas can both ignore it.
var version1 = map[string]string{
	"v":            "1",
	"set_aside:a1": `{"kind":"set_aside","anchor":"a1","request_id":"req_1","time":1,"tool":"web_fetch","call_id":"call_1","text":"<set aside> é\n","raw":"r1"}`,
	"nudged:a2": `{"kind":"nudged","anchor":"a2","time":2,"items":"{\"role\":\"user\"}",` +
		`"held":{"answer":"Done.","dialect":"chat","files":["a.mp4"],"usage":{"input":3,"output":4}}}`,
	"chain:a3": `{"kind":"chain","anchor":"a3","time":3,"prior":{"conversation":"c","turns":[{"user":true,"text":"hi","attachments":["in.csv"],` +
		`"calls":[{"id":"call_2","tool":"code_exec","arguments":"{}","result":"error","failed":true}]}],` +
		`"guarded":true,"nudge":"a2","nudge_at":1,"local":true,"previous":"resp_1"}}`,
}

func TestFormatVersion1(t *testing.T) {
	server, ctx := redistest.Start(t), t.Context()
	s := openRedis(t, server.URL, session.Options{})

	require.NoError(t, s.Add(ctx, fact.Key{Tenant: "t1", Conversation: "run 1:{x}"}, everyField))
	count(t, s, "calls", 2, time.Hour)
	require.NoError(t, s.Append(ctx, map[string][][]byte{"events": {[]byte("one")}}, 5))
	today := maps.Clone(version1)
	today["v"] = strconv.Itoa(fact.Version)
	assert.Equal(t, today, server.Client.HGetAll(ctx, "turnguard:conv:t1:run+1%3A%7Bx%7D").Val())
	assert.Equal(t, "2", server.Client.Get(ctx, "turnguard:count:calls").Val())
	assert.Equal(t, []string{"one"}, server.Client.LRange(ctx, "turnguard:log:events", 0, -1).Val())
	assert.EqualValues(t, 6, server.Client.DBSize(ctx).Val(), "these three, the count's receipt, and the index's two")

	require.NoError(t, server.Client.HSet(ctx, "turnguard:conv:t2:old", version1).Err())
	old := fact.Key{Tenant: "t2", Conversation: "old"}
	assert.Equal(t, everyField, load(t, s, old))
	require.NoError(t, s.Add(ctx, old, everyField[:1]))
	assert.Equal(t, today, server.Client.HGetAll(ctx, "turnguard:conv:t2:old").Val())
}

func TestUnknownFormatIsLeftAlone(t *testing.T) {
	server, ctx := redistest.Start(t), t.Context()
	s := openRedis(t, server.URL, session.Options{})
	for name, write := range map[string][]any{
		"newer":       {"hset", "v", fact.Version + 1, "set_aside:a", "binary"},
		"unversioned": {"hset", "set_aside:a", "{}"},
		"string":      {"set", "text"},
	} {
		key, stored := fact.Key{Tenant: "t", Conversation: name}, "turnguard:conv:t:"+name
		require.NoError(t, server.Client.Do(ctx, append([]any{write[0], stored}, write[1:]...)...).Err())
		before := server.Client.Dump(ctx, stored).Val()

		_, err := s.Recall(ctx, key)
		require.ErrorIs(t, err, archive.ErrUnknownVersion, name)
		_, err = s.Peek(ctx, key)
		require.ErrorIs(t, err, archive.ErrUnknownVersion, name)
		require.ErrorIs(t, s.Add(ctx, key, aside("a")), archive.ErrUnknownVersion, name)
		require.ErrorIs(t, walk(t, s)[key].Err, archive.ErrUnknownVersion, name)
		assert.Equal(t, before, server.Client.Dump(ctx, stored).Val(), name)
	}
}

func TestDamagedFactIsAnError(t *testing.T) {
	server := redistest.Start(t)
	require.NoError(t, server.Client.HSet(t.Context(), "turnguard:conv:t:c", "v", "1", "set_aside:a", `{"kind":`).Err())
	_, err := openRedis(t, server.URL, session.Options{}).Recall(t.Context(), fact.Key{Tenant: "t", Conversation: "c"})
	require.ErrorIs(t, err, archive.ErrDamaged)
	assert.ErrorContains(t, err, "set_aside:a")
}
