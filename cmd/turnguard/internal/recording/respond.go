package recording

import (
	"bytes"
	"io"
	"net/http"
)

// FirstReply is upstream's reply to the call that the runtime asked for. It is nil if none was recorded.
func (e *Exchange) FirstReply() *Reply {
	if len(e.Calls) == 0 {
		return e.Response
	}
	return &e.Calls[0].Reply
}

// Response gives the reply again, as a transport would. It fails where the recorded call did.
func (r *Reply) Response() (*http.Response, error) {
	if r == nil || r.Status == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	var body io.Reader = bytes.NewReader(r.Body)
	length := int64(len(r.Body))
	if r.Cut {
		body, length = io.MultiReader(body, brokenReader{}), -1
	}
	return &http.Response{
		StatusCode: r.Status, Header: r.Header.HTTP(), ContentLength: length, Body: io.NopCloser(body),
	}, nil
}

type brokenReader struct{}

func (brokenReader) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
