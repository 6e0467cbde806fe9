package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/dsh/dsh/internal/jsonline"
	"github.com/dsh/dsh/runtime/cli/internal/bundles"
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

func (a *app) pluginAddCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "add FOLDER|GIT-URL[#REF]|NPM-NAME[@VERSION]",
		Short: "Install a bundle, or update it",
		Long: `Copy a bundle into the home and list it in --profile, or else in the repl and headless profiles.
No install script is run, but the bundle's plugins will run with all your rights.`,
		Args: operands(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.say(a.shelf().Add(cmd.Context(), args[0])) },
	}
}

func (a *app) pluginRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Undo the adding of a bundle",
		Long:  "Take a bundle out of --profile, or else out of the repl and headless profiles, and delete its copy once no profile lists it.",
		Args:  operands(1, 1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.say(a.shelf().Remove(args[0])) },
	}
}

func (a *app) shelf() bundles.Shelf {
	return bundles.Shelf{Distribution: a.distribution, Profile: a.flags.profile, Warn: warn}
}

func (a *app) say(line string, err error) error {
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, line)
	}
	return err
}
