package worker

import (
	"context"
	"errors"
	"strings"

	"github.com/dop251/goja"

	"github.com/dsh/dsh/codemode/internal/engine"
	"github.com/dsh/dsh/codemode/internal/journal"
)

const byteOrderMark = "\uFEFF"

// An input is what a program has asked for so far of the data piped to it. All of
// it is kept, so that `input` and each `inputLines()` start from the beginning.
// But for arrive, it belongs to the JS thread.
type input struct {
	*guest
	program *execution
	arrived chan frame // has room for the answer to the one read that may be pending

	text    strings.Builder
	value   goja.Value // of `input`
	asked   bool
	ended   bool
	err     error
	waiters []func() (served bool) // for await, in order
	release engine.Settle          // of a promise that keeps the program alive while there are any
}

func (in *input) arrive(f frame) {
	in.arrived <- f
	in.js.Post(in.poll)
}

// poll takes what has arrived, unless wait got there first or a replay has yet to say when.
func (in *input) poll(*goja.Runtime) error {
	if in.program.replay == nil && in.program.ctx.Err() == nil && len(in.arrived) > 0 {
		in.program.tape.note(journal.Step{Kind: journal.Input})
		in.take(<-in.arrived)
	}
	return nil
}

func (in *input) take(f frame) {
	in.asked, in.ended = false, len(f.body) == 0
	if f.head != "" {
		in.err = errors.New(f.head)
	}
	in.memory.admit(in.text.Len() + len(f.body))
	in.text.Grow(len(f.body)) // doubles, where Write alone would copy more often
	in.text.Write(f.body)
	in.serve()
}

func (in *input) ask() {
	if !in.asked && in.program.ctx.Err() == nil {
		in.asked = true
		in.send(frame{kind: readFrame})
	}
}

func (in *input) serve() {
	for len(in.waiters) > 0 && in.waiters[0]() {
		in.waiters = in.waiters[1:]
	}
	switch {
	case len(in.waiters) > 0:
		if in.ask(); in.release == nil {
			_, _, in.release = in.js.Promise()
		}
	case in.release != nil:
		in.release(func(*goja.Runtime) (goja.Value, error) { return nil, nil })
		in.release = nil
	}
}

// wait holds up the JS thread until there is more, which is not time spent busy.
func (in *input) wait() {
	in.ask()
	in.busy.set(false)
	defer in.busy.set(true)
	select {
	case f := <-in.arrived:
		in.take(f)
	case <-in.program.ctx.Done():
		in.ended, in.err = true, context.Cause(in.program.ctx)
	}
}

func (in *input) failure() *goja.Object {
	e, _ := in.vm.New(in.vm.Get("Error"), in.vm.ToValue(in.err.Error()))
	return e
}

func (in *input) throwIfFailed() {
	if in.err != nil {
		panic(in.failure())
	}
}

// whole is the global `input`.
func (in *input) whole() goja.Value {
	for !in.ended {
		in.wait()
	}
	if in.throwIfFailed(); in.value == nil {
		in.value = in.vm.ToValue(strings.TrimPrefix(in.text.String(), byteOrderMark))
	}
	return in.value
}

// A cursor is a place between two lines of the input.
type cursor struct {
	*input
	start   int // of the next line
	scanned int // there is no newline from start to here
}

// next returns an iterator's next result, or nil if that needs more input.
func (c *cursor) next() goja.Value {
	text := c.text.String()
	if c.scanned > len(text) { // it is from an earlier program, whose input has been let go
		c.start, c.scanned = 0, 0
	}
	if i := strings.IndexByte(text[c.scanned:], '\n'); i >= 0 {
		c.scanned += i + 1
	} else if c.scanned = len(text); !c.ended || c.err != nil {
		return nil
	}
	line := text[c.start:c.scanned]
	if c.start == 0 {
		line = strings.TrimPrefix(line, byteOrderMark)
	}
	c.start = c.scanned
	result, value := c.vm.NewObject(), goja.Undefined()
	if line != "" {
		value = c.vm.ToValue(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	_, _ = assign(result, "value", value), assign(result, "done", c.vm.ToValue(line == "")) // a new object takes any property
	return result
}

func (c *cursor) nextBlocking(goja.FunctionCall) goja.Value {
	for {
		if result := c.next(); result != nil {
			return result
		}
		c.throwIfFailed()
		c.wait()
	}
}

func (c *cursor) nextPromise(goja.FunctionCall) goja.Value {
	promise, resolve, reject := c.vm.NewPromise()
	c.waiters = append(c.waiters, func() bool {
		result := c.next()
		if result != nil {
			check(resolve(result))
		} else if c.err != nil {
			check(reject(c.failure()))
		}
		return result != nil || c.err != nil
	})
	c.serve()
	return c.vm.ToValue(promise)
}

// lines is the global `inputLines`. It serves `for`, which is the faster, and
// `for await`, which lets timers and calls go on while the producer is silent.
func (in *input) lines() goja.Value {
	vm, c := in.vm, &cursor{input: in}
	lines, async := vm.CreateObject(field(vm.GlobalObject(), "Iterator", "prototype").ToObject(vm)), vm.NewObject()
	asyncIterator, _ := field(vm.GlobalObject(), "Symbol", "asyncIterator").(*goja.Symbol)
	if err := errors.Join(
		lines.Set("next", c.nextBlocking),
		async.Set("next", c.nextPromise),
		lines.SetSymbol(asyncIterator, func(goja.FunctionCall) goja.Value { return async }),
	); err != nil {
		panic(vm.NewGoError(err))
	}
	return lines
}
