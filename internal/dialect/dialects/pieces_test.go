package dialects

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/dialect/chat"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/sse"
)

func TestPiecesWithIDsOfTheirOwnAreOneCall(t *testing.T) {
	s := chat.Dialect{}.NewStream()
	for _, piece := range []string{
		`"id":"a","function":{"name":"read","arguments":""}`,
		`"id":"b","function":{"arguments":"{\"path\":"}`, `"id":"c","function":{"arguments":"1}"}`,
	} {
		data := `{"choices":[{"delta":{"tool_calls":[{"index":0,` + piece + `}]}}]}`
		s.Add(sse.Event{Data: data}, rawjson.Lenient(data))
	}
	s.Add(sse.Event{Data: "[DONE]"}, rawjson.Value{})
	calls := chat.Dialect{}.Reply(rawjson.Lenient(s.Body())).Calls
	require.Len(t, calls, 1)
	assert.JSONEq(t, `{"path":1}`, calls[0].Arguments.String())
	assert.True(t, s.Doubtful(), "a client that goes by ids reads other calls")
}
