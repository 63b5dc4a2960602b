package proxy_test

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
	"github.com/turnguard/turnguard/session"
)

var crowdRequests = flag.Int("requests", 10_000, "how many requests TestACrowdOnOneKey makes")

// tally counts what became of the rounds.
type tally struct {
	requests, rounds int
	// repeated and unrepeated count the rounds that ran to their end, by whether the answer was the last message.
	repeated, unrepeated int
}

// TestACrowdOnOneKey plays users who share a key and open with the same words. Every answer must reach its
// runtime at once, and nobody else. Where ids travel, it must be the last message too, whichever one thing goes wrong.
func TestACrowdOnOneKey(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	var total tally
	for seed := uint64(0); total.requests < *crowdRequests && !t.Failed(); seed++ {
		newCrowd(t, seed, &total).play()
	}
	t.Logf("%+v", total)
	assert.Greater(t, total.repeated, total.rounds/2, "most rounds must run to their end")
}

type crowd struct {
	model
	*tally
	seed     uint64
	store    *flaky
	replicas []*proxy.Transport
	users    []*user
}

func newCrowd(t *testing.T, seed uint64, total *tally) *crowd {
	c := &crowd{
		model: model{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), style: idStyles[seed%uint64(len(idStyles))]},
		tally: total, seed: seed, store: &flaky{Store: session.NewMemory()},
	}
	c.replicas = make([]*proxy.Transport, 1+c.IntN(2))
	c.restart()
	// Twins differ in nothing that they send.
	twins, declared := c.IntN(2) == 0, c.IntN(4) == 0
	for i := range 12 {
		u := &user{name: fmt.Sprint("user", i), system: "Be brief.", token: "shared", dropsText: c.IntN(6) == 0}
		if !twins {
			u.system += fmt.Sprint(" Desk ", i)
		}
		if declared {
			u.conversation = fmt.Sprint("chat-", i)
		}
		c.users = append(c.users, u)
	}
	return c
}

func (c *crowd) restart() {
	for i := range c.replicas {
		c.replicas[i] = proxy.NewTransport(&c.model, proxy.Options{Policy: policy.Default(), Store: c.store})
	}
}

func (c *crowd) play() {
	for range 200 {
		u := c.users[c.IntN(len(c.users))]
		c.disturb(u)
		c.step(u)
	}
}

// disturb does, now and then, what runtimes and stores do between two requests.
func (c *crowd) disturb(u *user) {
	c.store.slow, c.store.full = false, false
	switch c.IntN(60) {
	case 0, 1: // regenerate
		u.history = u.history[:c.IntN(len(u.history)+1)]
	case 2: // fork
		fork := *u
		fork.history = slices.Clone(u.history)
		c.users = append(c.users, &fork)
	case 3, 4: // slide the window to the newest message of the user's
		if start := u.runStart(); start > 0 {
			u.history = u.history[start:]
			u.suffers("a sliding window")
		}
	case 5, 6:
		u.token = fmt.Sprint("refreshed-", c.Uint64())
		u.suffers("a new token")
	case 7:
		u.system += " " + u.name + " ticks."
		u.suffers("a clock in the system prompt")
	case 8:
		c.store.Store = session.NewMemory()
		c.restart()
		for _, other := range c.users {
			other.suffers("the store")
		}
	case 9:
		c.store.slow = true
	case 10:
		c.store.full = true
	}
}

func (u *user) runStart() int {
	start := len(u.history) - 1
	for start > 0 && u.history[start].user == "" {
		start--
	}
	return max(start, 0)
}

// round returns that of the user's current run, or nil.
func (u *user) round() *round {
	for _, m := range u.history[u.runStart():] {
		if m.round != nil {
			return m.round
		}
	}
	return nil
}

// suffers notes a fault in all the user's rounds, since regenerating may open an old one again.
func (u *user) suffers(fault string) {
	for _, m := range u.history {
		if m.round != nil {
			m.round.faults[fault] = true
		}
	}
}

func (c *crowd) step(u *user) {
	if n := len(u.history); n == 0 || u.history[n-1].user+u.history[n-1].tool == "" {
		u.history = append(slices.Clip(u.history), message{user: "Write the report."})
	}
	got := c.send(u)
	if c.IntN(30) == 0 { // the response is lost, and the runtime tries again
		got = c.send(u)
	}
	open := u.round()
	if open == nil && c.said != "" {
		require.Equal(c, c.said, got.text, "seed %d: the answer did not reach the runtime", c.seed)
	}
	if got.tool != "" && c.said != "" {
		c.rounds++
		got.round = &round{answer: c.said, faults: map[string]bool{}}
		if c.style == replacedIDs {
			got.round.faults["new ids"] = true
		}
		if u.dropsText {
			got.text, got.round.faults["dropped text"] = "", true
		}
	}
	u.history = append(slices.Clip(u.history), got)
	if c.store.slow || c.store.full {
		u.suffers("the store")
	}
	if open != nil && got.tool == "" {
		c.checkEnd(u, open, got.text)
	}
}

func (c *crowd) checkEnd(u *user, r *round, last string) {
	if last == r.answer {
		c.repeated++
		return
	}
	c.unrepeated++
	allowed := 1
	if c.style == prescribedIDs || c.style == noIDs {
		allowed = 0
	}
	require.Greater(c, len(r.faults), allowed, "seed %d, %s ids: %q was not repeated after %v: %+v",
		c.seed, c.style, r.answer, r.faults, u.history)
	// The model's own words end it, or the answer of a second round that began because the first was not known.
	require.True(c, last == c.said || slices.ContainsFunc(u.history[u.runStart():], func(m message) bool {
		return m.round != nil && m.round.answer == last
	}), "seed %d: %q is another run's", c.seed, last)
}

func (c *crowd) send(u *user) message {
	path, body := "/v1/chat/completions", u.chatBody()
	if c.style == noIDs {
		path, body = "/v1beta/models/m:generateContent", u.geminiBody()
	}
	req, err := http.NewRequestWithContext(c.Context(), http.MethodPost, "http://127.0.0.1"+path, strings.NewReader(body))
	require.NoError(c, err)
	req.Header.Set("Authorization", "Bearer "+u.token)
	if u.conversation != "" {
		req.Header.Set("X-Turnguard-Conversation", u.conversation)
	}
	c.user, c.said = u, ""
	resp, err := c.replicas[c.IntN(len(c.replicas))].RoundTrip(req)
	require.NoError(c, err)
	data, err := io.ReadAll(resp.Body)
	require.NoError(c, errors.Join(err, resp.Body.Close()))
	require.Equal(c, http.StatusOK, resp.StatusCode)
	c.requests++
	c.checkOwn(string(data), "the runtime got")
	return c.read(u, gjson.ParseBytes(data))
}

// read returns a reply as the runtime puts it into its history.
func (c *crowd) read(u *user, reply gjson.Result) message {
	if parts := reply.Get("candidates.0.content.parts"); parts.Exists() {
		return message{text: parts.Get("0.text").Str, tool: parts.Get("#.functionCall.name|0").Str}
	}
	m := reply.Get("choices.0.message")
	got := message{text: m.Get("content").Str, tool: m.Get("tool_calls.0.function.name").Str, id: m.Get("tool_calls.0.id").Str}
	switch c.style {
	case strippedIDs:
		got.id = strings.ReplaceAll(got.id, "_", "") + "x1"
	case replacedIDs:
		got.id = fmt.Sprint("id", len(u.history))
	}
	return got
}
