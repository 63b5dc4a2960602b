package session_test

import (
	"encoding/hex"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/session"
)

func keys(numbers ...byte) (keys [][32]byte) {
	for _, n := range numbers {
		keys = append(keys, [32]byte{n})
	}
	return keys
}

func withKeys(t *testing.T, server *redistest.Server, numbers ...byte) session.Store {
	return openRedis(t, server.URL, session.Options{Keys: keys(numbers...)})
}

func entry(journal, text string) map[string][][]byte {
	return map[string][][]byte{journal: {[]byte(text)}}
}

func TestNothingIsReadableWithAKey(t *testing.T) {
	server := redistest.Start(t)
	s, key := withKeys(t, server, 1), fact.Key{Tenant: "t", Conversation: "secret id"}
	require.NoError(t, s.Add(t.Context(), key, aside("secret anchor")))
	require.NoError(t, s.Append(t.Context(), entry("secret name", "secret entry"), 5))
	assert.Equal(t, 3, int(server.Client.DBSize(t.Context()).Val()), "these two, and the index")
	assert.NotContains(t, server.Dump(), "secret")

	for _, stranger := range []session.Store{withKeys(t, server), withKeys(t, server, 2)} {
		_, err := stranger.Peek(t.Context(), key)
		require.ErrorIs(t, err, archive.ErrNoKey)
		_, err = stranger.Journal(t.Context(), "secret name")
		require.ErrorIs(t, err, archive.ErrNoKey)
	}
}

func TestAValueOpensOnlyInItsOwnPlace(t *testing.T) {
	server, ctx := redistest.Start(t), t.Context()
	s := withKeys(t, server, 1)
	for name, spoil := range map[string]func(own, other string, fields []string){
		"another key": func(own, other string, _ []string) { server.Client.Copy(ctx, other, own, 0, true) },
		"another field": func(own, _ string, fields []string) {
			server.Client.HSet(ctx, own, fields[0], server.Client.HGet(ctx, own, fields[1]).Val())
		},
		"a changed value": func(own, _ string, fields []string) {
			server.Client.HSet(ctx, own, fields[0], server.Client.HGet(ctx, own, fields[0]).Val()+"x")
		},
		"a plain value": func(own, _ string, _ []string) { server.Client.HSet(ctx, own, "cleared:a", `{"kind":"cleared"}`) },
	} {
		server.Client.FlushAll(ctx)
		require.NoError(t, s.Add(ctx, numbered(1), aside("a", "b")))
		require.NoError(t, s.Add(ctx, numbered(2), aside("a", "b")))
		stored := walk(t, s)
		own := stored[numbered(1)].Name
		fields := slices.DeleteFunc(server.Client.HKeys(ctx, own).Val(), func(field string) bool { return len(field) < 32 })
		spoil(own, stored[numbered(2)].Name, fields)
		facts, err := recall(ctx, s, numbered(1))
		require.ErrorIs(t, err, archive.ErrDamaged, name)
		assert.Empty(t, facts, name)
	}
}

// In each step two replicas, one restarted and one not yet, must read what the other writes.
func TestKeysComeAndRotateWithoutLoss(t *testing.T) {
	server, ctx, key := redistest.Start(t), t.Context(), keyOf(t)
	steps := []session.Options{{}, {Keys: keys(1), DecryptOnly: true}, {Keys: keys(1)}, {Keys: keys(1, 2)}, {Keys: keys(2, 1)}}
	var written []string
	for i := range steps[1:] {
		// A step ends by closing its replicas, or one might yet move values back to its own first key.
		t.Run(fmt.Sprint("step ", i), func(t *testing.T) {
			replicas := []session.Store{openRedis(t, server.URL, steps[i]), openRedis(t, server.URL, steps[i+1])}
			for j, writer := range replicas {
				written = append(written, fmt.Sprint(i, j))
				require.NoError(t, writer.Add(ctx, key, aside(fmt.Sprint(i, j))))
				require.NoError(t, writer.Append(ctx, entry("events", fmt.Sprint(i, j)), 100))
				assert.Equal(t, aside(written...), load(t, replicas[1-j], key))
				assert.ElementsMatch(t, written, journal(t, replicas[1-j], "events"))
			}
		})
	}

	rotated, final := withKeys(t, server, 2, 1), withKeys(t, server, 2)
	require.Eventually(t, func() bool {
		load(t, rotated, key)
		_, err := final.Peek(ctx, key)
		return err == nil
	}, patience, tick, "a conversation in use moves to the first key")
	assert.Equal(t, aside(written...), load(t, final, key))
	assert.Contains(t, journal(t, final, "events"), written[len(written)-1])

	require.NoError(t, final.Forget(ctx, key))
	require.NoError(t, final.Reset(ctx, "events"))
	require.NoError(t, final.Reset(ctx, archive.IndexOf(key.Conversation)))
	assert.Empty(t, server.Dump())
}

func TestOnceKeysAreInUseAWriterWithoutOneIsIgnored(t *testing.T) {
	server, ctx, key := redistest.Start(t), t.Context(), keyOf(t)
	keyless := openRedis(t, server.URL, session.Options{TTL: time.Hour})
	strict := func() session.Store {
		s := withKeys(t, server, 1)
		go session.RequireEncryption(ctx, s)
		require.Eventually(t, func() bool {
			mark, _ := s.Journal(ctx, "v3:encrypted")
			return len(mark) > 0
		}, patience, tick)
		return s
	}
	require.NoError(t, keyless.Add(ctx, key, aside("from before")))
	first := strict()
	assert.NotContains(t, server.Dump(), "from before")
	assert.LessOrEqual(t, walk(t, first)[key].TTL, time.Hour)

	require.NoError(t, keyless.Add(ctx, key, aside("made up")))
	notYetRestarted := openRedis(t, server.URL, session.Options{Keys: keys(1), DecryptOnly: true})
	require.NoError(t, notYetRestarted.Add(ctx, key, aside("in good faith")))
	assert.Equal(t, aside("from before", "in good faith"), load(t, first, key))

	later := strict()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		facts, err := recall(ctx, later, key)
		assert.NoError(c, err)
		assert.Equal(c, aside("from before", "in good faith"), facts)
	}, patience, tick)
}

func TestAnEncryptedFactReplacesAPlainOne(t *testing.T) {
	server, key := redistest.Start(t), keyOf(t)
	require.NoError(t, withKeys(t, server).Add(t.Context(), key, aside("a", "b")))
	s, newer := withKeys(t, server, 1), aside("a", "b")
	newer[0].Text = "newer"
	require.NoError(t, s.Add(t.Context(), key, newer[:1]))
	assert.Equal(t, newer, load(t, s, key))
}

// These bytes pin the encrypted format. Every later build must open them.
func TestEncryptedFormat(t *testing.T) {
	server, ctx := redistest.Start(t), t.Context()
	unhex := func(text string) []byte {
		b, err := hex.DecodeString(text)
		require.NoError(t, err)
		return b
	}
	s := withKeys(t, server, 1)
	server.Client.HSet(ctx, "turnguard:conv:t:#f4997e3aa039d6ca71e2b6f3aa81cd2b", "v", 2,
		"id", unhex("01afeb0e9d466df3a969b7b849b0af4e1afc3ace58988ca26a67e152ae22"+
			"6ddfcf97"),
		"a937fa7e6288bf6142386de8637dd8aa", unhex("01afeb0e9d97401a3dd0c788a0f007bffb49b7698e8acac39aaa8eb71f55"+
			"e0810487b31ec7c0ae8feca5b36ebf445099d95ea0494531844b14613f901bd8425b5fc4e455c1a5414caf4dd105f8417942455be745ceaef589"),
	)
	server.Client.RPush(ctx, "turnguard:log:#9f8bd34621fc7b3456e02ae96f2c0b56",
		unhex("01afeb0e9db7a099ac7cda3b814dce0564b74c908d673781480b9fe761e3c74bc0377789440ef59af734bee09167"))
	assert.Equal(t, aside("a"), load(t, s, fact.Key{Tenant: "t", Conversation: "c"}))
	assert.Equal(t, []string{"one"}, journal(t, s, "events"))
}
