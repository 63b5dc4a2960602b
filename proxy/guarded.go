package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/coding"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/buffer"
	"github.com/turnguard/turnguard/proxy/internal/headers"
	"github.com/turnguard/turnguard/proxy/internal/loop"
	"github.com/turnguard/turnguard/proxy/internal/refusal"
)

// request is one round trip through a Transport.
type request struct {
	*Transport
	ctx  context.Context
	trip *trip.Trip
	in   *http.Request
	// path is still escaped.
	path string
	// body is set for a model call.
	body *buffer.Body
}

// guard reads a model call whole, and then calls next, which must see to it that the body is released.
func (r *request) guard(next func() (*http.Response, error)) (*http.Response, error) {
	r.body = buffer.NewBody(r.budget, r.options.Limits.Body)
	if err := r.fill(); err != nil {
		r.body.Release()
		return r.unread(err)
	}
	err := r.body.Decode(r.ctx, strings.Join(r.in.Header["Content-Encoding"], ", "))
	if err == nil && r.ctx.Err() == nil {
		return next()
	}
	defer r.body.Release()
	if errors.Is(err, coding.ErrTooLarge) || errors.Is(err, buffer.ErrFull) || r.ctx.Err() != nil {
		return r.unread(err)
	}
	return r.unguarded(audit.UnreadableRequest, "cannot decompress the body: "+err.Error(), reader(r.body.Raw()))
}

func (r *request) fill() error {
	if r.in.Body == nil {
		return nil
	}
	defer r.in.Body.Close()
	declared := int(r.in.ContentLength)
	if declared == 0 {
		declared = -1 // as in net/http: beside a body, 0 means unknown
	}
	return r.body.Fill(r.ctx, r.in.Body, declared)
}

// unread answers a model call whose body could not be taken in. It is never
// relayed instead: it would lack its stored edits.
func (r *request) unread(err error) (*http.Response, error) {
	switch {
	case r.ctx.Err() != nil:
		return nil, context.Cause(r.ctx)
	case errors.Is(err, coding.ErrTooLarge):
		return refusal.Response(r.path, http.StatusRequestEntityTooLarge, fmt.Sprintf(
			"the request's body, as sent or decompressed, is over the limit of %d bytes (limits.body)",
			r.options.Limits.Body)), nil
	case errors.Is(err, buffer.ErrFull):
		return refusal.Response(r.path, http.StatusServiceUnavailable, err.Error()+"; try again"), nil
	}
	return nil, err
}

// runLoop gives a model call to the round loop. D reads it, unless a dialect knows its path.
func (r *request) runLoop(d dialect.Dialect) (*http.Response, error) {
	resp := r.engine.Do(r.ctx, &loop.Request{
		Trip: r.trip, Dialect: d, Host: r.in.URL.Host, Path: r.path, Query: r.in.URL.RawQuery,
		Header: r.in.Header.Get, Headers: r.eachHeader,
		Body: r.body.Plain(), Policy: r.choose, Send: r.send, Done: r.body.Release,
	})
	if r.ctx.Err() != nil {
		resp.Body.Close()
		return nil, context.Cause(r.ctx)
	}
	r.trip.Whole = resp.ContentLength >= 0
	return resp, nil
}

func (r *request) eachHeader(yield func(name, value string) bool) {
	for name, values := range r.in.Header {
		for _, value := range values {
			if !yield(name, value) {
				return
			}
		}
	}
}

// send makes one upstream call for the round loop.
func (r *request) send(ctx context.Context, call loop.Call) (*http.Response, error) {
	edited, hidden := call.Body != nil, call.Purpose != trip.Forward
	wire, plain := call.Body, call.Body
	if !edited {
		wire, plain = r.body.Raw(), r.body.Plain()
	}
	header := headers.Forwarded(r.in.Header)
	if edited || hidden {
		header = headers.ForCall(header, plain, edited, hidden)
		ctx = trip.WithCall(ctx, trip.Call{Purpose: call.Purpose, Edited: edited})
	}
	out := r.in.WithContext(ctx)
	out.Header, out.TransferEncoding = header, nil
	out.Body, out.ContentLength = reader(wire), int64(len(wire))
	// net/http uses this only where upstream cannot have acted on the first try.
	out.GetBody = func() (io.ReadCloser, error) { return reader(wire), nil }
	return r.next.RoundTrip(out)
}

// reader returns data as a type that net/http knows, and sends in one write with the headers.
func reader(data []byte) io.ReadCloser {
	if len(data) == 0 {
		return http.NoBody
	}
	return io.NopCloser(bytes.NewReader(data))
}
