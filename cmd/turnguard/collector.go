package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector fits GOGC to the live heap, as no one value suits both a few megabytes,
// which would be collected every hundred requests, and the histories of thousands of
// open streams, which would be joined by as much garbage again.
// Under heavy traffic it allows more garbage, about a second's worth, since on one core each cycle stalls every stream.
func paceCollector(ctx context.Context) {
	const (
		leastGarbage, mostGarbage = 24 << 20, 96 << 20
		least, ticksPerSecond     = 10, 4
		// leastLive stands in for a heap that has not been measured yet, or is tiny.
		leastLive = 6 << 20
	)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	ticks := time.Tick(time.Second / ticksPerSecond)
	for current, before := 0, uint64(0); ctx.Err() == nil; <-ticks {
		metrics.Read(samples)
		live, allocated := max(samples[0].Value.Uint64(), leastLive), samples[1].Value.Uint64()
		// A change stops the world, so the steps are coarse.
		garbage := min(max((allocated-before)*ticksPerSecond/leastGarbage*leastGarbage, leastGarbage), mostGarbage)
		if percent := max(int(100*garbage/live)/least*least, least); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
		before = allocated
	}
}
