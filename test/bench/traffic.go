//go:build linux

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

// traffic is a request and how the upstream answers it.
type traffic struct {
	path, body string
	// reply is a whole body, or a stream's chunks, of which the one at firstText has the first text.
	reply       []string
	firstText   int
	contentType string
	// secure sends it to the upstream that speaks TLS and HTTP/2.
	secure bool
	// resent leaves the stamps alone, so that every request is the same conversation.
	resent bool
	// blocked, if set, is text for which the upstream blocks a request. Requests may then be edited on the way.
	blocked []byte
	// hold, if set, stops a stream half way until it is closed.
	hold chan struct{}
	// flushed, if set, is told of each chunk as it leaves the upstream, with its request's checksum.
	flushed func(sum string)
}

const chunkGap = time.Millisecond

func plainTraffic(d dialect, h history) *traffic {
	return &traffic{path: d.path, body: d.request(h, false), reply: []string{d.reply(h.reply)}, contentType: "application/json"}
}

// streamTraffic streams the answer in n pieces.
func streamTraffic(d dialect, h history, n int) *traffic {
	pieces, answer := make([]string, n), h.reply.say
	for i := range pieces {
		pieces[i] = answer[i*len(answer)/n : (i+1)*len(answer)/n]
	}
	reply := d.events(pieces)
	return &traffic{
		path: d.streamPath, body: d.request(h, true), reply: reply, firstText: len(reply) - n - 1,
		contentType: cmp.Or(d.streamType, "text/event-stream"),
	}
}

// agentTurn is what agents really send and get.
func agentTurn(source string, d dialect, reply step) *traffic {
	t := streamTraffic(d, sized(source, d, 256<<10).endingIn(reply), 200)
	t.secure = true
	return t
}

func checksum(body []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(body)) }

var serial atomic.Int64

// client is one connection. It writes its request whole, and so costs little beside a proxy.
type client struct {
	net.Conn
	reader    *bufio.Reader
	request   []byte
	body, sum []byte
	stamps    []int
	want      string
	got       bytes.Buffer
}

func dial(addr string, t *traffic) (*client, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	return newClient(conn, t), nil
}

func newClient(conn net.Conn, t *traffic) *client {
	const sumEnd = "\r\n\r\n"
	sum := checksum(nil)
	head := fmt.Sprintf("POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer sk-bench-0123456789\r\nUser-Agent: bench\r\nAccept: application/json\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\nX-Sum: %s", t.path, conn.RemoteAddr(), len(t.body), sum)
	c := &client{Conn: conn, reader: bufio.NewReader(conn), request: []byte(head + sumEnd + t.body), want: strings.Join(t.reply, "")}
	c.sum, c.body = c.request[len(head)-len(sum):len(head)], c.request[len(head+sumEnd):]
	for at := 0; !t.resent; at += len(stamp) {
		next := strings.Index(t.body[at:], stamp)
		if next < 0 {
			break
		}
		at += next
		c.stamps = append(c.stamps, at)
	}
	return c
}

// renew makes the request that of a new conversation.
func (c *client) renew() {
	number := fmt.Sprintf("%0*d", len(stamp), serial.Add(1))
	for _, at := range c.stamps {
		copy(c.body[at:], number)
	}
	copy(c.sum, checksum(c.body))
}

// send makes the request, and returns once its reply has begun.
func (c *client) send() (*http.Response, error) {
	if err := c.SetDeadline(time.Now().Add(5 * time.Minute)); err != nil {
		return nil, err
	}
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	return http.ReadResponse(c.reader, nil)
}

// check reads the reply, which must be the upstream's own.
func (c *client) check(resp *http.Response) error {
	defer resp.Body.Close()
	c.got.Reset()
	if _, err := io.Copy(&c.got, resp.Body); err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK || string(c.got.Bytes()) != c.want { //nolint:staticcheck // String would copy
		return fmt.Errorf("wrong reply: status %d, action %q, body %.2000s", resp.StatusCode, resp.Header.Get("X-Turnguard-Action"), c.got.Bytes())
	}
	return nil
}

func (c *client) exchange() error {
	c.renew()
	resp, err := c.send() //nolint:bodyclose // check closes it
	if err != nil {
		return err
	}
	return c.check(resp)
}

// cost is what one spell of load took.
type cost struct {
	requests     int64
	cpu, elapsed time.Duration
}

func (c cost) cpuEach() time.Duration { return c.cpu / time.Duration(c.requests) }

// load keeps p busy over several connections for about duration. Connecting,
// and each connection's first request, are not counted.
func (b *bench) load(ctx context.Context, p *process, t *traffic, connections int, duration time.Duration) (cost, error) {
	b.upstream.traffic.Store(t)
	var clients []*client
	for range connections {
		c, err := dial(p.addr, t)
		if err != nil {
			return cost{}, err
		}
		defer c.Close()
		clients = append(clients, c)
	}
	if _, err := drive(ctx, clients, 0); err != nil {
		return cost{}, fmt.Errorf("%s: %w", p.name, err)
	}
	before, err := p.cpu()
	if err != nil {
		return cost{}, err
	}
	start := time.Now()
	requests, err := drive(ctx, clients, duration)
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w", p.name, err)
	}
	after, err := p.cpu()
	return cost{requests, after - before, time.Since(start)}, err
}

// drive makes at least one request on each connection, and more until duration has passed.
func drive(ctx context.Context, clients []*client, duration time.Duration) (int64, error) {
	var requests atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(duration)
	for _, c := range clients {
		group.Go(func() error {
			for {
				if err := c.exchange(); err != nil {
					return err
				}
				if requests.Add(1); ctx.Err() != nil || time.Now().After(end) {
					return ctx.Err()
				}
			}
		})
	}
	err := group.Wait()
	return requests.Load(), err
}
