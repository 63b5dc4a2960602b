package journal

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/turnguard/turnguard/internal/audit"
)

const (
	saveTallyEvery = 30 * time.Second
	// keepTallies is enough for 40 replicas that are never quiet.
	keepTallies = 5000
	// All of a route's traffic can be unguarded, and a key for each request would fill Redis.
	unguardedPerMinute = 120
	// settleTime is how long after its end an hour may still gain a tally, from a replica whose clock is behind.
	settleTime = 5 * time.Minute
	// MaxPeriod is the furthest that anything looks back.
	MaxPeriod = 7 * 24 * time.Hour
)

// Rule is one cause for which a guard of a policy steps in. With no Guard it stands for the policy's requests.
type Rule struct {
	Policy string `json:"policy,omitempty"`
	Guard  string `json:"guard,omitempty"`
	Name   string `json:"rule,omitempty"`
	Shadow bool   `json:"shadow,omitempty"`
}

// ruleOf returns the rule of which e is a finding, if it is one.
func ruleOf(e *audit.Event) (Rule, bool) {
	i, ok := e.Intervention()
	return Rule{e.Policy, i.Guard, i.Rule, e.InShadow()}, ok
}

// Judges reports whether the rule's findings are a guard's judgements, which can be right or wrong.
func (r Rule) Judges() bool {
	return r.Guard != "" && r.Guard != audit.ByProvider && r.Guard != audit.ByNoGuard
}

func (r Rule) compare(other Rule) int {
	return cmp.Or(cmp.Compare(r.Policy, other.Policy), cmp.Compare(r.Guard, other.Guard), cmp.Compare(r.Name, other.Name))
}

// Slot is what a Count counts.
type Slot struct {
	// Minute is in Unix seconds.
	Minute int64 `json:"minute"`
	Rule
}

func minuteOf(t time.Time) int64 { return t.Truncate(time.Minute).Unix() }

// Count is how often something happened in one minute, or in a longer step that begins with it.
type Count struct {
	Slot
	N int `json:"n"`
}

// A tally outlives the events that it counts.
type tally map[Slot]int

func (t tally) add(counts []Count) {
	for _, c := range counts {
		t[c.Slot] += c.N
	}
}

// counts lists t, oldest first.
func (t tally) counts() []Count {
	counts := make([]Count, 0, len(t))
	for slot, n := range t {
		counts = append(counts, Count{slot, n})
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(cmp.Compare(a.Minute, b.Minute), a.compare(b.Rule)) })
	return counts
}

// savedTally is an entry of an activity journal. Time tells equal tallies apart.
type savedTally struct {
	Time   time.Time `json:"time"`
	Counts []Count   `json:"counts"`
}

// counter is this replica's share of the counts.
type counter struct {
	// mu is taken on the request path, and so never held during a call to the store.
	mu      sync.Mutex
	unsaved tally
	// unguarded counts this minute's unguarded events.
	unguarded Count

	// saving is held while counts are on their way to the store, or are read from it.
	saving sync.Mutex
	// sent may or may not have been stored. It is sent again unchanged, so it counts once.
	sent *savedTally
	// settled holds the counts of hours that can no longer change, by their start.
	settled map[int64]hourCounts
}

func newCounter() counter { return counter{unsaved: tally{}, settled: map[int64]hourCounts{}} }

// event counts e, and reports whether the event itself is worth keeping.
func (c *counter) event(e *audit.Event) (keep bool) {
	rule, ok := ruleOf(e)
	if !ok {
		return true
	}
	slot := Slot{minuteOf(e.Time), rule}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsaved[slot]++
	if e.Kind != audit.Unguarded {
		return true
	}
	if slot.Minute > c.unguarded.Minute {
		c.unguarded = Count{Slot: slot}
	}
	c.unguarded.N++
	return c.unguarded.N <= unguardedPerMinute
}

// CountRequest adds one to the requests of a policy.
func (j *Journal) CountRequest(policy string, at time.Time) {
	j.counter.mu.Lock()
	defer j.counter.mu.Unlock()
	j.counter.unsaved[Slot{minuteOf(at), Rule{Policy: policy}}]++
}

// saveTally shares this replica's counts, or keeps them for the next time.
func (j *Journal) saveTally() {
	c := &j.counter
	c.saving.Lock()
	defer c.saving.Unlock()
	if !j.sendTally() {
		return
	}
	c.mu.Lock()
	unsaved := c.unsaved
	c.unsaved = tally{}
	c.mu.Unlock()
	if len(unsaved) > 0 {
		c.sent = &savedTally{time.Now().UTC(), unsaved.counts()}
		j.sendTally()
	}
}

func (j *Journal) sendTally() (stored bool) {
	c := &j.counter
	if c.sent == nil {
		return true
	}
	e := entries{}
	e.add(activityJournal(v2, time.Now()), c.sent)
	if j.totals().Append(context.Background(), e, keepTallies) != nil {
		return false
	}
	c.sent = nil
	return true
}

// hourCounts are the tallies that were saved in an hour, and the counts of the findings that it lists.
type hourCounts struct{ saved, listed []Count }

// Activity returns all replicas' counts since a time, oldest first, added up in steps of
// whole minutes. Other replicas' counts of requests may be saveTallyEvery behind.
func (j *Journal) Activity(ctx context.Context, since time.Time, step time.Duration) ([]Count, error) {
	c := &j.counter
	c.saving.Lock()
	defer c.saving.Unlock()
	j.sendTally()
	c.mu.Lock()
	unsaved := maps.Clone(c.unsaved)
	c.mu.Unlock()
	maps.DeleteFunc(c.settled, func(start int64, _ hourCounts) bool { return time.Since(time.Unix(start, 0)) > MaxPeriod })
	return j.activity(ctx, since, step, unsaved, c.settled)
}

// Activity returns the counts that replicas have stored, in the same form as a Journal's.
func (r Reader) Activity(ctx context.Context, since time.Time, step time.Duration) ([]Count, error) {
	return r.activity(ctx, since, step, tally{}, map[int64]hourCounts{})
}

// activity adds the stored counts to counted. It reads no hour that is in settled, and adds to that.
func (r Reader) activity(
	ctx context.Context, since time.Time, step time.Duration, counted tally, settled map[int64]hourCounts,
) ([]Count, error) {
	listed := tally{}
	for hour := range hoursBack(since) {
		counts, ok := settled[hour.Unix()]
		if !ok {
			var err error
			if counts, err = r.countsIn(ctx, hour); err != nil {
				return nil, err
			}
		}
		if time.Since(hour) > time.Hour+settleTime {
			settled[hour.Unix()] = counts
		}
		counted.add(counts.saved)
		listed.add(counts.listed)
	}
	// A tally is late, and is lost with its replica. A list is prompt, but is capped. Neither counts too many.
	for slot, n := range listed {
		counted[slot] = max(counted[slot], n)
	}
	total := tally{}
	for slot, n := range counted {
		if slot.Minute >= minuteOf(since) {
			slot.Minute -= slot.Minute % int64(step.Seconds())
			total[slot] += n
		}
	}
	return total.counts(), nil
}

func (r Reader) countsIn(ctx context.Context, hour time.Time) (hourCounts, error) {
	saved, listed := tally{}, tally{}
	for _, version := range []string{v1, v2} {
		tallies, err := read[savedTally](ctx, r.totals(), activityJournal(version, hour))
		if err != nil {
			return hourCounts{}, err
		}
		for _, t := range tallies {
			saved.add(t.Counts)
		}
	}
	lists, err := r.listsIn(ctx, hour, &Filter{})
	for rule, pointers := range lists {
		for _, p := range pointers {
			listed[Slot{minuteOf(time.Unix(0, p.Time)), rule}]++
		}
	}
	return hourCounts{saved.counts(), listed.counts()}, err
}
