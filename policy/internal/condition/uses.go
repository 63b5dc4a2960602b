package condition

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/turnguard/turnguard/internal/glob"
	"github.com/turnguard/turnguard/policy/internal/history"
)

// Uses is what can be told of an expression without running it.
type Uses struct {
	// Arguments are those that it needs the call to have.
	Arguments []string
	// Tools are all that it names to the history. It needs every call to the Counted ones,
	// and the calls after the last to the Marks.
	Tools, Counted, Marks glob.Set
}

func (u *Uses) add(other Uses) {
	u.Arguments, u.Tools = union(u.Arguments, other.Arguments), union(u.Tools, other.Tools)
	u.Counted, u.Marks = union(u.Counted, other.Counted), union(u.Marks, other.Marks)
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// usesOf also lists the lets that the expression names.
func usesOf(tree *cel.Ast, known map[string]*Condition) (uses Uses, lets []string, err error) {
	var optional []string
	ast.PreOrderVisit(tree.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.IdentKind:
			if known[e.AsIdent()] != nil {
				lets = union(lets, []string{e.AsIdent()})
			}
		case ast.SelectKind:
			if field := e.AsSelect(); field.Operand().AsIdent() == "args" && field.IsTestOnly() {
				optional = append(optional, field.FieldName())
			} else if field.Operand().AsIdent() == "args" {
				uses.add(Uses{Arguments: []string{field.FieldName()}})
			}
		case ast.CallKind:
			uses.add(toolsOf(e.AsCall()))
			if err == nil {
				err = checkOrigin(e.AsCall())
			}
		}
	}))
	tested := func(name string) bool { return slices.Contains(optional, name) }
	uses.Arguments = slices.DeleteFunc(uses.Arguments, tested)
	return uses, lets, err
}

func toolsOf(call ast.CallExpr) Uses {
	if !call.IsMemberFunction() {
		return Uses{}
	}
	switch call.FunctionName() {
	case "done", "records":
		return Uses{Tools: patterns(call.Args()[0]), Counted: patterns(call.Args()[0])}
	case "since":
		return Uses{Tools: patterns(call.Args()[0]), Marks: patterns(call.Args()[0])}
	case "latest", "record":
		return Uses{Tools: patterns(call.Args()[0])}
	}
	return Uses{}
}

// patterns returns the names that e spells out. One that is computed may be any.
func patterns(e ast.Expr) (names []string) {
	if e.Kind() == ast.ListKind {
		for _, element := range e.AsList().Elements() {
			names = append(names, patterns(element)...)
		}
		return names
	}
	if text, ok := literal(e); ok {
		return []string{text}
	}
	return []string{"*"}
}

func literal(e ast.Expr) (text string, ok bool) {
	if e.Kind() == ast.LiteralKind {
		text, ok = e.AsLiteral().Value().(string)
	}
	return text, ok
}

var origins = []history.Origin{history.User, history.Trusted, history.Field, history.Untrusted, history.Model}

// checkOrigin refuses a comparison with a misspelt origin, which would switch a rule off in silence.
func checkOrigin(call ast.CallExpr) error {
	name := call.FunctionName()
	if name != operators.Equals && name != operators.NotEquals && name != operators.In ||
		call.Args()[0].Kind() != ast.CallKind || call.Args()[0].AsCall().FunctionName() != "origin" {
		return nil
	}
	for _, text := range patterns(call.Args()[1]) {
		if text != "*" && !slices.Contains(origins, history.Origin(text)) {
			return fmt.Errorf("no origin is called %q; they are %v", text, origins)
		}
	}
	return nil
}
