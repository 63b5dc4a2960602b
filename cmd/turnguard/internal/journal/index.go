package journal

import (
	"context"
	"slices"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// index lists what one tenant's conversation has left.
type index struct {
	entries []archive.Indexed
	// full is set if older entries may have been dropped.
	full bool
}

func (r Reader) index(ctx context.Context, key fact.Key) (index, error) {
	lines, err := r.Journals.Journal(ctx, archive.IndexOf(key.Conversation))
	if err != nil {
		return index{}, err
	}
	entries, err := decode[archive.Indexed](lines)
	others := func(e archive.Indexed) bool { return e.Tenant != key.Tenant }
	return index{slices.DeleteFunc(entries, others), len(lines) >= archive.KeepIndex}, err
}

// origin adds up what the conversation's requests showed of its past.
func (x index) origin() (all fact.Origin) {
	for _, e := range x.entries {
		if o := e.Origin; o != nil {
			all.Derived, all.Resumed = all.Derived || o.Derived, all.Resumed || o.Resumed
			all.Earlier = append(all.Earlier, o.Earlier...)
		}
	}
	return all
}

// covers reports whether x has listed all of a conversation from its start. It has not if an older
// release served the start, or if the conversation has outlived a former index.
func (x index) covers(record *Record) bool {
	requests := map[string]bool{}
	for _, e := range x.entries {
		requests[e.Request] = true
	}
	return !x.full && record.Unreadable == nil &&
		!slices.ContainsFunc(record.Facts, func(f fact.Fact) bool { return !requests[f.RequestID] }) &&
		!slices.ContainsFunc(record.Events, func(e Entry) bool { return !requests[e.RequestID] })
}

// remains are the things to remove for one conversation, beside its index.
type remains struct {
	keys               map[fact.Key]bool
	journals, counters map[string]bool
}

func newRemains() *remains {
	return &remains{map[fact.Key]bool{}, map[string]bool{}, map[string]bool{}}
}

func (left *remains) addFacts(key fact.Key, facts []fact.Fact) {
	left.keys[key] = true
	for _, f := range facts {
		if f.Kind == fact.Link && f.Home != nil {
			left.keys[*f.Home] = true
		}
		left.journals[archive.WritesPrefix+f.RequestID] = true
	}
}

func (left *remains) addIndex(x index) {
	for _, e := range x.entries {
		switch {
		case e.Facts != nil:
			left.keys[*e.Facts], left.journals[archive.WritesPrefix+e.Request] = true, true
		case e.Counter != "":
			left.counters[e.Counter] = true
		case e.Request != "":
			left.journals[requestJournal(e.Request)] = true
		}
	}
}
