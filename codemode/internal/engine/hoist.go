package engine

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
	"github.com/dop251/goja/unistring"
)

// hoistPatterns has a program make its regular expressions once, where a loop would
// make each anew on every pass. It takes only a literal that is searched with on the
// spot and keeps no lastIndex, where only a method of the program's own could tell.
func hoistPatterns(tree *ast.Program) {
	constants := &ast.LexicalDeclaration{Idx: 1, Token: token.CONST}
	hoist := func(site *ast.Expression) {
		if literal, ok := (*site).(*ast.RegExpLiteral); ok && !strings.ContainsAny(literal.Flags, "gy") {
			name := &ast.Identifier{Idx: literal.Idx, Name: unistring.String(fmt.Sprint("pattern ", len(constants.List)))}
			*site, constants.List = name, append(constants.List, &ast.Binding{Target: name, Initializer: literal})
		}
	}
	eachCall(reflect.ValueOf(tree.Body), func(call *ast.CallExpression) {
		if method, ok := call.Callee.(*ast.DotExpression); ok && len(call.ArgumentList) > 0 {
			switch method.Identifier.Name {
			case "exec", "test":
				hoist(&method.Left)
			case "match", "replace", "search", "split":
				hoist(&call.ArgumentList[0])
			}
		}
	})
	if constants.List != nil {
		tree.Body = []ast.Statement{&ast.BlockStatement{LeftBrace: 1, List: append([]ast.Statement{constants}, tree.Body...)}}
	}
}

// eachCall walks a syntax tree, for which goja has no visitor.
func eachCall(node reflect.Value, visit func(*ast.CallExpression)) {
	switch node.Kind() {
	case reflect.Interface:
		eachCall(node.Elem(), visit)
	case reflect.Pointer:
		if call, ok := reflect.TypeAssert[*ast.CallExpression](node); ok {
			visit(call)
		}
		eachCall(node.Elem(), visit)
	case reflect.Slice:
		if node.Type() == reflect.TypeFor[[]*ast.VariableDeclaration]() {
			return // a function's list of the declarations that are in its body too
		}
		for i := range node.Len() {
			eachCall(node.Index(i), visit)
		}
	case reflect.Struct:
		for i := range node.NumField() {
			eachCall(node.Field(i), visit)
		}
	}
}
