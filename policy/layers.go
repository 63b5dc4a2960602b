package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/configs"
	"github.com/turnguard/turnguard/internal/memo"
	"github.com/turnguard/turnguard/internal/yamlconf"
)

// source is a policy as it was written, before it is laid over a preset.
type source struct {
	name, key, preset string
	own               *yaml.Node
	// bases are the policies that it extends, the nearest first.
	bases []*yaml.Node
}

// lineage is the keys that say what a policy is laid over.
type lineage struct {
	Preset  string `yaml:"preset"`
	Extends string `yaml:"extends"`
}

func lineageOf(n *yaml.Node) (l lineage) {
	yamlconf.NewDecoder("").Into(&l, n, "")
	return l
}

// readSource follows `extends` from n. Each base reports its own faults when it is compiled itself.
func readSource(d *yamlconf.Decoder, name string, n *yaml.Node, key string, others map[string]yaml.Node) *source {
	own := lineageOf(n)
	s := &source{name: name, key: key, own: n, preset: strings.ToLower(own.Preset)}
	known := append(configs.Presets(), autoPreset)
	if s.preset != "" && !slices.Contains(known, s.preset) {
		written := valueOf(n, "preset")
		d.FailAt(written.Line, yamlconf.Join(key, "preset"), "unknown preset %.60q; %s",
			written.Value, yamlconf.Suggest(s.preset, known))
	}
	fail := func(format string, args ...any) {
		d.FailAt(valueOf(n, "extends").Line, yamlconf.Join(key, "extends"), format, args...)
	}
	for path, next := []string{name}, own.Extends; next != ""; {
		if strings.EqualFold(next, defaultName) {
			next = defaultName
		}
		base, found := others[next]
		if !found && len(path) == 1 {
			fail("unknown policy %.60q; %s", valueOf(n, "extends").Value,
				yamlconf.Suggest(next, slices.Sorted(maps.Keys(others))))
		} else if next == name {
			fail("the policy extends itself: %s", strings.Join(append(path, next), " > "))
		}
		if !found || slices.Contains(path, next) {
			break
		}
		inherited := lineageOf(&base)
		s.bases, s.preset = append(s.bases, &base), cmp.Or(s.preset, strings.ToLower(inherited.Preset))
		path, next = append(path, next), inherited.Extends
	}
	if !slices.Contains(known, s.preset) {
		s.preset = autoPreset
	}
	return s
}

// valueOf returns a mapping's member as it is written, or the mapping if the member is merged in.
func valueOf(n *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(n.Content); i += 2 {
		if strings.EqualFold(n.Content[i].Value, key) {
			return n.Content[i+1]
		}
	}
	return n
}

// over lays the policy over those that it extends, those over the preset, and that over the default.
func (source *source) over(d *yamlconf.Decoder, preset string) *settings {
	s := new(settings)
	builtIn(d, s, "default.yaml")
	builtIn(d, s, "protocols.yaml")
	for name := range s.guards() {
		builtIn(d, s, name+".yaml")
	}
	builtIn(d, &s.Recovery.Signatures, "signatures.yaml")
	if preset != defaultName {
		builtIn(d, s, "presets/"+preset+".yaml")
	}
	s.Recovery.BuiltIn, s.Recovery.Signatures = s.Recovery.Signatures, nil
	for _, base := range slices.Backward(source.bases) {
		s.lay(yamlconf.NewDecoder(d.File), base, source.key)
	}
	s.lay(d, source.own, source.key)
	return s
}

func (s *settings) lay(d *yamlconf.Decoder, n *yaml.Node, key string) {
	d.Into(s, n, key)
	// An `answer` of the policy's own holds for every request.
	if d.Has(yamlconf.Join(key, "answer")) && !d.Has(yamlconf.Join(key, "headless")) {
		s.Headless = nil
	}
}

// documents are the embedded files, parsed. Every policy starts from the same ones.
var documents memo.Table[document]

type document struct {
	root *yaml.Node
	err  error
}

func readDocument(name string) document {
	data, _ := configs.FS.ReadFile(name)
	root, err := yamlconf.ParseDocument(name, data)
	return document{root, err}
}

// builtIn lays one of the embedded files over target.
func builtIn(d *yamlconf.Decoder, target any, name string) {
	file := documents.Get(name, readDocument)
	if file.err != nil {
		d.FailAt(0, "", "%v", file.err)
		return
	}
	layer := yamlconf.NewDecoder("configs/" + name)
	layer.Literal = true
	layer.Into(target, file.root, "")
	d.Problems = append(d.Problems, layer.Problems...)
}
