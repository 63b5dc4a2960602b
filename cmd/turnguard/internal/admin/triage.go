package admin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/discovery"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/explain"
	"github.com/turnguard/turnguard/cmd/turnguard/internal/journal"
)

func (o Options) findings(r *http.Request) (*explain.Page, error) {
	start, err := since(r)
	if err != nil {
		return nil, err
	}
	f := journal.Filter{
		Since: start, Policy: parameter(r, "policy"), Guard: strings.ToLower(parameter(r, "guard")),
		Rule: parameter(r, "rule"), Mode: strings.ToLower(parameter(r, "mode")),
		From: parameter(r, "from"),
	}
	if parameter(r, "tenant") != "" {
		f.Tenants = o.tenants(r)
	}
	if !slices.Contains([]string{"", "enforce", "shadow"}, f.Mode) {
		return nil, fmt.Errorf("%w: mode must be enforce or shadow", errBadQuery)
	}
	page, err := o.Journal.Findings(r.Context(), f)
	if err != nil {
		return nil, err
	}
	return explain.NewPage(page, o.noText()), nil
}

type marked struct {
	Finding string          `json:"finding"`
	Verdict journal.Verdict `json:"verdict"`
}

func (o Options) mark(r *http.Request) (marked, error) {
	m := marked{parameter(r, "finding"), journal.Verdict(strings.ToLower(parameter(r, "verdict")))}
	if !slices.Contains([]journal.Verdict{journal.Right, journal.Wrong, journal.Unmarked}, m.Verdict) {
		return m, fmt.Errorf("%w: verdict must be right, wrong or none", errBadQuery)
	}
	return m, o.Journal.Mark(r.Context(), m.Finding, m.Verdict)
}

func (o Options) policyTest(r *http.Request) (file, error) {
	stored, err := o.Journal.Finding(r.Context(), parameter(r, "finding"))
	if err != nil {
		return file{}, err
	}
	f := explain.NewFinding(stored, o.noText())
	return file{"test-" + f.Key + ".yaml", f.PolicyTest()}, nil
}

func (o Options) tools(r *http.Request) (*discovery.Report, error) {
	start, err := since(r)
	if err != nil {
		return nil, err
	}
	seen, err := o.Tools.Inventory(r.Context(), start, o.Journal)
	if err != nil {
		return nil, err
	}
	report := seen.Report(o.State().Config.Policies)
	report.Since = start.Truncate(time.Hour)
	if only := parameter(r, "policy"); only != "" {
		report.Policies = slices.DeleteFunc(report.Policies, func(p discovery.Policy) bool { return p.Name != only })
	}
	return report, nil
}

func (o Options) suggest(r *http.Request) (file, error) {
	report, err := o.tools(r)
	if err != nil {
		return file{}, err
	}
	return file{"suggested.yaml", report.Suggest()}, nil
}
