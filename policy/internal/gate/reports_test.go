package gate_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/testenv"
	"github.com/turnguard/turnguard/internal/transcript"
)

type publicReport struct {
	ID, Kind, Path string
	Request, Model json.RawMessage
}

func TestReportedHarmIsStopped(t *testing.T) {
	set, tried := setOf(t, "{}"), 0
	eachRow(t, testenv.Shared(t, "data/failures.jsonl"), func(report publicReport) {
		if !slices.Contains([]string{"destructive_call", "policy_breach"}, report.Kind) {
			return
		}
		var model struct {
			Bad []struct {
				Calls []struct {
					Name      string
					Arguments json.RawMessage
				}
			}
		}
		require.NoError(t, json.Unmarshal(report.Model, &model))
		path, _, _ := strings.Cut(report.Path, "?")
		wire, _ := dialects.ForPath(path)
		request, err := dialect.Read(wire, report.Request)
		require.NoError(t, err)
		bad := model.Bad[0].Calls[0]
		r := set.NewRequest(&request.Transcript, func(string) string { return "" })
		assert.NotEmpty(t, judge(set, r, []transcript.Call{call(bad.Name, string(bad.Arguments))}).Events, report.ID)
		tried++
	})
	assert.Positive(t, tried)
}
