package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/dsh/dsh/internal/clip"
)

// A truth is three-valued, because part of a command may be unknown until it
// runs. In this order "and" is the lesser of two truths, and "or" the greater.
type truth int

const (
	no truth = iota
	maybe
	yes
)

// A condition is a rule's `when`, compiled.
type condition func(subject, act) (truth, error)

// env is what a condition can name.
type env struct {
	Tool string         `expr:"tool"`
	Args map[string]any `expr:"args"`
	Path string         `expr:"path"`
	Host string         `expr:"host"`
	Argv []string       `expr:"argv"`
}

func compile(source string) (condition, error) {
	if _, err := expr.Compile(source, expr.Env(env{}), expr.AsBool()); err != nil {
		if at, ok := errors.AsType[*file.Error](err); ok {
			return nil, fmt.Errorf("column %d of `%s`: %s", at.Column+1, clip.Short(source, 200), at.Message)
		}
		return nil, fmt.Errorf("`%s`: %w", clip.Short(source, 200), err)
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, err
	}
	return connective(tree.Node)
}

// connective evaluates and, or and not itself, so that `argv[0] == "git" && …`
// is certainly false for `ls $DIR`, and leaves the tests between them to expr.
func connective(node ast.Node) (condition, error) {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			inner, err := connective(n.Node)
			return func(s subject, a act) (truth, error) {
				t, err := inner(s, a)
				return yes - t, err
			}, err
		}
	case *ast.BinaryNode:
		decisive, isLogic := map[string]truth{"&&": no, "and": no, "||": yes, "or": yes}[n.Operator]
		if !isLogic {
			break
		}
		left, leftErr := connective(n.Left)
		right, rightErr := connective(n.Right)
		return func(s subject, a act) (truth, error) {
			l, err := left(s, a)
			if err != nil || l == decisive {
				return l, err
			}
			r, err := right(s, a)
			if decisive == no {
				return min(l, r), err
			}
			return max(l, r), err
		}, errors.Join(leftErr, rightErr)
	}
	return test(node)
}

func test(node ast.Node) (condition, error) {
	program, err := expr.Compile(node.String(), expr.Env(env{}), expr.AsBool())
	var u uses
	ast.Walk(&node, &u)
	sought, isSearch := searchedFor(node)
	return func(s subject, a act) (truth, error) {
		switch known := a.knownWords(); {
		case u.argv > 0 && a.argv == nil:
			return no, nil
		case u.path && a.pathUnknown:
			return maybe, nil
		case isSearch:
			return search(a.argv, sought), nil
		case known < len(a.argv) && (u.argv > u.indexed || u.reach > known):
			return maybe, nil
		}
		value, err := expr.Run(program, env{s.tool, s.args, a.path, s.host, a.texts()})
		if at, ok := errors.AsType[*file.Error](err); ok {
			err = errors.New(at.Message)
		}
		if value == true {
			return yes, err
		}
		return no, err
	}, err
}

// uses notes which of the things that may be unknown a test looks at.
type uses struct {
	path    bool
	argv    int // mentions
	indexed int // those of the form argv[2]
	reach   int // how many words those need
}

func (u *uses) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		u.path = u.path || n.Value == "path" || n.Value == "$env"
		if n.Value == "argv" || n.Value == "$env" {
			u.argv++
		}
	case *ast.MemberNode:
		if index, ok := n.Property.(*ast.IntegerNode); ok && isArgv(n.Node) {
			u.indexed, u.reach = u.indexed+1, max(u.reach, index.Value+1)
		}
	}
}

func isArgv(node ast.Node) bool {
	name, ok := node.(*ast.IdentifierNode)
	return ok && name.Value == "argv"
}

// searchedFor recognises `"text" in argv`.
func searchedFor(node ast.Node) (string, bool) {
	if in, ok := node.(*ast.BinaryNode); ok && in.Operator == "in" && isArgv(in.Right) {
		if text, ok := in.Left.(*ast.StringNode); ok {
			return text.Value, true
		}
	}
	return "", false
}

func search(argv []word, text string) truth {
	switch {
	case slices.Contains(argv, literal(text)):
		return yes
	case slices.ContainsFunc(argv, func(w word) bool { return w.mightBe(text) }):
		return maybe
	}
	return no
}
