package loop

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/session"
)

// spied shows each fact to a function on its way into the store.
type spied struct {
	fact.Store
	see func(*fact.Fact)
}

func (s spied) Add(ctx context.Context, key fact.Key, facts []fact.Fact) error {
	facts = slices.Clone(facts)
	for i := range facts {
		s.see(&facts[i])
	}
	return s.Store.Add(ctx, key, facts)
}

// step plays step n of a run whose history the provider keeps. With chained, the runtime sends only what is new.
func (r *rig) step(t *testing.T, n int, chained bool) {
	const (
		call   = `{"type":"function_call","id":"fc_%[1]d","call_id":"call_%[1]d","name":"code_exec","arguments":"{}"}`
		result = `{"type":"function_call_output","call_id":"call_%d","output":%q}`
	)
	input, previous := `{"role":"user","content":"go"}`, ""
	output := func(i int) string { return fmt.Sprintf(result, i, strings.Repeat("a line\n", 4<<10/7)) }
	if chained && n > 0 {
		input, previous = output(n-1), fmt.Sprintf(`"previous_response_id":"resp_%d",`, n-1)
	}
	for i := 0; i < n && !chained; i++ {
		input += "," + fmt.Sprintf(call, i) + "," + output(i)
	}
	r.path, r.calls = "/v1/responses", 0
	reply := fmt.Sprintf(`{"id":"resp_%d","object":"response","status":"completed","output":[%s]}`, n, fmt.Sprintf(call, n))
	tools := `"tools":[{"type":"function","name":"code_exec"},{"type":"function","name":"send_attachments"}]`
	assert.Equal(t, reply, r.do(t, `{"model":"m",`+previous+tools+`,"input":[`+input+`]}`, reply))
}

func TestStateGrowsInStepWithTheRun(t *testing.T) {
	for chained, steps := range map[bool]int{false: 10, true: 200} {
		synctest.Test(t, func(t *testing.T) {
			var written atomic.Int64
			r := newRig(t, "claims: {mode: enforce}")
			r.Store = spied{session.NewMemory(), func(f *fact.Fact) {
				stored, err := json.Marshal(f)
				assert.NoError(t, err)
				written.Add(int64(len(stored)))
			}}
			for n := range steps {
				r.step(t, n, chained)
			}
			synctest.Wait()
			t.Logf("chained: %t, %d KiB", chained, written.Load()>>10)
			assert.Positive(t, written.Load())
			assert.Less(t, written.Load(), int64(2<<20*steps/200))
		})
	}
}

func TestInShadowNoRequestWaitsForAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var writes atomic.Int64
		r := newRig(t, "recovery: {mode: shadow}, repair: {mode: shadow}, delivery: {mode: shadow}")
		r.Store = spied{r.Store, func(*fact.Fact) { time.Sleep(time.Second); writes.Add(1) }}
		start := time.Now()
		r.step(t, 0, true)
		assert.Zero(t, time.Since(start))
		time.Sleep(time.Minute)
		assert.Positive(t, writes.Load())
	})
}

func TestADamagedRoundStillEndsWithItsAnswer(t *testing.T) {
	r, first := newRig(t, ""), fmt.Sprintf(made, false)
	r.Store = spied{r.Store, func(f *fact.Fact) { f.Held = nil }}
	replies := []string{says("The answer."), sends, says("Sent.")}
	got := r.do(t, afterCall(first, r.do(t, first, replies...)), replies...)
	assert.Equal(t, "The answer.", gjson.Get(got, "choices.0.message.content").Str)
}

func TestARequestsIndexIsCharged(t *testing.T) {
	r, charged := newRig(t, ""), 0
	r.Reserve = func(n int) bool { charged += max(n, 0); return true }
	const turns = 5000
	r.do(t, `{"messages":[`+strings.Repeat(`{"role":"user"},`, turns)+`{}]}`, says("Done."))
	assert.Greater(t, charged, 100*turns)
}
