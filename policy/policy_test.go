package policy

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/configs"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

func mustParse(t *testing.T, text string) *Policy {
	t.Helper()
	p, err := Parse([]byte(text))
	require.NoError(t, err)
	return p
}

func agent(name string) func(string) string { return http.Header{"User-Agent": {name}}.Get }

func TestEveryPresetCompilesAndCanBeRecognised(t *testing.T) {
	for _, preset := range configs.Presets() {
		assert.Equal(t, preset, mustParse(t, "preset: "+preset).Guards(nil, nil).Preset)
	}
	for _, preset := range recognisable() {
		assert.NotEmpty(t, preset.Signs, preset.name)
		for _, sign := range preset.Signs {
			assert.False(t, sign.Empty(), preset.name)
		}
	}
}

func TestAutoChoosesAPresetAndTheOwnKeysWin(t *testing.T) {
	const terminal, headless = "claude-cli/2.1.0 (external, cli)", "claude-cli/2.1.0 (external, sdk-cli)"
	request := &transcript.Transcript{}
	p := mustParse(t, "{preset: Auto, claims: {mode: enforce}}")
	set := p.Guards(request, agent(terminal))
	assert.Equal(t, "claude-code", set.Preset)
	assert.Equal(t, guard.Enforce, set.ModeOf("claims"))
	assert.Equal(t, guard.Off, set.ModeOf("delivery"))
	assert.Equal(t, guard.Held, p.Guards(request, agent(headless)).Answer)
	assert.Equal(t, guard.Live, p.Guards(request, agent(terminal)).Answer)
	assert.Equal(t, "default", p.Guards(request, agent("curl/8")).Preset)

	assert.Equal(t, guard.Live, mustParse(t, "{preset: auto, answer: live}").Guards(request, agent(headless)).Answer)
	assert.Equal(t, "claude-code", Default().Guards(request, agent(terminal)).Preset)
	assert.Equal(t, "default", mustParse(t, "{preset: default}").Guards(request, agent(terminal)).Preset)
}

func TestOnlyAKnownClientFallsBackToHTTP(t *testing.T) {
	for _, preset := range []string{"default", "auto", "codex"} {
		p := mustParse(t, "preset: "+preset)
		assert.True(t, p.Guards(nil, agent("codex_cli_rs/0.1")).HTTPFallback, preset)
		assert.False(t, p.Guards(nil, agent("OpenAI/JS 7")).HTTPFallback, preset)
	}
}

func decodeAmong(t *testing.T, name, text string) (*guard.Set, error) {
	t.Helper()
	var all map[string]yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(text), &all))
	d, node := yamlconf.NewDecoder("test"), all[name]
	return DecodeAmong(d, name, &node, name, false, all).Guards(nil, nil), d.Problems.OrNil()
}

func TestExtends(t *testing.T) {
	set, err := decodeAmong(t, "trial", `
company: {preset: nanobot, gate: {mode: enforce}, claims: {mode: "off"}, shared_headers: [..., a]}
team: {extends: company, claims: {mode: shadow}, shared_headers: [..., b]}
trial: {extends: team, finish: {mode: enforce}}
`)
	require.NoError(t, err)
	assert.Equal(t, [2]string{"trial", "nanobot"}, [2]string{set.Policy, set.Preset})
	assert.Equal(t, []guard.Mode{guard.Enforce, guard.Shadow, guard.Enforce},
		[]guard.Mode{set.ModeOf("gate"), set.ModeOf("claims"), set.ModeOf("finish")})
	assert.EqualValues(t, []string{"x-session-affinity", "a", "b"}, set.SharedHeaders)
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"{a: {extends: tema}, team: {}}":        `unknown policy "tema"; did you mean "team"?`,
		"{a: {extends: b}, b: {extends: a}}":    "extends itself: a > b > a",
		"a: {preset: codx}":                     `unknown preset "codx"; did you mean "codex"?`,
		"a: {side_requests: [{}]}":              "side_requests[0]: expected `headers`",
		"a: {wrappers: [{tool: t}]}":            "expected either `name` or `javascript`",
		"a: {recognise: [{system: x}]}":         "only a preset has this key",
		"a: {delivery: {answer_in: {tool: t}}}": "answer_in.argument",
	} {
		_, err := decodeAmong(t, "a", text)
		assert.ErrorContains(t, err, want, text)
	}
}
