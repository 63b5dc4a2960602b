package released

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/redistest"
)

func turnguard(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(servertest.Binary(t), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s%s", out, &stderr)
	return string(out)
}

func TestExplainTellsAllThatTheReleaseTold(t *testing.T) {
	t.Parallel()
	eachFixture(t, func(t *testing.T, f *fixture, server *redistest.Server) {
		report := turnguard(t, "explain", "--json", "--config", f.config(t, server, noUpstream), f.Conversation)
		assertHolds(t, report, "", gjson.ParseBytes(f.Explain))
	})
}

// prose are the members of a report that a later build may word differently.
var prose = []string{"summary", "runtime_saw", "runtime", "provider", "why"}

// assertHolds checks that report has each value in want, at the same path. It may have more.
func assertHolds(t *testing.T, report, path string, want gjson.Result) {
	switch {
	case want.IsObject():
		for name, member := range want.Map() {
			if !slices.Contains(prose, name) {
				assertHolds(t, report, path+"."+name, member)
			}
		}
	case want.IsArray():
		for i, item := range want.Array() {
			assertHolds(t, report, path+"."+strconv.Itoa(i), item)
		}
	default:
		assert.Equal(t, want.Value(), gjson.Get(report, path[1:]).Value(), path)
	}
}

// mayStay are the counters that name no conversation: the tenant's extra calls, and counts under a history's digest.
var mayStay = regexp.MustCompile(`^(calls|twins:\S+|calls:\w+:\d+\.\w+):[0-9a-f]{32}$`)

// earlierIDs are for the conversations that a release stored under two ids, with no link from the later one.
var earlierIDs = map[string]string{
	"TestForgetLeavesNothing/66adbd4/denied-among-others/chained": "e80613dec3019e570557aabb79b03554",
}

func TestForgetLeavesNothing(t *testing.T) {
	t.Parallel()
	eachFixture(t, func(t *testing.T, f *fixture, server *redistest.Server) {
		config := f.config(t, server, noUpstream)
		turnguard(t, "forget", "--config", config, f.Conversation)
		if id, ok := earlierIDs[t.Name()]; ok {
			turnguard(t, "forget", "--config", config, id)
		}
		require.NoError(t, f.store(t, server).Walk(t.Context(), func(item archive.Item) {
			totals := strings.HasPrefix(item.Journal, "v2:") && !strings.Contains(string(item.Newest), f.Conversation)
			assert.True(t, totals || mayStay.MatchString(item.Counter), "%s is left", item.Name)
		}))
		assert.NotContains(t, server.Dump(), f.Conversation)
	})
}

func TestARecordingReplays(t *testing.T) {
	const recording = "testdata/7ceaca1/recording.jsonl"
	report := turnguard(t, "replay", recording, "--dry-run", "--json")
	assert.EqualValues(t, 16, gjson.Get(report, "exchanges").Int())
	assert.Contains(t, report, "action nudged")
	assert.Contains(t, report, "guard_block")

	report = turnguard(t, "replay", recording, "--full-speed", "--json")
	assert.Equal(t, "[16,0]", gjson.Get(report, "[proxy.requests,proxy.errors]").Raw)
}
