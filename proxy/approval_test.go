package proxy_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/approval"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/rawjson"
	"github.com/turnguard/turnguard/internal/redistest"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
	"github.com/turnguard/turnguard/session"
)

// shop is replicas on one store, before a model that refunds 900 until it is told that it may not.
type shop struct {
	*testing.T
	store    session.Store
	upstream *url.URL
	// pending gets the id of each new approval.
	pending chan string
}

func newShop(t *testing.T, store session.Store) *shop {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		message := `{"role":"assistant","tool_calls":[{"id":"call_Hq3Zt8Lw5Nc1Rv","type":"function",` +
			`"function":{"name":"issue_refund","arguments":"{\"amount\":900}"}}]},"finish_reason":"tool_calls"`
		if last := gjson.GetBytes(body, "messages.@reverse.0.content").Str; strings.Contains(last, "refused") {
			message = `{"role":"assistant","content":` + rawjson.Quote(last) + `},"finish_reason":"stop"`
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id":"1","object":"chat.completion","choices":[{"index":0,"message":%s}]}`, message)
	}))
	t.Cleanup(upstream.Close)
	address, err := url.Parse(upstream.URL)
	require.NoError(t, err)
	return &shop{T: t, store: store, upstream: address, pending: make(chan string, 16)}
}

func newRedisShop(t *testing.T) (*shop, *redistest.Server) {
	server := redistest.Start(t)
	options := session.Options{Keys: [][32]byte{{1}}, Timeout: 5 * time.Second}
	return newShop(t, session.NewRedis(redistest.Client(t, server.URL), options)), server
}

type till struct {
	*shop
	*proxy.Server
	url string
}

// open starts a replica whose gate has these keys.
func (s *shop) open(keys string) *till {
	p, err := policy.Parse([]byte("gate: {mode: enforce, " + keys + "}"))
	require.NoError(s, err)
	transport := proxy.NewTransport(http.DefaultTransport, proxy.Options{Policy: p, Store: s.store,
		Audit: func(e proxy.Event) {
			if e.Kind == audit.CallPending {
				s.pending <- e.Approval
			}
		}})
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s, err)
	server := proxy.NewServer(ln, proxy.ServerOptions{})
	server.SetRoutes(proxy.Route{Prefix: "/", Upstream: s.upstream, Transport: transport})
	go server.Serve() //nolint:errcheck // it ends with Shutdown.
	s.Cleanup(func() { _ = server.Shutdown(context.Background()) })
	return &till{s, server, "http://" + ln.Addr().String() + "/v1/chat/completions"}
}

const (
	asksUser    = "rules: [{name: large, tool: issue_refund, action: ask}]"
	refers      = "rules: [{name: large, tool: issue_refund, action: ask_operator}], "
	waits       = refers + "operator: {wait: 1m}"
	doesNotWait = refers + "operator: {wait: 0s}"
	wentOut     = "<the call>"
)

// send posts turns, which alternate and end with the user's, and returns the answer or wentOut.
func (t *till) send(ctx context.Context, key string, turns ...string) string {
	messages := make([]string, len(turns))
	for i, text := range turns {
		role := []string{`"user"`, `"assistant"`}[(len(turns)-1-i)%2]
		messages[i] = rawjson.Object("role", role, "content", rawjson.Quote(text))
	}
	body := `{"model":"m","tools":[{"type":"function","function":{"name":"issue_refund"}}],"messages":` +
		rawjson.Array(messages...) + "}"
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, t.url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	if gjson.GetBytes(reply, "choices.0.message.tool_calls.0").Exists() {
		return wentOut
	}
	return cmp.Or(gjson.GetBytes(reply, "choices.0.message.content").Str, string(reply))
}

func (t *till) say(turns ...string) string { return t.send(t.Context(), "key", turns...) }

func (t *till) begin(ctx context.Context, turns ...string) <-chan string {
	answer := make(chan string, 1)
	go func() { answer <- t.send(ctx, "key", turns...) }()
	return answer
}

func (s *shop) queue() approval.Queue { return approval.Queue{Store: s.store} }

func (s *shop) decide(id string, approve bool) {
	_, err := s.queue().Decide(s.Context(), id, approve, "ann", "Over the limit.")
	require.NoError(s, err)
}

func (s *shop) statuses() (all []approval.Status) {
	list, err := s.queue().List(s.Context())
	require.NoError(s, err)
	for _, a := range list {
		all = append(all, a.Status)
	}
	return all
}

// atOnce runs do n times in parallel, and counts how often it reports true.
func atOnce(n int, do func(i int) bool) int {
	var count atomic.Int32
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			if do(i) {
				count.Add(1)
			}
		})
	}
	group.Wait()
	return int(count.Load())
}

func TestAYesIsFoundByItsQuestionAndServesOnce(t *testing.T) {
	s, _ := newRedisShop(t)
	tills := []*till{s.open(asksUser), s.open(asksUser)}
	question := tills[0].say("Hello.", "Hi.", "Refund it.")
	// The window has slid, the token is new, and the reply is regenerated on both replicas at once.
	assert.Equal(t, 1, atOnce(6, func(i int) bool {
		return tills[i%2].send(t.Context(), "new", "Refund it.", question, "yes") == wentOut
	}))
}

func TestAnOperatorApprovesDuringTheWait(t *testing.T) {
	s, redis := newRedisShop(t)
	answer := s.open(waits).begin(t.Context(), "Refund it.")
	id := <-s.pending
	a, err := s.queue().Get(t.Context(), id)
	require.NoError(t, err)
	assert.JSONEq(t, `{"amount": 900}`, string(a.Arguments))
	assert.NotContains(t, redis.Dump(), "amount")

	assert.Equal(t, 1, atOnce(4, func(int) bool {
		_, err := s.queue().Decide(t.Context(), id, true, "ann", "")
		return err == nil
	}))
	assert.Equal(t, wentOut, <-answer)
	assert.Equal(t, []approval.Status{approval.Used}, s.statuses())
}

func TestAnOperatorDenies(t *testing.T) {
	s := newShop(t, session.NewMemory())
	till := s.open(waits)
	answer := till.begin(t.Context(), "Refund it.")
	s.decide(<-s.pending, false)
	assert.Contains(t, <-answer, "An operator has denied it. Over the limit.")
	assert.Contains(t, till.say("Refund it."), "An operator has denied it.")
	assert.Equal(t, []approval.Status{approval.Denied}, s.statuses())
}

func TestALaterApprovalCoversOneCallInOneConversation(t *testing.T) {
	s := newShop(t, session.NewMemory())
	till := s.open(doesNotWait)
	notice := till.say("Hello.", "Hi.", "Refund it.")
	require.Contains(t, notice, "awaits approval")
	later := []string{"Hello.", "Hi.", "Refund it.", notice, "yes"}
	assert.Contains(t, till.say(later...), "awaits approval", "no word of the user's counts")
	assert.Len(t, s.statuses(), 1)

	s.decide(<-s.pending, true)
	assert.NotEqual(t, wentOut, till.say("Hello.", "Hi.", "Refund mine."), "a stranger with the same first words")
	assert.NotEqual(t, wentOut, till.send(t.Context(), "other", later...), "another tenant")
	changed := strings.Replace(doesNotWait, "action:", "if: args.amount > 5, action:", 1)
	assert.NotEqual(t, wentOut, s.open(changed).say(later...), "a changed rule")
	assert.Equal(t, wentOut, s.open(doesNotWait).say(later...), "after a restart")
	assert.Contains(t, till.say(later...), "awaits approval", "regenerated")
}

func TestAnApprovalExpires(t *testing.T) {
	s := newShop(t, session.NewMemory())
	s.open(refers + "operator: {wait: 0s, expires: 1ns}").say("Refund it.")
	_, err := s.queue().Decide(t.Context(), <-s.pending, true, "ann", "")
	assert.ErrorIs(t, err, approval.ErrDecided)
	assert.Equal(t, []approval.Status{approval.Expired}, s.statuses())
}

func TestRetriesDuringTheWaitShareOneApproval(t *testing.T) {
	s, _ := newRedisShop(t)
	tills := []*till{s.open(doesNotWait), s.open(doesNotWait)}
	ctx, hangUp := context.WithCancel(t.Context())
	first := s.open(waits)
	gone := first.begin(ctx, "Refund it.")
	id := <-s.pending
	hangUp()
	<-gone
	require.NoError(t, first.Shutdown(t.Context()))

	retry := func(i int) bool { return tills[i%2].say("Refund it.") == wentOut }
	assert.Zero(t, atOnce(6, retry))
	assert.Len(t, s.statuses(), 1)
	s.decide(id, true)
	assert.Equal(t, 1, atOnce(6, retry))
}

func TestShutdownEndsTheWait(t *testing.T) {
	s := newShop(t, session.NewMemory())
	till := s.open(refers + "operator: {wait: 1h}")
	answer := till.begin(t.Context(), "Refund it.")
	<-s.pending
	require.NoError(t, till.Shutdown(t.Context()))
	assert.Contains(t, <-answer, "awaits approval")
}

// failing is a store whose nth write fails, before or after it has taken effect.
type failing struct {
	session.Store
	left   atomic.Int32
	landed bool
}

func (f *failing) write(do func() error) error {
	if f.left.Add(-1) != 0 {
		return do()
	}
	if f.landed {
		_ = do()
	}
	return errors.New("the connection broke")
}

func (f *failing) Add(ctx context.Context, key fact.Key, facts []fact.Fact) error {
	return f.write(func() error { return f.Store.Add(ctx, key, facts) })
}

func (f *failing) Count(ctx context.Context, name string, n int, window time.Duration) (value int, err error) {
	err = f.write(func() (err error) {
		value, err = f.Store.Count(ctx, name, n, window)
		return err
	})
	return value, err
}

func TestAStoreThatFailsAtAnyStepLetsACallOutAtMostOnce(t *testing.T) {
	const steps = 7
	for run := range 2 * steps {
		t.Run(fmt.Sprint(run), func(t *testing.T) {
			t.Parallel()
			store := &failing{Store: session.NewMemory(), landed: run%2 == 1}
			store.left.Store(int32(run/2 + 1))
			s := newShop(t, store)
			till := s.open(doesNotWait)
			require.NotEqual(t, wentOut, till.say("Refund it."))
			approved := 0
			if list, _ := s.queue().List(t.Context()); len(list) > 0 {
				_, _ = s.queue().Decide(t.Context(), list[0].ID, true, "ann", "")
				if s.statuses()[0] == approval.Approved {
					approved = 1
				}
			}
			out := atOnce(1, func(int) bool { return till.say("Refund it.") == wentOut })
			out += atOnce(2, func(int) bool { return till.say("Refund it.") == wentOut })
			assert.LessOrEqual(t, out, approved)
			assert.LessOrEqual(t, store.left.Load(), int32(0), "the fault was never met")
		})
	}
}
