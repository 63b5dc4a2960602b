package upstream

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// lastWord is how long a failed upload waits for the response that may explain it.
	lastWord = time.Second
	// alertSize is more than the TLS alert that is written while closing, which must not wait.
	alertSize = 128
)

func newTransport() *http.Transport {
	dialer := &net.Dialer{Timeout: connectTimeout}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			socket, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &conn{Conn: socket, closed: make(chan struct{})}, nil
		},
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConnsPerHost:    1024,
		IdleConnTimeout:        50 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		// Many calls share an HTTP/2 connection, so a dead one must be found.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
}

// conn is the socket under a connection to upstream.
type conn struct {
	net.Conn
	closing sync.Once
	closed  chan struct{}
}

// Write holds an error back. An upstream that refuses a request may answer and
// close before the upload ends, and net/http would report the failed write in
// place of that answer. It closes the connection once it has read all there is.
func (c *conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err != nil && len(p) > alertSize {
		select {
		case <-c.closed:
		case <-time.After(lastWord):
		}
	}
	return n, err
}

func (c *conn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// ReadFrom sends a held body in one write, where net/http would copy it 32 KB at a time.
func (c *conn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		// The limit is the Content-Length, which is the body's own length.
		if body, ok := limited.R.(io.WriterTo); ok {
			n, err := body.WriteTo(c)
			limited.N -= n
			return n, err
		}
	}
	return io.Copy(struct{ io.Writer }{c}, r)
}
