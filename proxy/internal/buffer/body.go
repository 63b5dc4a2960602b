package buffer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"time"

	"github.com/turnguard/turnguard/internal/coding"
)

const (
	// small is the first size of a buffer for a body of unknown length.
	small = 8 << 10
	// A declared length is believed only this many times further than the
	// bytes that have come, and only up to trustedLength.
	trustFactor, trustedLength = 32, 2 << 20
	// A body waits this long in all for others to leave room, and looks this often.
	patience, retryEvery = 2 * time.Second, 5 * time.Millisecond
)

// ErrFull is the error for a body that other requests left no room for.
var ErrFull = errors.New("other requests have used up the memory for bodies (limits.buffered)")

// decoders bounds how many bodies are decompressed at once. The work needs no
// more than the cores, and each decoder has a window that no budget counts.
var decoders = make(chan struct{}, runtime.GOMAXPROCS(0))

// Body is a request body in memory. Its bytes never change, so what is read from them may outlive it.
type Body struct {
	budget Budget
	limit  int
	// raw is what the client sent. decoded is set if that was compressed.
	raw, decoded []byte
	charged      int
	giveUp       time.Time
}

// NewBody returns an empty body that may grow to limit bytes. The caller must release it.
func NewBody(budget Budget, limit int) *Body { return &Body{budget: budget, limit: limit} }

// Fill reads r to its end. declared is r's length, or negative if that is unknown.
func (b *Body) Fill(ctx context.Context, r io.Reader, declared int) (err error) {
	if declared > b.limit {
		return coding.ErrTooLarge
	}
	b.raw, err = b.readAll(ctx, r, declared)
	return err
}

// Decode decompresses the body, which has the given Content-Encoding.
func (b *Body) Decode(ctx context.Context, encoding string) error {
	if coding.Identity(encoding) {
		return nil
	}
	// The wait for a decoder counts, or bodies that find no room would wait one after another.
	b.giveUp = time.Now().Add(patience)
	decoders <- struct{}{}
	defer func() { <-decoders }()
	r, err := coding.NewReader(encoding, bytes.NewReader(b.raw))
	if err != nil {
		return err
	}
	b.decoded, err = b.readAll(ctx, r, -1)
	return err
}

// Raw is the body as the client sent it.
func (b *Body) Raw() []byte { return b.raw }

// Plain is the body, decompressed.
func (b *Body) Plain() []byte {
	if b.decoded != nil {
		return b.decoded
	}
	return b.raw
}

// Release repays the budget.
func (b *Body) Release() {
	b.budget.Reserve(-b.charged)
	b.charged = 0
}

func (b *Body) readAll(ctx context.Context, r io.Reader, declared int) ([]byte, error) {
	var buf []byte
	for len(buf) != declared {
		if len(buf) == cap(buf) {
			size := nextSize(len(buf), declared, b.limit)
			if err := b.claim(ctx, size); err != nil {
				return buf, err
			}
			larger := append(make([]byte, 0, size), buf...)
			b.budget.Reserve(-cap(buf))
			b.charged -= cap(buf)
			buf = larger
		}
		n, err := r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		switch {
		case len(buf) > b.limit:
			return buf, coding.ErrTooLarge
		case err == io.EOF:
			return buf, nil
		case err != nil:
			return buf, err
		}
	}
	return buf, nil
}

// claim waits briefly for n bytes. A body that is alone in the budget always
// gets them, since no retry would find more room; its own limit bounds it.
func (b *Body) claim(ctx context.Context, n int) error {
	for !b.budget.reserve(n, max(b.budget.limit, int64(b.charged+n))) {
		if b.giveUp.IsZero() {
			b.giveUp = time.Now().Add(patience)
		}
		if time.Now().After(b.giveUp) {
			return ErrFull
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(retryEvery):
		}
	}
	b.charged += n
	return nil
}

// nextSize grows a buffer with the bytes that have come, so that a declared
// length alone pins no memory.
func nextSize(have, declared, limit int) int {
	if declared < 0 {
		size := max(small, 2*have)
		if size >= limit {
			return limit + 1 // the extra byte shows that a body is over the limit
		}
		return size
	}
	trusted := max(min(max(2*small, trustFactor*have), trustedLength), 2*have)
	if declared > trusted && declared <= trustedLength {
		// It will be copied, so it need hold only what earns the whole length.
		return min(trusted, max(2*small, declared/trustFactor+1))
	}
	return min(declared, trusted)
}
