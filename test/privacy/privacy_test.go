package privacy

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
)

const (
	configFormat = `
admin: {listen: "127.0.0.1:0"}
audit: {path: audit.jsonl, text: %t}
session: {redis: %q, timeout: 10s, keys: [%s]}
routes: [{upstream: %q}]
policies:
  default:
    claims: {mode: enforce, action: nudge}
    finish: {mode: enforce}
    gate: {mode: enforce, destructive: %s}
`
	sessionKey = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
)

var textMarks = []string{userMark, argumentsMark, resultMark, fileMark, modelMark, credentialMark, passwordMark}

type settings struct {
	shadow, auditText bool
	key, destructive  string
}

// deployment is turnguard with Redis, a provider and a collector of traces.
type deployment struct {
	*testing.T
	redis         *redistest.Server
	proxy         *servertest.Running
	model         model
	config, admin string

	mu     sync.Mutex
	traces []byte
}

func deploy(t *testing.T, s settings) *deployment {
	d := &deployment{T: t, redis: redistest.Start(t), config: filepath.Join(t.TempDir(), "turnguard.yaml")}
	upstream := httptest.NewServer(&fake.Provider{Model: d.model.answer, Guardrail: fake.Forbid(blockedPage)})
	t.Cleanup(upstream.Close)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		spans, _ := io.ReadAll(r.Body)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.traces = append(d.traces, spans...)
	}))
	t.Cleanup(collector.Close)
	config := fmt.Appendf(nil, configFormat, s.auditText, d.redis.URL, s.key, upstream.URL,
		cmp.Or(s.destructive, "deny"))
	require.NoError(t, os.WriteFile(d.config, config, 0o600))

	cmd := exec.Command(servertest.Binary(t), "serve", "--listen=127.0.0.1:0", "--config", d.config, fmt.Sprint("--shadow=", s.shadow))
	cmd.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}
	d.proxy = servertest.Command(t, cmd)
	d.admin = d.proxy.AwaitLog(t, `msg=admin url=(\S+)`)[1]
	return d
}

func (d *deployment) play(tenant string) *caller {
	c := &caller{T: d.T, url: d.proxy.URL, key: credentialMark + tenant, model: &d.model}
	c.playAll()
	return c
}

// stop ends the proxy, so that all is written, and checks the places that never hold text.
func (d *deployment) stop() {
	metrics := get(d.T, d.admin+"/metrics")
	require.Zero(d, d.proxy.Stop())
	for _, guard := range []string{"recovery", "repair", "delivery", "claims", "finish", "gate"} {
		acted := strings.Contains(d.auditLog(), `"guard":"`+guard+`"`)
		assert.True(d, acted, "the traffic gave %s nothing to do", guard)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	require.Contains(d, string(d.traces), "chat", "the traces cannot be searched")
	require.Contains(d, metrics, "turnguard_requests_total")
	d.lacks("the metrics", metrics, append(textMarks, idMark)...)
	d.lacks("the log", d.proxy.Log(), textMarks...)
	d.lacks("the traces", string(d.traces), textMarks...)
}

func (d *deployment) auditLog() string {
	log, err := os.ReadFile(filepath.Join(filepath.Dir(d.config), "audit.jsonl"))
	require.NoError(d, err)
	return string(log)
}

func (d *deployment) lacks(place, text string, marks ...string) {
	d.Helper()
	for _, mark := range marks {
		if i := strings.Index(text, mark); i >= 0 {
			d.Errorf("%s holds %s: %q", place, mark, text[max(0, i-300):i+len(mark)])
		}
	}
}

func (d *deployment) forget(args ...string) (exitCode int) {
	cmd := exec.Command(servertest.Binary(d), append([]string{"forget", "--config", d.config}, args...)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() > 1 {
		d.Logf("forget: %s", out)
	}
	return cmd.ProcessState.ExitCode()
}

func (d *deployment) events(kind string) []gjson.Result {
	return gjson.Get(d.auditLog(), `..#(event=="`+kind+`")#`).Array()
}

func TestShadowStoresNothingOfTheUserOrTheTools(t *testing.T) {
	d := deploy(t, settings{shadow: true, auditText: true})
	d.play("a")
	d.stop()
	require.Contains(t, d.redis.Dump(), idMark, "nothing was stored")
	d.lacks("Redis", d.redis.Dump(), userMark, argumentsMark, resultMark, fileMark, credentialMark)
}

func TestShadowWithoutAuditTextStoresNoTextAtAll(t *testing.T) {
	d := deploy(t, settings{shadow: true})
	d.play("a")
	d.stop()
	d.lacks("Redis", d.redis.Dump(), textMarks...)
	d.lacks("the audit log", d.auditLog(), userMark, argumentsMark, resultMark, modelMark, credentialMark)
}

func TestNothingIsReadableWithAKey(t *testing.T) {
	d := deploy(t, settings{auditText: true, key: sessionKey})
	c := d.play("a")
	d.stop()
	require.Contains(t, d.redis.Dump(), "turnguard:conv:")
	d.lacks("Redis", d.redis.Dump(), append(textMarks, idMark, c.conversations[0], d.events("final_nudge")[0].Get("request_id").Str)...)
	d.lacks("the audit log", d.auditLog(), credentialMark)

	tenant := d.events("final_nudge")[0].Get("tenant").Str
	assert.Equal(t, 2, d.forget("--tenant", tenant, "--all", "--config=", "--redis", d.redis.URL), "without the key")
	require.Zero(t, d.forget(c.conversations[0]))
	require.Zero(t, d.forget("--tenant", tenant, "--all"))
	d.lacks("Redis", d.redis.Dump(), "turnguard:conv:", tenant)
}

func TestForgettingEachConversationLeavesNothing(t *testing.T) {
	d := deploy(t, settings{auditText: true})
	c := d.play("a")
	d.stop()
	require.Contains(t, d.redis.Dump(), modelMark)
	d.lacks("Redis", d.redis.Dump(), credentialMark)
	forgotten := 0
	for _, id := range c.conversations {
		if d.forget(id) == 0 {
			forgotten++
		}
	}
	require.Equal(t, 1, d.forget(c.conversations[0]), "a second time")
	d.lacks("Redis", d.redis.Dump(), append(textMarks, idMark, "turnguard:conv:")...)
	assert.Len(t, d.events("forgotten"), forgotten)
}

func TestForgettingATenantLeavesTheOthers(t *testing.T) {
	d := deploy(t, settings{auditText: true})
	c := d.play("a")
	d.play("b")
	d.stop()
	nudges := d.events("final_nudge")
	first, second := nudges[0].Get("tenant").Str, nudges[len(nudges)-1].Get("tenant").Str
	conversations := func() []string {
		return slices.Sorted(slices.Values(d.redis.Client.Keys(t.Context(), "turnguard:conv:"+second+":*").Val()))
	}
	before := conversations()
	assert.Equal(t, 2, d.forget(c.conversations[0]), "both tenants use this id")
	assert.Equal(t, 2, d.forget("--all"), "no tenant is named")

	// This time through a replica, which audits it.
	replica := servertest.Process(t, "--config", d.config)
	require.Zero(t, d.forget("--tenant", first, "--all", "--admin", replica.AwaitLog(t, `msg=admin url=(\S+)`)[1]))
	replica.Stop()
	d.lacks("Redis", d.redis.Dump(), first)
	assert.Equal(t, before, conversations())
	require.Len(t, d.events("forgotten"), 1)
	assert.Equal(t, first, d.events("forgotten")[0].Get("tenant").Str)

	require.Zero(t, d.forget("--tenant", second, "--all"))
	d.lacks("Redis", d.redis.Dump(), append(textMarks, idMark, "turnguard:conv:", "turnguard:count:")...)
}
