package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/queue"
)

const (
	queued = 1024
	// The pause doubles after each attempt, so a message is tried for about four minutes.
	attempts     = 10
	firstPause   = 500 * time.Millisecond
	longestPause = 2 * time.Minute
)

// client follows no redirect, which would take the events to an address that nobody configured.
var client = &http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// receiver delivers one address's messages, in order.
type receiver struct {
	config.Receiver
	log     *slog.Logger
	dropped *atomic.Uint64
	queue   *queue.Queue[[]byte]
	abandon context.CancelFunc
}

func newReceiver(settings config.Receiver, log *slog.Logger, dropped *atomic.Uint64) *receiver {
	ctx, cancel := context.WithCancel(context.Background())
	// The rest of the URL may be a secret, as Slack's is.
	r := &receiver{Receiver: settings, log: log.With("host", settings.URL.Host), dropped: dropped, abandon: cancel}
	r.queue = queue.New(queued, 1, func(bodies [][]byte) int {
		if err := r.deliver(ctx, bodies[0]); err != nil {
			dropped.Add(1)
			if ctx.Err() == nil {
				r.log.Warn("a notification was not delivered", "error", err)
			}
		}
		return 0
	})
	return r
}

func (r *receiver) put(e audit.Event) {
	if !r.queue.Put(encode(r.Format, e)) {
		r.dropped.Add(1)
	}
}

func (r *receiver) close(ctx context.Context) error {
	defer r.abandon()
	if err := r.queue.Close(ctx); err != nil {
		return fmt.Errorf("notifying %s: %w", r.URL.Host, err)
	}
	return nil
}

// deliver keeps the message's id from one attempt to the next, so that the receiver can tell a repeat.
func (r *receiver) deliver(ctx context.Context, body []byte) error {
	id := "msg_" + rand.Text()
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 2*pause {
		err := r.post(ctx, id, body)
		refused, _ := errors.AsType[refusal](err)
		if err == nil || attempt == attempts || refused.isFinal() {
			return err
		}
		select {
		case <-time.After(min(cmp.Or(refused.retryAfter, pause), longestPause)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *receiver) post(ctx context.Context, id string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL.String(), bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"turnguard"}, "Webhook-Id": {id}, "Webhook-Timestamp": {now},
	}
	if keys := r.Keys(); len(keys) > 0 {
		req.Header.Set("Webhook-Signature", sign(keys, id, now, body))
	}
	resp, err := client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // so that the connection can be used again
	if resp.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
	return refusal{resp.StatusCode, time.Duration(seconds) * time.Second}
}

func sign(keys [][]byte, id, timestamp string, body []byte) string {
	var signatures []string
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return strings.Join(signatures, " ")
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// refusal is a receiver's answer other than a 2xx.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r refusal) Error() string { return fmt.Sprintf("the receiver answered %d", r.status) }

// isFinal reports whether the same message would be refused again.
func (r refusal) isFinal() bool {
	passing := r.status == http.StatusRequestTimeout || r.status == http.StatusTooManyRequests
	return r.status >= 300 && r.status < 500 && !passing
}
