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
	"github.com/turnguard/turnguard/internal/guard"
)

// overview is what the page shows above the findings.
type overview struct {
	Now           time.Time `json:"now"`
	ConfigHash    string    `json:"config_hash"`
	LoadedAt      time.Time `json:"loaded_at"`
	ReloadError   string    `json:"reload_error,omitempty"`
	RestartNeeded []string  `json:"restart_needed,omitempty"`
	// Notes say what in the config does less than it seems to.
	Notes        []string     `json:"notes,omitempty"`
	ForcedShadow bool         `json:"forced_shadow"`
	StoreError   string       `json:"store_error,omitempty"`
	Draining     bool         `json:"draining"`
	ReadOnly     bool         `json:"read_only"`
	MayDecide    bool         `json:"may_decide"`
	Policies     []policyView `json:"policies"`
	// Tenants maps digests to names.
	Tenants map[string]string `json:"tenants"`

	Requests []journal.Count  `json:"requests"`
	Activity []journal.Count  `json:"activity"`
	Rules    []*journal.Score `json:"rules"`
	Events   []explain.Event  `json:"events"`
}

// policyView is a policy, as it is in force.
type policyView struct {
	Name   string `json:"name"`
	Preset string `json:"preset,omitempty"`
	// Routed is false for a policy that no request can get.
	Routed bool `json:"routed"`
	// Modes has each guard's, by its name.
	Modes map[string]guard.Mode `json:"modes"`
	// Tools has the patterns of the tools that each rule of the operator's covers, by the rule's name.
	Tools map[string][]string `json:"tools"`
}

func viewOf(cfg *config.Config, name string) policyView {
	set := cfg.Policies[name].Guards(nil, func(string) string { return "" })
	m := policyView{Name: name, Modes: map[string]guard.Mode{}, Tools: map[string][]string{}}
	for _, entry := range set.Guards {
		m.Modes[entry.Name] = entry.Mode
	}
	for _, aimer := range guard.Each[guard.Aimer](set) {
		for _, aim := range aimer.Aims() {
			if aim.Rule != "" && !slices.Contains(m.Tools[aim.Rule], aim.Tool) {
				m.Tools[aim.Rule] = append(m.Tools[aim.Rule], aim.Tool)
			}
		}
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
		Draining: state.Draining, ReadOnly: isReadOnly(r), ForcedShadow: cfg.Shadow, Notes: cfg.Notes(),
		MayDecide: o.mayDecide(r),
		Tenants:   map[string]string{},
		Requests:  []journal.Count{}, Activity: []journal.Count{},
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
		v.Policies = append(v.Policies, viewOf(cfg, name))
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
