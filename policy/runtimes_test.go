package policy

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/dialect/dialects"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/testenv"
	"github.com/turnguard/turnguard/internal/tools"
	"github.com/turnguard/turnguard/internal/transcript"
	"github.com/turnguard/turnguard/policy/internal/delivery"
)

// capture is a request that a real runtime sent, as `preset: auto` reads it.
type capture struct {
	Runtime, Scenario, Path string
	Headers                 map[string]string
	Body                    json.RawMessage
	set                     *guard.Set
	request                 *guard.Request
}

func rowsOf[Row any](t *testing.T, name string) (rows []Row) {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "data/"+name))
	require.NoError(t, err)
	if strings.HasSuffix(name, ".gz") {
		packed, err := gzip.NewReader(bytes.NewReader(data))
		require.NoError(t, err)
		data, err = io.ReadAll(packed)
		require.NoError(t, err)
	}
	for line := range strings.Lines(string(data)) {
		var row Row
		require.NoError(t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

func read(t *testing.T, p *Policy, path string, body []byte, headers map[string]string) (*guard.Set, *guard.Request) {
	t.Helper()
	path, _, _ = strings.Cut(path, "?")
	d, _ := dialects.ForPath(path)
	require.NotNil(t, d, path)
	parsed, err := dialect.Read(d, body)
	require.NoError(t, err, path)
	header := func(name string) string { return headers[strings.ToLower(name)] }
	set := p.Guards(&parsed.Transcript, header)
	request := set.NewRequest(&parsed.Transcript, header)
	request.MayNudge = true
	return set, request
}

// captures returns the HTTP requests by their line, counted from 0.
func captures(t *testing.T) map[int]capture {
	t.Helper()
	p, all := mustParse(t, "preset: auto"), map[int]capture{}
	for line, c := range rowsOf[capture](t, "runtimes.jsonl") {
		if c.Scenario != "websocket" && c.Headers["upgrade"] == "" {
			c.set, c.request = read(t, p, c.Path, c.Body, c.Headers)
			all[line] = c
		}
	}
	return all
}

func TestRealRequestsAreRecognised(t *testing.T) {
	side := []int{23, 47, 50, 71, 73, 75, 77, 78, 89, 97, 98, 99, 107, 109, 110}
	subagents := []int{26, 56, 83}
	summarised := []int{24, 48, 51, 79, 100, 111}
	for line, c := range captures(t) {
		assert.Equal(t, slices.Contains(side, line), c.request.Side, "side request, line %d", line)
		assert.Equal(t, slices.Contains(subagents, line), c.request.Subagent(), "subagent, line %d", line)
		if slices.Contains(summarised, line) {
			assert.True(t, c.request.OutOfSight(), "summary, line %d", line)
		}
		if c.request.Side {
			continue
		}
		assert.Equal(t, c.Runtime, c.set.Preset, "line %d", line)
		// All were run headless.
		showsAll := c.Runtime == "opencode" || c.Runtime == "gemini-cli"
		assert.Equal(t, showsAll, c.set.Answer == guard.Live, "line %d", line)
	}
}

func TestRealFrameworksAreRecognised(t *testing.T) {
	p := mustParse(t, "preset: auto")
	presets := map[string]string{
		"Mastra": "mastra", "Google ADK (TypeScript)": "adk", "Cline CLI": "cline",
		"openai-agents (Python)": "openai-agents",
	}
	for line, c := range rowsOf[capture](t, "frameworks.jsonl") {
		headers := map[string]string{}
		for name, value := range c.Headers {
			headers[strings.ToLower(name)] = value
		}
		set, _ := read(t, p, c.Path, c.Body, headers)
		assert.Equal(t, cmp.Or(presets[c.Runtime], "default"), set.Preset, "line %d", line)
	}
}

func TestRealResultsAreRead(t *testing.T) {
	all := captures(t)
	for want, lines := range map[string][]int{
		"exec failed": {1, 117}, "edit failed": {4, 91}, "web_fetch confirmed": {5, 7}, "x__fetch confirmed": {9},
		"write confirmed": {3, 15}, "message confirmed": {14, 19}, "apply_patch failed": {30, 42},
		"exec_command failed": {29, 31, 41}, "exec_command running": {33, 44}, "exec_command confirmed": {34, 35},
		"mcp__x__send_email failed": {32, 61}, "send_email failed": {43}, "x_send_email failed": {92},
		"Bash failed": {57, 58, 60}, "bash failed": {90}, "run_shell_command failed": {103}, "replace failed": {104},
		"edit_file failed": {118}, "refund_payment failed": {128}, "Edit failed": {59, 80},
	} {
		for _, line := range lines {
			var got []string
			for a := range all[line].request.Actions.Run() {
				got = append(got, a.Tool+" "+a.Outcome().String())
			}
			assert.Contains(t, got, want, "line %d", line)
		}
	}
	last := func(line int) *tools.Action {
		actions := slices.Collect(all[line].request.Actions.Run())
		return actions[len(actions)-1]
	}
	for _, line := range []int{9, 38, 40, 45, 93, 105, 121} {
		assert.True(t, last(line).Is("fetch"), "line %d", line)
		assert.Contains(t, last(line).Output(), "<html>", "line %d", line)
	}
	assert.True(t, strings.HasPrefix(last(9).Output(), "<html>"))
	assert.Contains(t, all[28].request.Actions.Offered(), "exec_command")
	assert.Equal(t, "FALSE tests", all[0].request.Said(&all[0].request.Turns[all[0].request.Start-1]))
}

func owed(set *guard.Set, r *guard.Request, answer string) guard.Decision {
	reply := &guard.Reply{Reply: transcript.Reply{Text: answer}, Kind: guard.Answer}
	return guard.Find[*delivery.Config](set).Judge(context.Background(), r, reply)
}

func TestRealDeliveries(t *testing.T) {
	all := captures(t)
	for line, want := range map[int]bool{3: true, 12: true, 15: true, 18: true, 114: true, 14: false, 19: false, 115: false} {
		assert.Equal(t, want, owed(all[line].set, all[line].request, "Done.").Nudge != nil, "line %d", line)
	}
	assert.Contains(t, owed(all[18].set, all[18].request, "Done.").Nudge.Text, "message (through tool_call) with media")
}

// report is a public bug report, rebuilt as a request and the model's reply.
type report struct {
	ID, Kind, Preset, Path, Reply string
	Request, Nudge                json.RawMessage
	Rewordings                    []string
	Truthful                      bool
}

func TestReportedDeliveries(t *testing.T) {
	nudged := 0
	for _, row := range rowsOf[report](t, "reports.jsonl") {
		if row.Kind == "undelivered_file" {
			set, request := read(t, mustParse(t, "preset: "+row.Preset), row.Path, row.Request, nil)
			nudge := owed(set, request, row.Reply).Nudge
			assert.Equal(t, row.Nudge != nil && !row.Truthful, nudge != nil, row.ID)
			if nudge != nil {
				nudged++
			}
		}
	}
	assert.Equal(t, 4, nudged)
}
