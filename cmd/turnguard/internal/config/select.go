package config

import (
	"maps"
	"regexp"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy"
	"github.com/turnguard/turnguard/proxy"
)

// Selector picks a policy for the requests that meet all the conditions that it sets.
type Selector struct {
	Model  glob.Set            `yaml:"model"`
	Header map[string]glob.Set `yaml:"header"`
	// Tenant holds digests. In the file it may also hold their names.
	Tenant []string `yaml:"tenant"`
	// Share is the part of all conversations that it takes, from 0 to 1.
	Share  float64 `yaml:"share"`
	Policy string  `yaml:"policy"`
}

// SetDefaults is called before a selector is read.
func (s *Selector) SetDefaults() { s.Share = 1 }

// PolicyFor picks the policy for a request on route.
func (c *Config) PolicyFor(route *Route, caller proxy.Caller) *policy.Policy {
	for i := range route.Select {
		if route.Select[i].matches(caller) {
			return c.Policies[route.Select[i].Policy]
		}
	}
	return c.Policies[route.Policy]
}

func (s *Selector) matches(caller proxy.Caller) bool {
	if len(s.Model) > 0 && !s.Model.Match(caller.Model) {
		return false
	}
	for name, values := range s.Header {
		if value := caller.Header.Get(name); value == "" || !values.Match(value) {
			return false
		}
	}
	if len(s.Tenant) > 0 && !slices.Contains(s.Tenant, caller.Tenant()) {
		return false
	}
	return s.Share == 1 || caller.Position() < s.Share
}

// TransportOptions returns what the file says of route's transport: all but its store and its audit log.
func (c *Config) TransportOptions(route *Route) proxy.Options {
	options := proxy.Options{
		Policy: c.Policies[route.Policy], TenantHeader: c.Session.TenantHeader,
		Limits: proxy.Limits{
			Body: int(c.Limits.Body), Event: int(c.Limits.Event),
			HeldReply: int(c.Limits.HeldReply), Buffered: int(c.Limits.Buffered),
		},
	}
	if len(route.Select) > 0 {
		options.Select = func(caller proxy.Caller) *policy.Policy { return c.PolicyFor(route, caller) }
	}
	return options
}

// TenantDigests returns the digests that a tenant's name stands for. Anything else is taken for a digest.
func (c *Config) TenantDigests(tenant string) []string {
	if digests, ok := c.Tenants[spelling(tenant, c.Tenants)]; ok {
		return digests
	}
	return []string{tenant}
}

var tenantDigest = regexp.MustCompile(`^[0-9a-f]{32}$`)

// checkTenants never quotes a value, which may be a key pasted by mistake.
func (d *decoder) checkTenants(tenants map[string][]string) {
	named := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(tenants)) {
		key := yamlconf.Join("tenants", name)
		d.Require(len(tenants[name]) > 0, key, "expected the digest of at least one tenant")
		for _, digest := range tenants[name] {
			d.Require(tenantDigest.MatchString(digest), key, "expected a digest, as in the audit log's `tenant`; never a key")
			d.Require(named[digest] == "" || named[digest] == name, key, "one of these is already named %q", named[digest])
			named[digest] = name
		}
	}
}

// checkSelector also replaces the names of tenants with their digests.
func (d *decoder) checkSelector(c *Config, s *Selector, key string) {
	d.Require(len(s.Model)+len(s.Header)+len(s.Tenant) > 0 || d.Has(key+".share"),
		key, "expected `model`, `header`, `tenant` or `share`")
	d.Require(s.Share >= 0 && s.Share <= 1, key+".share", "expected a number from 0 to 1, such as 0.1 for 10%%")
	d.Require(len(s.Tenant) > 0 || !d.Has(key+".tenant"), key+".tenant", "expected at least one tenant")
	for name, values := range s.Header {
		d.Require(httpguts.ValidHeaderFieldName(name), key+".header", "expected names of headers as keys")
		d.Require(len(values) > 0, key+".header."+name, `expected a value to match, or "*" for any`)
	}
	var digests []string
	for _, tenant := range s.Tenant {
		_, named := c.Tenants[spelling(tenant, c.Tenants)]
		d.Require(named || tenantDigest.MatchString(tenant), key+".tenant",
			"expected a tenant's digest, or one of the names under `tenants`: %q", slices.Sorted(maps.Keys(c.Tenants)))
		digests = append(digests, c.TenantDigests(tenant)...)
	}
	s.Tenant = digests
}
