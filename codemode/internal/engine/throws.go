package engine

import (
	"strings"

	"github.com/dop251/goja"
)

// Only an Error carries a stack, and an async function forgets where anything
// else was thrown. So compiled code passes what it throws through this global
// setter, which notes the place.
const throwHook = "$thrown"

type throwSite struct {
	value goja.Value
	stack []goja.StackFrame
}

func (r *Runtime) recordThrow(c goja.FunctionCall) goja.Value {
	if object, ok := c.Argument(0).(*goja.Object); !ok || object.ClassName() != "Error" {
		r.lastThrow = throwSite{c.Argument(0), r.vm.CaptureCallStack(0, nil)}
	}
	return goja.Undefined()
}

// hookThrow adds the hook to a line of compiled code if a throw statement begins
// at offset, which stands for a column of the original line.
func hookThrow(code string, offset int, original string, column int) string {
	if offset > len(code) {
		return code
	}
	offset = len(code) - len(strings.TrimLeft(code[offset:], " ")) // a statement is mapped with its indent
	operand, found := strings.CutPrefix(code[offset:], "throw ")
	if !found || strings.HasSuffix(code[:offset], ".") || strings.HasPrefix(operand, "=") { // a property named throw
		return code
	}
	if _, written := splitAtColumn(original, column); !strings.HasPrefix(written, "throw") {
		return code // a line of a template
	}
	return code[:offset] + "throw " + throwHook + " = " + operand
}
