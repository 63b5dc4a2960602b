package reply

import (
	"cmp"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/sse"
)

// Outlet writes a stream to the runtime, and sends keepalives while events are kept from it.
// A keepalive goes out only while something is at work: a runtime must still notice that upstream is dead.
type Outlet struct {
	request *dialect.Request
	every   time.Duration
	stamp   func(http.Header)
	// response gives the runtime its status and headers, once. The rest is written to body.
	response chan *http.Response
	body     *streamBody

	mu sync.Mutex
	// header is set once no block can need a status of its own. w is set once the response has begun.
	header http.Header
	w      io.Writer
	// opening and last are the first and the latest event with data that the runtime has had, or will have.
	opening, last sse.Event
	// keepalive is nil until the first has gone out, and timer until one is due.
	keepalive   dialect.Keepalive
	timer       *time.Timer
	due, sealed bool
	// alive is set if upstream has sent an event since the runtime last got anything, and comment if only that.
	alive   bool
	comment string
	// waits counts what the runtime is waiting for that has a deadline of its own.
	waits int
	buf   []byte
	err   error
}

func newOutlet(request *dialect.Request, every time.Duration, stamp func(http.Header)) *Outlet {
	return &Outlet{request: request, every: every, stamp: stamp}
}

// MayOpen lets a keepalive commit the response to a 200. R is a stream that is being held, or nil.
func (o *Outlet) MayOpen(r *Reply) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case !o.request.Stream || o.w != nil:
	case r != nil && o.opening.Data == "":
		o.header, o.opening = r.Header, r.opening()
	case o.header == nil:
		o.header = http.Header{"Content-Type": {o.request.Dialect.ContentType(o.request)}}
	}
}

// Heard notes that upstream has sent an event which is being kept from the runtime.
func (o *Outlet) Heard(e sse.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.alive = o.alive || e.Data != ""; !o.alive && e.IsComment() {
		o.comment = e.Raw
	}
	o.schedule()
}

// Waiting keeps the stream alive until done is called.
func (o *Outlet) Waiting() (done func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waits++
	o.schedule()
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.waits--
	}
}

func (o *Outlet) schedule() {
	switch {
	case o.due || o.sealed || !o.request.Stream:
		return
	case o.timer == nil:
		o.timer = time.AfterFunc(o.every, o.keepAlive)
	default:
		o.timer.Reset(o.every)
	}
	o.due = true
}

// rest cancels the keepalive that is due, since the runtime has heard something.
func (o *Outlet) rest() {
	if o.due {
		o.timer.Stop()
	}
	o.due, o.alive, o.comment = false, false, ""
}

func (o *Outlet) keepAlive() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.due || o.err != nil {
		return
	}
	sign := o.comment
	if o.header != nil && o.w == nil {
		o.open(http.StatusOK, withoutBodyHeaders(o.header))
	}
	if o.w != nil && (o.alive || o.waits > 0) {
		if o.keepalive == nil {
			o.keepalive = o.request.Dialect.NewKeepalive(o.request, o.opening, o.last)
		}
		sign = o.keepalive.Next()
	}
	if o.w != nil && sign != "" {
		_, o.err = io.WriteString(o.w, sign)
	}
	if o.rest(); o.waits > 0 {
		o.schedule()
	}
}

// open gives the runtime the response, and waits until it takes the body.
func (o *Outlet) open(status int, header http.Header) {
	o.stamp(header)
	delete(header, "Content-Length")
	o.response <- &http.Response{StatusCode: status, Header: header, ContentLength: -1, Body: o.body}
	o.w = <-o.body.writer
}

// begin makes sure that the response has begun, as r's if it has not.
func (o *Outlet) begin(r *Reply) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.w == nil {
		o.open(r.Status, r.Header.Clone())
	} else if !r.Begun() && o.header != nil {
		r.unpack() // a keepalive has promised plain events
	}
	o.header = nil
}

// seal stops the keepalives, and reports whether the response has begun.
func (o *Outlet) seal() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.rest()
	o.sealed = true
	return o.w != nil
}

// Announced returns the id under which the keepalives have made a kept reply known, if any.
func (o *Outlet) Announced() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.keepalive == nil {
		return ""
	}
	return o.keepalive.Announced()
}

// write sends events in one piece. An error stays.
func (o *Outlet) write(events ...sse.Event) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.buf = o.buf[:0]
	for _, e := range events {
		if o.keepalive == nil {
			o.buf = append(o.buf, e.Raw...)
		} else {
			o.buf = append(o.buf, o.keepalive.Resume(e)...)
		}
		if e.Data != "" {
			o.opening, o.last = cmp.Or(o.opening, e), e
		}
	}
	if o.err == nil && len(o.buf) > 0 {
		o.rest()
		_, o.err = o.w.Write(o.buf)
	}
	const worthKeeping = 4 << 10
	if cap(o.buf) > worthKeeping {
		o.buf = nil
	}
	return o.err
}
