// Package notify posts audit events to web addresses, signed as in Standard Webhooks.
// Each receiver has a queue of its own, so a dead one delays no request and no other receiver.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/internal/audit"
)

// retirement is how long a receiver that a reload has removed may take to get what was queued for it.
const retirement = 10 * time.Second

// Notifier is safe for concurrent use. It has no receiver until Configure gives it some.
type Notifier struct {
	log     *slog.Logger
	dropped atomic.Uint64

	mu        sync.RWMutex
	receivers []*receiver
}

// New returns a Notifier that reports failed deliveries to log.
func New(log *slog.Logger) *Notifier { return &Notifier{log: log} }

// Configure replaces the receivers. One that is unchanged keeps its queue.
func (n *Notifier) Configure(settings []config.Receiver) {
	n.mu.Lock()
	defer n.mu.Unlock()
	old := n.receivers
	n.receivers = nil
	for _, s := range settings {
		i := slices.IndexFunc(old, func(r *receiver) bool { return reflect.DeepEqual(r.Receiver, s) })
		if i < 0 {
			n.receivers = append(n.receivers, newReceiver(s, n.log, &n.dropped))
			continue
		}
		n.receivers, old = append(n.receivers, old[i]), slices.Delete(old, i, i+1)
	}
	for _, r := range old {
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), retirement)
			defer cancel()
			_ = r.close(ctx) // what is lost is counted
		}()
	}
}

// Write queues e for each receiver that wants it. It is an audit.Sink.
func (n *Notifier) Write(e audit.Event) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	for _, r := range n.receivers {
		if r.Wants(e.Kind) {
			r.put(e)
		}
	}
}

// Dropped is the number of messages that were never delivered.
func (n *Notifier) Dropped() uint64 { return n.dropped.Load() }

// Close delivers what is queued, waiting no longer than ctx allows.
func (n *Notifier) Close(ctx context.Context) (err error) {
	n.mu.Lock()
	receivers := n.receivers
	n.receivers = nil
	n.mu.Unlock()
	for _, r := range receivers {
		err = errors.Join(err, r.close(ctx))
	}
	return err
}
