package faults_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/turnguard/turnguard/internal/dialect"
	"github.com/turnguard/turnguard/internal/fake"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/transcript"
)

// run is one runtime playing one incident.
type run struct {
	Key    string
	Header http.Header
	Tools  fake.Tools
	// Actions collects X-Turnguard-Action from every response that has one.
	Actions []string

	name string
	// want is the answer that its user should get.
	want string
	// sent counts the deliveries.
	sent int

	wire     wire
	streamed bool
	client   *http.Client
	history  []string
	// shown is all the text since the user last spoke.
	shown string
}

func newRun(incident fake.Incident, name string, via http.RoundTripper, streamed bool) *run {
	return wires[0].newRun(incident, name, via, streamed)
}

func (w wire) newRun(incident fake.Incident, name string, via http.RoundTripper, streamed bool) *run {
	r := &run{
		Key: "made-up", Header: http.Header{runHeader: {name}}, Tools: maps.Clone(incident.Tools),
		name: name, want: signed(incident.Answer, name),
		wire: w, streamed: streamed, client: &http.Client{Transport: via, Timeout: 2 * patience},
	}
	if send := r.Tools["send_attachments"]; send != nil {
		r.Tools["send_attachments"] = func(c fake.Call) string {
			r.sent++
			return send(c)
		}
	}
	r.Tell(incident.Prompt)
	return r
}

func (r *run) Tell(text string) {
	r.history, r.shown = append(r.history, (&dialect.Request{Dialect: r.wire.dialect()}).UserTurn(text)), ""
}

func (r *run) Ask(ctx context.Context, text string) (string, error) {
	r.Tell(text)
	return r.Run(ctx)
}

// Run steps until a reply has no calls, and returns what the user sees: its text or, under answer: live, all text.
func (r *run) Run(ctx context.Context) (string, error) {
	const maxSteps = 20
	for range maxSteps {
		reply, err := r.Step(ctx)
		if err == nil && len(reply.Calls) > 0 {
			continue
		}
		if r.live() {
			return r.shown, err
		}
		return reply.Text, err
	}
	return "", fmt.Errorf("no answer after %d steps", maxSteps)
}

func (r *run) live() bool { return r.Header.Get(liveHeader) != "" }

// Step makes one request, and runs the calls in the reply. On an error the history is unchanged.
func (r *run) Step(ctx context.Context) (transcript.Reply, error) {
	body, err := r.complete(ctx)
	if err != nil {
		return transcript.Reply{}, err
	}
	d := r.wire.dialect()
	reply := d.Reply(body)
	if reply.Ending == transcript.Unfinished {
		return transcript.Reply{}, fmt.Errorf("the reply is not whole: %s", body.Raw())
	}
	r.history, r.shown = append(r.history, dialect.Raws(rawjson.Lenient(d.History(body)))...), r.shown+reply.Text
	var results []string
	for _, call := range reply.Calls {
		output := r.Tools[call.Tool](fake.Call{Args: call.Arguments.String()})
		results = append(results,
			fmt.Sprintf(r.wire.result, rawjson.Quote(call.ID), rawjson.Quote(call.Tool), rawjson.Quote(output)))
	}
	if len(results) > 0 {
		r.history = append(r.history, (&dialect.Request{Dialect: d}).ResultTurns(results...)...)
	}
	return reply, nil
}

func (r *run) complete(ctx context.Context) (rawjson.Value, error) {
	path, body := r.wire.request(r.history, slices.Sorted(maps.Keys(r.Tools)), r.streamed)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, anyReplica+path, strings.NewReader(body))
	if err != nil {
		return rawjson.Value{}, err
	}
	req.Header = r.Header.Clone()
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer "+r.Key)
	resp, err := r.client.Do(req)
	if err != nil {
		return rawjson.Value{}, err
	}
	defer resp.Body.Close()
	r.Actions = append(r.Actions, resp.Header.Values("X-Turnguard-Action")...)
	return r.wire.read(resp, r.streamed)
}
