package config

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/configs"
)

var (
	yamlFence    = regexp.MustCompile("(?ms)^ *```yaml\r?\n(.*?)^ *```")
	link         = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+?)\r?$`)
	punctuation  = regexp.MustCompile(`[^\w -]`)
	usedVariable = regexp.MustCompile(`\$\{(\w+)\}`)
)

func manual(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("../../../../docs/*.md")
	require.NoError(t, err)
	return append(pages, "../../../../README.md", "../../../../CHANGELOG.md", "../../../../test/README.md")
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	for _, page := range manual(t) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, l := range link.FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(l[1], filepath.Base(page)))
			if _, err := os.Stat(target); !assert.NoError(t, err, page) || l[2] == "" {
				continue
			}
			linked, err := os.ReadFile(target)
			require.NoError(t, err)
			var anchors []string
			for _, h := range heading.FindAllStringSubmatch(string(linked), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, l[2], "%s links to %s", page, l[0])
		}
	}
}

func TestEveryExampleInTheDocsIsAWholeConfig(t *testing.T) {
	validate, examples := schemaCheck(t), 0
	for _, page := range append(manual(t), "../../../../configs/example.yaml") {
		data, err := os.ReadFile(page)
		require.NoError(t, err)
		text := string(data)
		if strings.HasSuffix(page, ".yaml") {
			text = "```yaml\n" + text + "```"
		}
		for _, fence := range yamlFence.FindAllStringSubmatch(text, -1) {
			examples++
			for _, use := range usedVariable.FindAllStringSubmatch(fence[1], -1) {
				t.Setenv(use[1], standIn(use[1]))
			}
			example := fence[1]
			c, err := Parse(filepath.Base(page), []byte(example), Overrides{})
			if assert.NoError(t, err, example) {
				assert.NotEmpty(t, c.Routes, example)
			}
			assert.NoError(t, validate(example), example)
		}
	}
	assert.Greater(t, examples, 3)
}

// standIn gives a variable a value that suits its name.
func standIn(name string) string {
	switch {
	case strings.HasSuffix(name, "REDIS_URL"):
		return "redis://localhost:6379"
	case strings.Contains(name, "KEY"):
		return strings.Repeat("A", 43) + "="
	case strings.HasSuffix(name, "URL"):
		return "https://example.com"
	}
	return "value-of-" + name
}

func TestEveryPresetLoads(t *testing.T) {
	for _, name := range configs.Presets() {
		assert.Equal(t, name, parse(t, "policies: {p: {preset: "+name+"}}").Policies["p"].Guards(nil, nil).Preset)
	}
}
