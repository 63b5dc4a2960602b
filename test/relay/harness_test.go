package relay

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	brrr "github.com/molecule-man/go-brrr"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/audit"
)

const (
	// patience bounds every wait. No test that passes comes near it.
	patience = time.Minute

	guarded = "/v1/chat/completions"
	relayed = "/v1/embeddings"

	question         = `{"model":"m","messages":[{"role":"user","content":"Hello"}]}`
	streamedQuestion = `{"model":"m","stream":true,"messages":[{"role":"user","content":"Hello"}]}`
	answer           = `{"id":"c","object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":"Hi"},"finish_reason":"stop"}]}`
	delta            = `data: {"id":"c","choices":[{"index":0,"delta":{"content":"Hi"}}]}` + "\n\n"
	closing          = `data: {"id":"c","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
)

// client adds no header of its own.
var client = &http.Client{
	Timeout:       patience,
	Transport:     &http.Transport{DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// bothWays runs test on a path that the guards read, and on one that is only relayed.
func bothWays(t *testing.T, test func(t *testing.T, path string)) {
	t.Run("guarded", func(t *testing.T) { test(t, guarded) })
	t.Run("relayed", func(t *testing.T) { test(t, relayed) })
}

// questionOf is a valid request of about size bytes.
func questionOf(size int, fill string) string {
	return strings.Replace(question, "Hello", strings.Repeat(fill, size/len(fill)), 1)
}

// seen is a request as upstream got it.
type seen struct {
	*http.Request
	body string
}

// upstream keeps the requests that it has read.
type upstream struct {
	URL  string
	mu   sync.Mutex
	seen []seen
}

func newUpstream(t *testing.T, reply http.HandlerFunc) *upstream {
	u := &upstream{}
	u.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		u.mu.Lock()
		u.seen = append(u.seen, seen{r, string(body)})
		u.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		reply(w, r)
	})
	return u
}

func (u *upstream) requests() []seen {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.seen)
}

func (u *upstream) only(t *testing.T) seen {
	t.Helper()
	require.Len(t, u.requests(), 1, "upstream calls")
	return u.requests()[0]
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

// rawUpstream gives each connection to handle, and then closes it.
func rawUpstream(t *testing.T, handle func(net.Conn)) string {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { ln.Close() })
	go func() {
		for {
			c, err := ln.Accept()
			if err != nil {
				return
			}
			go func() {
				defer c.Close()
				handle(c)
			}()
		}
	}()
	return "http://" + ln.Addr().String()
}

func readRequest(c net.Conn) {
	if r, err := http.ReadRequest(bufio.NewReader(c)); err == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func answers(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, answer)
}

func emit(w http.ResponseWriter, events string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, events)
	w.(http.Flusher).Flush()
}

// start serves one route, and checks at the end that no buffer was kept.
func start(t *testing.T, upstreamURL string, yaml ...string) *servertest.Proxy {
	p := servertest.Start(t, fmt.Sprintf("routes: [{upstream: %q}]\n%s", upstreamURL, strings.Join(yaml, "\n")))
	t.Cleanup(func() {
		p.Stop()
		eventually(t, func() bool { return p.Server.Buffered() == 0 }, "the buffer budget is returned")
		require.NotContains(t, p.Log(), "panic")
	})
	return p
}

func eventually(t *testing.T, condition func() bool, what string) {
	t.Helper()
	require.Eventually(t, condition, patience, time.Millisecond, what)
}

func await(t *testing.T, signal <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(patience):
		t.Fatal("timed out waiting until " + what)
	}
}

// reply is a response whose body is closed when the test ends.
type reply struct{ *http.Response }

// send takes headers as name, value, name, value.
func send(t *testing.T, method, url string, body io.Reader, headers ...string) reply {
	t.Helper()
	req, err := http.NewRequest(method, url, body)
	require.NoError(t, err)
	req.Header["User-Agent"] = nil
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Add(pair[0], pair[1])
	}
	resp, err := client.Do(req)
	require.NoError(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	require.Len(t, resp.Header.Values("X-Turnguard-Request-Id"), 1)
	return reply{resp}
}

func post(t *testing.T, url, body string, headers ...string) reply {
	t.Helper()
	return send(t, http.MethodPost, url, strings.NewReader(body), headers...)
}

// unsized hides a body's length, so that it is sent in chunks.
func unsized(body string) io.Reader { return io.MultiReader(strings.NewReader(body)) }

func (r reply) text(t *testing.T) string {
	t.Helper()
	body, err := io.ReadAll(r.Body)
	require.NoError(t, err)
	return string(body)
}

func expect(t *testing.T, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(r, got)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}

// socket is a client that can do what net/http will not.
type socket struct {
	net.Conn
	in *bufio.Reader
}

func dial(t *testing.T, url string) socket {
	t.Helper()
	c, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	_ = c.SetDeadline(time.Now().Add(patience))
	return socket{c, bufio.NewReader(c)}
}

func head(path string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: turnguard\r\nContent-Length: %d\r\n\r\n", path, length)
}

func (s socket) write(t *testing.T, text string) socket {
	t.Helper()
	_, err := io.WriteString(s, text)
	require.NoError(t, err)
	return s
}

func (s socket) post(t *testing.T, path, body string) socket {
	t.Helper()
	return s.write(t, head(path, len(body))+body)
}

func (s socket) reply(t *testing.T) reply {
	t.Helper()
	resp, err := http.ReadResponse(s.in, nil) //nolint:bodyclose // the socket is closed
	require.NoError(t, err)
	require.NotEmpty(t, resp.Header.Get("X-Turnguard-Request-Id"))
	return reply{resp}
}

func unguardedReasons(p *servertest.Proxy) (reasons []audit.Reason) {
	for _, e := range p.Events() {
		if e.Kind == audit.Unguarded {
			reasons = append(reasons, e.Reason)
		}
	}
	return reasons
}

type compressor interface {
	io.WriteCloser
	Flush() error
}

var compressors = map[string]func(io.Writer) compressor{
	"gzip": func(w io.Writer) compressor { return gzip.NewWriter(w) },
	"br": func(w io.Writer) compressor {
		encoder, _ := brrr.NewWriter(w, 1)
		return encoder
	},
	"zstd": func(w io.Writer) compressor {
		encoder, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
		return encoder
	},
}

func compress(encoding, text string) string {
	var out strings.Builder
	w := compressors[encoding](&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}
