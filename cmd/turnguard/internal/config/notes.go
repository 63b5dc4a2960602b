package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// Notes lists what is valid, but does less than it seems to. Each names its file and line, if it has one.
func (c *Config) Notes() []string {
	var notes []string
	for _, warning := range c.warnings {
		notes = append(notes, warning.String())
	}
	return notes
}

// warn adds to the guards' own warnings, and returns them all. The config has no fault, and has its overrides.
func (d *decoder) warn(c *Config) Problems {
	d.warnOfServer(c)
	d.warnOfSizes()
	if len(c.Routes) == 0 {
		d.Warn("", "there are no routes, so serve needs --upstream, which uses the policy named default")
	}
	for i := range c.Routes {
		d.warnOfSelectors(c.Routes[i].Select, fmt.Sprintf("routes[%d]", i))
	}
	used := c.UsedPolicies()
	for _, name := range slices.Sorted(maps.Keys(c.Policies)) {
		key := yamlconf.Join("policies", name)
		if expires, _ := yamlconf.ParseDuration(d.Written(key + ".gate.operator.expires")); expires > c.Session.TTL {
			d.Warn(key+".gate.operator.expires", "the store keeps an approval only for session.ttl, so raise that too")
		}
		switch {
		case !d.Has(key):
		case slices.Contains(used, name):
			d.warnOfGuards(c.guards(name), key, c.Shadow)
		case !d.isExtended(c, name):
			d.Warn(key, "no route uses this policy; name it in a route's `policy`")
		}
	}
	slices.SortStableFunc(d.Warnings, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return d.Warnings
}

func (d *decoder) isExtended(c *Config, name string) bool {
	for other := range c.Policies {
		if spelling(d.Written("policies."+other+".extends"), c.Policies) == name {
			return true
		}
	}
	return false
}

func (d *decoder) warnOfServer(c *Config) {
	host, _, err := net.SplitHostPort(c.Admin.Listen)
	if err == nil && c.Admin.Token+c.Admin.ReadToken == "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		d.Warn("admin.listen", "it is not on loopback and there is no admin token, so it serves only health and metrics")
	}
	if c.Admin.Token != "" && len(c.Admin.Token) < shortestToken {
		d.Warn("admin.token", "it is short enough to guess; make one with `openssl rand -hex 16`")
	}
	if asking := c.AskingOperator(); len(asking) > 0 && c.Admin.Listen == "" {
		d.Warn("policies."+asking[0]+".gate", "calls are approved on the admin listener, so set admin.listen or --admin")
	}
	if c.Session.DecryptOnly {
		d.Warn("session.decrypt_only", "text is still stored unencrypted; remove this once every replica has the keys")
	}
}

const shortestToken = 12

// warnOfSizes finds a number that was meant as MiB.
func (d *decoder) warnOfSizes() {
	for _, key := range []string{
		"session.max_memory", "limits.body", "limits.event", "limits.held_reply", "limits.buffered",
	} {
		if n, err := strconv.Atoi(d.Written(key)); err == nil && n < 64<<10 {
			d.Warn(key, "a size with no unit is in bytes; did you mean %dMiB?", n)
		}
	}
}

func (d *decoder) warnOfSelectors(selectors []Selector, route string) {
	for i, s := range selectors {
		key := fmt.Sprintf("%s.select[%d]", route, i)
		if first := slices.IndexFunc(selectors[:i], s.isCoveredBy); first >= 0 {
			d.Warn(key, "it never applies, because select[%d] takes all its requests first", first)
		}
		for _, pattern := range s.Model {
			d.warnOfName(key+".model", pattern)
		}
	}
}

// isCoveredBy reports whether earlier matches every request that s does.
func (s Selector) isCoveredBy(earlier Selector) bool {
	within := func(own, theirs []string) bool {
		outside := func(value string) bool { return !slices.Contains(theirs, value) }
		return len(theirs) == 0 || len(own) > 0 && (slices.Contains(theirs, "*") || !slices.ContainsFunc(own, outside))
	}
	for name, values := range earlier.Header {
		if !within(s.Header[spelling(name, s.Header)], values) {
			return false
		}
	}
	return s.Share <= earlier.Share && within(s.Model, earlier.Model) && within(s.Tenant, earlier.Tenant)
}

func (d *decoder) warnOfGuards(set *guard.Set, policy string, shadow bool) {
	for _, g := range set.Guards {
		key := yamlconf.Join(policy, g.Name)
		if g.Mode != guard.Enforce && !shadow && d.Has(key) && !d.Has(key+".mode") {
			d.Warn(key, "its mode is %[1]s, so these settings change no reply; "+
				"add `mode: enforce`, or `mode: %[1]s` if that is meant", g.Mode)
		}
	}
	for entry, aimer := range guard.Each[guard.Aimer](set) {
		for _, aim := range aimer.Aims() {
			d.warnOfName(policy+"."+entry.Name+"."+aim.Key, aim.Tool)
		}
	}
	for _, key := range []string{policy + ".gate.rules", policy + ".hooks"} {
		if n := d.Dropped(key); n > 0 {
			d.Warn(key, "this list replaces the %d that the policy inherits; add an item `...` to keep them", n)
		}
	}
}

// notInAName finds a list written as one value, and what a word processor leaves in pasted text.
var notInAName = regexp.MustCompile(`[,|\p{Pi}\p{Pf}\p{Cf}]|^[\s\p{Z}]|[\s\p{Z}]$`)

func (d *decoder) warnOfName(key, pattern string) {
	if odd := notInAName.FindString(pattern); odd != "" {
		d.Warn(key, "%+.60q is one name, and the %+q in it is unlikely to match; write several as [a, b]", pattern, odd)
	}
}
