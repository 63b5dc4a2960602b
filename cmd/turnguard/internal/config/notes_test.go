package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	oneRoute = "routes: [{upstream: 'http://a'}]\n"
	denyRule = "{tool: issue_refund, action: deny}"
)

func withDefault(policy string) string { return oneRoute + "policies: {default: {" + policy + "}}" }

func selecting(entries string) string {
	return "routes: [{upstream: 'http://a', select: [" + strings.ReplaceAll(entries, ";", ", policy: default") + "]}]"
}

func extending(rules string) string {
	return withDefault("extends: base, gate: {mode: enforce, rules: " + rules +
		"}}, base: {gate: {rules: [" + denyRule + "]}")
}

func TestWhatDoesLessThanItSeemsToIsWarnedOf(t *testing.T) {
	for _, c := range [][2]string{
		{withDefault("gate: {rules: [" + denyRule + "]}"), "test.yaml:2: policies.default.gate: its mode is shadow"},
		{withDefault("claims: {action: block}"), "policies.default.claims: its mode is shadow"},
		{withDefault("recovery: {untrusted_tools: 'fetch, search'}"), `"fetch, search" is one name`},
		{withDefault("recovery: {untrusted_tools: [\"fetch\u200b\"]}"), `"fetch\u200b" is one name`},
		{extending("[{tool: send_email, action: deny}]"), "gate.rules: this list replaces the 1 that the policy inherits"},
		{oneRoute + "policies: {strict: {gate: {mode: enforce}}}", "policies.strict: no route uses"},
		{"routes: [{upstream: 'http://a', policy: a}]\npolicies: {a: , default: {}}", "policies.default: no route uses"},
		{selecting("{model: 'gpt-4, gpt-5';}"), `"gpt-4, gpt-5" is one name`},
		{selecting("{model: '*';}, {model: a, share: 0.5;}"), "select[1]: it never applies"},
		{selecting("{share: 0.3;}, {share: 0.1;}"), "select[1]: it never applies"},
		{selecting("{header: {X-A: b};}, {header: {x-a: b, X-C: d};}"), "select[1]: it never applies"},
		{oneRoute + "admin: {listen: ':8788'}", "serves only health and metrics"},
		{oneRoute + "admin: {token: turnguard}", "short enough to guess"},
		{oneRoute + "limits: {held_reply: 32}", "did you mean 32MiB?"},
		{oneRoute + "session: {decrypt_only: true, keys: " + strings.Repeat("A", 43) + "}", "still stored unencrypted"},
		{oneRoute + "notify: [{url: 'http://a'}]", "notify[0]: it has no `secret`"},
		{withDefault("gate: {mode: enforce, destructive: ask_operator}"), "so set admin.listen"},
		{withDefault("gate: {mode: enforce, operator: {expires: 7d}}"), "only for session.ttl"},
		{"drain: 1s", "there are no routes"},
	} {
		if notes := parse(t, c[0]).Notes(); assert.Len(t, notes, 1, c[0]) {
			assert.Contains(t, notes[0], c[1])
		}
	}
}

func TestWhatIsMeantIsNotWarnedOf(t *testing.T) {
	for _, text := range []string{
		oneRoute,
		withDefault("gate: {mode: shadow, rules: [" + denyRule + "]}"),
		withDefault("recovery: {untrusted_tools: [..., Search the web]}"),
		extending("[..., {tool: send_email, action: deny}]"),
		extending("[]"),
		selecting("{share: 0.1;}, {share: 0.3;}"),
		selecting("{model: a, header: {X-A: b};}, {model: a;}, {model: [a, b];}"),
		oneRoute + "admin: {listen: '[::1]:8788'}",
		oneRoute + "admin: {listen: ':8788', token: 4f1c0d7be2a94c6f}",
	} {
		assert.Empty(t, parse(t, text).Notes(), text)
	}
}

func TestSlipsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"gate: {mode: enforce}":                        "it belongs under `policies.NAME`",
		withDefault("rules: []"):                       "it belongs under `gate`",
		"notify: [{url: 'http://a', events: pending}]": "expected one of call_pending,",
		"notify: [{url: 'http://a', secret: whsec_!}]": "expected base64 after whsec_",
		"admin:\n  listen:\u00a0:8788":                 "replace the no-break space",
		"redis: redis://a":                             "it belongs under `session`",
		"session: {max_memory: 256}":                   "256 bytes hold no conversation",
		"drain: 1s\n# caf\xe9\nlisten: :1":             "test.yaml:2: the file is not in UTF-8",
	} {
		assert.ErrorContains(t, problems(t, text), want)
	}
}

func TestATildeIsTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	c := parse(t, "audit: {path: ~/a.jsonl}")
	require.Equal(t, filepath.Join(home, "a.jsonl"), c.Audit.Path)
	assert.Empty(t, c.MissingFolders())
	assert.Len(t, parse(t, "audit: {path: ~/logs/a.jsonl}").MissingFolders(), 1)
}
