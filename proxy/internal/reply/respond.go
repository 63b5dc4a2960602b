package reply

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/turnguard/turnguard/internal/sse"
)

// Respond returns the runtime's response as soon as it begins. Work fills the outbox, and returns what Close
// gave. Cancel must end its upstream calls. Finish is called once, at the latest as the body is closed.
func (o *Outbox) Respond(work func() *Reply, cancel, finish func()) *http.Response {
	if !o.request.Stream {
		return o.whole(work(), finish)
	}
	// A stream may have to begin while the work is waiting for upstream.
	o.response = make(chan *http.Response, 1)
	o.body = &streamBody{writer: make(chan io.Writer, 1), done: make(chan struct{}), cancel: cancel}
	go func() {
		defer o.body.end(o.Outlet)
		r := work()
		if !r.Streams() {
			o.response <- o.whole(r, finish) //nolint:bodyclose // the caller closes it
			return
		}
		defer finish()
		o.body.err = r.flush(o.Outlet)
	}()
	return <-o.response
}

// whole returns a reply that needs no framing: one that is in memory, or whose rest is only relayed.
func (o *Outbox) whole(r *Reply, finish func()) *http.Response {
	read, rest := r.wire, r.rest
	if r.unpack(); r.stream != nil { // though the runtime asked for none
		read, rest = sse.Join(r.stream.held), r.remainder()
	}
	o.stamp(r.Header)
	resp := &http.Response{StatusCode: r.Status, Header: r.Header, ContentLength: -1}
	if rest != nil {
		delete(resp.Header, "Content-Length")
		resp.Body = relayedBody{io.MultiReader(bytes.NewReader(read), rest), sync.OnceFunc(finish)}
		return resp
	}
	finish()
	resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(read)), int64(len(read))
	if len(resp.Header["Content-Length"]) > 0 {
		resp.Header["Content-Length"] = []string{strconv.Itoa(len(read))}
	}
	return resp
}

type relayedBody struct {
	io.Reader
	finish func()
}

func (b relayedBody) Close() error {
	b.finish()
	return nil
}

// streamBody is a body that the outlet writes. WriteTo lends it the caller's own writer,
// so only a caller that reads pays for a pipe.
type streamBody struct {
	writer chan io.Writer
	cancel func()
	// done is closed once the outlet has finished, with err.
	done chan struct{}
	err  error

	taken sync.Once
	pipe  *io.PipeReader
}

// end must be deferred: the runtime could not recover a panic on the outlet's goroutine.
func (b *streamBody) end(o *Outlet) {
	if cause := recover(); cause != nil {
		b.err = fmt.Errorf("turnguard: panic while writing the response: %v", cause)
		if !o.seal() {
			o.open(http.StatusInternalServerError, http.Header{})
		}
	}
	if pipe, ok := o.w.(*io.PipeWriter); ok {
		pipe.CloseWithError(b.err)
	}
	close(b.done)
}

func (b *streamBody) WriteTo(w io.Writer) (int64, error) {
	counted, lent := &counter{to: w}, false
	if b.taken.Do(func() { b.writer <- counted; lent = true }); !lent {
		return io.Copy(w, struct{ io.Reader }{b})
	}
	<-b.done
	return counted.written, b.err
}

func (b *streamBody) openPipe() {
	var w *io.PipeWriter
	b.pipe, w = io.Pipe()
	b.writer <- w
}

func (b *streamBody) Read(p []byte) (int, error) {
	if b.taken.Do(b.openPipe); b.pipe == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.pipe.Read(p)
	if errors.Is(err, io.ErrClosedPipe) {
		err = http.ErrBodyReadAfterClose
	}
	return n, err
}

// Close may interrupt a read, as net/http allows.
func (b *streamBody) Close() error {
	b.cancel()
	if b.taken.Do(b.openPipe); b.pipe != nil {
		b.pipe.Close()
	}
	<-b.done
	return nil
}

type counter struct {
	to      io.Writer
	written int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	c.written += int64(n)
	return n, err
}
