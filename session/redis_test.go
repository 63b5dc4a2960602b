package session_test

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/session"
)

func awaitDown(t *testing.T, s session.Store, key fact.Key) {
	t.Helper()
	require.Eventually(t, func() bool {
		_, err := recall(t.Context(), s, key)
		return errors.Is(err, archive.ErrDown)
	}, patience, tick)
}

func awaitUp(t *testing.T, s session.Store, key fact.Key) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, s.Add(t.Context(), key, aside("a"))) }, patience, tick)
}

func TestRecallIsOneRoundTripAndWritesNothing(t *testing.T) {
	server := redistest.Start(t)
	s := openRedis(t, server.URL, session.Options{})
	load(t, s, keyOf(t))
	server.Commands()
	_, err := s.Recall(t.Context(), numbered(1), numbered(2), numbered(3))
	require.NoError(t, err)
	stats := server.Client.InfoMap(t.Context(), "stats", "persistence")
	assert.Equal(t, "2", stats.Item("Stats", "total_reads_processed"), "one for the Recall, one for INFO")
	assert.Equal(t, "0", stats.Item("Persistence", "rdb_changes_since_last_save"))
	assert.Equal(t, map[string]int{"hgetall": 3, "pexpire": 3, "info": 1}, server.Commands())
}

func TestOutagesEndByThemselves(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]struct{ begin, end func(*redistest.Server) }{
		"killed": {(*redistest.Server).Kill, (*redistest.Server).Restart},
		"frozen": {(*redistest.Server).Freeze, (*redistest.Server).Thaw},
	} {
		t.Run(name, func(t *testing.T) {
			server, key := redistest.Start(t), keyOf(t)
			options := session.Options{Timeout: 100 * time.Millisecond}
			warm := openRedis(t, server.URL, options)
			awaitUp(t, warm, key)
			fault.begin(server)
			cold := openRedis(t, server.URL, options)
			for _, s := range []session.Store{warm, cold} {
				awaitDown(t, s, key)
				// Every call is refused from now on: none is spent on finding out.
				for range 50 {
					require.ErrorIs(t, s.Add(t.Context(), key, aside("b")), archive.ErrDown)
					time.Sleep(tick)
				}
			}
			fault.end(server)
			awaitUp(t, warm, key)
			awaitUp(t, cold, key)
		})
	}
}

func TestFailedRecallGivesWhatWasLastSeen(t *testing.T) {
	server, ctx := redistest.Start(t), t.Context()
	writer, reader := openRedis(t, server.URL, session.Options{}), openRedis(t, server.URL, session.Options{})
	kept, forgotten := numbered(1), numbered(2)
	for _, key := range []fact.Key{kept, forgotten} {
		require.NoError(t, writer.Add(ctx, key, aside("a")))
		load(t, reader, key)
	}
	require.NoError(t, writer.Forget(ctx, forgotten))
	assert.Empty(t, load(t, reader, forgotten))

	server.Kill()
	for _, s := range []session.Store{writer, reader} {
		require.Error(t, s.Add(ctx, kept, aside("not stored")))
		for key, want := range map[fact.Key][]fact.Fact{kept: aside("a"), forgotten: nil, {Tenant: "other", Conversation: "1"}: nil} {
			facts, err := recall(ctx, s, key)
			require.Error(t, err)
			assert.Equal(t, want, facts)
		}
	}
}

func TestWriteThatTimedOutRunsOnce(t *testing.T) {
	server := redistest.Start(t)
	s := openRedis(t, server.URL, session.Options{Timeout: 200 * time.Millisecond})
	awaitUp(t, s, keyOf(t))
	server.Freeze()
	_, err := s.Count(t.Context(), "calls", 1, time.Hour)
	require.Error(t, err)
	server.Thaw()
	require.Eventually(t, func() bool { return server.Client.Exists(t.Context(), "turnguard:count:calls").Val() == 1 }, patience, tick)
	assert.Equal(t, 1, count(t, openRedis(t, server.URL, session.Options{}), "calls", 0, time.Hour))
}

func TestRefusedWritesDoNotStopReads(t *testing.T) {
	for cause, setting := range map[string][2]string{"OOM": {"maxmemory", "1"}, "NOREPLICAS": {"min-replicas-to-write", "1"}} {
		server, key := redistest.Start(t), keyOf(t)
		s := openRedis(t, server.URL, session.Options{})
		require.NoError(t, s.Add(t.Context(), key, aside("a")))
		server.Set(setting[0], setting[1])
		for range 10 {
			require.ErrorContains(t, s.Add(t.Context(), key, aside("b", "c")), cause)
		}
		assert.Equal(t, aside("a"), load(t, s, key))
	}
}

func TestCallerWhoLeavesIsNoOutage(t *testing.T) {
	s := openRedis(t, redistest.Start(t).URL, session.Options{})
	gone, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	for range 10 {
		_, err := recall(gone, s, keyOf(t))
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
	assert.Empty(t, load(t, s, keyOf(t)))
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	// The machine that goes silent runs the primary and the sentinel that the client listens to.
	g, key := redistest.Security{}.StartSentinel(t), keyOf(t)
	onlyFirst, _, _ := strings.Cut(g.URL, "?")
	s := openRedis(t, onlyFirst+"?master_name=main", session.Options{Timeout: 250 * time.Millisecond})
	awaitUp(t, s, key)
	require.Eventually(t, func() bool { return s.Add(t.Context(), key, aside("b")) == nil }, patience, tick)
	g.Sync()

	g.Primary.Freeze()
	g.Sentinels[0].Freeze()
	awaitDown(t, s, key)
	awaitUp(t, s, key)
	assert.Equal(t, aside("a", "b"), load(t, openRedis(t, g.Replica.URL, session.Options{}), key))
}

func TestClusterOutlivesOneNode(t *testing.T) {
	t.Parallel()
	c := redistest.Security{}.StartCluster(t)
	s := openRedis(t, c.Nodes[1].URL+"?cluster=true", session.Options{Timeout: 250 * time.Millisecond})
	for i := range 30 {
		awaitUp(t, s, numbered(i))
	}
	held := walk(t, openRedis(t, c.Nodes[0].URL, session.Options{}))
	delete(held, fact.Key{}) // the indexes
	require.NotEmpty(t, held)

	c.Nodes[0].Freeze()
	for key := range held {
		awaitDown(t, s, key)
	}
	for i := range 30 {
		if _, lost := held[numbered(i)]; !lost {
			awaitUp(t, s, numbered(i))
		}
	}
	var all []fact.Key
	for i := range 30 {
		all = append(all, numbered(i))
	}
	got, err := s.Recall(t.Context(), all...)
	require.ErrorIs(t, err, archive.ErrDown)
	for i := range all {
		assert.Equal(t, aside("a"), got[i], "read from a live node, or as last seen")
	}
	c.Nodes[0].Thaw()
	for key := range held {
		awaitUp(t, s, key)
	}
}

// cutter relays to Redis, and can cut a connection after Redis has run a command and before its reply arrives.
func cutter(t *testing.T, target string) (addr string, cutNext *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	cutNext = new(atomic.Bool)
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		for reply := make([]byte, 4096); ; {
			n, err := server.Read(reply)
			if err != nil || cutNext.Swap(false) {
				return
			}
			_, _ = client.Write(reply[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String(), cutNext
}

func TestCountThatIsSentAgainCountsOnce(t *testing.T) {
	server := redistest.Start(t)
	addr, cutNext := cutter(t, server.Addr)
	s := openRedis(t, "redis://"+addr, session.Options{})
	count(t, s, "calls", 1, time.Hour)
	server.Commands()
	cutNext.Store(true)
	assert.Equal(t, 3, count(t, s, "calls", 2, time.Hour))
	assert.Equal(t, 2, server.Commands()["eval"])
}

func TestClosedTLSConnectionsCostNothing(t *testing.T) {
	sec := redistest.Secure(t)
	server, key := sec.Start(t), keyOf(t)
	client := sec.Client(t, server.URL, patience)
	s := session.NewRedis(client, session.Options{Timeout: patience})
	for _, use := range []func(){
		func() { require.NoError(t, s.Add(t.Context(), key, aside("a"))) },
		func() { assert.Equal(t, aside("a"), load(t, s, key)) },
		func() { assert.Equal(t, 1, count(t, s, "calls", 1, time.Hour)) },
	} {
		fillPool(t, client)
		// This is what a server does to connections that have been idle.
		require.Greater(t, server.Client.ClientKillByFilter(t.Context(), "TYPE", "normal").Val(), int64(1))
		use()
	}
}

// The process is busy for many times the timeout, and Redis is not.
func TestABurstIsNoOutage(t *testing.T) {
	s := openRedis(t, redistest.Start(t).URL, session.Options{Timeout: 500 * time.Millisecond})
	var rounds sync.WaitGroup
	for i := range 500 * runtime.GOMAXPROCS(0) {
		rounds.Go(func() {
			_, err := recall(t.Context(), s, numbered(i))
			for start := time.Now(); time.Since(start) < 4*time.Millisecond; {
				runtime.KeepAlive(start)
			}
			assert.NoError(t, err)
			assert.NoError(t, s.Add(t.Context(), numbered(i), aside("a")))
		})
	}
	rounds.Wait()
}

// mover is one address that leads each new connection to the server that target then names.
func mover(t *testing.T, target *atomic.Pointer[redistest.Server]) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", target.Load().Addr); err == nil {
				go relay(server, client)
				go relay(client, server)
			}
		}
	}()
	return listener.Addr().String()
}

func TestAFailoverBehindOneNameLosesNoWrite(t *testing.T) {
	old, promoted := redistest.Start(t), redistest.Start(t)
	var target atomic.Pointer[redistest.Server]
	target.Store(old)
	client := redistest.Client(t, "redis://"+mover(t, &target))
	s := session.NewRedis(client, session.Options{Timeout: patience})
	fillPool(t, client)

	target.Store(promoted)
	host, port, _ := net.SplitHostPort(promoted.Addr)
	require.NoError(t, old.Client.Do(t.Context(), "replicaof", host, port).Err())
	for i := range 10 {
		require.NoError(t, s.Add(t.Context(), numbered(i), aside("a")))
		assert.Equal(t, aside("a"), load(t, s, numbered(i)))
	}
}

// fillPool leaves the client with several idle connections.
func fillPool(t *testing.T, client redis.UniversalClient) {
	var filling sync.WaitGroup
	for range 8 {
		pipe := client.Pipeline()
		pipe.Do(t.Context(), "blpop", "nothing", "0.5")
		filling.Go(func() { _, _ = pipe.Exec(t.Context()) })
	}
	filling.Wait()
}

func TestTheCallersOwnClient(t *testing.T) {
	server := redistest.Start(t)
	// By default go-redis ignores deadlines, and this one would wait for ever.
	client := redis.NewClient(&redis.Options{Addr: server.Addr, ReadTimeout: -1})
	defer client.Close()
	s := session.NewRedis(client, session.Options{Timeout: 100 * time.Millisecond})
	awaitUp(t, s, keyOf(t))
	server.Freeze()
	facts, err := recall(t.Context(), s, keyOf(t))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, aside("a"), facts)

	server.Kill()
	awaitDown(t, s, keyOf(t))
	_, err = client.Pipelined(t.Context(), func(p redis.Pipeliner) error { return p.Ping(t.Context()).Err() })
	require.Error(t, err)
	assert.NotErrorIs(t, err, archive.ErrDown, "the store's breaker refused a command of the caller's")
}

func BenchmarkRedisMiss(b *testing.B) {
	s, key := openRedis(b, redistest.Start(b).URL, session.Options{}), numbered(1)
	for b.Loop() {
		if _, err := recall(b.Context(), s, key); err != nil {
			b.Fatal(err)
		}
	}
}
