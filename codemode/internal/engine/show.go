package engine

import "github.com/dop251/goja"

// Inspect shows v as console.dir does, whose options may give a depth. Like any
// Go function that JavaScript calls, it panics with what a getter throws. Only
// the JS thread may call it.
func (r *Runtime) Inspect(v, options goja.Value) string { return r.inspect(v, depthOption(options)) }

// Format joins args as console.log does, under the rules of [Runtime.Inspect].
func (r *Runtime) Format(args ...goja.Value) string { return r.format(args) }
