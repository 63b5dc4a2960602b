// Package recording writes exchanges as versioned JSON lines, and reads them
// back, along with the other forms in which traffic is commonly kept.
package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/turnguard/turnguard/internal/trip"
	"github.com/turnguard/turnguard/proxy"
)

// Version is the format that this package writes, and the newest that it reads.
const Version = 1

// Exchange is one line of a recording: a runtime's request, the upstream calls
// made for it, and the response that the runtime got.
type Exchange struct {
	Version      int       `json:"version"`
	Time         time.Time `json:"time,omitzero"`
	RequestID    string    `json:"request_id,omitempty"`
	Conversation string    `json:"conversation,omitempty"`
	// Tenant and Position are what a policy may be selected by, as in proxy.Caller. Older lines lack them.
	Tenant   string  `json:"tenant,omitempty"`
	Position float64 `json:"position,omitempty"`
	// Route is the prefix that was stripped from Request.Path.
	Route   string   `json:"route,omitempty"`
	Policy  string   `json:"policy,omitempty"`
	Actions []string `json:"actions,omitempty"`
	Request Request  `json:"request"`
	// Calls are in the order in which they began. There are none if the proxy answered by itself.
	Calls []Call `json:"calls"`
	// Response is nil if the runtime got the first call's reply as it came.
	Response *Reply `json:"response,omitempty"`

	// Source is the file and line that the exchange was read from.
	Source string `json:"-"`
}

// Request is a runtime's POST.
type Request struct {
	// Path includes the query.
	Path   string `json:"path"`
	Header Header `json:"header,omitempty"`
	Body   Body   `json:"body"`
}

// Call is one upstream request and its reply.
type Call struct {
	Purpose trip.Purpose `json:"purpose"`
	// Body is nil if the runtime's body went as it came.
	Body  Body  `json:"body,omitempty"`
	Reply Reply `json:"reply"`
}

// Reply is a response, decompressed. Its times count from the start of its request.
type Reply struct {
	// Status is 0 if no headers came.
	Status int    `json:"status"`
	Header Header `json:"header,omitempty"`
	// Wait is when the headers came.
	Wait   Micros  `json:"wait_us,omitempty"`
	Chunks []Chunk `json:"chunks,omitempty"`
	Body   Body    `json:"body"`
	// Cut is set if the connection failed, or was given up, before the body ended.
	Cut bool `json:"cut,omitempty"`
}

// Chunk says when the next Size bytes of a body came.
type Chunk struct {
	At   Micros `json:"at_us"`
	Size int    `json:"size"`
}

// Header maps lower-case names to values.
type Header map[string]string

// Micros is a duration in microseconds.
type Micros int64

// Duration converts m.
func (m Micros) Duration() time.Duration { return time.Duration(m) * time.Microsecond }

// Body is written as a string if it is UTF-8, and otherwise as {"base64": "..."}.
type Body []byte

type binaryBody struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON implements json.Marshaler.
func (b Body) MarshalJSON() ([]byte, error) {
	if !utf8.Valid(b) {
		return json.Marshal(binaryBody{b})
	}
	var out bytes.Buffer
	err := encode(&out, string(b))
	return out.Bytes(), err
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Body) UnmarshalJSON(data []byte) error {
	var text string
	var binary binaryBody
	switch {
	case string(data) == "null":
	case json.Unmarshal(data, &text) == nil:
		*b = Body(text)
	case json.Unmarshal(data, &binary) == nil && binary.Base64 != nil:
		*b = binary.Base64
	default:
		return errors.New(`a body must be a string or {"base64": "..."}`)
	}
	return nil
}

// Events cuts b after each blank line, where a stream's events end.
func (b Body) Events() [][]byte {
	separator := []byte("\r\n\r\n")
	if !bytes.Contains(b, separator) {
		separator = []byte("\n\n")
	}
	return slices.DeleteFunc(bytes.SplitAfter(b, separator), func(event []byte) bool { return len(event) == 0 })
}

// Write writes e as one line.
func (e *Exchange) Write(w io.Writer) error { return encode(w, e) }

func encode(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// Received returns what the runtime got.
func (e *Exchange) Received() *Reply {
	if e.Response != nil {
		return e.Response
	}
	return &e.Calls[0].Reply
}

// Sent returns the body that went upstream in call.
func (e *Exchange) Sent(call *Call) []byte {
	if call.Body != nil {
		return call.Body
	}
	return e.Request.Body
}

// replies lists every reply that e holds.
func (e *Exchange) replies() []*Reply {
	var all []*Reply
	for i := range e.Calls {
		all = append(all, &e.Calls[i].Reply)
	}
	if e.Response != nil {
		all = append(all, e.Response)
	}
	return all
}

// validate refuses what could not be replayed.
func (e *Exchange) validate() error {
	if _, err := url.ParseRequestURI(e.Request.Path); err != nil || e.Request.Path[0] != '/' {
		return fmt.Errorf("the request's path is %q, and must be like /v1/messages", e.Request.Path)
	}
	if len(e.replies()) == 0 {
		return errors.New("the exchange has neither calls nor a response")
	}
	for _, reply := range e.replies() {
		if failed := reply.Status == 0 && reply.Cut; !failed && (reply.Status < 200 || reply.Status > 999) {
			return fmt.Errorf("%d is not the status of a reply", reply.Status)
		}
		left := len(reply.Body)
		for _, chunk := range reply.Chunks {
			if chunk.Size < 0 || chunk.Size > left {
				return fmt.Errorf("a reply's chunks add up to more than its %d bytes; "+
					"if you edited its body, remove \"chunks\"",
					len(reply.Body))
			}
			left -= chunk.Size
		}
	}
	return nil
}

// HTTP returns h with its names in the form that net/http uses.
func (h Header) HTTP() http.Header {
	header := http.Header{}
	for name, value := range h {
		header.Set(name, value)
	}
	return header
}

// Caller returns what the policy for e is selected by. Where no position was
// recorded, one is made from the conversation, so that a share is still about the right size.
func (e *Exchange) Caller(model string) proxy.Caller {
	position := cmp.Or(e.Position, spread(cmp.Or(e.Conversation, e.Source)))
	return proxy.Caller{
		Header: e.Request.Header.HTTP(), Model: model,
		Tenant: func() string { return e.Tenant }, Position: func() float64 { return position },
	}
}

// spread maps ids evenly onto the numbers from 0 to 1, alike in every process.
func spread(id string) float64 { return float64(xxh3.HashString(id)) / math.MaxUint64 }
