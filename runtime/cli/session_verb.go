package cli

import (
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/dsh/dsh/internal/jsonline"
	"github.com/dsh/dsh/internal/visible"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/session"
	"github.com/dsh/dsh/runtime/ui"
)

// A sessionRun is one run of a subcommand of `dsh session`.
type sessionRun struct {
	*app
	cmd      *cobra.Command
	args     []string
	json     bool
	root     *kernel.Scope
	sessions *session.Registry
}

const unlimited = math.MaxInt

// sessionVerb makes a subcommand that takes from least to most arguments.
func (a *app) sessionVerb(use, short string, least, most int, run func(sessionRun) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: operands(least, most), RunE: func(cmd *cobra.Command, args []string) error {
		return a.boot(a.inspected(), func(root *kernel.Scope) error {
			sessions, err := sessionsOf(root)
			if err != nil {
				return err
			}
			defer collectLess()()
			return run(sessionRun{a, cmd, args, wantsJSON(cmd), root, sessions})
		})
	}}
}

// name returns the session that the command is about.
func (c sessionRun) name() string {
	if len(c.args) == 0 {
		return "last"
	}
	return c.args[0]
}

// report prints a result as -o asks.
func (c sessionRun) report(value any, line string) error {
	if c.json {
		return c.printJSON(value)
	}
	return c.print(line + "\n")
}

func (c sessionRun) printJSON(value any) error { return jsonline.Write(c.stdout, value) }

// print keeps a terminal from obeying the text.
func (c sessionRun) print(text string) error {
	if ui.IsTerminal(c.stdout) {
		text = visible.Text(text)
	}
	_, err := io.WriteString(c.stdout, text)
	return err
}
