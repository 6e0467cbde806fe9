package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/dsh/dsh/internal/jsonline"
	"github.com/dsh/dsh/runtime/compose"
	"github.com/dsh/dsh/runtime/kernel"
	"github.com/dsh/dsh/runtime/ui"
)

func (a *app) pluginCommand() *cobra.Command {
	return group(&cobra.Command{Use: "plugin", Short: "Plugins and bundles"},
		a.pluginListCommand(), a.pluginNewCommand(), a.pluginTypesCommand(), a.pluginAddCommand(), a.pluginRemoveCommand())
}

func (a *app) pluginListCommand() *cobra.Command {
	return withOutput(&cobra.Command{
		Use:   "list",
		Short: "Show each row's state, and what it waits for or why it failed",
		Long:  "Start every row of a profile and of its presets, show how each fared, and stop them again.",
		Args:  operands(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.plant(a.inspected(), func(_ *kernel.Scope, tree *compose.Live) (err error) {
				rows, problem := tree.Survey()
				switch {
				case rows == nil:
				case wantsJSON(cmd):
					err = jsonline.Write(a.stdout, rows)
				default:
					_, err = io.WriteString(a.stdout, rows.String())
				}
				if problem != nil {
					return ui.Usage(problem)
				}
				return err
			})
		},
	})
}
