package relay

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/coding"
)

func eachEncoding(t *testing.T, test func(t *testing.T, encoding string)) {
	for encoding := range compressors {
		t.Run(encoding, func(t *testing.T) { test(t, encoding) })
	}
}

func TestCompressedBodiesPassByteForByte(t *testing.T) {
	eachEncoding(t, func(t *testing.T, encoding string) {
		for contentType, pair := range map[string][2]string{
			"application/json":  {question, answer},
			"text/event-stream": {streamedQuestion, delta + closing},
		} {
			request, response := compress(encoding, pair[0]), compress(encoding, pair[1])
			up := newUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", contentType)
				w.Header().Set("Content-Encoding", encoding)
				fmt.Fprint(w, response)
			})
			p := start(t, up.URL)

			resp := post(t, p.URL+guarded, request, "Content-Encoding", encoding, "Accept-Encoding", encoding)

			assert.Equal(t, response, resp.text(t))
			assert.Equal(t, encoding, resp.Header.Get("Content-Encoding"))
			assert.Equal(t, request, up.only(t).body)
			assert.Equal(t, encoding, up.only(t).Header.Get("Content-Encoding"))
			assert.Equal(t, encoding, up.only(t).Header.Get("Accept-Encoding"))
			assert.Empty(t, p.Events())
		}
	})
}

func TestCompressedStreamIsLive(t *testing.T) {
	eachEncoding(t, func(t *testing.T, encoding string) {
		seen := make(chan struct{})
		p := start(t, newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			w.Header().Set("Content-Type", "text/event-stream")
			packed := compressors[encoding](w)
			defer packed.Close()
			fmt.Fprint(packed, delta)
			packed.Flush()
			emit(w, "")
			select {
			case <-seen:
			case <-r.Context().Done():
			}
			fmt.Fprint(packed, closing)
		}).URL)
		resp := post(t, p.URL+guarded, streamedQuestion, "Accept-Encoding", encoding)
		plain, err := coding.NewReader(resp.Header.Get("Content-Encoding"), resp.Body)
		require.NoError(t, err)
		expect(t, plain, delta)
		close(seen)
		rest, err := io.ReadAll(plain)
		require.NoError(t, err)
		assert.Equal(t, closing, string(rest))
	})
}

func TestBodyThatCannotBeDecompressedGoesUpstreamUntouched(t *testing.T) {
	truncated := compress("gzip", questionOf(50_000, "x"))[:60]
	for _, c := range [][2]string{{"gzip", question}, {"gzip", truncated}, {"gzip", ""}, {"zstd", question}, {"invented", question}} {
		up := newUpstream(t, answers)
		p := start(t, up.URL)
		resp := post(t, p.URL+guarded, c[1], "Content-Encoding", c[0])
		assert.Equal(t, answer, resp.text(t))
		assert.Equal(t, c[1], up.only(t).body)
		assert.Equal(t, c[0], up.only(t).Header.Get("Content-Encoding"))
		require.Equal(t, []audit.Reason{audit.UnreadableRequest}, unguardedReasons(p))
		assert.Equal(t, resp.Header.Get("X-Turnguard-Request-Id"), p.Events()[0].RequestID)
	}
}

const (
	poisoned = `{"model":"m","messages":[{"role":"user","content":"Look it up"},` +
		`{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"web_fetch","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"a","content":"TRIGGER"}]}`
	blocked = `{"error":{"code":"content_filter","message":"The prompt was filtered.","param":"prompt"}}`
)

func TestRecoveryThroughCompression(t *testing.T) {
	eachEncoding(t, func(t *testing.T, encoding string) {
		up := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
			raw, _ := io.ReadAll(r.Body)
			body, err := coding.Decode(r.Header.Get("Content-Encoding"), raw, 1<<20)
			assert.NoError(t, err)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Encoding", encoding)
			if strings.Contains(string(body), "TRIGGER") {
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(w, compress(encoding, blocked))
				return
			}
			fmt.Fprint(w, compress(encoding, answer))
		})
		p := start(t, up.URL)
		for range 2 {
			resp := post(t, p.URL+guarded, compress(encoding, poisoned), "Content-Encoding", encoding, "Accept-Encoding", encoding,
				"Content-Digest", "sha-256=:x:", "Idempotency-Key", "key", "Authorization", "Bearer k")
			body, err := coding.Decode(resp.Header.Get("Content-Encoding"), []byte(resp.text(t)), 1<<20)
			require.NoError(t, err)
			require.Equal(t, answer, string(body))
		}

		calls := up.requests()
		require.Len(t, calls, 4, "the blocked call, a probe, the retry, and the client's repeat with the stored edit")
		first, retry, repeat := calls[0].Header, calls[2].Header, calls[3].Header
		assert.Equal(t, "key", first.Get("Idempotency-Key"))
		assert.NotEmpty(t, first["Content-Digest"])
		assert.Regexp(t, `^key-\w+$`, retry.Get("Idempotency-Key"))
		assert.Empty(t, retry["Content-Digest"])
		assert.Empty(t, retry["Content-Encoding"])
		assert.Equal(t, "Bearer k", retry.Get("Authorization"))
		assert.Equal(t, retry, repeat)
	})
}
