// Package journal keeps audit events, their counts and operators' marks in the store,
// where any replica can find them. It also erases what a conversation has left there.
package journal

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/queue"
)

const (
	keepEvents = 500
	// keepFindings bounds the list of one rule in one hour.
	keepFindings = 2000
	queueSize    = 2048
	batchSize    = 64
	// A batch outlasts a Redis failover, so that the outage itself can be explained.
	writeAttempts = 60
	retryEvery    = time.Second
)

// Journal writes events to a store, off the request path, and reads them back.
type Journal struct {
	Reader
	queue   *queue.Queue[*audit.Event]
	counter counter
	// closing ends with the first call of Close.
	closing context.Context
	stop    func()
	savers  sync.WaitGroup

	// The queue's writer owns these. listed holds the lists of findings that it has announced.
	listed    map[string]bool
	abandoned bool
}

// New starts a writer. Close it before the stores.
func New(r Reader) *Journal {
	r.local = newLocal()
	j := &Journal{Reader: r, counter: newCounter(), listed: map[string]bool{}}
	j.closing, j.stop = context.WithCancel(context.Background())
	j.queue = queue.New(queueSize, batchSize, j.store)
	j.savers.Go(func() { j.every(saveTallyEvery, j.saveTally) })
	j.savers.Go(func() { j.every(saveRequestsEvery, j.saveRequests) })
	return j
}

// Write queues e. It is an audit.Sink.
func (j *Journal) Write(e audit.Event) {
	// An erasure's event would store again the id that was just removed.
	if e.Kind != audit.Forgotten && j.counter.event(&e) {
		j.local.open.Add(e.RequestID, &e)
		j.queue.Put(&e)
	}
}

// Dropped is the number of events that never reached the store.
func (j *Journal) Dropped() uint64 { return j.queue.Dropped() }

// Close writes what is queued, waiting no longer than ctx allows.
func (j *Journal) Close(ctx context.Context) error {
	j.stop()
	err := j.queue.Close(ctx)
	j.savers.Wait() // each makes one last write, under the store's own deadline
	if err != nil {
		return fmt.Errorf("journal: %w", err)
	}
	return nil
}

// every calls save at each interval, and once more when the journal closes.
func (j *Journal) every(interval time.Duration, save func()) {
	for open := true; open; save() {
		open = j.wait(interval)
	}
}

// wait returns false, at once, if the journal is closing.
func (j *Journal) wait(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-j.closing.Done():
		return false
	}
}

// store writes what will erase a batch of events, then the events, and then the lists that point to them.
func (j *Journal) store(batch []*audit.Event) (lost int) {
	findings, lists := j.list(batch)
	if j.append(j.Journals.Append, indexEvents(batch), archive.KeepIndex) &&
		j.append(j.Journals.Append, j.file(batch), keepEvents) &&
		j.append(j.Journals.Append, findings, keepFindings) &&
		j.append(j.totals().Append, lists, keepTallies) {
		return 0
	}
	clear(j.listed)
	return len(batch)
}

func (j *Journal) append(write func(context.Context, map[string][][]byte, int) error, e entries, keep int) bool {
	for attempt := 1; attempt <= writeAttempts && !j.abandoned; attempt++ {
		if write(context.Background(), e, keep) == nil {
			return true
		}
		j.abandoned = !j.wait(retryEvery)
	}
	return false
}

// file sorts events into the journals in which they will be looked for.
func (j *Journal) file(events []*audit.Event) entries {
	filed := entries{}
	for _, e := range events {
		stored := atRest(*e)
		if stored.Redacted {
			j.local.events.Add(eventKey(e), e)
		}
		filed.add(requestJournal(e.RequestID), stored)
		filed.add(recentJournal, pointTo(e))
		if e.Conversation == "" {
			continue
		}
		key := keyOf(e)
		if filed[conversationJournal(key)] == nil {
			filed.add(tenantsJournal(key.Conversation), key.Tenant)
			filed.add(tagJournal(tagOf(key)), key)
		}
		filed.add(conversationJournal(key), stored)
	}
	return filed
}

// indexEvents returns the entries by which each conversation's index leads to its requests' events.
func indexEvents(events []*audit.Event) entries {
	indexed, seen := entries{}, map[[2]string]bool{}
	for _, e := range events {
		if pair := [2]string{e.Conversation, e.RequestID}; e.Conversation != "" && !seen[pair] {
			seen[pair] = true
			indexed.add(archive.IndexOf(e.Conversation), archive.Indexed{Tenant: e.Tenant, Request: e.RequestID})
		}
	}
	return indexed
}

// list returns pointers to the findings among events, and the names of any lists that they open.
func (j *Journal) list(events []*audit.Event) (findings, lists entries) {
	if len(j.listed) > keepTallies {
		clear(j.listed) // a list that is announced twice is read once
	}
	findings, lists = entries{}, entries{}
	for _, e := range events {
		rule, ok := ruleOf(e)
		if !ok {
			continue
		}
		list := findingsJournal(e.Time, rule)
		findings.add(list, pointTo(e))
		if !j.listed[list] {
			j.listed[list] = true
			lists.add(listsJournal(e.Time), rule)
		}
	}
	return findings, lists
}
