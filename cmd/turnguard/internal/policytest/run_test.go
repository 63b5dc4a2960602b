package policytest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/policytest"
)

func load(t *testing.T, path string) *config.Config {
	t.Helper()
	cfg, err := config.Load(path, config.Overrides{})
	require.NoError(t, err)
	return cfg
}

func pass(t *testing.T, cfg *config.Config, path string) []policytest.Case {
	t.Helper()
	cases, err := policytest.Read(path)
	require.NoError(t, err)
	for _, c := range cases {
		assert.Empty(t, c.Run(t.Context(), cfg), "%s: %s", path, c.Name)
	}
	return cases
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tests.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestEveryPresetPassesItsTests(t *testing.T) {
	cfg, tested := load(t, "../../../../configs/tests/presets.yaml"), map[string]bool{}
	for _, path := range cfg.Tests {
		for _, c := range pass(t, cfg, path) {
			tested[cfg.Policies[c.Policy].Guards(nil, nil).Preset] = true
		}
	}
	presets, err := os.ReadDir("../../../../configs/presets")
	require.NoError(t, err)
	for _, preset := range presets {
		assert.True(t, tested[strings.TrimSuffix(preset.Name(), ".yaml")], "%s has no test", preset.Name())
	}
}

func TestTheExamplesPass(t *testing.T) {
	pass(t, load(t, "../../../../configs/example.yaml"), "../../../../configs/tests/example.yaml")

	manual, err := os.ReadFile("../../../../docs/rollout.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(manual), "```yml\n")
	example, _, _ = strings.Cut(example, "```")
	pass(t, load(t, ""), write(t, example))
}

func TestEachMismatchFails(t *testing.T) {
	const hello = "conversation: [{user: Hi}], upstream: [{assistant: Hello}], "
	cfg := load(t, "")
	for test, want := range map[string]string{
		hello + "expect: {status: 400}":                 "status: expected 400, got 200",
		hello + "expect: {text: Bye}":                   `text: expected "Bye", got "Hello"`,
		hello + "expect: {text_contains: Bye}":          "text_contains",
		hello + "expect: {calls: [send]}":               "calls",
		hello + "expect: {actions: [nudged]}":           "actions",
		hello + "expect: {events: [recovered]}":         "events",
		hello + "expect: {findings: [made_up]}":         "findings",
		hello + "expect: {files: [a.png]}":              "files",
		hello + "expect: {denied: [rm]}":                "denied",
		hello + "expect: {asked: [rm]}":                 "asked",
		hello + "expect: {repaired: [x]}":               "repaired",
		hello + "expect: {pending: [x]}":                "pending",
		hello + "expect: {rules: [x]}":                  "rules",
		hello + "expect: {mended: [x]}":                 "mended",
		hello + "schemas: {x: {}}, expect: {calls: []}": "schemas.x",
		hello + "expect: {sent: Bye}":                   "lacks",
		hello + "expect: {not_sent: Hi}":                "holds",
		hello + "expect: {policy: other}":               "policy",
		hello + "expect: {}":                            "nothing under `expect`",
		hello + "policy: x, expect: {calls: []}":        `no policy "x"`,
		hello + "route: /x, expect: {calls: []}":        "no route",

		"conversation: [{user: Hi}], upstream: [{call: send}], expect: {calls: []}":                   `calls: expected [], got ["send"]`,
		"conversation: [{user: Hi}], expect: {calls: []}":                                             "more replies were asked for",
		"conversation: [{user: Hi}], upstream: [{assistant: A}, {assistant: B}], expect: {calls: []}": "only 1 of the 2",
		"conversation: [{call: fetch}], expect: {calls: []}":                                          "conversation[0]",
	} {
		cases, err := policytest.Read(write(t, "- {"+test+"}"))
		require.NoError(t, err, test)
		if failures := cases[0].Run(t.Context(), cfg); assert.Len(t, failures, 1, test) {
			assert.Contains(t, failures[0], want)
		}
	}
}

func TestAMisspeltExpectationIsAnError(t *testing.T) {
	_, err := policytest.Read(write(t, "- name: a\n  expect:\n    action: [nudged]\n"))
	assert.ErrorContains(t, err, `tests.yaml:3: [0].expect: unknown key "action"; did you mean "actions"?`)
	_, err = policytest.Read(write(t, "# nothing yet\n"))
	assert.ErrorContains(t, err, "found none")
}
