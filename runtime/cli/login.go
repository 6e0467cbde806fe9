package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/dsh/dsh/internal/login"
	"github.com/dsh/dsh/internal/visible"
	"github.com/dsh/dsh/runtime/agent"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/ui"
)

func (a *app) loginCommand() *cobra.Command {
	var command string
	cmd := &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Store an API key",
		Long:  "Ask for a provider's API key without showing it, or read it from stdin, and store it in credentials.yml, which only you can read.",
		Example: `  dsh login anthropic
  dsh login brave
  dsh login openai --command "pass show openai"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usagef("login takes only a provider; it asks for the key, or reads it from stdin")
			}
			return a.bootRouted(cmd.Context(), a.inspected(), len(args) > 0, func(root *kernel.Scope) (err error) {
				route, _ := agent.DefaultRoute.Lookup(root)
				provider, text := append(args, route.Provider)[0], ""
				if cmd.Flags().Changed("command") {
					text, err = login.StoreCommand(cmd.Context(), root, provider, command)
				} else {
					text, err = login.Store(cmd.Context(), root, provider, readKey)
				}
				if err != nil {
					return ui.Usage(err)
				} else if provider != route.Provider && !login.ForSearch(root, provider) {
					text += fmt.Sprintf("\nTo use it, pass -m %s or set DSH_MODEL=%[1]s.", provider)
				}
				_, err = fmt.Fprintln(os.Stderr, visible.Text(text))
				return err
			})
		},
	}
	cmd.Flags().StringVar(&command, "command", "", "store a shell `COMMAND` that prints the key, and not the key itself")
	return cmd
}

// readKey leaves its read behind if ctx ends, which is only when the process does.
func readKey(ctx context.Context, prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	read := func() (string, error) {
		key, err := io.ReadAll(io.LimitReader(os.Stdin, 2*login.MaxKeyBytes))
		return string(key), err
	}
	if saved, err := term.MakeRaw(fd); err == nil {
		defer term.Restore(fd, saved) //nolint:errcheck // a terminal that has gone needs no mode
		read = func() (string, error) {
			return term.NewTerminal(struct {
				io.Reader
				io.Writer
			}{os.Stdin, os.Stderr}, "").ReadPassword(prompt)
		}
	}
	var key string
	done := make(chan error, 1)
	go func() {
		var err error
		if key, err = read(); err == io.EOF { //nolint:errorlint // it is never wrapped
			fmt.Fprint(os.Stderr, "\r\n")
			err = nil
		}
		done <- err
	}()
	select {
	case err := <-done:
		return key, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
