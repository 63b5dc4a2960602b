package audit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
)

const (
	queueSize = 4096
	batchSize = 64 << 10
)

// Log writes events as JSON Lines. A slow or broken destination costs events,
// which are counted, and never time.
type Log struct {
	queue   chan *Event
	next    atomic.Pointer[os.File] // set by Reopen, taken by the writer
	dropped atomic.Uint64
	stop    func()
	done    chan struct{}

	// The writer's own.
	out     *os.File
	failing bool
	torn    bool // a failed write left half a line
}

// Open appends to the file at path, or to standard output if path is "".
func Open(path string) (*Log, error) {
	out, err := open(path)
	if err != nil {
		return nil, err
	}
	stopped := make(chan struct{})
	l := &Log{
		queue: make(chan *Event, queueSize),
		stop:  sync.OnceFunc(func() { close(stopped) }),
		done:  make(chan struct{}),
		out:   out,
	}
	go l.run(stopped)
	return l, nil
}

// Write queues e. It is a Sink.
func (l *Log) Write(e Event) {
	select {
	case l.queue <- &e:
	default:
		l.dropped.Add(1)
	}
}

// Reopen moves the log to path, which may be the old path after a rotation.
// After an error the log stays where it was.
func (l *Log) Reopen(path string) error {
	out, err := open(path)
	if err != nil {
		return err
	}
	release(l.next.Swap(out))
	return nil
}

// Dropped is the number of events lost to a full queue or a failed write.
func (l *Log) Dropped() uint64 { return l.dropped.Load() }

// Close writes what is queued, waiting no longer than ctx allows.
func (l *Log) Close(ctx context.Context) error {
	l.stop()
	select {
	case <-l.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("audit log: %d events still queued: %w", len(l.queue), ctx.Err())
	}
}

func (l *Log) run(stopped <-chan struct{}) {
	defer close(l.done)
	for {
		select {
		case e := <-l.queue:
			l.writeBatch(e)
		case <-stopped:
			for len(l.queue) > 0 {
				l.writeBatch(<-l.queue)
			}
			release(l.next.Swap(nil))
			release(l.out)
			return
		}
	}
}

// writeBatch writes e and the events queued behind it. Each write holds whole
// lines, so replicas can share a file.
func (l *Log) writeBatch(e *Event) {
	var batch bytes.Buffer
	encoder := json.NewEncoder(&batch)
	encoder.SetEscapeHTML(false)
	for {
		if encoder.Encode(e) != nil {
			l.dropped.Add(1)
		}
		if len(l.queue) == 0 || batch.Len() >= batchSize {
			break
		}
		e = <-l.queue
	}
	if next := l.next.Swap(nil); next != nil {
		release(l.out)
		l.out = next
	}
	l.write(batch.Bytes())
}

func (l *Log) write(lines []byte) {
	if l.torn {
		_, err := l.out.WriteString("\n")
		l.torn = err != nil
	}
	n, err := l.out.Write(lines)
	if err != nil {
		l.torn = l.torn || n > 0
		l.dropped.Add(uint64(bytes.Count(lines[n:], []byte{'\n'})))
		if !l.failing {
			slog.Error("audit events are being dropped", "error", err)
		}
	}
	l.failing = err != nil
}

func open(path string) (*os.File, error) {
	if path == "" {
		// Otherwise a log collector that exits would take the proxy with it.
		signal.Ignore(syscall.SIGPIPE)
		return os.Stdout, nil
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("audit log: %w", err)
	}
	return out, nil
}

func release(f *os.File) {
	if f != nil && f != os.Stdout {
		_ = f.Close()
	}
}
