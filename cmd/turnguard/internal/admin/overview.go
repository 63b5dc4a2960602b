package admin

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/config"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
)

// overview is what the page shows above the findings.
type overview struct {
	Now           time.Time `json:"now"`
	ConfigHash    string    `json:"config_hash"`
	LoadedAt      time.Time `json:"loaded_at"`
	ReloadError   string    `json:"reload_error,omitempty"`
	RestartNeeded []string  `json:"restart_needed,omitempty"`
	ForcedShadow  bool      `json:"forced_shadow"`
	StoreError    string    `json:"store_error,omitempty"`
	Draining      bool      `json:"draining"`
	ReadOnly      bool      `json:"read_only"`
	Policies      []modes   `json:"policies"`
	// Tenants maps digests to names.
	Tenants map[string]string `json:"tenants"`

	Requests []journal.Count  `json:"requests"`
	Activity []journal.Count  `json:"activity"`
	Rules    []*journal.Score `json:"rules"`
	Events   []explain.Event  `json:"events"`
}

// modes are a policy's, as they are in force.
type modes struct {
	Name   string `json:"name"`
	Preset string `json:"preset,omitempty"`
	// Routed is false for a policy that no request can get.
	Routed   bool   `json:"routed"`
	Recovery string `json:"recovery"`
	Repair   string `json:"repair"`
	Gate     string `json:"gate"`
	Delivery string `json:"delivery"`
	Claims   string `json:"claims"`
	Finish   string `json:"finish"`
}

func modesOf(cfg *config.Config, name string) modes {
	set := cfg.Policies[name].Guards(nil, func(string) string { return "" })
	of := func(guard string) string { return string(set.ModeOf(guard)) }
	m := modes{
		Name: name, Recovery: of("recovery"), Repair: of("repair"), Gate: of("gate"),
		Delivery: of("delivery"), Claims: of("claims"), Finish: of("finish"),
	}
	if set.Preset != "default" {
		m.Preset = set.Preset
	}
	for _, route := range cfg.Routes {
		selected := slices.ContainsFunc(route.Select, func(s config.Selector) bool { return s.Policy == name })
		m.Routed = m.Routed || selected || route.Policy == name
	}
	return m
}

func (o Options) overview(r *http.Request) (*overview, error) {
	start, err := since(r)
	if err != nil {
		return nil, err
	}
	step, err := duration(r, "step", time.Minute)
	if err != nil {
		return nil, err
	}
	state := o.State()
	cfg := state.Config
	v := &overview{
		Now: time.Now(), ConfigHash: cfg.Hash, LoadedAt: state.LoadedAt, RestartNeeded: state.RestartNeeded,
		Draining: state.Draining, ReadOnly: isReadOnly(r), ForcedShadow: cfg.Shadow,
		Tenants:  map[string]string{},
		Requests: []journal.Count{}, Activity: []journal.Count{},
	}
	if state.ReloadError != nil {
		v.ReloadError = state.ReloadError.Error()
	}
	for name, digests := range cfg.Tenants {
		for _, digest := range digests {
			v.Tenants[digest] = name
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Policies)) {
		v.Policies = append(v.Policies, modesOf(cfg, name))
	}
	err = v.count(r.Context(), o.Journal, start, max(step.Truncate(time.Minute), time.Minute))
	if err == nil && parameter(r, "events") != "0" {
		err = v.recent(r.Context(), o.Journal)
	}
	if err != nil { // the rest is still worth showing
		v.StoreError = err.Error()
	}
	return v, nil
}

func (v *overview) recent(ctx context.Context, j *journal.Journal) error {
	entries, err := j.Recent(ctx)
	v.Events = make([]explain.Event, len(entries))
	for i, e := range entries {
		v.Events[i] = explain.Describe(e, true)
	}
	return err
}

func (v *overview) count(ctx context.Context, j *journal.Journal, start time.Time, step time.Duration) error {
	counts, err := j.Activity(ctx, start, step)
	if err != nil {
		return err
	}
	for _, c := range counts {
		if c.Guard == "" {
			v.Requests = append(v.Requests, c)
		} else {
			v.Activity = append(v.Activity, c)
		}
	}
	v.Rules, err = j.Scores(ctx, v.Activity, start)
	return err
}
