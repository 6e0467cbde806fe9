package plugin

import (
	"errors"
	"strings"

	"github.com/dsh/dsh/codemode/internal/engine"
	"github.com/dsh/dsh/codemode/plugin/internal/bridge"
	"github.com/dsh/dsh/runtime/llm"
	"github.com/dsh/dsh/runtime/tool"
)

// A failure is a fault in a plugin's code.
type failure struct {
	plugin string // empty where the caller names it
	text   string
	code   string
	status int
}

func (f *failure) Error() string {
	if f.plugin == "" {
		return f.text
	}
	return "plugin " + f.plugin + ": " + f.text
}

// Unwrap lets the code of a thrown error classify a failed request or call.
func (f *failure) Unwrap() []error {
	if f.code == "" {
		return nil
	}
	return []error{&llm.Failure{Code: f.code, Status: f.status}, &tool.Error{Code: f.code}}
}

func (in *instance) blame(thrown *bridge.Thrown) error {
	return &failure{in.label(), explain(thrown.Cause, in.path), thrown.Code, thrown.Status}
}

// unnamed leaves out the plugin's name, for a caller that gives it.
func unnamed(err error) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return &failure{text: f.text}
	}
	return err
}

// explain points at the innermost line that the plugin's author wrote.
func explain(e *engine.Error, path string) string {
	at := e.Position
	for _, frame := range e.Stack {
		if !strings.Contains(frame.File, engine.BuiltinPrefix) && !strings.Contains(frame.File, "/node_modules/") {
			at = frame.Position
			break
		}
	}
	text := at.String() + ": " + e.Message
	if at.Line == 0 || strings.Contains(at.File, engine.BuiltinPrefix) {
		text = path + ": " + strings.TrimPrefix(strings.TrimPrefix(e.Message, "Type"), "Error: ")
	}
	if e.Kind == engine.Syntax && e.Hint != "" { // the other hints are for programs
		text += "; " + strings.TrimSuffix(e.Hint, ".")
	}
	return text
}
