package journal

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// keepMarks bounds the marks on one hour's findings.
const keepMarks = 5000

// Verdict is an operator's opinion of a finding.
type Verdict string

// The verdicts. Unmarked takes an earlier one back.
const (
	Right    Verdict = "right"
	Wrong    Verdict = "wrong"
	Unmarked Verdict = "none"
)

// mark is a stored Verdict. The last on a finding stands.
type mark struct {
	Slot
	Key     string    `json:"key"`
	Verdict Verdict   `json:"verdict"`
	Time    time.Time `json:"time"`
}

// Mark records a verdict on the finding with this key.
func (r Reader) Mark(ctx context.Context, key string, verdict Verdict) error {
	f, err := r.Finding(ctx, key)
	if err != nil {
		return err
	}
	e := entries{}
	e.add(marksJournal(f.Time), mark{Slot{minuteOf(f.Time), f.CountedAs}, key, verdict, time.Now().UTC()})
	return r.totals().Append(ctx, e, keepMarks)
}

// marksIn returns the marks on an hour's findings, by key.
func (r Reader) marksIn(ctx context.Context, hour time.Time) (map[string]mark, error) {
	all, err := read[mark](ctx, r.totals(), marksJournal(hour))
	marks := map[string]mark{}
	for _, m := range all {
		marks[m.Key] = m
		if m.Verdict == Unmarked {
			delete(marks, m.Key)
		}
	}
	return marks, err
}

func (r Reader) addVerdicts(ctx context.Context, findings []Finding) (err error) {
	hours := map[string]map[string]mark{}
	for i, f := range findings {
		hour := hourOf(f.Time)
		if hours[hour] == nil {
			if hours[hour], err = r.marksIn(ctx, f.Time); err != nil {
				return err
			}
		}
		findings[i].Verdict = hours[hour][f.Key].Verdict
	}
	return nil
}

// Score says how often a rule fired, and how many of its findings were marked right or wrong.
type Score struct {
	Rule
	N     int `json:"n"`
	Right int `json:"right"`
	Wrong int `json:"wrong"`
}

// Scores rates the rules in activity, which began at since. The busiest comes first.
func (r Reader) Scores(ctx context.Context, activity []Count, since time.Time) ([]*Score, error) {
	scores, byRule := []*Score{}, map[Rule]*Score{}
	for _, c := range activity {
		if !c.Judges() {
			continue
		}
		if byRule[c.Rule] == nil {
			byRule[c.Rule] = &Score{Rule: c.Rule}
			scores = append(scores, byRule[c.Rule])
		}
		byRule[c.Rule].N += c.N
	}
	for hour := range hoursBack(since) {
		marks, err := r.marksIn(ctx, hour)
		if err != nil {
			return nil, err
		}
		for _, m := range marks {
			switch score := byRule[m.Rule]; {
			case score == nil || m.Minute < minuteOf(since):
			case m.Verdict == Right:
				score.Right++
			default:
				score.Wrong++
			}
		}
	}
	slices.SortStableFunc(scores, func(a, b *Score) int { return cmp.Or(cmp.Compare(b.N, a.N), a.compare(b.Rule)) })
	return scores, nil
}
