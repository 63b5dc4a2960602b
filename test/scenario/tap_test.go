package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
)

// traffic is one HTTP exchange.
type traffic struct {
	request string
	status  int
	header  http.Header
	body    string
}

// capture is traffic that is still arriving.
type capture struct {
	mu sync.Mutex
	traffic
}

func (c *capture) update(change func(*traffic)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.traffic)
}

func (c *capture) Write(p []byte) (int, error) {
	c.update(func(t *traffic) { t.body += string(p) })
	return len(p), nil
}

func (c *capture) last() (now traffic) {
	c.update(func(t *traffic) { now = *t })
	if strings.Contains(now.header.Get("Content-Type"), "amazon.eventstream") {
		now.body += chunks(now.body) // so that a case can look for words in it
	}
	return now
}

// tap sits under an SDK. It adds what a case wants sent, and keeps the bytes of the latest exchange.
type tap struct {
	capture
	header http.Header
	// sentHeader is all of the latest request's headers.
	sentHeader http.Header
	edits      []func(body string) string
	// restless is set when edits change old turns' bytes, but not their meaning.
	restless bool
	// prepare, if set, has the last word on each request.
	prepare func(*http.Request)
	zstd    bool
	// array asks Gemini for a JSON array, and hands its elements to the SDK as events.
	array bool
	// codeAssist puts Gemini's requests in that envelope, and takes the replies out of theirs.
	codeAssist bool
}

func (t *tap) client() *http.Client { return &http.Client{Transport: t} }

func (t *tap) RoundTrip(req *http.Request) (*http.Response, error) {
	req, err := t.outgoing(req)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	t.update(func(x *traffic) { x.status, x.header = resp.StatusCode, resp.Header.Clone() })
	body := &drained{Reader: io.TeeReader(resp.Body, t), closer: resp.Body}
	resp.Body = body
	convert := arrayToEvents
	if t.codeAssist {
		convert = outOfCodeAssist
	}
	if (t.array || t.codeAssist) && resp.StatusCode == http.StatusOK {
		r, w := io.Pipe()
		go func() {
			err := convert(w, body)
			body.Close()
			w.CloseWithError(err)
		}()
		resp.Body = &drained{Reader: r, closer: r}
	}
	return resp, nil
}

func (t *tap) outgoing(original *http.Request) (*http.Request, error) {
	defer original.Body.Close()
	b, err := io.ReadAll(original.Body)
	if err != nil {
		return nil, err
	}
	body := string(b)
	for _, edit := range t.edits {
		body = edit(body)
	}
	req := original.Clone(original.Context())
	if t.codeAssist {
		body = intoCodeAssist(req, body)
	}
	t.update(func(x *traffic) { *x = traffic{request: body} })
	req.URL.Scheme = "http"
	maps.Copy(req.Header, t.header)
	if t.zstd {
		req.Header.Set("Content-Encoding", "zstd")
		body = string(zstd.EncodeTo(nil, []byte(body)))
	}
	if t.array {
		req.URL.RawQuery = ""
	}
	req.Body, req.GetBody, req.ContentLength = io.NopCloser(strings.NewReader(body)), nil, int64(len(body))
	if t.prepare != nil {
		t.prepare(req)
	}
	t.sentHeader = req.Header
	return req, nil
}

func arrayToEvents(w io.Writer, array io.Reader) error {
	decoder := json.NewDecoder(array)
	if open, err := decoder.Token(); err != nil || open != json.Delim('[') {
		return malformed("the stream starts with %v (%v)", open, err)
	}
	for decoder.More() {
		var element json.RawMessage
		if err := decoder.Decode(&element); err != nil {
			return err
		}
		fmt.Fprintf(w, "data: %s\n\n", gjson.GetBytes(element, "@ugly").Raw)
	}
	_, err := decoder.Token()
	return err
}

// drained is a body that is read to its end even if the SDK stops early.
type drained struct {
	io.Reader
	closer io.Closer
}

func (d *drained) Close() error {
	_, _ = io.Copy(io.Discard, d.Reader)
	return d.closer.Close()
}

// recorder keeps the bytes of every response of a provider.
type recorder struct {
	next      http.Handler
	mu        sync.Mutex
	responses []*capture
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	c := &capture{traffic: traffic{status: http.StatusOK}}
	r.mu.Lock()
	r.responses = append(r.responses, c)
	r.mu.Unlock()
	r.next.ServeHTTP(&recording{w, c}, req)
}

func (r *recorder) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.responses)
}

func (r *recorder) at(i int) traffic {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i >= len(r.responses) {
		return traffic{}
	}
	return r.responses[i].last()
}

type recording struct {
	http.ResponseWriter
	capture *capture
}

func (r *recording) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recording) WriteHeader(status int) {
	r.capture.update(func(t *traffic) { t.status = status })
	r.ResponseWriter.WriteHeader(status)
}

func (r *recording) Write(p []byte) (int, error) {
	r.capture.update(func(t *traffic) { t.header, t.body = r.Header().Clone(), t.body+string(p) })
	return r.ResponseWriter.Write(p)
}
