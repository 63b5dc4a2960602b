package lexicon_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	lex "github.com/turnguard/turnguard/policy/internal/claims/lexicon"
)

const configs = "../../../../configs/"

func decode(t *testing.T, file string, into any) {
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(data, into), file)
}

// A harmless script is never shown to the catalogue, so none of the catalogue's own examples may pass for one.
func TestHarmlessScripts(t *testing.T) {
	var defaults struct{ Claims lex.Config }
	decode(t, configs+"claims.yaml", &defaults)
	l, err := lex.Compile(defaults.Claims)
	require.NoError(t, err)
	for _, script := range []string{"cd a && grep -rn x . | head", "go test ./... 2>&1 | tail", "git status; sed -n 1p a"} {
		assert.True(t, l.Harmless(script), script)
	}

	files, err := filepath.Glob(configs + "gate-*.yaml")
	require.NoError(t, err)
	examples := 0
	for _, file := range files {
		var catalogue struct{ Rules []struct{ Stops []string } }
		decode(t, file, &catalogue)
		for _, rule := range catalogue.Rules {
			for _, script := range rule.Stops {
				examples++
				assert.False(t, l.Harmless(script), script)
			}
		}
	}
	assert.NotZero(t, examples)
}
