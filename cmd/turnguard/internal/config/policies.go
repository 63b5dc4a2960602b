package config

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/internal/guard"
	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy"
)

// defaultPolicy names the policy of a route that names none.
const defaultPolicy = "default"

// policyHomes is for a policy's keys that were pasted at the top of the file.
func policyHomes() map[string]string {
	homes := map[string]string{}
	for key := range yamlconf.FieldsOf(policy.Keys()) {
		homes[key] = "policies.NAME"
	}
	return homes
}

// UsedPolicies names the policies that some route can choose. With no route yet, that is the one for --upstream.
func (c *Config) UsedPolicies() []string {
	if len(c.Routes) == 0 {
		return []string{defaultPolicy}
	}
	var names []string
	for _, route := range c.Routes {
		names = append(names, route.Policy)
		for _, selector := range route.Select {
			names = append(names, selector.Policy)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Modes lists a policy's guards, as in "recovery enforce, gate shadow".
func (c *Config) Modes(name string) string {
	var modes []string
	for _, g := range c.guards(name).Guards {
		modes = append(modes, g.Name+" "+string(g.Mode))
	}
	return strings.Join(modes, ", ")
}

// guards are those for a request of no known runtime.
func (c *Config) guards(name string) *guard.Set {
	return c.Policies[name].Guards(nil, http.Header{}.Get)
}

// policies compiles the file's policies, and the default one unless the file has its own.
func (d *decoder) policies(nodes map[string]yaml.Node, shadow bool) map[string]*policy.Policy {
	all := map[string]yaml.Node{defaultPolicy: {Kind: yaml.MappingNode}}
	for name, node := range nodes {
		if strings.EqualFold(name, defaultPolicy) {
			name = defaultPolicy
		}
		all[name] = node
	}
	compiled := map[string]*policy.Policy{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		node, key := all[name], yamlconf.Join("policies", name)
		compiled[name] = policy.DecodeAmong(d.Decoder, name, &node, key, shadow, all)
	}
	return compiled
}
