package faults_test

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/turnguard/turnguard/internal/fake"
)

// run is one runtime playing one incident.
type run struct {
	fake.Agent
	name string
	// want is the answer that its user should get.
	want string
	// sent counts the deliveries.
	sent int
}

func newRun(incident fake.Incident, name string, via http.RoundTripper, streamed bool) *run {
	if streamed {
		via = streaming{via}
	}
	r := &run{name: name, want: signed(incident.Answer, name), Agent: fake.Agent{
		URL: anyReplica, Tools: maps.Clone(incident.Tools), Header: http.Header{runHeader: {name}},
		Client: &http.Client{Transport: via, Timeout: 2 * patience},
	}}
	if send := r.Tools["send_attachments"]; send != nil {
		r.Tools["send_attachments"] = func(c fake.Call) string {
			r.sent++
			return send(c)
		}
	}
	r.Tell(incident.Prompt)
	return r
}

// streaming asks for each reply as a stream, and puts it together as a runtime would.
type streaming struct{ next http.RoundTripper }

func (s streaming) RoundTrip(req *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(req.Body)
	body, _ = sjson.SetBytes(body, "stream", true)
	streamed, err := http.NewRequestWithContext(req.Context(), req.Method, req.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	streamed.Header = req.Header
	resp, err := s.next.RoundTrip(streamed)
	if err != nil || resp.StatusCode != http.StatusOK {
		return resp, err
	}
	defer resp.Body.Close()
	events, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	if !bytes.HasSuffix(events, []byte("data: [DONE]\n\n")) || bytes.Count(events, []byte("[DONE]")) > 1 {
		return nil, errors.New("the stream does not end as one reply: " + string(events))
	}
	whole := *resp
	whole.Body = io.NopCloser(strings.NewReader(`{"choices":[{"message":` + assemble(string(events)) + `}]}`))
	return &whole, nil
}

func assemble(events string) string {
	message := `{"role":"assistant"}`
	extend := func(path string, part gjson.Result) {
		if part.Str != "" {
			message, _ = sjson.Set(message, path, gjson.Get(message, path).Str+part.Str)
		}
	}
	for line := range strings.Lines(events) {
		delta := gjson.Get(strings.TrimPrefix(line, "data: "), "choices.0.delta")
		extend("content", delta.Get("content"))
		for _, call := range delta.Get("tool_calls").Array() {
			for _, field := range []string{"id", "type", "function.name", "function.arguments"} {
				extend("tool_calls."+cmp.Or(call.Get("index").Raw, "0")+"."+field, call.Get(field))
			}
		}
	}
	return message
}
