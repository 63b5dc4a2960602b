package discovery

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
	"github.com/turnguard/turnguard/internal/audit"
	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/session"
)

const (
	// samplesPerMinute bounds the requests of one policy that a replica reads.
	samplesPerMinute = 600
	saveEvery        = 30 * time.Second
	// keepReplicas bounds the saves that an hour's list of replicas notes.
	keepReplicas = 1000
)

// replicasJournal lists the replicas that saved an inventory in an hour.
func replicasJournal(hour time.Time) string { return "v2:tools:" + hour.UTC().Format("2006-01-02T15") }

// inventoryJournal holds all that one replica saw in an hour.
func inventoryJournal(hour time.Time, replica string) string {
	return replicasJournal(hour) + ":" + replica
}

// Sampler takes an inventory of live traffic, and shares it through a store.
type Sampler struct {
	store   session.Store
	replica string
	stop    func()
	done    chan struct{}

	// mu guards what has been seen since hour began.
	mu      sync.Mutex
	hour    time.Time
	seen    Inventory
	unsaved bool
	// samples counts each policy's in minute.
	minute  time.Time
	samples map[string]int
}

// NewSampler starts a sampler. Close it before the store.
func NewSampler(store session.Store) *Sampler {
	ctx, stop := context.WithCancel(context.Background())
	s := &Sampler{
		store: store, replica: rand.Text(), stop: stop, done: make(chan struct{}),
		hour: time.Now().Truncate(time.Hour), seen: Inventory{}, samples: map[string]int{},
	}
	go s.run(ctx)
	return s
}

// Inspect may add a request to the inventory. It never waits, not even for another request's turn.
func (s *Sampler) Inspect(set *guard.Set, r *guard.Request) {
	if !s.mu.TryLock() {
		return
	}
	defer s.mu.Unlock()
	if minute := time.Now().Truncate(time.Minute); minute.After(s.minute) {
		s.minute = minute
		clear(s.samples)
	}
	if s.samples[set.Policy] < samplesPerMinute {
		s.samples[set.Policy]++
		s.seen.Add(set, r, false)
		s.unsaved = true
	}
}

// Close saves what is new.
func (s *Sampler) Close(ctx context.Context) error {
	s.stop()
	select {
	case <-s.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("saving the tools seen: %w", ctx.Err())
	}
}

func (s *Sampler) run(ctx context.Context) {
	defer close(s.done)
	for open := true; open; s.save() {
		select {
		case <-time.After(saveEvery):
		case <-ctx.Done():
			open = false
		}
	}
}

// save replaces this replica's inventory of the hour, and begins another once the hour is over.
func (s *Sampler) save() {
	s.mu.Lock()
	hour, unsaved := s.hour, s.unsaved
	data, _ := json.Marshal(s.seen) // strings, numbers and times cannot fail
	s.unsaved = false
	s.mu.Unlock()

	stored := !unsaved || s.append(inventoryJournal(hour, s.replica), data, 1) &&
		s.append(replicasJournal(hour), []byte(s.replica), keepReplicas)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsaved = s.unsaved || !stored
	if now := time.Now().Truncate(time.Hour); stored && now.After(hour) {
		s.hour, s.seen = now, Inventory{}
	}
}

// append needs no error of its own: the store counts its failures.
func (s *Sampler) append(name string, entry []byte, keep int) bool {
	return s.store.Append(context.Background(), map[string][][]byte{name: {entry}}, keep) == nil
}

// Inventory returns what all replicas have seen, from the hour that holds since, with the findings
// that counts has. What other replicas have seen may be saveEvery behind.
func (s *Sampler) Inventory(ctx context.Context, since time.Time, counts Counter) (Inventory, error) {
	all := Inventory{}
	s.mu.Lock()
	all.merge(s.seen)
	own := inventoryJournal(s.hour, s.replica)
	s.mu.Unlock()
	return all, cmp.Or(all.read(ctx, s.store, since, own), all.addFindings(ctx, counts, since))
}

// Read returns what replicas have saved in store, from the hour that holds since.
func Read(ctx context.Context, store session.Store, since time.Time) (Inventory, error) {
	all := Inventory{}
	return all, cmp.Or(all.read(ctx, store, since, ""), all.addFindings(ctx, journal.Reader{Journals: store}, since))
}

// Counter knows how often each rule has fired.
type Counter interface {
	Activity(ctx context.Context, since time.Time, step time.Duration) ([]journal.Count, error)
}

func (inv Inventory) addFindings(ctx context.Context, from Counter, since time.Time) error {
	counts, err := from.Activity(ctx, since.Truncate(time.Hour), time.Hour)
	for _, c := range counts {
		inv.fire(c.Policy, audit.Intervention{Guard: c.Guard, Rule: c.Name}, c.N)
	}
	return err
}

func (inv Inventory) read(ctx context.Context, store session.Store, since time.Time, skip string) error {
	for hour := since.Truncate(time.Hour); hour.Before(time.Now()); hour = hour.Add(time.Hour) {
		replicas, err := store.Journal(ctx, replicasJournal(hour))
		if err != nil {
			return err
		}
		journals := make([]string, len(replicas))
		for i, replica := range replicas {
			journals[i] = inventoryJournal(hour, string(replica))
		}
		slices.Sort(journals)
		for _, name := range slices.Compact(journals) {
			if name == skip {
				continue
			}
			if err := inv.readJournal(ctx, store, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (inv Inventory) readJournal(ctx context.Context, store session.Store, name string) error {
	entries, err := store.Journal(ctx, name)
	if len(entries) == 0 {
		return err
	}
	var saved Inventory
	if err := json.Unmarshal(entries[0], &saved); err != nil {
		return fmt.Errorf("journal %s: %w", name, err)
	}
	inv.merge(saved)
	return nil
}
