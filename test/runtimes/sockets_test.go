//go:build linux

package runtimes

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

// withSockets lets a provider take Responses over a WebSocket too, as OpenAI does.
func withSockets(provider http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Upgrade") == "" {
			provider.ServeHTTP(w, req)
			return
		}
		socket, err := websocket.Accept(w, req, nil)
		if err != nil {
			return
		}
		defer func() { _ = socket.CloseNow() }()
		socket.SetReadLimit(-1)
		for err == nil {
			err = answerOnSocket(req.Context(), socket, provider)
		}
	})
}

// answerOnSocket answers one message. The script needs no history, so the provider gets a stand-in for the request.
func answerOnSocket(ctx context.Context, socket *websocket.Conn, provider http.Handler) error {
	const (
		standIn = `{"model":"m","stream":true,"input":"Go on.","tools":[{"type":"custom","name":"exec"}]}`
		warmed  = `{"type":"response.completed","response":{"id":"resp_warm"}}`
	)
	_, message, err := socket.Read(ctx)
	if err != nil {
		return err
	}
	if gjson.GetBytes(message, "generate").Type == gjson.False {
		return socket.Write(ctx, websocket.MessageText, []byte(warmed))
	}
	reply := httptest.NewRecorder()
	provider.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/v1/responses", strings.NewReader(standIn)))
	for line := range strings.Lines(reply.Body.String()) {
		if event, ok := strings.CutPrefix(line, "data: "); ok && err == nil {
			err = socket.Write(ctx, websocket.MessageText, []byte(event))
		}
	}
	return err
}
