// Package released checks that what earlier releases stored still opens, through the real binary.
//
// Each folder of testdata was written by the commit that it is named after, serving official SDKs in front of the
// fake provider, with Redis 7.0. Never edit those files: a test that fails on them has found a break
// in a stored format.
package released

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/session"
)

// fixture is all that Redis held at one moment of a conversation, and what the release made of it.
type fixture struct {
	// Mode names the dialect, and the way in which the runtime used it.
	Mode string `json:"mode"`
	// Policy is YAML, without the outer braces.
	Policy string `json:"policy"`
	// Key, if set, is what the values are encrypted with.
	Key      string                     `json:"key"`
	Hashes   map[string]map[string]blob `json:"hashes"`
	Lists    map[string][]blob          `json:"lists"`
	Counters map[string]string          `json:"counters"`

	Conversation string `json:"conversation"`
	// Explain is what `explain --json` printed for the conversation.
	Explain json.RawMessage `json:"explain"`
	// Next is how the conversation went on.
	Next []exchange `json:"next"`
}

// exchange is one request of the runtime, as the release served it.
type exchange struct {
	Path     string            `json:"path"`
	Header   map[string]string `json:"header"`
	Request  string            `json:"request"`
	Upstream []upstreamCall    `json:"upstream"`
	Action   string            `json:"action"`
	Response blob              `json:"response"`
	// Text is what the SDK read in the response.
	Text string `json:"text"`
}

type upstreamCall struct {
	Path        string `json:"path"`
	Request     string `json:"request"`
	ContentType string `json:"content_type"`
	Reply       blob   `json:"reply"`
}

// blob is written as a string or, where it is not text, as {"base64": "..."}.
type blob string

func (b *blob) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(b))
	}
	var binary struct{ Base64 []byte }
	err := json.Unmarshal(data, &binary)
	*b = blob(binary.Base64)
	return err
}

// eachFixture runs a subtest called RELEASE/FILE/MODE for each fixture, which is then all that Redis holds.
func eachFixture(t *testing.T, run func(*testing.T, *fixture, *redistest.Server)) {
	server := redistest.Start(t)
	paths, err := filepath.Glob("testdata/*/redis/*.jsonl*")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		release := filepath.Base(filepath.Dir(filepath.Dir(path)))
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		for line := range bytes.Lines(unzipped(t, path)) {
			var f fixture
			require.NoError(t, json.Unmarshal(line, &f))
			t.Run(release+"/"+name+"/"+f.Mode, func(t *testing.T) {
				f.restore(t, server.Client)
				run(t, &f, server)
			})
		}
	}
}

func unzipped(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	if filepath.Ext(path) != ".gz" {
		return data
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	data, err = io.ReadAll(reader)
	require.NoError(t, err)
	return data
}

func (f *fixture) restore(t *testing.T, client *redis.Client) {
	ctx, pipe := t.Context(), client.Pipeline()
	pipe.FlushAll(ctx)
	for key, hash := range f.Hashes {
		for field, value := range hash {
			pipe.HSet(ctx, key, field, string(value))
		}
		pipe.Expire(ctx, key, time.Hour)
	}
	for key, list := range f.Lists {
		for _, entry := range list {
			pipe.RPush(ctx, key, string(entry))
		}
		pipe.Expire(ctx, key, time.Hour)
	}
	for key, count := range f.Counters {
		pipe.Set(ctx, key, count, time.Hour)
	}
	_, err := pipe.Exec(ctx)
	require.NoError(t, err)
}

// store opens what Redis holds, with the fixture's key.
func (f *fixture) store(t *testing.T, server *redistest.Server) session.Store {
	var options session.Options
	if f.Key != "" {
		key, err := base64.StdEncoding.DecodeString(f.Key)
		require.NoError(t, err)
		options.Keys = [][32]byte{[32]byte(key)}
	}
	return session.NewRedis(redistest.Client(t, server.URL), options)
}

// noUpstream is for commands that call no provider.
const noUpstream = "http://127.0.0.1:1"

// config writes a config file. Its keys are newKeys, and then the fixture's own.
func (f *fixture) config(t *testing.T, server *redistest.Server, upstream string, newKeys ...string) string {
	const format = "session: {timeout: 10s, redis: %q, keys: [%s]}\nroutes: [{upstream: %q}]\npolicies: {default: {%s}}\n"
	keys := strings.Join(append(newKeys, f.Key), ", ")
	path := filepath.Join(t.TempDir(), "turnguard.yaml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, format, server.URL, keys, upstream, f.Policy), 0o600))
	return path
}
