package persistent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dsh/dsh/internal/quote"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/tool"
	"github.com/dsh/dsh/runtime/world"
	"github.com/dsh/dsh/tools/internal/background"
	"github.com/dsh/dsh/tools/internal/unattended"
)

// request is what bash reads for each command.
//
// The command is one quoted word, so no mistake in it reaches the lines that
// follow, and its stdin is empty, so it cannot read them. bash undoes the
// redirections afterwards, even if the command has changed them with exec. Its own
// stderr goes nowhere, and so neither does a trace of these lines.
//
// The marker is random, and bash has yet to read it while the command runs. It
// is printed from two halves, so that the text of the line does not match it.
//
// -e and -u end a shell that has no terminal, so they last for one command only.
const request = `\builtin eval -- %s </dev/null 2>&1 >&2
\builtin printf '%%s%%s%%d %%s\0' %s %s "$?" "${PWD-}"; \builtin set +eu
`

// A shell is a bash that reads commands from a pipe.
type shell struct {
	plugin *kernel.Scope // the instance that started it, and so the world that it is in
	in     io.Writer
	out    *output
	*background.Process
}

// start starts a shell with the rights of a call.
func start(ctx context.Context, call *tool.Call, plugin *kernel.Scope, dir string) (sh *shell, err error) {
	stdin, in := io.Pipe()
	sh = &shell{plugin: plugin, in: in, out: &output{dir: dir}}
	sh.Process, err = background.Start(ctx, call, plugin, world.Command{
		Argv: []string{"bash", "-s"}, Dir: dir, Env: unattended.Environment(call), Stdin: stdin, Stdout: sh.out,
	}, func() { stdin.Close() })
	if err != nil {
		return nil, err
	}
	return sh, nil
}

// end kills the shell with all that it started, and waits.
func (sh *shell) end() {
	sh.Kill(nil)
	<-sh.Done()
}

// A result is what came of a command.
type result struct {
	output     string
	world.Exit       // of the command, or of the shell if that ended
	ended      bool  // the shell is gone
	err        error // why it was stopped or lost
}

var errOverflow = errors.New("too much output")

// run runs a command and keeps the first limit bytes of its output. If strict,
// more than that ends the shell, as the end of ctx does.
func (sh *shell) run(ctx context.Context, command string, limit int, strict bool) (r result) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	full := func() {
		if strict {
			stop(errOverflow)
		}
	}
	marker := rand.Text()
	finished := sh.out.expect(marker, limit, full)

	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() { // which fails only if the shell ends
		_, _ = fmt.Fprintf(sh.in, request, quote.Shell(command), marker[:1], marker[1:])
	})
	select {
	case r = <-finished:
		if !errors.Is(context.Cause(ctx), errOverflow) {
			return r
		}
	case <-sh.Done():
	case <-ctx.Done():
	}
	r.err = context.Cause(ctx)
	sh.end()
	select {
	case last := <-finished:
		r.output = last.output
	default:
		r.output = sh.out.rest()
	}
	if r.Exit, r.ended = sh.Exit, true; r.err == nil {
		r.err = sh.Err
	}
	return r
}
