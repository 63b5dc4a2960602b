package recording

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/turnguard/turnguard/internal/testenv"
	"github.com/turnguard/turnguard/internal/trip"
)

func readString(t *testing.T, text string) (exchanges []*Exchange, warnings []string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	exchanges, err = ReadFile(path, func(w string) { warnings = append(warnings, w) })
	return exchanges, warnings, err
}

// Files written in version 1 must stay readable, so testdata/v1.jsonl never changes.
func TestVersion1(t *testing.T) {
	want := &Exchange{
		Version: 1, Time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), RequestID: "r1", Conversation: "c1",
		Route: "/openai", Policy: "agents", Actions: []string{"recovered"}, Source: "testdata/v1.jsonl:1",
		Request: Request{Path: "/v1/chat/completions?api-version=1", Header: Header{"content-type": jsonType}, Body: Body(`{"a":"<é>"}`)},
		Calls: []Call{
			{Purpose: trip.Forward, Reply: Reply{Status: 400, Wait: 10, Body: Body{0xff, 0}}},
			{Purpose: trip.Retry, Body: Body("{}"), Reply: Reply{
				Status: 200, Header: Header{"content-type": "text/event-stream"}, Wait: 20,
				Chunks: []Chunk{{30, 2}, {40, 1}}, Body: Body("abc"), Cut: true,
			}},
		},
		Response: &Reply{Status: 200, Body: Body("abc")},
	}
	got, err := ReadFile("testdata/v1.jsonl", nil)
	require.NoError(t, err)
	assert.Equal(t, []*Exchange{want}, got)

	golden, err := os.ReadFile("testdata/v1.jsonl")
	require.NoError(t, err)
	var line bytes.Buffer
	require.NoError(t, want.Write(&line))
	assert.Equal(t, string(golden), line.String())
}

const plainLine = `{"path":"/v1/messages?beta=true&key=k","request":"{\"é\":1}","status":200,"response":{"b":2}}`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := plainLine + "\n" + plainLine + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	var zipped bytes.Buffer
	for range 2 { // as `cat a.gz b.gz` makes it
		w := gzip.NewWriter(&zipped)
		_, err := w.Write([]byte(plainLine + "\n"))
		require.NoError(t, err)
		require.NoError(t, w.Close())
	}
	for name, text := range map[string]string{
		"clean": clean, "gzip": zipped.String(), "UTF-16": utf16,
		"BOM, CRLF, blank lines": "\ufeff" + plainLine + "\r\n\r\n" + plainLine,
		"an array":               "[\n" + plainLine + ",\n" + plainLine + "\n]",
	} {
		got, warnings, err := readString(t, text)
		require.NoError(t, err, name)
		require.Len(t, got, 2, name)
		assert.Empty(t, warnings, name)
		assert.Equal(t, "/v1/messages?beta=true", got[1].Request.Path, name)
		assert.Equal(t, `{"é":1}`, string(got[1].Request.Body), name)
		assert.Equal(t, `{"b":2}`, string(got[1].Received().Body), name)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	const v1 = `{"version":1,"request":{"path":"/x","body":""},"calls":[{"reply":`
	for bad, want := range map[string]string{
		`{"path":"/x","request":`:               "in:3: not valid JSON",
		`hello`:                                 "in:3: not valid JSON",
		`{"a":1}`:                               "in:3: expected a recording",
		`{"version":2}`:                         "in:3: the recording's version is 2",
		`{"request":"{}","path":"/x"}`:          `in:3: the exchange has no "status"`,
		`{"messages":[{"role":"user"}]}`:        "in:3: the conversation has no assistant message",
		`{"version":1,"request":{"body":7}}`:    "in:3: a body must be a string",
		`{"version":1,"request":{"path":"/x"}}`: "in:3: the exchange has neither",
		v1 + `{"status":42}}]}`:                 "in:3: 42 is not the status",
		v1 + `{"status":200,"body":"a","chunks":[{"size":2}]}}]}`: "in:3: a reply's chunks add up to more",
	} {
		_, _, err := readString(t, plainLine+"\n\n"+bad+"\n"+plainLine+"\n")
		assert.ErrorContains(t, err, want)
	}
	_, _, err := readString(t, "\n")
	assert.ErrorContains(t, err, "the file is empty")
	_, _, err = readString(t, "{\n\"log\": {\n\"entries\": [,]\n}}")
	assert.ErrorContains(t, err, "in:3: not valid JSON")
}

func TestLineStillBeingWrittenIsLeftOut(t *testing.T) {
	got, warnings, err := readString(t, plainLine+"\n"+plainLine[:30])
	require.NoError(t, err)
	assert.Len(t, got, 1)
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "in:2: left out")
}

func TestConversationBecomesAnExchangeForEachAnswer(t *testing.T) {
	const user, call, result = `{"role":"user","content":"hi"}`, `{"role":"assistant","tool_calls":[{"id":"1"}]}`, `{"role":"tool","content":"x"}`
	got, _, err := readString(t, `{"model":"m","tools":[],"messages":[`+user+","+call+","+result+`,{"role":"assistant","content":"done"}]}`)
	require.NoError(t, err)
	require.Len(t, got, 2)
	assert.Contains(t, string(got[0].Received().Body), call+`,"finish_reason":"tool_calls"`)
	assert.JSONEq(t, `{"model":"m","messages":[`+user+","+call+","+result+`]}`, string(got[1].Request.Body))
	assert.Contains(t, string(got[1].Received().Body), `"done"},"finish_reason":"stop"`)
	assert.Equal(t, got[0].Conversation, got[1].Conversation)
	assert.True(t, strings.HasSuffix(got[1].Source, "in:1#2"), got[1].Source)
}

func TestHAR(t *testing.T) {
	got, warnings, err := readString(t, `
	{"log": {"version": "1.2", "entries": [
	  {"request": {"method": "GET", "url": "https://example.com/logo.png"}},
	  {"request": {"method": "POST", "url": "https://example.com/v1/chat/completions"}},
	  {"startedDateTime": "2026-01-02T03:04:05.678+01:00",
	   "request": {"method": "POST", "url": "https://example.com/v1/chat/completions?key=query-secret",
	     "headers": [{"name": "Authorization", "value": "Bearer header-secret"}, {"name": "user-agent", "value": "sdk"}],
	     "postData": {"text": "{\"echo\":\"header-secret\"}"}},
	   "response": {"status": 200, "headers": [{"name": "Content-Encoding", "value": "gzip"}],
	     "content": {"mimeType": "text/event-stream", "encoding": "base64", "text": "ZGF0YTogMQoKZGF0YTogMgoK"}},
	   "timings": {"wait": 1.5, "receive": 4}}]}}`)
	require.NoError(t, err)
	require.Len(t, got, 1)
	assert.Len(t, warnings, 2)
	assert.True(t, strings.HasSuffix(got[0].Source, "in:5"), got[0].Source)
	assert.Equal(t, Request{"/v1/chat/completions", Header{"user-agent": "sdk"}, Body(`{"echo":"*************"}`)}, got[0].Request)
	assert.Equal(t, &Reply{
		Status: 200, Header: Header{"content-type": "text/event-stream"}, Wait: 1500,
		Chunks: []Chunk{{3500, 9}, {5500, 9}}, Body: Body("data: 1\n\ndata: 2\n\n"),
	}, got[0].Received())
}

func TestSharedData(t *testing.T) {
	for name, want := range map[string]int{"data/exchanges.jsonl": 627, "data/bedrock.jsonl": 214, "data/conversations.jsonl": 2963} {
		got, err := ReadFile(testenv.Shared(t, name), nil)
		require.NoError(t, err)
		assert.Len(t, got, want)
	}
}

func TestATimeMayHaveBeenWrittenAgain(t *testing.T) {
	for _, text := range []string{"2026-05-15T15:00:00.5Z", "2026-05-15 15:00:00.5Z", "2026-05-15T17:00:00.5+0200"} {
		read, err := fromRecording(gjson.Parse(`{"version":1,"time":"` + text + `"}`))
		require.NoError(t, err)
		assert.Equal(t, time.Date(2026, 5, 15, 15, 0, 0, 5e8, time.UTC), read[0].Time.UTC())
	}
	_, err := fromRecording(gjson.Parse(`{"version":1,"time":"05/06/2026"}`))
	assert.ErrorContains(t, err, `"time" is "05/06/2026"`)
}
