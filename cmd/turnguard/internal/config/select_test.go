package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/proxy"
)

func TestSelectByTenantAndShare(t *testing.T) {
	ann, bob, eve := strings.Repeat("a", 32), strings.Repeat("b", 32), strings.Repeat("e", 32)
	c := parse(t, `
tenants: {Payments: `+ann+`}
policies: {team: {}, tenth: {}, nobody: {}}
routes:
  - upstream: http://a
    select:
      - {share: 0, policy: nobody}
      - {tenant: [payments, `+bob+`], policy: team}
      - {share: 0.1, policy: tenth}
`)
	for _, want := range []struct {
		tenant   string
		position float64
		policy   string
	}{{ann, 0.5, "team"}, {bob, 0, "team"}, {eve, 0, "tenth"}, {eve, 0.099, "tenth"}, {eve, 0.1, "default"}, {eve, 1, "default"}} {
		caller := proxy.Caller{Tenant: func() string { return want.tenant }, Position: func() float64 { return want.position }}
		assert.Same(t, c.Policies[want.policy], c.PolicyFor(&c.Routes[0], caller), want)
	}
}

func TestABadSelectorIsNamedAndNoKeyIsQuoted(t *testing.T) {
	const route = "routes: [{upstream: 'http://a', select: [{policy: default, %s}]}]"
	digest := strings.Repeat("a", 32)
	for text, want := range map[string]string{
		fmt.Sprintf(route, "share: 10"):                   "from 0 to 1",
		fmt.Sprintf(route, "tenant: []"):                  "at least one tenant",
		fmt.Sprintf(route, "tenant: sk-SECRET"):           "names under `tenants`",
		"tenants: {a: sk-SECRET}":                         "never a key",
		"tenants: {a: " + digest + ", b: " + digest + "}": `already named "a"`,
	} {
		_, err := Parse("test.yaml", []byte(text), Overrides{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestAQuotedEllipsisInherits(t *testing.T) {
	const format = `{"policies": {"default": {"recovery": {"untrusted_tools": [%s"x"]}}}}`
	bare, quoted := parse(t, fmt.Sprintf(format, `..., `)), parse(t, fmt.Sprintf(format, `"...", `))
	for _, c := range []*Config{bare, quoted} {
		guards := c.Policies["default"].Guards(nil, nil)
		var roles []string
		for _, describer := range guard.Each[guard.Describer](guards) {
			roles = append(roles, describer.Roles("web_fetch")...)
		}
		assert.Contains(t, roles, "untrusted")
	}
}
