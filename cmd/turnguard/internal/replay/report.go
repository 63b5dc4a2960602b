package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/recording"
)

// reportVersion is the format of the JSON reports.
const reportVersion = 1

// Report is the result of a load test. Its times are in milliseconds.
type Report struct {
	Version int `json:"version"`
	// Setting says in words what was run.
	Setting       string `json:"setting"`
	Exchanges     int    `json:"exchanges"`
	Conversations int    `json:"conversations"`
	Direct        Run    `json:"direct"`
	Proxy         Run    `json:"proxy"`
	// Added is each proxied request's time, less the direct run's median for the same exchange.
	// It leaves out the Rerun requests, unless there are no others.
	Added Times `json:"added"`
	// Rerun counts the requests for which a guard made extra calls, and RerunAdded is their added latency.
	Rerun      int         `json:"requests_with_extra_calls"`
	RerunAdded Percentiles `json:"added_with_extra_calls_ms"`
	// Actions counts the values of X-Turnguard-Action.
	Actions map[string]int `json:"actions"`
	// Events counts audit events, shadow ones too. It is nil for a running proxy, which has its own log.
	Events map[string]int `json:"audit_events,omitempty"`
	// UnrecordedCalls counts the extra calls that had no recorded reply, and got the first reply again.
	UnrecordedCalls int     `json:"unrecorded_calls"`
	Checks          []Check `json:"thresholds"`
	Passed          bool    `json:"passed"`
}

// Run is one of the two runs.
type Run struct {
	Requests   int     `json:"requests"`
	Seconds    float64 `json:"seconds"`
	Throughput float64 `json:"requests_per_second"`
	Times
	Errors   int       `json:"errors"`
	Problems []Problem `json:"problems,omitempty"`
	samples  []sample
}

// Times are how long replies took to end, and to begin.
type Times struct {
	Latency   Percentiles `json:"latency_ms"`
	FirstByte Percentiles `json:"first_byte_ms"`
}

// Percentiles are by nearest rank.
type Percentiles struct {
	P50    float64 `json:"p50"`
	P99    float64 `json:"p99"`
	P999   float64 `json:"p99.9"`
	Max    float64 `json:"max"`
	sorted []time.Duration
}

// Problem is one kind of wrong reply.
type Problem struct {
	What  string `json:"what"`
	Count int    `json:"count"`
	// First is the file and line of the first exchange that had it.
	First string `json:"first"`
}

// Thresholds fail a load test. A zero one is not checked, except Errors.
type Thresholds struct {
	AddedP50, AddedP99, AddedP999, AddedFirstByteP99 time.Duration
	Throughput                                       float64
	Errors                                           int
}

// Check is one threshold and how the run did.
type Check struct {
	Name   string  `json:"name"`
	Limit  float64 `json:"limit"`
	Got    float64 `json:"got"`
	Passed bool    `json:"passed"`
}

func (t *loadTest) report(direct, proxied []sample, events map[string]int) *Report {
	r := &Report{
		Version: reportVersion, Setting: t.setting(), Exchanges: len(t.exchanges), Conversations: len(t.conversations),
		Direct: summarize(direct), Proxy: summarize(proxied),
		Actions: map[string]int{}, Events: events, UnrecordedCalls: int(t.upstream.unrecorded.Load()),
	}
	var once, rerun []sample
	for _, s := range proxied {
		for _, action := range s.actions {
			r.Actions[action]++
		}
		if s.extraCalls {
			rerun = append(rerun, s)
		} else {
			once = append(once, s)
		}
	}
	if len(once) == 0 {
		once = rerun
	}
	r.Added = Times{added(direct, once, latency), added(direct, once, firstByte)}
	r.Rerun, r.RerunAdded = len(rerun), added(direct, rerun, latency)
	r.judge(t.Thresholds)
	return r
}

func (t *loadTest) setting() string {
	load, pace := fmt.Sprintf("%d at a time", t.Concurrency), "recorded pacing"
	if t.Rate > 0 {
		load = fmt.Sprintf("%g requests a second", t.Rate)
	}
	if t.FullSpeed {
		pace = "full speed"
	}
	return fmt.Sprintf("%s, %s, through %s", load, pace, cmp.Or(t.Target, "a proxy in this process"))
}

func (r *Report) judge(t Thresholds) {
	errors := r.Direct.Errors + r.Proxy.Errors
	r.Checks = []Check{{"max-errors", float64(t.Errors), float64(errors), errors <= t.Errors}}
	atMost := func(name string, limit time.Duration, got float64) {
		if limit > 0 {
			r.Checks = append(r.Checks, Check{name, millis(limit), got, got <= millis(limit)})
		}
	}
	atMost("max-added-p50", t.AddedP50, r.Added.Latency.P50)
	atMost("max-added-p99", t.AddedP99, r.Added.Latency.P99)
	atMost("max-added-p999", t.AddedP999, r.Added.Latency.P999)
	atMost("max-added-ttfb-p99", t.AddedFirstByteP99, r.Added.FirstByte.P99)
	if t.Throughput > 0 {
		r.Checks = append(r.Checks,
			Check{"min-throughput", t.Throughput, r.Proxy.Throughput, r.Proxy.Throughput >= t.Throughput})
	}
	r.Passed = !slices.ContainsFunc(r.Checks, func(c Check) bool { return !c.Passed })
}

func latency(s sample) time.Duration   { return s.latency }
func firstByte(s sample) time.Duration { return s.firstByte }

func summarize(samples []sample) Run {
	run := Run{Requests: len(samples), samples: samples}
	run.Times = Times{percentiles(times(samples, latency)), percentiles(times(samples, firstByte))}
	for _, s := range samples {
		run.Seconds = max(run.Seconds, s.ended.Seconds())
		if s.problem == "" {
			continue
		}
		i := slices.IndexFunc(run.Problems, func(p Problem) bool { return p.What == s.problem })
		if i < 0 {
			i, run.Problems = len(run.Problems), append(run.Problems, Problem{What: s.problem, First: s.exchange.Source})
		}
		run.Problems[i].Count++
		run.Errors++
	}
	run.Throughput = math.Round(float64(run.Requests-run.Errors)/run.Seconds*10) / 10
	return run
}

func times(samples []sample, of func(sample) time.Duration) []time.Duration {
	all := make([]time.Duration, len(samples))
	for i, s := range samples {
		all[i] = of(s)
	}
	return all
}

// added compares like with like. Subtracting one run's percentiles from the
// other's would lose a proxy's milliseconds among a model's seconds.
func added(direct, proxied []sample, of func(sample) time.Duration) Percentiles {
	byExchange := map[*recording.Exchange][]time.Duration{}
	for _, s := range direct {
		byExchange[s.exchange] = append(byExchange[s.exchange], of(s))
	}
	for _, all := range byExchange {
		slices.Sort(all)
	}
	var differences []time.Duration
	for _, s := range proxied {
		if baseline := byExchange[s.exchange]; baseline != nil {
			differences = append(differences, of(s)-rank(baseline, 0.5))
		}
	}
	return percentiles(differences)
}

// percentiles sorts all in place.
func percentiles(all []time.Duration) Percentiles {
	slices.Sort(all)
	at := func(share float64) float64 { return millis(rank(all, share)) }
	return Percentiles{P50: at(0.5), P99: at(0.99), P999: at(0.999), Max: at(1), sorted: all}
}

func rank(sorted []time.Duration, share float64) time.Duration {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[max(int(math.Ceil(share*float64(len(sorted))))-1, 0)]
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
