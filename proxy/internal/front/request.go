package front

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"

	"github.com/valyala/fasthttp"

	"github.com/turnguard/turnguard/internal/trip"
)

// request is one client request, from its headers to the end of its response.
type request struct {
	server *Server
	fast   *fasthttp.RequestCtx
	conn   *conn
	trip   *trip.Trip
	// ctx ends with the request, or when the client hangs up.
	ctx    context.Context
	cancel context.CancelCauseFunc

	route *Route
	// path is as it goes upstream.
	path   string
	upload upload
	// body is the response's, until finish closes it.
	body io.ReadCloser
}

func (s *Server) newRequest(fast *fasthttp.RequestCtx) *request {
	r := &request{server: s, fast: fast, conn: fast.Conn().(*conn)}
	r.ctx, r.cancel = context.WithCancelCause(r.conn.ctx)
	r.ctx, r.trip = trip.Begin(r.ctx)
	r.trip.Later.Open()
	r.upload.conn, r.upload.fail = r.conn, r.cancel
	return r
}

func (s *Server) handle(fast *fasthttp.RequestCtx) {
	r := s.newRequest(fast)
	defer r.survive(func() {
		fast.Response.Reset()
		r.refuse(http.StatusInternalServerError, "internal error")
	})
	r.upload.from, r.upload.left = fast.RequestBodyStream(), fast.Request.Header.ContentLength()
	if r.upload.from == nil || r.upload.left == 0 {
		r.upload.left = 0
		r.upload.completed()
	}
	header, valid := readHeader(&fast.Request.Header)
	r.path = string(fast.URI().PathOriginal())
	problem := pathProblem(r.path)
	if problem == "" {
		r.route, r.path = findRoute(*s.routes.Load(), r.path)
	}
	switch {
	case fast.IsConnect():
		r.refuse(http.StatusMethodNotAllowed, "this is not a forward proxy: set it as the client's base URL")
	case !valid:
		r.refuse(http.StatusBadRequest, "a header's name is not valid")
	case problem != "":
		r.refuse(http.StatusBadRequest, problem)
	case r.route == nil:
		r.refuse(http.StatusNotFound, "no route matches this path")
	default:
		r.forward(header)
	}
}

// forward gives the request to its route's transport, and the result to the client.
func (r *request) forward(header http.Header) {
	req := http.Request{
		Method: string(r.fast.Method()), URL: r.route.url(r.path, string(r.fast.URI().QueryString())), Header: header,
	}
	if r.upload.left != 0 {
		req.Body, req.ContentLength = &r.upload, int64(max(r.upload.left, -1))
	}
	resp, err := r.route.Transport.RoundTrip(req.WithContext(r.ctx)) //nolint:bodyclose // finish closes it
	if err != nil {
		r.writeError(trip.Status(r.ctx, nil, err), err.Error())
		return
	}
	r.respond(resp)
}

// survive, when deferred, stops a panic that would end the process, and then calls after.
func (r *request) survive(after func()) {
	if cause := recover(); cause != nil {
		r.server.options.Log.Error("panic",
			"request_id", r.trip.ID, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		after()
	}
}

// finish releases all that the request holds. It may be called again.
func (r *request) finish() {
	defer r.survive(func() {})
	defer r.upload.stop()
	defer r.cancel(nil)
	defer r.startLater()
	if body := r.body; body != nil {
		r.body = nil
		body.Close()
	}
}

// startLater begins the work for which neither this response nor the connection's next request may wait.
func (r *request) startLater() {
	later := r.trip.Later.Take()
	if len(later) == 0 {
		return
	}
	r.server.running.Go(func() {
		defer r.survive(func() {})
		for _, work := range later {
			work()
		}
	})
}
