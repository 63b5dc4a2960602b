package conversation

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/turnguard/turnguard/internal/fact"
	"github.com/turnguard/turnguard/internal/transcript"
)

// Most edits are stored in their conversation. Two kinds of fact belong to the tenant:
// the rules that a model needs on every request, and the traces of results that were set aside.

const (
	// day is how long a model's rule is trusted, and how long one key takes new traces.
	day = 24 * time.Hour
	// maxTraces bounds what one such key holds, since every request for a summary reads all of it.
	maxTraces = 512
)

// Filled remembers which of the tenants' keys this process has seen facts under. A conversation's
// first request reads no others, so that a clean one needs no store. The zero Filled is ready for use.
type Filled struct {
	keys atomic.Pointer[lru.Cache[fact.Key, struct{}]]
}

func (f *Filled) add(key fact.Key) {
	const maxKeys = 16 << 10
	if f.keys.Load() == nil {
		keys, _ := lru.New[fact.Key, struct{}](maxKeys) // only a size below one is an error
		f.keys.CompareAndSwap(nil, keys)
	}
	f.keys.Load().Add(key, struct{}{})
}

func (f *Filled) has(key func() fact.Key) bool {
	keys := f.keys.Load()
	return keys != nil && keys.Contains(key())
}

// method is the end of a path, which differs among the calls to one model: streamed or not, or counting tokens.
var method = regexp.MustCompile(
	`(/v\d\w*)?(/(chat/completions|messages|responses|models?|interactions|api/chat)(/.*)?|/v1internal:\w+)$`,
)

// target returns a digest of the route and the model.
func (c *Conversation) target() string {
	if c.Memory.Target == "" {
		c.Memory.Target = fact.Digest(method.ReplaceAllString(path.Clean(c.Upstream), ""), c.Request.Model)
	}
	return c.Memory.Target
}

func (c *Conversation) modelKey() fact.Key {
	return fact.Key{Tenant: c.ID.caller.Tenant(), Conversation: "model:" + c.target()}
}

// tracesKey returns the key of the traces from that many days ago.
func (c *Conversation) tracesKey(ago int64) fact.Key {
	days := time.Now().Unix()/int64(day.Seconds()) - ago
	return fact.Key{Tenant: c.ID.caller.Tenant(), Conversation: "set-aside:" + strconv.FormatInt(days, 10)}
}

// recall returns the facts under each of keys, and in the same round trip those of the model.
func (c *Conversation) recall(keys []fact.Key) (lists [][]fact.Fact, model []fact.Fact) {
	if len(keys) == 0 && !c.Filled.has(c.modelKey) {
		return nil, nil
	}
	lists = c.Store.recall(append(keys, c.modelKey())...)
	if model = lists[len(keys)]; len(model) > 0 {
		c.Filled.add(c.modelKey())
	}
	return lists[:len(keys)], model
}

// addRules adds the model's rules to the stored edits. If no rule changes this request, it goes without them.
func (c *Conversation) addRules(model []fact.Fact) {
	for i := range model {
		if f := &model[i]; f.Repair != nil && time.Since(time.Unix(f.Time, 0)) < day {
			c.Stored.Repairs = append(c.Stored.Repairs, f.Rule())
		}
	}
	if !slices.ContainsFunc(c.Stored.Repairs, transcript.Repair.IsRule) {
		return
	}
	plain := c.Stored
	plain.Repairs = slices.DeleteFunc(slices.Clone(plain.Repairs), transcript.Repair.IsRule)
	if body := c.Request.Rewrite(plain); bytes.Equal(body, c.Request.ApplyRules(body, c.Stored.Repairs)) {
		c.Stored = plain
	}
}

// Commit stores what is new in edits, which have got a request through. All but the
// repairs that lose nothing are confined to this route and model: another may take the request whole.
func (c *Conversation) Commit(edits transcript.Edits) {
	var own, model []fact.Fact
	for _, f := range fact.Learn(&c.Request.Transcript, c.Stored, edits) {
		switch r := f.Repair; {
		case r != nil && r.Rule.General:
			model = append(model, f)
			continue
		case r == nil || r.Defect.Loses() || r.Rule.Name != "":
			f.Target = c.target()
		}
		own = append(own, f)
	}
	c.save(own)
	if len(model) > 0 && c.Store.add(c.modelKey(), model...) {
		c.Filled.add(c.modelKey())
	}
	c.Adopt(edits)
}

// Adopt makes edits this request's own without storing them, now or with any that follow.
func (c *Conversation) Adopt(edits transcript.Edits) {
	edits.Offer = nil
	c.Stored = edits
}

// Learn stores what a guard has found out about this route and model.
func (c *Conversation) Learn(facts []fact.Fact) {
	for i := range facts {
		facts[i].Target = c.target()
	}
	c.save(facts)
}

func (c *Conversation) save(facts []fact.Fact) { known{c.Store, &c.ID, c.Memory}.save(facts...) }

// Trace stores the traces of results that were set aside. They hold for every model, since
// a summary that another writes comes back to this one, and for every conversation of the tenant's.
func (c *Conversation) Trace(traces []fact.Fact) {
	if len(traces) == 0 {
		return
	}
	key := c.tracesKey(0)
	c.save(append(slices.Clone(traces), fact.Fact{Kind: fact.Link, Anchor: key.Conversation, Home: &key}))
	counter := strings.ReplaceAll(key.Conversation, ":", "-") // after a colon, a counter's name has its conversation
	if c.Budget.count(counter, len(traces), day) <= maxTraces && c.Store.add(key, traces...) {
		c.Filled.add(key)
	}
}

// ExpectsTraces reports whether this process has stored any of the tenant's traces that still count.
func (c *Conversation) ExpectsTraces() bool {
	return c.Filled.has(func() fact.Key { return c.tracesKey(0) }) ||
		c.Filled.has(func() fact.Key { return c.tracesKey(1) })
}

// RecallTraces reads those of today and yesterday.
func (c *Conversation) RecallTraces() {
	if c.Memory.Foreign == nil {
		c.Memory.Foreign = slices.Concat(c.Store.recall(c.tracesKey(0), c.tracesKey(1))...)
	}
}
