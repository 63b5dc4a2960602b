package reply

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
	"github.com/turnguard/turnguard/internal/transcript"
)

// watch looks out for a stream that stalls or runs away.
type watch struct {
	stall time.Duration
	meter guard.Meter
	// hangUp cancels the upstream call. It is nil if the stream is only observed.
	hangUp func()
	timer  *time.Timer
	// gap is how long upstream has been waited for since its last event. A comment is no event.
	gap time.Duration
}

// Watch applies w to a stream that has not been read yet. HangUp must cancel its upstream call.
func (r *Reply) Watch(w guard.Watch, hangUp func()) {
	if r.stream == nil {
		return
	}
	r.stream.watch.stall = w.Stall
	if w.Enforced {
		r.stream.watch.hangUp = hangUp
	}
	if w.Enforced && w.NewMeter != nil {
		r.stream.watch.meter = w.NewMeter()
	}
}

// next returns the next event, and whether the wait for it was too long. Only the wait
// for upstream counts, and not the time that a slow runtime takes to read.
func (w *watch) next(frames dialect.Frames) (e sse.Event, stalled bool, err error) {
	if w.stall == 0 || frames.Ready() {
		e, err = frames.Next()
	} else {
		e, err = w.await(frames)
	}
	if stalled = w.stall > 0 && w.gap >= w.stall; e.Data != "" {
		w.gap = 0
	}
	return e, stalled, err
}

func (w *watch) await(frames dialect.Frames) (sse.Event, error) {
	began := time.Now()
	switch {
	case w.hangUp == nil:
	case w.timer == nil:
		w.timer = time.AfterFunc(w.stall-w.gap, w.hangUp)
	default:
		w.timer.Reset(w.stall - w.gap)
	}
	e, err := frames.Next()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.gap += time.Since(began)
	return e, err
}

func (w *watch) runaway(data rawjson.Value, inCall bool) bool {
	if w.meter == nil {
		return false
	}
	for piece := range dialect.Written(data) {
		if w.meter.Runaway(piece, inCall) {
			return true
		}
	}
	return false
}

// What the runtime reads, in an error, of a stream that was abandoned.
const (
	stalledMessage   = "upstream's stream has stalled (replies.stall); try again"
	repeatingMessage = "the model kept repeating itself, and was stopped; try again"
)

// abandon hangs up on upstream, and gives the stream an end of turnguard's making. Shown is set if its text goes out.
func (r *Reply) abandon(fault transcript.Fault, shown bool) {
	s := r.stream
	s.watch.hangUp()
	r.unpack()
	s.frames, s.fault = nil, fault
	var closing []sse.Event
	if open, ok := s.draft.(dialect.Interruptible); ok && fault == transcript.Repeating && shown && !s.called {
		closing = open.Interrupt()
	}
	switch {
	case fault == transcript.Stalled && !s.unfinished():
		s.fault = 0 // the reply is whole, and upstream has only left the connection open
	case len(closing) > 0:
		for _, e := range closing {
			r.hold(e, rawjson.Lenient(e.Data))
		}
	case fault == transcript.Stalled:
		r.failWith(http.StatusGatewayTimeout, stalledMessage)
	default:
		r.failWith(http.StatusBadGateway, repeatingMessage)
	}
	r.endStream(io.EOF)
}

func (r *Reply) failWith(status int, message string) {
	s, request := r.stream, r.reader.Request
	body := r.reader.Error(status, message).Body
	s.held = append(s.held, request.Dialect.Fail(request, status, body)...)
	s.failure, s.broken = body.Raw(), true
}

// unfinished reports whether upstream has yet to say that the reply has ended.
func (s *stream) unfinished() bool {
	return !s.draft.Done() && (!s.spoke && !s.closes || s.draft.Doubtful())
}

// faultOf returns the fault of a stream whose reading has ended with err.
func (s *stream) faultOf(err error) transcript.Fault {
	switch {
	case s.fault != 0:
		return s.fault
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded), !s.unfinished():
		return 0 // the runtime has left, or a limit of turnguard's has ended the call
	case errors.Is(err, io.EOF):
		return transcript.Unended
	}
	return transcript.Dropped
}
