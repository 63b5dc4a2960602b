//go:build linux

package runtimes

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
)

// tap relays requests, and keeps the bodies of each POST.
//
// A runtime may hang up at a stream's last event, or exit while a request for a title is under way. The tap reads
// every reply to its end all the same, so what it keeps does not depend on who was quicker.
type tap struct {
	url string

	mu     sync.Mutex
	target *url.URL
	posts  []*post
}

// exchange is the target and the two bodies of one POST.
type exchange struct{ target, request, reply string }

// post is an exchange that is whole once done is closed.
type post struct {
	exchange
	done chan struct{}
}

func newTap(t *testing.T) *tap {
	tp := &tap{}
	server := httptest.NewServer(tp)
	t.Cleanup(server.Close)
	tp.url = server.URL
	return tp
}

// aim sends later requests to target, and forgets the earlier ones.
func (tp *tap) aim(target string) {
	tp.mu.Lock()
	defer tp.mu.Unlock()
	tp.target, _ = url.Parse(target)
	tp.posts = nil
}

func (tp *tap) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	request, err := io.ReadAll(req.Body)
	if err != nil {
		return
	}
	req.Body = io.NopCloser(bytes.NewReader(request))
	p := &post{exchange{target: req.RequestURI, request: string(request)}, make(chan struct{})}
	defer close(p.done)

	tp.mu.Lock()
	target := tp.target
	if req.Method == http.MethodPost {
		tp.posts = append(tp.posts, p)
	}
	tp.mu.Unlock()
	if target == nil {
		http.NotFound(w, req)
		return
	}

	// ReverseProxy watches the client's connection unless the context can end by itself.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(req.Context()), patience)
	defer cancel()
	relay := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:     &http.Transport{DisableCompression: true, DisableKeepAlives: true},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
	}
	reply := &recorder{ResponseWriter: w}
	defer func() { p.reply = reply.body.String() }()
	relay.ServeHTTP(reply, req.WithContext(ctx))
}

// exchanges waits for the POSTs that are under way, and lists all.
func (tp *tap) exchanges() (all []exchange) {
	tp.mu.Lock()
	posts := slices.Clone(tp.posts)
	tp.mu.Unlock()
	for _, p := range posts {
		<-p.done
		all = append(all, p.exchange)
	}
	return all
}

// recorder keeps a reply's body, whether or not the client still listens.
type recorder struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (r *recorder) Write(p []byte) (int, error) {
	_, _ = r.ResponseWriter.Write(p)
	return r.body.Write(p)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
