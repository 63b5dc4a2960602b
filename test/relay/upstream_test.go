package relay

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/servertest"
	"github.com/turnguard/turnguard/internal/testenv"
)

func reset(c net.Conn) { _ = c.(*net.TCPConn).SetLinger(0) }

func says(response string) func(net.Conn) {
	return func(c net.Conn) {
		readRequest(c)
		fmt.Fprint(c, response)
	}
}

// refusing returns a URL on which nothing listens. Its port is the near end of an
// open connection, since one that is merely free can go to the next listener.
func refusing(t *testing.T) string {
	c, err := net.Dial("tcp", strings.TrimPrefix(serve(t, answers), "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return "http://" + c.LocalAddr().String()
}

func TestUpstreamFaultsBeforeTheHeaders(t *testing.T) {
	for name, fault := range map[string]struct {
		url     string
		status  int
		message string
	}{
		"refused":          {refusing(t), 502, "connection refused"},
		"closes":           {rawUpstream(t, readRequest), 502, "closed the connection"},
		"resets":           {rawUpstream(t, func(c net.Conn) { readRequest(c); reset(c) }), 502, "connection reset"},
		"echoes":           {rawUpstream(t, func(c net.Conn) { _, _ = io.Copy(c, c) }), 502, "not valid HTTP"},
		"stalls":           {rawUpstream(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) }), 504, "limits.upstream_idle"},
		"status 0":         {rawUpstream(t, says("HTTP/1.1 000 OK\r\n\r\n")), 502, "not valid HTTP"},
		"upgrades unasked": {rawUpstream(t, says("HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n")), 502, "not valid HTTP"},
		"no TLS":           {strings.Replace(serve(t, answers), "http", "https", 1), 502, "does not speak TLS"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, path string) {
				p := start(t, fault.url)
				if fault.status == http.StatusGatewayTimeout {
					p = start(t, fault.url, "limits: {upstream_idle: 100ms}")
				}
				resp := post(t, p.URL+path+"?key=SECRET", question, "Authorization", "Bearer SECRET")
				body := resp.text(t)
				assert.Equal(t, fault.status, resp.StatusCode)
				assert.Contains(t, gjson.Get(body, "error.message").Str, fault.message)
				assert.Contains(t, p.Log(), fault.message)
				assert.NotContains(t, fmt.Sprint(body, p.Log(), p.Events()), "SECRET")
			})
		})
	}
}

func TestGarbageDuringTheUploadIsBlamedOnTheUpstream(t *testing.T) {
	p := start(t, rawUpstream(t, func(c net.Conn) {
		_, _ = io.CopyN(io.Discard, c, 64<<10)
		fmt.Fprint(c, "garbage\r\n\r\n")
		<-t.Context().Done()
	}))
	resp := post(t, p.URL+"/v1/chat/completions", questionOf(20<<20, "x"))
	assert.Equal(t, http.StatusBadGateway, resp.StatusCode)
	assert.Contains(t, resp.text(t), "not valid HTTP")
}

func TestOwnErrorsTakeTheDialectsShape(t *testing.T) {
	p := start(t, rawUpstream(t, readRequest), "limits: {body: 1KiB}")
	for _, body := range []string{question, questionOf(2000, "x")} {
		assert.Equal(t, "error", gjson.Get(post(t, p.URL+"/v1/messages", body).text(t), "type").Str)
		resp := post(t, p.URL+"/v1beta/models/m:generateContent", body)
		assert.EqualValues(t, resp.StatusCode, gjson.Get(resp.text(t), "error.code").Int())
	}
}

func TestCutStreamNeverLooksComplete(t *testing.T) {
	for name, fault := range map[string]func(net.Conn){
		"closes":        func(net.Conn) {},
		"resets":        reset,
		"stalls":        func(c net.Conn) { _, _ = io.Copy(io.Discard, c) },
		"sends garbage": func(c net.Conn) { fmt.Fprint(c, "not a chunk\r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, path string) {
				t.Parallel()
				seen := make(chan struct{})
				p := start(t, rawUpstream(t, func(c net.Conn) {
					readRequest(c)
					fmt.Fprintf(c, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", len(delta), delta)
					<-seen
					fault(c)
				}), "limits: {upstream_idle: 2s}")
				resp := post(t, p.URL+path, streamedQuestion)
				expect(t, resp.Body, delta)
				close(seen)
				rest, err := io.ReadAll(resp.Body)
				assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
				assert.NotContains(t, string(rest), "[DONE]")
			})
		})
	}
}

func TestCutBodyNeverLooksComplete(t *testing.T) {
	bothWays(t, func(t *testing.T, path string) {
		p := start(t, rawUpstream(t, func(c net.Conn) {
			readRequest(c)
			fmt.Fprintf(c, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(answer), answer[:20])
		}))
		resp, err := client.Post(p.URL+path, "", strings.NewReader(question))
		require.NoError(t, err, "the client gets a status")
		defer resp.Body.Close()
		if _, err = io.ReadAll(resp.Body); err == nil {
			assert.Equal(t, http.StatusBadGateway, resp.StatusCode)
		}
	})
}

func TestFlowingStreamOutlivesEveryIdleLimit(t *testing.T) {
	const deltas = 50
	up := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for range deltas {
			emit(w, delta)
			time.Sleep(50 * time.Millisecond)
		}
		emit(w, closing)
	})
	for name, c := range map[string]struct{ path, policy string }{
		"relayed": {relayed, ""},
		"guarded": {guarded, ""},
		"held":    {guarded, "policies: {default: {claims: {mode: enforce, action: block}}}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t, up, "limits: {upstream_idle: 2s, client_idle: 2s}", c.policy)
			assert.Equal(t, strings.Repeat(delta, deltas)+closing, post(t, p.URL+c.path, streamedQuestion).text(t))
		})
	}
}

func TestPostIsNeverSentTwice(t *testing.T) {
	for _, header := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		for _, body := range []string{"", question} {
			bothWays(t, func(t *testing.T, path string) {
				up := newUpstream(t, func(w http.ResponseWriter, r *http.Request) {
					if r.URL.RawQuery == "drop" {
						panic(http.ErrAbortHandler)
					}
					answers(w, r)
				})
				p := start(t, up.URL)
				// Only a call on a reused connection is ever resent.
				post(t, p.URL+path, question).text(t)
				assert.Equal(t, http.StatusBadGateway, post(t, p.URL+path+"?drop", body, header, "key").StatusCode)
				assert.Len(t, up.requests(), 2)
			})
		}
	}
}

func TestUpstreamConnectionIsReused(t *testing.T) {
	bothWays(t, func(t *testing.T, path string) {
		up := newUpstream(t, func(w http.ResponseWriter, _ *http.Request) {
			emit(w, delta+closing)
			time.Sleep(10 * time.Millisecond)
		})
		p := start(t, up.URL)
		for range 3 {
			post(t, p.URL+path, streamedQuestion).text(t)
		}
		assert.Equal(t, up.requests()[0].RemoteAddr, up.requests()[2].RemoteAddr)
	})
}

func TestUpstreamAnswersBeforeTheUploadEnds(t *testing.T) {
	body := questionOf(8<<20, "x")
	for name, url := range map[string]string{
		"and waits": serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "bad key", http.StatusUnauthorized) }),
		"and resets": rawUpstream(t, func(c net.Conn) {
			_, _ = io.CopyN(io.Discard, c, 100<<10)
			fmt.Fprint(c, "HTTP/1.1 401 Unauthorized\r\nContent-Length: 8\r\n\r\nbad key\n")
		}),
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(t *testing.T, path string) {
				p := start(t, url)
				for range 5 {
					// This client reads nothing until it has written everything.
					resp := dial(t, p.URL).post(t, path, body).reply(t)
					assert.Equal(t, http.StatusUnauthorized, resp.StatusCode)
					assert.Equal(t, "bad key\n", resp.text(t))
				}
			})
		})
	}
}

// secureUpstream returns the server, and the variable that makes a process trust it.
func secureUpstream(t *testing.T, http2 bool, handler http.HandlerFunc) (*httptest.Server, string) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is read only on Linux")
	}
	up := httptest.NewUnstartedServer(handler)
	up.EnableHTTP2, up.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	cert, key := testenv.Certificate(t, t.TempDir(), "upstream.invalid")
	pair, err := tls.LoadX509KeyPair(cert, key)
	require.NoError(t, err)
	up.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	up.StartTLS()
	t.Cleanup(up.Close)
	return up, "SSL_CERT_FILE=" + cert
}

// process runs the binary with env as its whole environment.
func process(t *testing.T, upstreamURL string, env ...string) *servertest.Running {
	cmd := exec.Command(servertest.Binary(t), "serve", "--listen", "127.0.0.1:0", "--upstream", upstreamURL)
	cmd.Env = env
	return servertest.Command(t, cmd)
}

func TestSecureUpstreams(t *testing.T) {
	for protocol, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
		t.Run(protocol, func(t *testing.T) {
			body, cancelled := `{"stream":true,`+questionOf(300<<10, "x")[1:], make(chan struct{}, 1)
			up, trust := secureUpstream(t, http2, func(w http.ResponseWriter, r *http.Request) {
				got, _ := io.ReadAll(r.Body)
				assert.True(t, body == string(got))
				assert.Equal(t, protocol, r.Proto)
				assert.Equal(t, http.Header{"Content-Length": {fmt.Sprint(len(body))}, "Idempotency-Key": {"k"}}, r.Header)
				emit(w, delta)
				switch r.URL.RawQuery {
				case "cut":
					panic(http.ErrAbortHandler)
				case "wait":
					<-r.Context().Done()
					cancelled <- struct{}{}
				}
				emit(w, closing)
			})
			p := process(t, up.URL, trust)
			bothWays(t, func(t *testing.T, path string) {
				assert.Equal(t, delta+closing, post(t, p.URL+path, body, "Idempotency-Key", "k").text(t))

				_, err := io.ReadAll(post(t, p.URL+path+"?cut", body, "Idempotency-Key", "k").Body)
				assert.ErrorIs(t, err, io.ErrUnexpectedEOF)

				post(t, p.URL+path+"?wait", body, "Idempotency-Key", "k").Body.Close()
				await(t, cancelled, "upstream sees the hang-up")
			})
			assert.Contains(t, post(t, start(t, up.URL).URL+guarded, question).text(t), "certificate is not trusted")
		})
	}
}

func TestHTTPSProxy(t *testing.T) {
	up, trust := secureUpstream(t, true, answers)
	var asked atomic.Value
	forward := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.Method + " " + r.Host)
		far, err := net.Dial("tcp", up.Listener.Addr().String())
		if !assert.NoError(t, err) {
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	})
	// Go never proxies a loopback address, so the upstream gets a name that
	// resolves nowhere, which the forward proxy above maps back to it.
	p := process(t, "https://upstream.invalid", trust, "HTTPS_PROXY="+forward)
	assert.Equal(t, answer, post(t, p.URL+guarded, question).text(t))
	assert.Equal(t, "CONNECT upstream.invalid:443", asked.Load())
}
