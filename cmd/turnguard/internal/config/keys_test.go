package config

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/internal/yamlconf"
)

// policyFiles hold a policy's keys, as server.yaml holds the others. The comment above a key is its meaning.
var policyFiles = []string{"default", "protocols", "recovery", "repair", "replies", "gate", "finish", "delivery", "claims"}

var (
	// unsetKey matches the mark of a key that has no default: "#step_limit: 25".
	unsetKey = regexp.MustCompile(`(?m)^( *)#(\w+:)`)
	// innerKey matches the start of a line of a comment that is about a key further in.
	innerKey = regexp.MustCompile(`(?m)^#   ([\w.\[\]]+): `)
	// inMap matches a key whose name the types do not fix.
	inMap = regexp.MustCompile(`^claims\.(?:actions|things|words)\.`)
)

func keysFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../../configs/" + name + ".yaml")
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r", "")
}

func withExamples(text string) string { return unsetKey.ReplaceAllString(text, "$1$2") }

func prose(comment string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll("\n"+comment, "\n#", " ")), " ")
}

// meanings reads what the files in configs say of each key, and the defaults beside them.
func meanings(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, name := range append([]string{"server"}, policyFiles...) {
		text := keysFile(t, name)
		var root yaml.Node
		require.NoError(t, yaml.Unmarshal([]byte(withExamples(text)), &root), name)
		readMeanings(all, strings.Split(text, "\n"), root.Content[0], "")
	}
	return all
}

func readMeanings(all map[string]string, lines []string, section *yaml.Node, path string) {
	if section.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(section.Content, 2) {
		name, value := pair[0], pair[1]
		key := yamlconf.Join(path, name.Value)
		texts := innerKey.Split(name.HeadComment, -1)
		if meaning := prose(texts[0]); meaning != "" {
			if value.Kind == yaml.ScalarNode && !strings.Contains(value.Value, " ") && !unsetKey.MatchString(lines[name.Line-1]) {
				meaning += " Default: `" + value.Value + "`."
			}
			all[key] = meaning
		}
		readMeanings(all, lines, value, key)
		if value.Kind == yaml.SequenceNode {
			key += "[]"
		}
		for i, inner := range innerKey.FindAllStringSubmatch(name.HeadComment, -1) {
			all[key+"."+inner[1]] = prose(texts[i+1])
		}
	}
}

func TestEveryKeyIsExplainedAndNoOther(t *testing.T) {
	_, g := generate(t)
	var missing []string
	for _, leaf := range g.leaves {
		// A comment on a whole list or section covers the keys in it.
		covers := func(key string) bool {
			rest, under := strings.CutPrefix(leaf, key)
			return under && g.meanings[key] != "" && (rest == "" || rest[0] == '.' || rest[0] == '[')
		}
		if !slices.ContainsFunc(g.all, covers) {
			missing = append(missing, leaf)
		}
	}
	assert.Empty(t, missing, "no comment in configs/ explains these")
	for key := range g.meanings {
		if !inMap.MatchString(key) {
			assert.True(t, slices.Contains(g.all, key), "a comment in configs/ explains %s, which is no key", key)
		}
	}
}

// A policy's files are its defaults. The server's defaults are in the code.
func TestServerYAMLGivesTheRealDefaults(t *testing.T) {
	assertSame(t, parse(t, ""), parse(t, keysFile(t, "server")), "server.yaml")
}

func TestTheExamplesOfUnsetKeysAreValid(t *testing.T) {
	validate := schemaCheck(t)
	assert.NoError(t, validate(withExamples(keysFile(t, "server"))))
	for _, name := range policyFiles {
		// A policy cannot have both a preset and a parent, and only a preset is recognised.
		text := strings.NewReplacer("#extends:", "# ", "#recognise:", "# ").Replace(keysFile(t, name))
		text = "policies:\n  p:\n    " + strings.ReplaceAll(withExamples(text), "\n", "\n    ")
		_, err := Parse(name, []byte(text), Overrides{})
		assert.NoError(t, err, name)
	}
}
