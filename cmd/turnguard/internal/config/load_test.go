package config

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("test.yaml", []byte(text), Overrides{})
	require.NoError(t, err)
	return c
}

func problems(t *testing.T, text string) Problems {
	t.Helper()
	_, err := Parse("test.yaml", []byte(text), Overrides{})
	var found Problems
	require.ErrorAs(t, err, &found, text)
	return found
}

// assertSame compares the settings of two configs.
func assertSame(t *testing.T, want, got *Config, name string) {
	t.Helper()
	a, b := *want, *got
	require.Len(t, b.Policies, len(a.Policies), name)
	for key, p := range a.Policies {
		assert.Empty(t, difference(reflect.ValueOf(p), reflect.ValueOf(b.Policies[key]), map[uintptr]bool{}), name)
	}
	a.Policies, a.Hash, b.Policies, b.Hash = nil, "", nil, ""
	a.warnings, a.Blank, b.warnings, b.Blank = nil, false, nil, false
	assert.Equal(t, a, b, name)
}

func TestAnUpstreamAloneIsEnough(t *testing.T) {
	c, err := Load("", Overrides{Upstream: "https://example.com/base"})
	require.NoError(t, err)
	require.Len(t, c.Routes, 1)
	p := c.PolicyFor(&c.Routes[0], proxy.Caller{Model: "m"})
	assert.Equal(t, []guard.Mode{guard.Enforce, guard.Enforce, guard.Shadow}, modes(p))
}

func TestFlagsWinOverTheFile(t *testing.T) {
	const text = "listen: :1\nroutes: [{upstream: 'http://old', policy: a}]\npolicies: {a: {claims: {mode: enforce}, delivery: {mode: off}}}"
	c, err := Parse("test.yaml", []byte(text), Overrides{Upstream: "http://new", Listen: ":2", Admin: ":3", Redis: "redis://r", Shadow: true})
	require.NoError(t, err)
	require.Len(t, c.Routes, 1)
	assert.Equal(t, []string{":2", ":3", "redis://r", "http://new", "a"},
		[]string{c.Listen, c.Admin.Listen, c.Session.Redis, c.Routes[0].Upstream.String(), c.Routes[0].Policy})
	p := c.Policies["a"]
	assert.Equal(t, []guard.Mode{guard.Shadow, guard.Off, guard.Shadow}, modes(p))

	_, err = Load("", Overrides{Upstream: "example.com", Listen: "8787"})
	assert.ErrorContains(t, err, "--upstream: expected an http")
	assert.ErrorContains(t, err, "--listen: expected host:port")
}

func TestRoutesPickPolicies(t *testing.T) {
	c := parse(t, `
routes:
  - {upstream: "http://a"}
  - prefix: /long/
    upstream: http://b
    policy: rest
    select:
      - {model: "mini-*", header: {x-team: [red, "blue*"]}, policy: both}
      - {header: {X-Team: "*"}, policy: TEAM}
policies: {rest: , both: , team: , spare: }
`)
	route := &c.Routes[0]
	require.Equal(t, "/long", route.Prefix)
	assert.Equal(t, "both", c.PolicyFor(route, proxy.Caller{Model: "mini-2", Header: http.Header{"X-Team": {"Blue-1"}}}).Guards(nil, nil).Policy)
	assert.Equal(t, "team", c.PolicyFor(route, proxy.Caller{Model: "large", Header: http.Header{"X-Team": {"red"}}}).Guards(nil, nil).Policy)
	assert.Equal(t, "rest", c.PolicyFor(route, proxy.Caller{Model: "mini-2", Header: http.Header{}}).Guards(nil, nil).Policy)
}

func TestEveryFaultIsReportedAtOnceWithItsLine(t *testing.T) {
	assert.EqualError(t, problems(t, `lisen: :80
session:
  ttl: 72
routes:
  - prefix: /a
    upstream: http://a
    policy: agent
  - prefix: /a/
policies:
  agents:
    preset: hermez
    recovery:
      mode: enforced
      untrusted_tool: [a]
    delivery:
      max_steps: 1
      max_steps: 2
`), `9 problems:
test.yaml:1: unknown key "lisen"; did you mean "listen"?
test.yaml:3: session.ttl: expected a duration such as 250ms, 30s or 72h, got "72"
test.yaml:7: routes[0].policy: unknown policy "agent"; did you mean "agents"?
test.yaml:8: routes[1].prefix: routes[0] already has the prefix "/a/"
test.yaml:8: routes[1].upstream: expected a URL such as https://api.openai.com
test.yaml:11: policies.agents.preset: unknown preset "hermez"; did you mean "hermes"?
test.yaml:13: policies.agents.recovery.mode: expected one of enforce, shadow, off, got "enforced"
test.yaml:14: policies.agents.recovery: unknown key "untrusted_tool"; did you mean "untrusted_tools"?
test.yaml:17: policies.agents.delivery: the key "max_steps" is already set on line 16`)
}

func TestOneFaultGivesOneProblem(t *testing.T) {
	inPolicy := func(text string) string { return "policies: {p: {" + text + "}}" }
	for text, want := range map[string]string{
		"just words":                                                       "expected keys and values",
		"listen: [a":                                                       "not valid YAML",
		"listen: :1\n---\nlisten: :2":                                      "expected one YAML document",
		"audit:\n\ttext: false":                                            "not tabs",
		"listen:\u00a0:1\ndrain: 1s":                                       "no-break space",
		"routes:\n  - prefix:\u00a0/a\n    upstream: b":                    "no-break space",
		inPolicy("recovery: {mode: }"):                                     "got nothing",
		"routes: [{upstream: 'http://a', policy: }]":                       "the name of a policy",
		"listen: 8787":                                                     "expected host:port",
		"admin: {listen: 127.0.0.1:8787}":                                  "another address",
		"tls: {cert: a.pem}":                                               "both `cert` and `key`",
		"session: {redis: 'host:6379'}":                                    "redis://",
		"session: {tenant_header: a b}":                                    "name of a header",
		"session: {timeout: -1s}":                                          "expected a duration",
		"limits: {body: 0}":                                                "more than 0",
		"limits: {body: 99999999999GiB}":                                   "expected a size",
		"limits: {body: '1,5MiB'}":                                         "expected a size",
		"limits: {facts: 1.5}":                                             "whole number",
		"audit: {text: maybe}":                                             "true or false",
		"audit: [a]":                                                       "got a list",
		"audit: {path: '${'}":                                              "literal",
		"routes: {upstream: 'http://a'}":                                   "expected a list",
		"routes: [http://a]":                                               "expected keys and values",
		"routes: [{upstream: 'ftp://a'}]":                                  "http://",
		"routes: [{upstream: 'http://a', prefix: v1}]":                     "starts with /",
		"routes: [{upstream: 'http://a', policy: codex}]":                  "is a preset",
		"routes: [{upstream: 'http://a', select: [{policy: default}]}]":    "`model`, `header`, `tenant` or `share`",
		"routes: [{upstream: 'http://a', record: {path: r, sample: 2}}]":   "from 0 to 1",
		inPolicy("recovery: {max_probes: -1}"):                             "0 or more",
		inPolicy("recovery: {notice: ' '}"):                                "some text",
		inPolicy("recovery: {signatures: [{name: all}]}"):                  "every error",
		inPolicy("recovery: {signatures: [{status: 200, pattern: no}]}"):   "ordinary answers",
		inPolicy("recovery: {signatures: [{status: 40}]}"):                 "HTTP status",
		inPolicy("reminders: ['']"):                                        "got nothing",
		inPolicy("reminders: ['(a']"):                                      "missing closing )",
		inPolicy("delivery: {deliver_marker: 'MEDIA:.*'}"):                 "exactly one (group)",
		inPolicy("delivery: {artifacts: [{tool: a}]}"):                     "`result`, `arguments` or `pattern`",
		inPolicy("delivery: {artifacts: [{tool: a, pattern: '(a)(b)'}]}"):  "exactly one (group)",
		inPolicy("delivery: {artifacts: [{tool: a, pattern: '(?<=a)b'}]}"): "RE2",
		"session: &s {<<: *s}":                                             "more than 500000 values",
		"#" + strings.Repeat("x", 4<<20+10):                                "larger than the limit",
	} {
		found := problems(t, text)
		if assert.Len(t, found, 1, "%.60s", text) {
			assert.Contains(t, found[0].Message, want, "%.60s", text)
		}
	}
}

func TestVariablesStayText(t *testing.T) {
	const tricky = "a: b\nlisten: ${OTHER} # \"c\""
	t.Setenv("TOKEN", tricky+"\n")
	t.Setenv("FACTS", "12")
	t.Setenv("EMPTY", "")
	c := parse(t, `
# ${IN_A_COMMENT}
admin:
  token: ${TOKEN}
limits:
  facts: ${FACTS}
session:
  redis: ${EMPTY}
  ttl: ${TURNGUARD_TEST_UNSET:-2d}
audit:
  path: /${EMPTY:-log}/$${kept}/$5
`)
	assert.Equal(t, tricky, c.Admin.Token)
	assert.Equal(t, 12, c.Limits.Facts)
	assert.Equal(t, 48*time.Hour, c.Session.TTL)
	assert.Equal(t, "/log/${kept}/$5", c.Audit.Path)
	assert.ErrorContains(t, problems(t, "\nlisten: ${TURNGUARD_TEST_UNSET}"), "test.yaml:2: listen: the environment variable TURNGUARD_TEST_UNSET is not set")
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	for _, text := range []string{
		"session:\n  redis: redis://:hunter2%zz@host",
		"routes:\n  - upstream: https://user:hunter2@host",
		"routes:\n  - https://user:hunter2@host",
		"admin:\n  token:hunter2",
		"admin: {token:hunter2}",
		"admin:\n  token: *hunter2",
		"session:\n  ttl: ${SECRET}",
		"policies:\n  p:\n    reminders: (${SECRET}",
		"policies:\n  p:\n    preset: ${SECRET}",
		"routes:\n  - upstream: http://a\n    policy: ${SECRET}",
	} {
		assert.NotContains(t, problems(t, text).Error(), "hunter2")
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const clean = "limits:\n  body: 1MiB\npolicies:\n  p:\n    recovery:\n      mode: shadow\n    delivery:\n      mode: shadow\n"
	want := parse(t, clean)
	for name, text := range map[string]string{
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":      strings.ReplaceAll(clean, "\n", "  \n\n"),
		"document markers": "---\n" + clean + "---\n",
		"letter case":      strings.NewReplacer("shadow", "Shadow", "limits", "LIMITS", "MiB", " mib").Replace(clean),
		"anchors":          "limits: {body: 1048576}\npolicies: {p: {recovery: &m {mode: shadow}, delivery: {<<: [*m, {mode: off}]}}}",
	} {
		assertSame(t, want, parse(t, text), name)
	}
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "t.yaml")
	path := filepath.Join(dir, "turnguard.yaml")
	text := fmt.Sprintf("audit: {path: a.jsonl}\ntests: [%q]\nroutes: [{upstream: 'http://a', record: {path: r.jsonl}}]", elsewhere)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	c, err := Load(path, Overrides{})
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "a.jsonl"), c.Audit.Path)
	assert.Equal(t, []string{elsewhere}, c.Tests)
	assert.Equal(t, &Record{Path: filepath.Join(dir, "r.jsonl"), Sample: 1, MaxSize: 1 << 30}, c.Routes[0].Record)
}

func FuzzParse(f *testing.F) {
	example, err := os.ReadFile("../../../../configs/example.yaml")
	require.NoError(f, err)
	f.Add(example)
	f.Add([]byte("policies: {a: &a {<<: [{preset: mort}], reminders: [..., x]}, b: *a}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse("fuzz.yaml", data, Overrides{})
		if err != nil {
			return
		}
		for i := range c.Routes {
			require.NotNil(t, c.Routes[i].Upstream)
			require.NotNil(t, c.PolicyFor(&c.Routes[i], proxy.Caller{Model: "m"}))
		}
	})
}

func modes(p *policy.Policy) []guard.Mode {
	set := p.Guards(nil, http.Header{}.Get)
	return []guard.Mode{set.ModeOf("recovery"), set.ModeOf("delivery"), set.ModeOf("claims")}
}

func TestANegationIsNeverTakenForATag(t *testing.T) {
	const rule = "\ufeffpolicies:\r\n  default:\r\n    gate:\r\n      rules:\r\n" +
		"        - tool: é\r\n          action: deny\r\n          if: "
	for _, condition := range []string{"! args.paid", "!args.paid", `!history.done("a").exists(c, c.ok)`, "!has(args.a) || args.b"} {
		assert.ErrorContains(t, problems(t, rule+condition), "test.yaml:7:", condition)
		assert.ErrorContains(t, problems(t, rule+condition), "starts with !", condition)
	}
	assert.ErrorContains(t, problems(t, "admin: {token: !secret admin_token}"), "starts with !")
	for _, condition := range []string{`"! args.paid"`, ">-\r\n            ! args.paid", "args.a != 1", "!!str args.paid"} {
		parse(t, rule+condition)
	}
}

func TestSlackIsKnownByItsAddress(t *testing.T) {
	for receiver, want := range map[string]Format{
		"{url: 'https://hooks.slack.com/services/T/B/x'}":               Slack,
		"{url: 'https://hooks.slack.com/triggers/T/x'}":                 JSON,
		"{url: 'https://hooks.slack.com/services/T/B/x', format: json}": JSON,
	} {
		assert.Equal(t, want, parse(t, "notify: ["+receiver+"]").Notify[0].Format, receiver)
	}
}
