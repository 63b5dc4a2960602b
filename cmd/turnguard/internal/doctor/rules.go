package doctor

import (
	"context"
	"strings"
	"time"

	"github.com/turnguard/turnguard/cmd/turnguard/internal/discovery"
	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/policy"
)

// trafficPeriod is how far back a rule must have found nothing to match.
const trafficPeriod = 24 * time.Hour

// checkRules holds the policies against the tools that replicas have seen: a misspelt name is valid, and never matches.
func checkRules(ctx context.Context, store archive.Store, policies map[string]*policy.Policy) []Finding {
	seen, err := discovery.Read(ctx, store, time.Now().Add(-trafficPeriod))
	if err != nil {
		return []Finding{found(Warn, "rules", "the tools in the traffic could not be read: %v", err)}
	}
	var findings []Finding
	for _, p := range seen.Report(policies).Policies {
		for _, u := range p.Unmatched {
			key := strings.TrimSpace(u.Key + " " + u.Rule)
			f := found(Warn, "rules", "policy %q: %s: %q has not matched in a day: %s", p.Name, key, u.Pattern, u.Why)
			findings = append(findings, f.fix("compare it with the names that `turnguard tools` lists"))
		}
	}
	return findings
}
