package explain

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
)

func TestEveryKindReasonAndOutcomeIsExplainedAndDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../../../docs/reference.md")
	require.NoError(t, err)
	files, err := filepath.Glob("../../../../internal/audit/*.go")
	require.NoError(t, err)
	var constants [][]string
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		declaration := regexp.MustCompile(`\w+ +(Kind|Reason|Outcome) += "(\w+)"`)
		constants = append(constants, declaration.FindAllStringSubmatch(string(source), -1)...)
	}
	require.NotEmpty(t, constants)
	for _, c := range constants {
		value := c[2]
		assert.True(t, bytes.Contains(doc, []byte("`"+value+"`")), "the docs lack %s", value)
		switch c[1] {
		case "Kind":
			assert.NotEqual(t, value, summary(&audit.Event{Kind: audit.Kind(value)}))
		case "Reason":
			assert.NotEmpty(t, reasons[audit.Reason(value)], value)
		}
	}
}
