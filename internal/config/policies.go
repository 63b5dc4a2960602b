package config

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/configs"
	"github.com/turnguard/turnguard/internal/policy"
)

// defaultPolicy names the policy of a route that names none, and the preset that adds nothing.
const defaultPolicy = "default"

// presets lists the names that a policy's `preset` may take.
func presets() []string {
	names := []string{defaultPolicy}
	files, _ := fs.Glob(configs.FS, "presets/*.yaml")
	for _, file := range files {
		names = append(names, strings.TrimSuffix(path.Base(file), ".yaml"))
	}
	return names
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
		node, key := all[name], join("policies", name)
		settings := d.settings(&node, key)
		d.checkPolicy(&settings, key)
		for _, mode := range []*policy.Mode{&settings.Recovery.Mode, &settings.Delivery.Mode, &settings.Claims.Mode} {
			if shadow && *mode == policy.Enforce {
				*mode = policy.Shadow
			}
		}
		p, err := policy.New(name, settings)
		if err != nil {
			d.failAt(node.Line, key, "%v", err)
		}
		compiled[name] = p
	}
	return compiled
}

// settings lays a policy over its preset, and that over the default.
func (d *decoder) settings(n *yaml.Node, key string) policy.Config {
	var own policy.Config
	newDecoder(d.file).into(&own, n, key)
	preset := cmp.Or(strings.ToLower(own.Preset), defaultPolicy)
	known := slices.Contains(presets(), preset)

	var settings policy.Config
	d.builtIn(&settings, "default.yaml")
	d.builtIn(&settings.Recovery.Signatures, "signatures.yaml")
	d.builtIn(&settings, "claims.yaml")
	if known && preset != defaultPolicy {
		d.builtIn(&settings, "presets/"+preset+".yaml")
	}
	signatures := settings.Recovery.Signatures
	settings.Recovery.Signatures = nil
	d.into(&settings, n, key)
	d.require(known, key+".preset", "unknown preset %q; %s", d.written[key+".preset"], suggest(preset, presets()))
	d.checkSignatures(settings.Recovery.Signatures, key+".recovery.signatures")
	settings.Recovery.Signatures = append(settings.Recovery.Signatures, signatures...)
	settings.Preset = preset
	return settings
}

// builtIn lays one of the embedded files over target.
func (d *decoder) builtIn(target any, name string) {
	data, _ := configs.FS.ReadFile(name)
	root, err := parseDocument(name, data)
	if err != nil {
		d.failAt(0, "", "%v", err)
		return
	}
	layer := newDecoder("configs/" + name)
	layer.literal = true
	layer.into(target, root, "")
	d.problems = append(d.problems, layer.problems...)
}
