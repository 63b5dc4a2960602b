package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// keepHeadroom spaces out garbage collections while the proxy is busy. Its live
// heap is a few megabytes, so the collector would run every hundred requests.
// A higher GOGC would multiply large heaps too; a block that is never touched
// adds a fixed amount, and is given up once the traffic stops.
func keepHeadroom(ctx context.Context) {
	const (
		headroom = 16 << 20
		interval = 500 * time.Millisecond
		busy     = 3 // collections in one interval
		patience = 10 * time.Second
	)
	cycles := []metrics.Sample{{Name: "/gc/cycles/automatic:gc-cycles"}}
	metrics.Read(cycles)
	var block []byte
	seen, last := cycles[0].Value.Uint64(), time.Now()
	for tick := time.Tick(interval); ctx.Err() == nil; {
		now := <-tick
		metrics.Read(cycles)
		fresh := cycles[0].Value.Uint64() - seen
		switch seen += fresh; {
		case fresh >= busy && block == nil:
			block, last = make([]byte, headroom), now
		case fresh > 0:
			last = now
		case block != nil && now.Sub(last) > patience:
			block = nil
			debug.FreeOSMemory()
		}
		runtime.KeepAlive(block)
	}
}
