package doctor_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/doctor"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/state"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/internal/testenv"
	"github.com/turnguard/turnguard/session"
)

type report []doctor.Finding

func (r report) String() string {
	var b strings.Builder
	doctor.Print(&b, r)
	return b.String()
}

func (r report) faults() report {
	return slices.DeleteFunc(slices.Clone(r), func(f doctor.Finding) bool { return f.Level == doctor.OK })
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	upstream := httptest.NewServer(handler)
	t.Cleanup(upstream.Close)
	return upstream.URL
}

func run(t *testing.T, yaml string, o config.Overrides) report {
	t.Helper()
	c, err := config.Parse(filepath.Join(t.TempDir(), "turnguard.yaml"), []byte(yaml), o)
	require.NoError(t, err)
	return doctor.Run(t.Context(), c, doctor.Options{ConfigPath: "my config.yaml", Examples: 10})
}

func runOn(t *testing.T, redisURL, caFile string) report {
	t.Helper()
	return run(t, fmt.Sprintf("session: {ca_file: %q, timeout: 10s}", caFile), config.Overrides{Upstream: serve(t, http.NotFound), Redis: redisURL})
}

// apply runs the printed commands as an operator would.
func apply(t *testing.T, findings report, password string) {
	t.Helper()
	testenv.Program(t, "redis-cli")
	dir := t.TempDir()
	for _, f := range findings {
		for _, command := range f.Commands {
			cmd := exec.Command(testenv.Program(t, "bash"), "-c", command)
			cmd.Dir, cmd.Stdin = dir, strings.NewReader(password+"\n")
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s\n%s", command, out)
		}
	}
	made, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, made, "a key's name ran as a command")
}

// damage stores one fault of each kind that a command can mend.
func damage(t *testing.T, url, caFile string, do func(args ...any)) session.Store {
	store, err := state.OpenRedis(config.Session{Redis: url, CAFile: caFile}, session.Options{Timeout: time.Minute})
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	require.NoError(t, store.Add(t.Context(), fact.Key{Tenant: "t", Conversation: "sound"}, []fact.Fact{{Kind: fact.SetAside, Anchor: "a"}}))
	do("hset", "turnguard:conv:t:newer", "v", fact.Version+1)
	do("hset", "turnguard:conv:t:broken", "v", "1", "nudged:a", "{")
	do("set", "turnguard:count:it's $(touch a) `touch b`;touch c\n\x1b[2J", "1")
	do("set", "another:program", "1")
	return store
}

func TestChangesNothing(t *testing.T) {
	server, ctx := redistest.Start(t), t.Context()
	store := damage(t, server.URL, "", func(args ...any) { require.NoError(t, server.Client.Do(ctx, args...).Err()) })
	old := time.Now().Add(-time.Hour).Unix()
	require.NoError(t, store.Add(ctx, fact.Key{Tenant: "t", Conversation: "rounds"}, []fact.Fact{
		{Kind: fact.Nudged, Anchor: "ended", RequestID: "tg_ended", Time: old}, {Kind: fact.RoundEnded, Anchor: "ended"},
		{Kind: fact.Nudged, Anchor: "running", RequestID: "tg_running", Time: time.Now().Unix()},
		{Kind: fact.Nudged, Anchor: "shown", RequestID: "tg_shown", Time: old, Held: &fact.Held{Shown: true}},
		{Kind: fact.Nudged, Anchor: "lost", RequestID: "tg_lost", Time: old},
	}))
	server.Commands()

	r := runOn(t, server.URL, "")
	for command := range server.Commands() {
		assert.Contains(t, []string{"hello", "ping", "info", "scan", "pttl", "hgetall", "lrange"}, command)
	}
	assert.Contains(t, r.String(), "2 conversations with 6 facts in format 2")
	assert.NotContains(t, r.String(), "\x1b")
	faults := r.faults()
	require.Len(t, faults, 4, "%s", r)
	assert.Contains(t, faults[0].Message, "1 conversation in a format")
	assert.Contains(t, faults[1].Message, "1 conversation with a fact that cannot be read")
	assert.Contains(t, faults[2].Message, "3 keys with no TTL")
	assert.Equal(t, []string{"turnguard explain --config 'my config.yaml' -- tg_lost"}, faults[3].Commands)
	assert.Equal(t, 2, doctor.Print(io.Discard, r))
}

func TestNamesEveryGuard(t *testing.T) {
	r := run(t, "policies: {default: {gate: {mode: enforce}}}", config.Overrides{Upstream: serve(t, http.NotFound)}).String()
	for _, guard := range []string{"recovery enforce", "repair enforce", "delivery", "claims", "finish shadow", "gate enforce"} {
		assert.Contains(t, r, guard)
	}
}

func TestAMisspeltRuleIsNamed(t *testing.T) {
	yaml := fmt.Sprintf(`
admin: {listen: "127.0.0.1:0"}
session: {redis: %q, timeout: 10s}
routes: [{upstream: %q}]
policies: {default: {gate: {mode: enforce, rules: [{tool: isue_refund, action: deny}]}}}`,
		redistest.Start(t).URL, serve(t, (&fake.Provider{Model: fake.Script(fake.Say("Hello."))}).ServeHTTP))
	proxy := servertest.Start(t, yaml)
	agent := fake.Agent{URL: proxy.URL, Tools: fake.Tools{"issue_refund": fake.Returns("ok")}}
	_, err := agent.Ask(t.Context(), "Hello.")
	require.NoError(t, err)
	proxy.Stop()

	faults := run(t, yaml, config.Overrides{}).faults()
	require.Len(t, faults, 1, "%s", faults)
	assert.Contains(t, faults[0].Message, `"isue_refund" has not matched`)
	assert.Contains(t, faults[0].Message, "gate.rules isue_refund#")
}

func TestEncryption(t *testing.T) {
	server := redistest.Start(t)
	older, newer := strings.Repeat("A", 43), strings.Repeat("B", 42)+"A"
	write := func(keys ...string) {
		store, err := state.OpenRedis(config.Session{Redis: server.URL, Keys: keys}, session.Options{Timeout: time.Minute})
		require.NoError(t, err)
		defer store.Close()
		home := fact.Key{Tenant: "t", Conversation: "c"}
		require.NoError(t, store.Add(t.Context(), home, []fact.Fact{{Kind: fact.Repaired}}))
		require.NoError(t, store.Add(t.Context(), fact.Key{Conversation: "x"}, []fact.Fact{{Kind: fact.Ticket, Home: &home}}))
	}
	check := func(keys ...string) string {
		yaml := fmt.Sprintf("session: {timeout: 10s, keys: [%s]}", strings.Join(keys, ","))
		r := run(t, yaml, config.Overrides{Upstream: serve(t, http.NotFound), Redis: server.URL}).String()
		assert.NotContains(t, r, older)
		return r
	}
	write(older)
	assert.Contains(t, check(older), "1 conversation with 2 facts in format 2")
	assert.Contains(t, check(older), "all encrypted")
	assert.Contains(t, check(newer, older), "3 Redis keys not yet under the first")
	assert.Contains(t, check(newer), "3 Redis keys encrypted with a key that is not")
	assert.Contains(t, check(), "3 Redis keys encrypted with a key that is not")
	write()
	assert.Contains(t, check(older), "3 Redis keys from before session.keys")
}

func TestFixesCanBeCopied(t *testing.T) {
	sec := redistest.Secure(t)
	for name, start := range map[string]func(*testing.T) (string, []*redistest.Server){
		"single": func(t *testing.T) (string, []*redistest.Server) {
			s := sec.Start(t)
			return s.URL, []*redistest.Server{s}
		},
		"sentinel": func(t *testing.T) (string, []*redistest.Server) {
			g := sec.StartSentinel(t)
			return g.URL, []*redistest.Server{g.Primary}
		},
		"cluster": func(t *testing.T) (string, []*redistest.Server) {
			c := sec.StartCluster(t)
			return c.URL, c.Nodes
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, nodes := start(t)
			damage(t, url, sec.CAFile, func(args ...any) {
				require.True(t, slices.ContainsFunc(nodes, func(n *redistest.Server) bool { return n.Client.Do(t.Context(), args...).Err() == nil }))
			})
			last := nodes[len(nodes)-1]
			last.Set("maxmemory", "100mb")
			last.Set("maxmemory-policy", "allkeys-random")

			before := runOn(t, url, sec.CAFile)
			require.Len(t, before.faults(), 4, "%s", before)
			assert.NotContains(t, before.String(), "s3cret")
			apply(t, before, sec.Password)
			after := runOn(t, url, sec.CAFile)
			assert.Empty(t, after.faults())
			assert.Contains(t, after.String(), "1 conversation with 1 fact")
		})
	}
}

func TestManyFaultsAreCounted(t *testing.T) {
	server := redistest.Start(t)
	require.NoError(t, server.Client.Eval(t.Context(), `for i = 1, 1000 do redis.call('set', 'turnguard:count:' .. i, 1) end return 1`, nil).Err())
	fault := runOn(t, server.URL, "").faults()[0]
	assert.Contains(t, fault.Message, "1000 keys")
	assert.Equal(t, []string{"# and 990 more; --examples 1000 lists them all"}, fault.Commands[10:])
}

func TestRedisFaults(t *testing.T) {
	t.Parallel()
	sec, dead, full := redistest.Secure(t), redistest.Start(t), redistest.Start(t, "maxmemory 1")
	secure := sec.Start(t)
	noInfo := redistest.Start(t, "user reader on >pw ~turnguard:* +ping +scan +pttl +hgetall +lrange")
	replica := redistest.Start(t, "replicaof "+strings.Replace(noInfo.Addr, ":", " ", 1))
	node, sentinel := redistest.Security{}.StartCluster(t).Nodes[0], redistest.Security{}.StartSentinel(t).Sentinels[0]
	dead.Kill()
	for _, c := range []struct{ url, caFile, want string }{
		{dead.URL, "", "connection refused"},
		{secure.URL, "", "session.ca_file"},
		{"redis://" + secure.Addr, "", "rediss://"},
		{"rediss://:hunter2@" + secure.Addr, sec.CAFile, "the right password"},
		{"redis://:hunter2@" + full.Addr + "?bogus=1", "", "Redis URL"},
		{full.URL, "", "refuses new facts"},
		{"redis://reader:pw@" + noInfo.Addr, "", "+info"},
		{replica.URL, "", "is a replica"},
		{node.URL, "", "?cluster=true"},
		{sentinel.URL, "", "?master_name="},
		{sentinel.URL + "?master_name=other", "", "master_name"},
	} {
		faults := runOn(t, c.url, c.caFile).faults()
		assert.Len(t, faults, 1, c.url)
		assert.Contains(t, faults.String(), c.want)
		assert.NotContains(t, faults.String(), "hunter2")
	}
}

func TestUpstreamGetsOneBareRequest(t *testing.T) {
	requests := make(chan *http.Request, 10)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests <- r
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	})
	r := run(t, fmt.Sprintf("routes: [{prefix: /a, upstream: '%[1]s/v1/secret'}, {prefix: /b, upstream: '%[1]s/v2'}]", url), config.Overrides{})
	assert.Empty(t, r.faults())
	require.Len(t, requests, 1)
	got := <-requests
	assert.Equal(t, "HEAD /", got.Method+" "+got.RequestURI)
	assert.Equal(t, http.Header{"Connection": {"close"}, "User-Agent": {got.UserAgent()}}, got.Header)
}

func TestUpstreamAndConfigFaults(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	sound := serve(t, http.NotFound)
	for _, c := range []struct{ yaml, upstream, want string }{
		{"", "", "no route"},
		{"", serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), "the firewall"},
		{"", untrusted.URL, "SSL_CERT_FILE"},
		{"", serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }), "502 Bad Gateway"},
		{"listen: " + strings.TrimPrefix(sound, "http://"), sound, "leads back"},
		{"audit: {path: missing/audit.jsonl}", sound, "mkdir -p"},
		{"tls: {cert: cert.pem, key: key.pem}", sound, "cert.pem"},
	} {
		faults := run(t, c.yaml, config.Overrides{Upstream: c.upstream}).faults()
		assert.Len(t, faults, 1, c.want)
		assert.Contains(t, faults.String(), c.want)
	}
}
