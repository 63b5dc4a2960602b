package privacy

import (
	"encoding/json"
	"maps"
	"net/http/httptest"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/player"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/redistest"
)

// keeps says which marks each guard may leave on default settings when it acts, as docs/data.md does.
var keeps = map[string]struct{ redis, log []string }{
	"clean":    {},
	"recovery": {redis: []string{modelMark}},
	"repair":   {redis: []string{modelMark}},
	"delivery": {redis: []string{modelMark, fileMark}, log: []string{modelMark, fileMark}},
	// These four are in shadow.
	"replies": {log: []string{argumentsMark}},
	"gate":    {log: []string{argumentsMark}},
	"finish":  {},
	"claims":  {redis: []string{modelMark}, log: []string{modelMark, argumentsMark, resultMark}},
}

func TestOnDefaultsOnlyAGuardThatActsKeepsText(t *testing.T) {
	d := &deployment{T: t, redis: redistest.Start(t)}
	upstream := httptest.NewServer(&fake.Provider{Model: d.model.answer, Guardrail: fake.Forbid(blockedPage)})
	defer upstream.Close()
	for story, kept := range keeps {
		t.Run(story, func(t *testing.T) {
			d.T = t
			require.NoError(t, d.redis.Client.FlushAll(t.Context()).Err())
			cmd := exec.Command(servertest.Binary(t), "serve", "--listen=127.0.0.1:0",
				"--upstream", upstream.URL, "--redis", d.redis.URL)
			served := servertest.Command(t, cmd)
			c := &caller{T: t, url: served.URL, key: credentialMark, model: &d.model, unnamed: true}
			c.play(story)
			require.Zero(t, served.Stop())

			events := served.Events()
			logged, err := json.Marshal(events)
			require.NoError(t, err)
			acted := map[string]bool{}
			for _, e := range events {
				if e.Guard == story {
					acted[e.Dialect] = true
				}
			}
			if story == "clean" {
				require.Empty(t, events)
			} else {
				// Code Assist goes by Gemini's name.
				named := slices.DeleteFunc(player.Dialect("").Values(), func(name string) bool { return name == "codeassist" })
				assert.ElementsMatch(t, named, slices.Collect(maps.Keys(acted)), "where it acted")
			}
			d.lacks("Redis", d.redis.Dump(), marksBut(kept.redis)...)
			d.lacks("the logs", string(logged)+served.Log(), marksBut(kept.log)...)

			for _, id := range c.lastRequests {
				require.Less(t, d.forget(id, "--redis", d.redis.URL), 2)
			}
			d.lacks("Redis after forget", d.redis.Dump(), textMarks...)
		})
	}
}

func marksBut(allowed []string) []string {
	return slices.DeleteFunc(slices.Clone(textMarks), func(mark string) bool { return slices.Contains(allowed, mark) })
}
