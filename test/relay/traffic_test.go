package relay

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/testenv"
)

// captured is one real exchange with a provider.
type captured struct {
	Source, Dialect, Path, Request, Response string
	Status                                   int
	ContentType                              string `json:"content_type"`
	Binary                                   []byte `json:"response_base64"`
}

func realExchanges(t *testing.T, name string) (all []captured) {
	file, err := os.Open(testenv.Shared(t, name))
	require.NoError(t, err)
	defer file.Close()
	for lines := json.NewDecoder(file); lines.More(); {
		var c captured
		require.NoError(t, lines.Decode(&c))
		c.Response += string(c.Binary)
		all = append(all, c)
	}
	require.NotEmpty(t, all)
	return all
}

// repairable are the lines whose error repair tries to mend. This upstream
// refuses the retry as well, so the runtime still gets the error as it came.
var repairable = []int{
	419, // max_tokens, which the model wants under another name
	534, // a result links to a file that Vertex cannot fetch
	545, // a result holds a file of a type that OpenAI does not take
	547, // as 534
	575, // a developer role, which the model lacks
	600, // reasoning without the item that followed it
	786, // a video, which the model does not take
}

// Run with -v to see how many exchanges went unguarded, and why.
func TestRealExchangesPassByteForByte(t *testing.T) {
	exchanges := append(realExchanges(t, "data/exchanges.jsonl"), realExchanges(t, "data/bedrock.jsonl")...)
	for name, yaml := range map[string]string{
		"default policy": "",
		// By default the gate would refuse the few that no guard can read.
		"claims and gate": "policies: {default: {claims: {mode: enforce}, gate: {mode: enforce, unguarded: pass}}}",
	} {
		t.Run(name, func(t *testing.T) {
			up := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
				i, _ := strconv.Atoi(r.Header.Get("Authorization"))
				w.Header().Set("Content-Type", exchanges[i].ContentType)
				w.WriteHeader(exchanges[i].Status)
				_, _ = io.WriteString(w, exchanges[i].Response)
			})
			p := start(t, up.URL, yaml)
			unguarded, flagged := map[string]int{}, 0
			var retried []int
			for i, want := range exchanges {
				before, first := len(p.Events()), len(up.requests())
				resp := post(t, p.URL+want.Path, want.Request, "Authorization", strconv.Itoa(i), "Content-Type", "application/json")
				body, calls := resp.text(t), up.requests()[first:]
				require.NotEmpty(t, calls, "%s did not go upstream: %s", want.Source, body)
				if len(calls) > 1 {
					retried = append(retried, i+1)
				}
				assert.True(t, want.Request == calls[0].body, "request of %s", want.Source)
				assert.Equal(t, want.Path, calls[0].RequestURI)
				assert.Equal(t, want.Status, resp.StatusCode, want.Source)
				assert.Equal(t, want.ContentType, resp.Header.Get("Content-Type"), want.Source)

				events := p.Events()[before:]
				if slices.ContainsFunc(events, enforcedFinding) {
					flagged++
					t.Logf("finding in %s", want.Source)
				} else {
					assert.True(t, want.Response == body, "response of %s", want.Source)
				}
				for _, e := range events {
					if e.Kind == audit.Unguarded {
						unguarded[fmt.Sprint(want.Dialect, " ", want.Status, " ", e.Reason)]++
						// What the provider keeps cannot be guarded, and what it refused need not be readable.
						foreign := want.Dialect == "other" && e.Reason == audit.UnknownAPI
						assert.True(t, foreign || e.Reason == audit.ProviderState || want.Status != http.StatusOK, "%s: %s: %s", want.Source, e.Reason, e.Detail)
					}
				}
			}
			t.Logf("%d exchanges, %d with a finding; unguarded by dialect, status and reason: %v", len(exchanges), flagged, unguarded)
			assert.Equal(t, repairable, retried, "the lines that cost more than one call")
			assert.LessOrEqual(t, flagged, len(exchanges)/100, "findings in ordinary traffic")
		})
	}
}

func enforcedFinding(e audit.Event) bool {
	return e.Kind == audit.FindingMade && e.Mode == "enforce" && e.Blocking
}
