//go:build linux

package runtimes

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/internal/audit"
)

// TestFrameworksInTheManual runs the examples of docs/agents.md, under the policy that stands beside them.
func TestFrameworksInTheManual(t *testing.T) {
	needInstalled(t)
	t.Parallel()
	page := readFile(t, "../../docs/agents.md")
	block := func(language string) string {
		match := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(page)
		require.NotNil(t, match, "the page has no %s", language)
		return match[1]
	}
	var config struct{ Policies map[string]any }
	require.NoError(t, yaml.Unmarshal([]byte(block("yaml")), &config))

	for _, example := range []struct{ language, environment, file string }{
		{"python", "frameworks", "example.py"},
		{"ts", "", "example.ts"},
	} {
		t.Run(example.language, func(t *testing.T) {
			m := newAppMachine(t)
			m.setenv("OPENAI_BASE_URL="+m.entry.url+"/v1", "PYDANTIC_AI_NO_BANNER=1")
			program, path := m.interpreter(example.environment, example.file)
			require.Equal(t, readFile(t, path), block(example.language))

			policy := encode(config.Policies["agents"])
			s := &scene{machine: m, stage: newStage(t, m.entry, m.runtime, policy), t: t, dir: m.home}
			s.model.follow([]step{
				use("create_report", "month", "May"), say("Sales rose 4%."),
				use("send_file", "path", "sales.csv"), say("As I said."),
			})
			assert.Equal(t, block("text"), s.run(program, path)+"\n")

			events := s.audited()
			require.NotEmpty(t, events)
			assert.Equal(t, audit.FinalNudge, events[0].Kind)
			assert.Equal(t, "ticket-42", events[0].Conversation)
		})
	}
}
