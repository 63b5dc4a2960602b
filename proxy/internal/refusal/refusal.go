// Package refusal words turnguard's own errors as the provider would, so that SDKs can read them.
package refusal

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/turnguard/turnguard/proxy/internal/loop"
)

// Form returns the headers and the body of an error for a request to path.
// message must quote nothing of the request.
func Form(path string, status int, message string) (http.Header, []byte) {
	header, body := loop.Error(path, status, "turnguard: "+message)
	header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	if status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	return header, body
}

// Response is the error as a transport returns it.
func Response(path string, status int, message string) *http.Response {
	header, body := Form(path, status, message)
	return &http.Response{
		StatusCode: status, Header: header,
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}
}
