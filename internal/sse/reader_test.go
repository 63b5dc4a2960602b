package sse

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// chunked reads from its source in pieces of random size.
type chunked struct {
	io.Reader
	*rand.Rand
}

func (c chunked) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), 1+c.IntN(9))]) }

func all(src io.Reader, limit int, array bool) (events []Event, err error) {
	for r := NewReader(src, limit, array); ; {
		e, err := r.Next()
		if err != nil {
			return events, err
		}
		events = append(events, e)
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		"data: 1\n\nevent: a\r\ndata: 2\r\ndata:3\r\n\r\n: comment\n\n\n\ndata: open",
		`[{"a":"}\"{"}` + "\r\n," + `{"b":{}}]`, "{\"error\":\n1}\n", "}{",
	} {
		f.Add(seed, false, uint64(1))
		f.Add(seed, true, uint64(2))
	}
	f.Fuzz(func(t *testing.T, src string, array bool, seed uint64) {
		whole, err := all(strings.NewReader(src), len(src), array)
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, src, string(Join(whole)), "no byte is lost")
		cut, _ := all(chunked{strings.NewReader(src), rand.New(rand.NewPCG(seed, 0))}, len(src), array)
		require.Equal(t, whole, cut, "it does not matter where chunks are cut")
	})
}

func TestLines(t *testing.T) {
	const src = "{\"a\":1}\r\n\n{\"b\":\"\\n\"}\n{\"last\":true}"
	var raw string
	var data []string
	r := NewLineReader(iotest.OneByteReader(strings.NewReader(src)), len(src))
	for e, err := r.Next(); err == nil; e, err = r.Next() {
		raw, data = raw+e.Raw, append(data, e.Data)
	}
	assert.Equal(t, src, raw)
	assert.Equal(t, []string{`{"a":1}`, "", `{"b":"\n"}`, `{"last":true}`}, data)
}

func TestFields(t *testing.T) {
	events, _ := all(strings.NewReader("\ufeffevent: a\r\ndata: {\r\ndata:}\r\n\r\n: ping\n\n{\"error\":1}\n"), 100, false)
	require.Len(t, events, 3)
	assert.Equal(t, []string{"a", "{\n}", "", `{"error":1}`}, []string{events[0].Name, events[0].Data, events[1].Data, events[2].Data})
}

func TestACutEventHasNoData(t *testing.T) {
	events, err := all(io.MultiReader(strings.NewReader("data: [DONE]"), iotest.ErrReader(io.ErrUnexpectedEOF)), 100, false)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, []Event{{Raw: "data: [DONE]"}}, events)
}

func TestAnEventOverTheLimitCanStillBeCopied(t *testing.T) {
	src := "data: " + strings.Repeat("x", 10000) + "\n\n"
	r := NewReader(strings.NewReader(src), 100, false)
	_, err := r.Next()
	require.ErrorIs(t, err, ErrTooLarge)
	rest, err := io.ReadAll(r)
	require.NoError(t, err)
	assert.Equal(t, src, string(rest))
}
