package config

import (
	"cmp"
	"strings"

	"github.com/turnguard/turnguard/internal/policy"
)

// normalize fills in defaults. Afterwards only the prefix "/" ends in a slash.
func (r *Route) normalize() {
	r.Prefix = cmp.Or(strings.TrimRight(r.Prefix, "/"), "/")
	r.Policy = cmp.Or(r.Policy, defaultPolicy)
}

// PolicyFor picks the policy for a request on route.
func (c *Config) PolicyFor(route *Route, model string, header func(string) string) *policy.Policy {
	for i := range route.Select {
		if route.Select[i].matches(model, header) {
			return c.Policies[route.Select[i].Policy]
		}
	}
	return c.Policies[route.Policy]
}

func (s *Selector) matches(model string, header func(string) string) bool {
	if len(s.Model) > 0 && !s.Model.Match(model) {
		return false
	}
	for name, values := range s.Header {
		if value := header(name); value == "" || !values.Match(value) {
			return false
		}
	}
	return true
}
