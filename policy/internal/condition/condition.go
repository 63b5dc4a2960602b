// Package condition compiles and evaluates the `if` of a rule, which is written in CEL.
package condition

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/turnguard/turnguard/internal/yamlconf"
	"github.com/turnguard/turnguard/policy/internal/history"
)

// costLimit bounds one expression, since a model's output decides how long its lists are.
const costLimit = 100_000

// Scope is the names that the conditions of one policy share.
type Scope struct {
	env  *cel.Env
	lets map[string]*Condition
}

// Condition is a compiled expression. It is safe for concurrent use.
type Condition struct {
	// Uses is what it reads, itself or through a let.
	Uses
	program cel.Program
	lets    []string
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	builtIn    = []string{"tool", "args", "now", "history"}
)

// NewScope compiles lets, and passes the fault of each to fail.
func NewScope(lets map[string]string, fail func(name string, err error)) (*Scope, error) {
	var names []string
	var variables []cel.EnvOption
	for _, name := range slices.Sorted(maps.Keys(lets)) {
		if !identifier.MatchString(name) || slices.Contains(builtIn, name) {
			fail(name, errors.New("expected a name of letters, digits and _, other than "+strings.Join(builtIn, ", ")))
			continue
		}
		names, variables = append(names, name), append(variables, cel.Variable(name, cel.DynType))
	}
	env, err := language()
	if err == nil {
		env, err = env.Extend(variables...)
	}
	if err != nil {
		return nil, fmt.Errorf("setting up CEL: %w", err)
	}
	s := &Scope{env: env, lets: map[string]*Condition{}}
	for _, name := range names {
		s.lets[name] = new(Condition)
	}
	for _, name := range names {
		if _, err := s.compile(lets[name], s.lets[name]); err != nil {
			fail(name, err)
		}
	}
	for _, name := range names {
		if slices.Contains(s.reached(s.lets[name]), name) {
			fail(name, errors.New("this is defined in terms of itself"))
		}
	}
	return s, nil
}

// Compile checks a condition's names and types.
func (s *Scope) Compile(source string) (*Condition, error) {
	c := new(Condition)
	result, err := s.compile(source, c)
	if err != nil {
		return nil, err
	}
	if result != cel.BoolType && result != cel.DynType {
		return nil, fmt.Errorf("expected a condition that is true or false, got a value of type %s", result)
	}
	for _, name := range s.reached(c) {
		c.add(s.lets[name].Uses)
	}
	return c, nil
}

var undeclared = regexp.MustCompile(`^undeclared reference to '(\w+)'.*`)

func (s *Scope) compile(source string, into *Condition) (*cel.Type, error) {
	tree, issues := s.env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := first.Message
		if name := undeclared.FindStringSubmatch(message); name != nil {
			known := slices.Concat(builtIn, slices.Sorted(maps.Keys(s.lets)), functions)
			message = fmt.Sprintf("nothing is called %s; %s", name[1], yamlconf.Suggest(name[1], known))
		}
		return nil, fmt.Errorf("at column %d: %s", max(first.Location.Column(), 0)+1, message)
	}
	var err error
	if into.Uses, into.lets, err = usesOf(tree, s.lets); err != nil {
		return nil, err
	}
	into.program, err = s.env.Program(tree, cel.CostLimit(costLimit), cel.CostTracking(charges{}),
		cel.OptimizeRegex(interpreter.MatchesRegexOptimization))
	return tree.OutputType(), err
}

// reached lists the lets that c uses, at any remove.
func (s *Scope) reached(c *Condition) []string {
	names := slices.Clone(c.lets)
	for i := 0; i < len(names); i++ {
		names = union(names, s.lets[names[i]].lets)
	}
	return names
}

// Input is one call, as its conditions see it. Each let is worked out at most once for it.
type Input struct {
	Tool    string
	Args    any
	Now     time.Time
	History *history.History

	scope *Scope
	known map[string]ref.Val
}

// Holds evaluates c. An error that is a *history.MissingError says what the model must look up first.
func (s *Scope) Holds(c *Condition, in *Input) (bool, error) {
	in.scope = s
	value, _, err := c.program.Eval(in)
	if err != nil {
		if strings.Contains(err.Error(), "no such overload") {
			err = fmt.Errorf("%w: the types do not fit; a JSON number is a double, so write int(args.n) - 1", err)
		}
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, fmt.Errorf("expected true or false, got a value of type %s", value.Type().TypeName())
	}
	return bool(holds), nil
}

// ResolveName implements cel.Activation.
func (in *Input) ResolveName(name string) (any, bool) {
	switch name {
	case "tool":
		return in.Tool, true
	case "args":
		return in.Args, true
	case "now":
		return in.Now, true
	case "history":
		return historyValue{in.History}, true
	}
	let := in.scope.lets[name]
	if let == nil {
		return nil, false
	}
	if in.known[name] == nil {
		value, _, err := let.program.Eval(in)
		if err != nil {
			value = types.WrapErr(err)
		}
		if in.known == nil {
			in.known = map[string]ref.Val{}
		}
		in.known[name] = value
	}
	return in.known[name], true
}

// Parent implements cel.Activation.
func (*Input) Parent() cel.Activation { return nil }
