package loop

import (
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy/internal/conversation"
	"github.com/turnguard/turnguard/proxy/internal/reply"
)

const headerAction = "X-Turnguard-Action"

var upstreamIDHeaders = []string{"X-Request-Id", "Request-Id", "X-Litellm-Call-Id", "Apim-Request-Id", "X-Amzn-Requestid", "X-Goog-Request-Id"}

// ledger keeps account of one request: its calls, its memory and what the guards did.
// Probes and the keepalive share it with the loop.
type ledger struct {
	engine *Engine
	conv   *conversation.Conversation
	set    *guard.Set

	mu sync.Mutex
	trip.Summary
	bodies      []io.Closer
	upstreamIDs []string
	reserved    int
	// failed is set once a guard has tried to get the request through, in vain.
	failed bool
	// guardedID is the conversation's id, once a guard has acted in it. stamped is when the response began.
	guardedID string
	stamped   time.Time
}

func (l *ledger) called(purpose trip.Purpose, resp *http.Response) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if purpose != trip.Forward {
		l.ExtraCalls++
	}
	if resp == nil {
		return
	}
	l.bodies = append(l.bodies, resp.Body)
	for _, name := range upstreamIDHeaders {
		if ids := resp.Header[name]; len(ids) > 0 && ids[0] != "" {
			l.upstreamIDs = append(l.upstreamIDs, ids[0])
			return
		}
	}
}

// discard counts the tokens of a reply whose usage the runtime will not get.
func (l *ledger) discard(rep *reply.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ExtraTokens.Input += rep.Usage.Input
	l.ExtraTokens.Output += rep.Usage.Output
}

// act records values of X-Turnguard-Action.
func (l *ledger) act(actions ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, action := range actions {
		if action != "" && !slices.Contains(l.Actions, action) {
			l.Actions = append(l.Actions, action)
		}
	}
}

func (l *ledger) actions() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.Actions)
}

// identify works out the conversation's id for stamp, which may run on another goroutine.
func (l *ledger) identify() {
	if !l.conv.Guarded() && len(l.actions()) == 0 {
		return
	}
	id := l.conv.ID.Key().Conversation
	l.mu.Lock()
	defer l.mu.Unlock()
	l.guardedID = id
}

// stamp adds to the response's header the actions so far, and the conversation's id.
func (l *ledger) stamp(header http.Header) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.Actions) > 0 {
		header.Set(headerAction, strings.Join(l.Actions, ", "))
	}
	if l.guardedID != "" && httpguts.ValidHeaderFieldValue(l.guardedID) {
		header.Set(conversation.Header, l.guardedID)
	}
	l.stamped = time.Now()
}

// reserve claims n bytes of the process's buffer budget until release.
func (l *ledger) reserve(n int) bool {
	if l.engine.Reserve != nil && !l.engine.Reserve(n) {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reserved += n
	return true
}

func (l *ledger) closeCalls() {
	for _, body := range l.bodies {
		body.Close()
	}
}

func (l *ledger) release() {
	if l.engine.Reserve != nil {
		l.engine.Reserve(-l.reserved)
	}
}

// audit sends the events of a guard to the audit log.
func (l *ledger) audit(by guard.Entry, events ...audit.Event) {
	for _, e := range events {
		l.engine.Audit(l.complete(by, e))
	}
}

// complete fills in what all of a request's events share, and copies its text, so that a kept event keeps no body.
func (l *ledger) complete(by guard.Entry, e audit.Event) audit.Event {
	key, set := l.conv.ID.Key(), l.set
	e.Time, e.RequestID, e.Tenant, e.Conversation = time.Now().UTC(), l.conv.Store.RequestID, key.Tenant, key.Conversation
	e.Guard, e.Mode, e.Policy, e.Preset, e.Dialect = by.Name, string(by.Mode), set.Policy, set.Preset, l.Dialect
	e.Text, e.Tool, e.Files = strings.Clone(e.Text), strings.Clone(e.Tool), slices.Clone(e.Files)
	for i, name := range e.Files {
		e.Files[i] = strings.Clone(name)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failed = l.failed || e.Kind == audit.RepairFailed || e.Kind == audit.GaveUp
	e.ExtraCalls, e.ExtraTokens = l.ExtraCalls, l.ExtraTokens.Input+l.ExtraTokens.Output
	e.UpstreamIDs = slices.Clone(l.upstreamIDs)
	return e
}

func (l *ledger) unguarded(reason audit.Reason, detail string) {
	l.audit(guard.Entry{Mode: l.set.Mode()}, audit.Event{Kind: audit.Unguarded, Reason: reason, Detail: detail})
}

// sent records what the runtime got, if a guard has had a hand in it.
func (l *ledger) sent(rep *reply.Reply) {
	e := audit.Event{Kind: audit.Sent, Got: &audit.Got{Status: rep.Status, Actions: l.actions()}, Text: rep.Text}
	if len(e.Got.Actions) == 0 && !l.failed {
		return
	}
	for _, call := range rep.Calls {
		e.Got.Calls = append(e.Got.Calls, strings.Clone(call.Tool))
	}
	l.audit(guard.Entry{Mode: guard.Enforce}, e)
}

// safely runs f, and reports whether it did so without a panic.
func (l *ledger) safely(f func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a guard panicked", "request_id", l.conv.Store.RequestID, "cause", cause, "stack", string(debug.Stack()))
			l.unguarded(audit.Panic, "see the log")
		}
	}()
	f()
	return true
}
