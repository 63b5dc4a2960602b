package exchange

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Handles reports whether a POST to path is for Do.
func Handles(path string) bool { return strings.HasSuffix(path, "/chat/completions") }

// ErrorBody is one of turnguard's own errors, in the shape of path's dialect.
func ErrorBody(_ string, _ int, message string) []byte {
	return []byte(rawjson.Object("error", rawjson.Object("message", rawjson.Quote(message))))
}

// Do serves one request.
func (e *Engine) Do(ctx context.Context, r *Request) *Response {
	finish := func() Summary { return Summary{} }
	resp, err := r.Send(ctx, Call{Purpose: Forward, Path: r.Path, Query: r.Query})
	if err != nil {
		return &Response{Status: http.StatusBadGateway, Header: http.Header{}, Body: ErrorBody(r.Path, 502, err.Error()), Finish: finish}
	}
	return &Response{Status: resp.StatusCode, Header: resp.Header, Finish: finish, Stream: func(w io.Writer) error {
		defer resp.Body.Close()
		_, err := io.Copy(w, resp.Body)
		return err
	}}
}
