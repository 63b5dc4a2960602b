package config

import (
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/turnguard/turnguard/configs"
	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy"
)

var update = flag.Bool("update", false, "rewrite configs/schema.json")

const schemaPath = "../../../../configs/schema.json"

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        any                `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int               `json:"minimum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Others      any                `json:"additionalProperties,omitempty"`
}

// generator derives the schema from the types, and its descriptions from the comments in configs.
type generator struct {
	meanings map[string]string
	// leaves are the keys that take a value, and all has their sections too.
	leaves, all []string
}

func generate(t *testing.T) (*schema, *generator) {
	t.Helper()
	g := &generator{meanings: meanings(t)}
	root := g.of(reflect.TypeFor[file](), "")
	root.Dialect, root.Description = "http://json-schema.org/draft-07/schema#", "A turnguard config file."
	return root, g
}

func (g *generator) of(t reflect.Type, key string) *schema {
	fields := yamlconf.FieldsOf(t)
	switch {
	case t == reflect.TypeFor[yaml.Node]():
		return g.of(policy.Keys(), "")
	case t.Kind() == reflect.Map:
		return &schema{Type: []string{"object", "null"}, Others: g.of(t.Elem(), key)}
	case t.Kind() == reflect.Slice && len(yamlconf.FieldsOf(t.Elem())) > 0:
		return &schema{Type: "array", Items: &schema{AnyOf: []*schema{g.of(t.Elem(), key+"[]"), {Enum: []string{yamlconf.Inherited}}}}}
	case t.Kind() == reflect.Slice:
		item := g.of(t.Elem(), key)
		if item.Type == "string" {
			return &schema{Type: []string{"array", "string"}, Items: item}
		}
		return &schema{AnyOf: []*schema{item, {Type: "array", Items: &schema{AnyOf: []*schema{item, {Enum: []string{yamlconf.Inherited}}}}}}}
	case len(fields) == 0:
		g.leaves = append(g.leaves, key)
		return scalarSchema(t, key)
	}
	object := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Others: false}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[yamlconf.Shorthand]()) {
		object.Type = []string{"object", "string"}
	}
	for name, field := range fields {
		g.all = append(g.all, yamlconf.Join(key, name))
		object.Properties[name] = g.of(field.Type, yamlconf.Join(key, name))
		object.Properties[name].Description = g.meanings[yamlconf.Join(key, name)]
	}
	return object
}

func scalarSchema(t reflect.Type, key string) *schema {
	orVariable := func(s *schema) *schema { return &schema{AnyOf: []*schema{s, {Type: "string", Pattern: `\$\{`}}} }
	switch zero := reflect.Zero(t).Interface().(type) {
	case yamlconf.Enum:
		return orVariable(&schema{Enum: zero.Values()})
	case *url.URL:
		return &schema{Type: "string", Pattern: `^https?://|\$\{`}
	case time.Duration:
		return &schema{Type: "string", Pattern: `^(([0-9.]+(ns|us|ms|s|m|h))+|[0-9]+d)$|\$\{`}
	case Size:
		return &schema{Type: []string{"integer", "string"}, Minimum: new(1), Pattern: `^[0-9.]+ ?([kKMGT]i?)?B?$|\$\{`}
	case bool:
		return orVariable(&schema{Type: "boolean"})
	case int:
		return orVariable(&schema{Type: "integer", Minimum: new(0)})
	case float64:
		return orVariable(&schema{Type: "number"})
	}
	if key == "preset" {
		return orVariable(&schema{Enum: append(configs.Presets(), "auto")})
	}
	return &schema{Type: "string"}
}

func TestSchemaMatchesTheTypes(t *testing.T) {
	root, _ := generate(t)
	want, err := json.MarshalIndent(root, "", "  ")
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(schemaPath, append(want, '\n'), 0o644))
	}
	got, err := os.ReadFile(schemaPath)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got), "run: go test ./cmd/turnguard/internal/config -run Schema -update")
}

// schemaCheck returns a function that validates YAML against the shipped schema.
func schemaCheck(t *testing.T) func(text string) error {
	t.Helper()
	compiled, err := jsonschema.NewCompiler().Compile(schemaPath)
	require.NoError(t, err)
	return func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return compiled.Validate(value)
	}
}

func TestSchemaRefusesWhatTheLoaderRefuses(t *testing.T) {
	validate := schemaCheck(t)
	for _, text := range []string{
		"lisen: :80",
		"session: {ttl: soon}",
		"limits: {body: big}",
		"limits: {facts: -1}",
		"routes: [{upstream: example.com}]",
		"policies: {a: {preset: nope}}",
		"policies: {a: {recovery: {mode: maybe}}}",
		"policies: {a: {delivery: {deliver_tools: [{name: x}]}}}",
	} {
		_, err := Parse("test.yaml", []byte(text), Overrides{})
		assert.Error(t, err, text)
		assert.Error(t, validate(text), text)
	}
}
