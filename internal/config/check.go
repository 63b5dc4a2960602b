package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/turnguard/turnguard/internal/block"
	"github.com/turnguard/turnguard/internal/policy"
)

// check holds the rules that a value's type does not express.
func (d *decoder) check(c *Config) {
	d.valid("listen", checkAddress(c.Listen))
	if c.Admin.Listen != "" {
		d.valid("admin.listen", checkAddress(c.Admin.Listen))
		d.require(c.Admin.Listen != c.Listen || strings.HasSuffix(c.Listen, ":0"), "admin.listen", "expected another address than `listen`")
	}
	if c.Session.Redis != "" {
		d.valid("session.redis", checkRedis(c.Session.Redis))
	}
	d.require((c.TLS.Cert == "") == (c.TLS.Key == ""), "tls", "expected both `cert` and `key`, or neither")
	d.require(c.Session.TenantHeader == "" || httpguts.ValidHeaderFieldName(c.Session.TenantHeader),
		"session.tenant_header", "expected the name of a header")
	d.require(c.Session.TTL.Seconds() >= 1, "session.ttl", "expected 1s or more")
	d.positive("session.timeout", int64(c.Session.Timeout))
	d.positive("session.max_memory", int64(c.Session.MaxMemory))
	d.positive("limits.body", int64(c.Limits.Body))
	d.positive("limits.header", int64(c.Limits.Header))
	d.positive("limits.event", int64(c.Limits.Event))
	d.positive("limits.held_reply", int64(c.Limits.HeldReply))
	d.positive("limits.buffered", int64(c.Limits.Buffered))
	d.positive("limits.facts", int64(c.Limits.Facts))
	d.positive("limits.upstream_idle", int64(c.Limits.UpstreamIdle))
	d.positive("limits.client_idle", int64(c.Limits.ClientIdle))

	policies := slices.Sorted(maps.Keys(c.Policies))
	prefixes := map[string]int{}
	for i, route := range c.Routes {
		key := fmt.Sprintf("routes[%d]", i)
		first, repeated := prefixes[route.Prefix]
		d.require(!repeated, key+".prefix", "routes[%d] already has the prefix %q", first, cmp.Or(d.written[key+".prefix"], "/"))
		prefixes[route.Prefix] = i
		d.checkRoute(&route, key, policies)
	}
}

func (d *decoder) valid(key string, err error) { d.require(err == nil, key, "%v", err) }

func (d *decoder) positive(key string, n int64) { d.require(n > 0, key, "expected more than 0") }

func checkAddress(address string) error {
	if _, port, err := net.SplitHostPort(address); err != nil || !validPort(port) {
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

func (d *decoder) checkRoute(r *Route, key string, policies []string) {
	knownPolicy := func(name, key string) {
		switch {
		case name == "" || d.lines[key] > 0 && d.written[key] == "":
			d.require(false, key, "expected the name of a policy")
		case slices.Contains(policies, name):
		case slices.Contains(presets(), name):
			d.require(false, key, "%[1]q is a preset, not a policy; add `%[1]s: {preset: %[1]s}` under `policies`", name)
		default:
			d.require(false, key, "unknown policy %q; %s", d.written[key], suggest(name, policies))
		}
	}
	d.require(routePrefix.MatchString(r.Prefix), key+".prefix", "expected a plain path that starts with /, such as /openai")
	d.require(r.Upstream != nil, key+".upstream", "expected a URL such as https://api.openai.com")
	knownPolicy(r.Policy, key+".policy")
	for i, selector := range r.Select {
		key := fmt.Sprintf("%s.select[%d]", key, i)
		knownPolicy(selector.Policy, key+".policy")
		d.require(len(selector.Model)+len(selector.Header) > 0, key, "expected `model`, `header` or both")
		for name, values := range selector.Header {
			d.require(httpguts.ValidHeaderFieldName(name), key+".header", "expected names of headers as keys")
			d.require(len(values) > 0, key+".header."+name, `expected a value to match, or "*" for any`)
		}
	}
	if r.Record != nil {
		d.require(r.Record.Path != "", key+".record.path", "expected the file to record to")
		d.require(r.Record.Sample >= 0 && r.Record.Sample <= 1, key+".record.sample", "expected a number from 0 to 1")
		d.positive(key+".record.max_size", int64(r.Record.MaxSize))
	}
}

func (d *decoder) checkPolicy(p *policy.Config, key string) {
	oneGroup := func(pattern *regexp.Regexp, key string) {
		d.require(pattern == nil || pattern.NumSubexp() == 1, key, "expected exactly one (group), for the file's name; write others as (?:...)")
	}
	d.positive(key+".keepalive", int64(p.Keepalive))
	d.positive(key+".budget.per_conversation", int64(p.Budget.PerConversation))
	d.positive(key+".budget.per_tenant_per_minute", int64(p.Budget.PerTenantPerMinute))
	d.require(strings.TrimSpace(p.Recovery.Notice) != "", key+".recovery.notice", "expected some text: providers refuse an empty result")
	d.positive(key+".delivery.max_steps", int64(p.Delivery.MaxSteps))
	oneGroup(p.Delivery.DeliverMarker, key+".delivery.deliver_marker")
	for i, rule := range p.Delivery.Artifacts {
		key := fmt.Sprintf("%s.delivery.artifacts[%d]", key, i)
		d.require(rule.Tool != "", key+".tool", "expected the name of the tool that makes the files")
		d.require(rule.Result != "" || rule.Arguments != "" || rule.Pattern != nil || d.faulty[key+".pattern"],
			key, "expected `result`, `arguments` or `pattern`")
		d.require(rule.Result == "" || rule.Arguments == "", key, "expected `result` or `arguments`, not both")
		oneGroup(rule.Pattern, key+".pattern")
	}
	for i, tool := range p.Delivery.DeliverTools {
		d.require(tool.Tool != "", fmt.Sprintf("%s.delivery.deliver_tools[%d].tool", key, i), "expected the name of a tool")
	}
}

func (d *decoder) checkSignatures(signatures block.Signatures, key string) {
	for i, signature := range signatures {
		key := fmt.Sprintf("%s[%d]", key, i)
		narrow := len(signature.Status)+len(signature.Contains)+len(signature.Path) > 0 || signature.Pattern != nil
		d.require(narrow || d.faulty[key+".pattern"], key, "expected `status`, `path` or `pattern`: this would match every error")
		for j, status := range signature.Status {
			d.require(status >= 200 && status <= 599, fmt.Sprintf("%s.status[%d]", key, j), "expected an HTTP status from 200 to 599")
			d.require(status != http.StatusOK || len(signature.Path) > 0, key, "expected a `path` with status 200: this would match ordinary answers")
		}
	}
}
