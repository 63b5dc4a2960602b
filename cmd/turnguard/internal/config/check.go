package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/turnguard/turnguard/configs"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// leastMemory is about what the smallest conversation takes.
const leastMemory = 2 << 10

// check holds the rules that a value's type does not express.
func (d *decoder) check(c *Config) {
	d.Valid("listen", checkAddress(c.Listen))
	d.checkAdmin(c)
	d.checkTenants(c.Tenants)
	d.checkNotify(c.Notify)
	if c.Session.Redis != "" {
		d.Valid("session.redis", checkRedis(c.Session.Redis))
	}
	d.checkTLS(c.TLS, "tls")
	d.Require(c.Session.TenantHeader == "" || httpguts.ValidHeaderFieldName(c.Session.TenantHeader),
		"session.tenant_header", "expected the name of a header")
	d.Require(c.Session.TTL.Seconds() >= 1, "session.ttl", "expected 1s or more")
	d.checkSecrets(c.Session)
	d.Positive("session.timeout", int64(c.Session.Timeout))
	d.Require(c.Session.MaxMemory >= leastMemory, "session.max_memory",
		"expected a size such as 256MiB: %d bytes hold no conversation", c.Session.MaxMemory)
	d.Positive("limits.body", int64(c.Limits.Body))
	d.Positive("limits.header", int64(c.Limits.Header))
	d.Positive("limits.event", int64(c.Limits.Event))
	d.Positive("limits.held_reply", int64(c.Limits.HeldReply))
	d.Positive("limits.buffered", int64(c.Limits.Buffered))
	d.Positive("limits.facts", int64(c.Limits.Facts))
	d.Positive("limits.upstream_idle", int64(c.Limits.UpstreamIdle))
	d.Positive("limits.client_idle", int64(c.Limits.ClientIdle))

	prefixes := map[string]int{}
	for i, route := range c.Routes {
		key := fmt.Sprintf("routes[%d]", i)
		first, repeated := prefixes[route.Prefix]
		d.Require(!repeated, key+".prefix", "routes[%d] already has the prefix %q", first, cmp.Or(d.Written(key+".prefix"), "/"))
		prefixes[route.Prefix] = i
		d.checkRoute(c, &route, key)
	}
}

func checkAddress(address string) error {
	if _, port, err := net.SplitHostPort(address); err != nil || !yamlconf.ValidPort(port) {
		return errors.New("expected host:port, such as 127.0.0.1:8787 or :8787")
	}
	return nil
}

// checkRedis leaves the details to the store. It never quotes the URL, which may hold a password.
func checkRedis(address string) error {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !slices.Contains([]string{"redis", "rediss", "unix"}, u.Scheme) || u.Host+u.Path == "" || u.Fragment != "" {
		return errors.New("expected a URL such as redis://localhost:6379, with any special characters in its password percent-encoded")
	}
	return nil
}

var routePrefix = regexp.MustCompile(`^/[^?#*\s]*$`)

func (d *decoder) checkRoute(c *Config, r *Route, key string) {
	policies := slices.Sorted(maps.Keys(c.Policies))
	knownPolicy := func(name, key string) {
		switch {
		case name == "" || d.Has(key) && d.Written(key) == "":
			d.Require(false, key, "expected the name of a policy")
		case slices.Contains(policies, name):
		case slices.Contains(configs.Presets(), name):
			d.Require(false, key, "%[1]q is a preset, not a policy; add `%[1]s: {preset: %[1]s}` under `policies`", name)
		default:
			d.Require(false, key, "unknown policy %q; %s", d.Written(key), yamlconf.Suggest(name, policies))
		}
	}
	d.Require(routePrefix.MatchString(r.Prefix), key+".prefix", "expected a plain path that starts with /, such as /openai")
	d.Require(r.Upstream != nil, key+".upstream", "expected a URL such as https://api.openai.com")
	knownPolicy(r.Policy, key+".policy")
	for i := range r.Select {
		key := fmt.Sprintf("%s.select[%d]", key, i)
		knownPolicy(r.Select[i].Policy, key+".policy")
		d.checkSelector(c, &r.Select[i], key)
	}
	d.checkAWS(r.AWS, key+".aws")
	if r.Record != nil {
		d.Require(r.Record.Path != "", key+".record.path", "expected the file to record to")
		d.Require(r.Record.Sample >= 0 && r.Record.Sample <= 1, key+".record.sample", "expected a number from 0 to 1")
		d.Positive(key+".record.max_size", int64(r.Record.MaxSize))
	}
}
