package proxy

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/turnguard/turnguard/internal/exchange"
)

// statusClientLeft is nginx's status for a client that hung up before its answer.
const statusClientLeft = 499

var errPanic = errors.New("panic while writing the response")

// refuse answers with an error of turnguard's own. message must quote nothing of the request.
func (r *request) refuse(status int, message string) {
	r.writeHead(status, http.Header{
		"Content-Type": {"application/json"},
		"Date":         {time.Now().UTC().Format(http.TimeFormat)},
	})
	r.whole(exchange.ErrorBody(r.path, status, "turnguard: "+message))
}

// writeHead begins the response. Either whole or stream must follow.
func (r *request) writeHead(status int, header http.Header) {
	head := &r.fast.Response.Header
	head.SetStatusCode(status)
	writeHeader(head, header)
	head.Set(requestIDHeader, r.outcome.ID)
	if !r.upload.complete.Load() {
		head.SetConnectionClose()
		r.conn.unread = true
	}
	r.outcome.Status = status
	if r.conn.ctx.Err() != nil {
		r.outcome.Status = statusClientLeft
	}
	for _, watcher := range r.watchers {
		watcher.Respond(status, header)
	}
}

func (r *request) whole(body []byte) {
	r.fast.Response.SetBodyRaw(body)
	r.wrote(body)
	r.finish()
}

// stream has fasthttp call write once the handler has returned. With a negative
// length, the headers and every write are flushed at once.
func (r *request) stream(write func(io.Writer) error, length int) {
	r.fast.Response.ImmediateHeaderFlush = length < 0
	r.fast.Response.SetBodyStream(&streamBody{request: r, write: write}, length)
}

func (r *request) wrote(p []byte) {
	for _, watcher := range r.watchers {
		watcher.Wrote(p)
	}
}

// streamBody is the one form of fasthttp body that streams with no goroutine of
// its own, and whose error cuts the connection instead of ending the response.
type streamBody struct {
	request *request
	write   func(io.Writer) error
	client  io.Writer
	written int64
}

func (s *streamBody) SupportsBodyWriteTo() bool { return true }

func (s *streamBody) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (s *streamBody) WriteTo(client io.Writer) (n int64, err error) {
	defer s.request.survive(func() { err = errPanic })
	s.client = client
	err = s.write(s)
	return s.written, err
}

func (s *streamBody) Write(p []byte) (int, error) {
	n, err := s.client.Write(p)
	s.written += int64(n)
	s.request.wrote(p[:n])
	return n, err
}

// CloseWithError runs whether or not WriteTo did.
func (s *streamBody) CloseWithError(err error) error {
	r := s.request
	r.outcome.Cut = err != nil
	var broken *upstreamError
	if errors.As(err, &broken) {
		r.proxy.options.Log.Warn("response cut", "request_id", r.outcome.ID, "upstream", r.route.Upstream.Host, "error", broken.Error())
	}
	r.finish()
	return nil
}
