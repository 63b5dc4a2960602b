package replay

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/trip"
)

// playHeader tells the upstream which request a call is made for. A proxy
// forwards it like any other header, on extra calls too.
const playHeader = "X-Replay-Request"

// upstream answers with recorded replies.
type upstream struct {
	url    string
	server *http.Server
	paced  bool
	plays  sync.Map // of *play, by id
	serial atomic.Int64
	// unrecorded counts the extra calls that no recorded call was left for.
	unrecorded atomic.Int64
}

// play is one sending of an exchange.
type play struct {
	exchange *recording.Exchange

	mu    sync.Mutex
	calls int
	// spare holds the recorded extra calls that have not been used.
	spare []recording.Call
	// edited is set if the first call had a body that the recording does not.
	edited bool
}

func startUpstream(addr string, paced bool) (*upstream, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("the built-in upstream: %w", err)
	}
	u := &upstream{url: "http://" + listener.Addr().String(), paced: paced}
	u.server = &http.Server{Handler: u, ReadHeaderTimeout: time.Minute}
	go u.server.Serve(listener) //nolint:errcheck // a failure shows in every reply
	return u, nil
}

// expect readies the upstream for e, and returns the value for playHeader.
func (u *upstream) expect(e *recording.Exchange) string {
	id := strconv.FormatInt(u.serial.Add(1), 10)
	u.plays.Store(id, &play{exchange: e, spare: slices.Clone(e.Calls[min(len(e.Calls), 1):])})
	return id
}

// settle forgets a play, and says what the upstream saw of it.
func (u *upstream) settle(id string) (calls int, edited bool) {
	value, _ := u.plays.LoadAndDelete(id)
	p := value.(*play)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls, p.edited
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	value, ok := u.plays.Load(r.Header.Get(playHeader))
	if !ok {
		http.Error(w, "this is the upstream of turnguard replay, and answers only its requests", http.StatusNotFound)
		return
	}
	p := value.(*play)
	body := bytes.NewBuffer(make([]byte, 0, len(p.exchange.Request.Body)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return
	}
	reply := p.answer(body.Bytes())
	if reply == nil {
		// The same reply again is what a block that persists, or a model that ignores a nudge, would give.
		u.unrecorded.Add(1)
		reply = p.exchange.FirstReply()
	}
	u.write(r.Context(), w, reply, start)
}

// answer picks the recorded reply for a call, or returns nil. An extra call
// gets the one whose request is nearest, since a notice may have been reworded.
func (p *play) answer(body []byte) *recording.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.exchange
	if p.calls++; p.calls == 1 {
		p.edited = !bytes.Equal(body, e.Request.Body) && recorded(e, body) == nil
		return e.FirstReply()
	}
	nearest, least := -1, 0
	probe := bytes.Contains(body, []byte(dialect.ProbeEnding))
	for i := range p.spare {
		// Another version may make more probes. One of those must not use up the retry's reply.
		if probe != (p.spare[i].Purpose == trip.Probe) {
			continue
		}
		if d := distance(body, e.Sent(&p.spare[i])); nearest < 0 || d < least {
			nearest, least = i, d
		}
	}
	if nearest < 0 {
		return nil
	}
	reply := p.spare[nearest].Reply
	p.spare = slices.Delete(p.spare, nearest, nearest+1)
	return &reply
}

// recorded returns e's call that sent exactly body, or nil.
func recorded(e *recording.Exchange, body []byte) *recording.Call {
	for i := range e.Calls {
		if bytes.Equal(e.Sent(&e.Calls[i]), body) {
			return &e.Calls[i]
		}
	}
	return nil
}

// distance is the length of the stretch in which a and b differ.
func distance(a, b []byte) int {
	shorter := min(len(a), len(b))
	same := 0
	for same < shorter && a[same] == b[same] {
		same++
	}
	for i := 1; same < shorter && a[len(a)-i] == b[len(b)-i]; i++ {
		same++
	}
	return max(len(a), len(b)) - same
}

func (u *upstream) write(ctx context.Context, w http.ResponseWriter, reply *recording.Reply, start time.Time) {
	wait := func(at recording.Micros) {
		if u.paced {
			sleepUntil(ctx, start.Add(at.Duration()))
		}
	}
	wait(reply.Wait)
	if reply.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	if !isStream(reply) && !reply.Cut {
		w.Header().Set("Content-Length", strconv.Itoa(len(reply.Body)))
	}
	w.WriteHeader(reply.Status)
	flush := http.NewResponseController(w).Flush
	for _, piece := range pieces(reply) {
		if u.paced && piece.at > reply.Wait && flush() != nil {
			return
		}
		wait(piece.at)
		if _, err := w.Write(piece.text); err != nil || flush() != nil {
			return
		}
	}
	if reply.Cut && flush() == nil {
		panic(http.ErrAbortHandler)
	}
}

type piece struct {
	at   recording.Micros
	text []byte
}

// pieces cuts a reply as it was recorded. What has no recorded timing goes an event at a time.
func pieces(reply *recording.Reply) []piece {
	var all []piece
	rest := reply.Body
	for _, chunk := range reply.Chunks {
		all, rest = append(all, piece{chunk.At, rest[:chunk.Size]}), rest[chunk.Size:]
	}
	for _, event := range rest.Events() {
		all = append(all, piece{reply.Wait, event})
	}
	return all
}

func sleepUntil(ctx context.Context, when time.Time) {
	if wait := time.Until(when); wait > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}
