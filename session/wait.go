package session

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Options.Timeout bounds how long Redis may be silent, and not how long a call may take. In a burst a call spends
// most of its time in this process, waiting for a core or a connection, and that says nothing about Redis.
const (
	// looksPerTimeout is how often in one Timeout a waiting call looks for a sign of life.
	looksPerTimeout = 8
	// longestWait, in Timeouts, ends a call even to a Redis that answers others.
	longestWait = 40
)

// call is one pipeline on its way. The breakers of the nodes that it goes to find it in its context.
type call struct {
	store *redisStore
	// begun is set once its goroutine has had a core.
	begun atomic.Bool
	mu    sync.Mutex
	// waitingFor are the nodes that have not answered it yet.
	waitingFor []*breaker
}

type callKey struct{}

func (c *call) enter(node *breaker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitingFor = append(c.waitingFor, node)
}

func (c *call) leave(node *breaker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waitingFor = slices.DeleteFunc(c.waitingFor, func(b *breaker) bool { return b == node })
}

func (c *call) nodes() []*breaker {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.waitingFor)
}

// await returns the call's result, or reports that it has given up.
func (c *call) await(result <-chan error, timeout time.Duration) (answered bool, err error) {
	start, timer := time.Now(), time.NewTimer(timeout/looksPerTimeout)
	defer timer.Stop()
	for silent, last := 0, start; silent < looksPerTimeout; timer.Reset(timeout / looksPerTimeout) {
		select {
		case err := <-result:
			return true, err
		case <-timer.C:
		}
		// Goroutines that Redis has answered may be waiting for a core. However long they take, it counts as one look.
		runtime.Gosched()
		now := time.Now()
		if silent++; !c.begun.Load() || c.heardSince(last) {
			silent = 0
		}
		if last = now; now.Sub(start) > longestWait*timeout {
			return false, context.DeadlineExceeded
		}
	}
	if len(result) > 0 {
		return true, <-result
	}
	for _, node := range c.nodes() {
		if !node.answeredSince(time.Now().Add(-timeout)) {
			node.fail(context.DeadlineExceeded)
		}
	}
	return false, context.DeadlineExceeded
}

// heardSince reports whether each node that the call waits for has answered some other call since then.
func (c *call) heardSince(then time.Time) bool {
	nodes := c.nodes()
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, func(b *breaker) bool { return !b.answeredSince(then) })
}
