package replies

import (
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/turnguard/turnguard/internal/rawjson"
)

// Callers choose the schemas, so every cost has a bound. What is past one passes unchecked.
const (
	maxSchemaBytes, maxArgumentBytes = 128 << 10, 1 << 20
	// maxValues bounds the JSON values in a schema, and in one call's arguments.
	maxValues = 10_000
	// maxSteps bounds the subschemas that one check applies. References can make that grow exponentially.
	maxSteps = 50_000
	// maxCached bounds the bytes of all the schemas that are kept compiled.
	maxCached = 2 << 20
)

// schema is a compiled schema. A nil one passes everything.
type schema struct {
	compiled *jsonschema.Schema
	// mu guards steps, which counts for the check that is under way.
	mu    sync.Mutex
	steps int
}

// schemaCache compiles each schema once.
type schemaCache struct {
	mu    sync.Mutex
	known map[[sha256.Size]byte]func() *schema
	size  int
}

func (c *schemaCache) get(source rawjson.Value) *schema {
	raw := source.Raw()
	if !source.IsObject() || len(raw) > maxSchemaBytes {
		return nil
	}
	key := sha256.Sum256([]byte(raw))
	c.mu.Lock()
	compiled := c.known[key]
	if compiled == nil {
		const overhead = 256
		if c.size += len(raw) + overhead; c.known == nil || c.size > maxCached {
			c.known, c.size = map[[sha256.Size]byte]func() *schema{}, len(raw)+overhead
		}
		own := strings.Clone(raw)
		compiled = sync.OnceValue(func() *schema { return compile(own) })
		c.known[key] = compiled
	}
	c.mu.Unlock()
	return compiled()
}

// compile returns nil for a schema that is faulty, too large, or refers to anything outside itself.
func compile(raw string) *schema {
	const url = "urn:turnguard:tool"
	doc, ok := decode(raw)
	if !ok {
		return nil
	}
	costs, ok := standardise(doc)
	if !ok {
		return nil
	}
	s, c := new(schema), jsonschema.NewCompiler()
	c.UseLoader(nil)
	c.DefaultDraft(jsonschema.Draft2020)
	c.AssertFormat()
	// A format is the library's one way to call back in the middle of a check.
	for format, cost := range costs {
		c.RegisterFormat(&jsonschema.Format{Name: format, Validate: func(v any) error { return s.spend(cost, v) }})
	}
	err := c.AddResource(url, doc)
	if err == nil {
		s.compiled, err = c.Compile(url)
	}
	if err != nil {
		return nil
	}
	return s
}

var errTooCostly = errors.New("the check takes too many steps")

// spend pays for applying a subschema to v, and for a look at each member of v.
func (s *schema) spend(cost int, v any) error {
	list, _ := v.([]any)
	object, _ := v.(map[string]any)
	if s.steps += cost + len(list) + len(object); s.steps > maxSteps {
		return errTooCostly // which keeps the library from going deeper
	}
	return nil
}

// violation is one way in which arguments do not fit their schema.
type violation struct {
	path []string
	err  *jsonschema.ValidationError
	// noString is set if the value is a string, and its type is what is wrong.
	noString bool
}

func (v violation) where() string { return strings.Join(v.path, "/") }

// check returns the violations in a JSON object, or none if that cannot be told.
func (s *schema) check(arguments string) []violation {
	if s == nil || len(arguments) > maxArgumentBytes {
		return nil
	}
	value, ok := decode(arguments)
	if !ok {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = 0
	failed, ok := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(value))
	if !ok || s.steps > maxSteps {
		return nil
	}
	violations := leaves(nil, failed)
	for _, v := range violations {
		if _, circular := v.err.ErrorKind.(*kind.RefCycle); circular {
			return nil // the fault is the schema's
		}
	}
	return violations
}

func leaves(found []violation, err *jsonschema.ValidationError) []violation {
	for _, cause := range err.Causes {
		found = leaves(found, cause)
	}
	if len(err.Causes) > 0 {
		return found
	}
	wrongType, ok := err.ErrorKind.(*kind.Type)
	return append(found, violation{path: err.InstanceLocation, err: err, noString: ok && wrongType.Got == "string"})
}

// describe words the first few violations for the model, in an order that does not change.
func describe(violations []violation) string {
	const mostRead, mostLines, longestLine = 64, 8, 300
	var lines []string
	for _, v := range violations[:min(len(violations), mostRead)] {
		line := v.err.Error()
		lines = append(lines, "- "+strings.ToValidUTF8(line[:min(len(line), longestLine)], ""))
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	return strings.Join(lines[:min(len(lines), mostLines)], "\n")
}
