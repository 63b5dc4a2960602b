package condition

import (
	"errors"
	"math"
	"reflect"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/policy/internal/history"
)

// functions are those that the language adds to CEL.
var functions = []string{"done", "since", "latest", "record", "records", "origin", "destinations", "sum"}

var historyType = cel.OpaqueType("history")

// language is set up only once a policy has a condition.
var language = sync.OnceValues(func() (*cel.Env, error) {
	list := cel.ListType(cel.DynType)
	return cel.NewEnv(
		cel.OptionalTypes(), ext.TwoVarComprehensions(), ext.Math(), cel.CrossTypeNumericComparisons(true),
		// All of the extended validations but the one that forbids a list of mixed types.
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		cel.Variable("tool", cel.StringType), cel.Variable("args", cel.DynType),
		cel.Variable("now", cel.TimestampType), cel.Variable("history", historyType),
		overTools("done", list, func(h *history.History, tools glob.Set, _ []ref.Val) (any, error) {
			return callsOf(h.Done(tools))
		}),
		overTools("since", list, func(h *history.History, tools glob.Set, _ []ref.Val) (any, error) {
			return callsOf(h.Since(tools))
		}),
		overTools("latest", cel.DynType, func(h *history.History, tools glob.Set, _ []ref.Val) (any, error) {
			return h.Latest(tools)
		}),
		overTools("record", cel.DynType, func(h *history.History, tools glob.Set, rest []ref.Val) (any, error) {
			return h.Record(tools, string(rest[0].(types.String)), rest[1].Value())
		}, cel.StringType, cel.DynType),
		overTools("records", list, func(h *history.History, tools glob.Set, rest []ref.Val) (any, error) {
			return h.Records(tools, string(rest[0].(types.String)), rest[1].Value())
		}, cel.StringType, cel.DynType),
		cel.Function("origin", cel.MemberOverload("history_origin",
			[]*cel.Type{historyType, cel.StringType}, cel.StringType, cel.BinaryBinding(origin))),
		cel.Function("destinations", cel.Overload("destinations",
			[]*cel.Type{cel.DynType}, cel.ListType(cel.StringType), cel.UnaryBinding(destinations))),
		cel.Function("sum", cel.Overload("sum", []*cel.Type{list}, cel.DynType, cel.UnaryBinding(sum))),
	)
})

// question asks the history about some tools.
type question func(h *history.History, tools glob.Set, rest []ref.Val) (any, error)

// overTools declares a function of the history whose first argument is a pattern or a list of them.
func overTools(name string, result *cel.Type, ask question, rest ...*cel.Type) cel.EnvOption {
	binding := cel.FunctionBinding(func(args ...ref.Val) ref.Val {
		var tools glob.Set
		if one, ok := args[1].(types.String); ok {
			tools = glob.Set{string(one)}
		} else if native, err := args[1].ConvertToNative(reflect.TypeFor[[]string]()); err == nil {
			tools = native.([]string)
		} else {
			return types.WrapErr(err)
		}
		answer, err := ask(args[0].(historyValue).History, tools, args[2:])
		if err != nil {
			return types.WrapErr(err)
		}
		return types.DefaultTypeAdapter.NativeToValue(answer)
	})
	with := func(tools *cel.Type) []*cel.Type { return append([]*cel.Type{historyType, tools}, rest...) }
	return cel.Function(name,
		cel.MemberOverload("history_"+name+"_one", with(cel.StringType), result, binding),
		cel.MemberOverload("history_"+name+"_any", with(cel.ListType(cel.StringType)), result, binding))
}

func callsOf(calls []*history.Call, err error) (any, error) {
	list := make([]any, len(calls))
	for i, c := range calls {
		list[i] = c.Fields()
	}
	return list, err
}

func origin(h, text ref.Val) ref.Val {
	found, err := h.(historyValue).Origin(string(text.(types.String)))
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(found)
}

func destinations(args ref.Val) ref.Val {
	switch args.Value().(type) {
	case map[string]any, []any:
		return types.NewStringList(types.DefaultTypeAdapter, history.Destinations(args.Value()))
	}
	return types.NewErr("destinations needs a call's arguments, or a part of them")
}

// sum takes numbers of any type, and a string that is one, since models write amounts both ways.
func sum(list ref.Val) ref.Val {
	var total types.Double
	for items := list.(traits.Lister).Iterator(); items.HasNext() == types.True; {
		item := items.Next().ConvertToType(types.DoubleType)
		n, ok := item.(types.Double)
		if !ok || math.IsNaN(float64(n)) {
			return types.NewErr("sum needs a list of numbers")
		}
		total += n
	}
	return total
}

// charges counts the work inside the language's functions, which CEL cannot see.
type charges struct{}

// CallCost implements interpreter.ActualCostEstimator.
func (charges) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	const workPerCost = 10
	if len(args) == 0 {
		return nil
	}
	if h, ok := args[0].(historyValue); ok {
		cost := 1 + h.Work/workPerCost
		h.Work = 0
		return &cost
	}
	if function == "sum" {
		result = args[0]
	}
	if list, ok := result.(traits.Lister); ok && (function == "sum" || function == "destinations") {
		return new(1 + uint64(list.Size().(types.Int)))
	}
	return nil
}

// historyValue is a history as CEL holds it. It has only the functions above.
type historyValue struct{ *history.History }

var errOpaque = errors.New("history is no value; call one of its functions")

func (historyValue) ConvertToNative(reflect.Type) (any, error) { return nil, errOpaque }
func (historyValue) ConvertToType(ref.Type) ref.Val            { return types.WrapErr(errOpaque) }
func (historyValue) Equal(ref.Val) ref.Val                     { return types.False }
func (historyValue) Type() ref.Type                            { return historyType }
func (h historyValue) Value() any                              { return h.History }
