package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dsh/dsh/internal/clip"
	"github.com/dsh/dsh/internal/suggest"
	"github.com/dsh/dsh/internal/version"
	"github.com/dsh/dsh/runtime/ui"
)

// ownProfile annotates a command that brings its own front end.
const ownProfile = "profile"

func (a *app) command(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   `dsh [flags] ["task"]`,
		Short: "A scriptable agent shell",
		Long:  "dsh is a scriptable agent shell. With a task it prints the answer and exits; without one it opens a REPL.",
		Example: `  dsh "why does the build fail?"
  git diff | dsh --schema '{"type": "boolean"}' "is this safe to merge?"
  dsh -m custom/qwen3 --base-url http://localhost:8080/v1 "list the failing tests"
  dsh run -e 'return (await tools.glob({pattern: "*.go"})).paths.length'`,
		Version:       version.String(),
		Args:          cobra.ArbitraryArgs,
		RunE:          a.converse,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("dsh {{.Version}}\n")
	root.SetOut(a.stdout)
	root.SetArgs(append([]string{}, args...))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		a.flags.run.salvageOutput(cmd.Flags(), args)
		return explainFlag(cmd, err)
	})
	a.flags.declare(root.PersistentFlags())
	root.PersistentFlags().SortFlags, root.Flags().SortFlags = false, false
	script, batch, invoke := a.runCommand(), a.mapCommand(), a.toolCommand()
	a.flags.run.offer(root)
	a.flags.run.offer(batch, "until", "no-stdin")
	a.flags.run.offer(script, "until", "file", "schema")
	a.flags.run.offer(invoke, "until", "file", "schema")
	root.AddCommand(script, batch, invoke, a.sessionCommand(), a.pluginCommand(), a.modelsCommand(), a.loginCommand())
	root.AddCommand(a.doctorCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: operands(0, 0),
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.stdout, "dsh", root.Version) },
	})
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	group(completion)
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, words []string) error {
		if _, rest, _ := root.Find(words); len(rest) > 0 {
			return usagef("there is no such command; if this is a task, put it in quotes: dsh %q", clip.Short("help "+strings.Join(words, " "), 60))
		}
		return nil
	}
	root.AddCommand(a.acpCommand(), a.mcpCommand(), a.webCommand())
	a.teachCompletion(root)

	// In `dsh --profile headless run the tests`, "run" is a word of the task.
	if found, _, _ := root.Find(args); found != nil && found.Annotations[ownProfile] != "" {
		before := strings.Join(args[:slices.Index(args, found.Name())], "=")
		if strings.Contains(before+"=", "--profile=headless=") {
			root.RemoveCommand(found)
		}
	}
	return root
}

// group makes cmd a command that only holds others.
func group(cmd *cobra.Command, members ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(members...)
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return usagef("unknown command %q%s", cmd.Name()+" "+args[0], suggest.Hint(args[0], commandNames(cmd)))
	}
	return cmd
}

func commandNames(cmd *cobra.Command) (names []string) {
	for _, c := range cmd.Commands() {
		names = append(names, c.Name())
	}
	return names
}

// converse is dsh without a command: the REPL, or one task.
func (a *app) converse(cmd *cobra.Command, words []string) error {
	if len(words) > 1 && a.flags.profile == "" {
		task := clip.Short(strings.Join(words, " "), 60)
		if nearest, ok := suggest.Nearest(words[0], commandNames(cmd)); ok && nearest != words[0] {
			return usagef("unknown command %q; did you mean %q? If this is a task, put it in quotes: dsh %q", words[0], nearest, task)
		}
		return usagef("a task is one argument, so put it in quotes: dsh %q", task)
	}
	profile := "headless"
	if len(words) == 0 && ui.IsTerminal(os.Stdin) && !a.flags.run.needTask() {
		profile = "repl"
	}
	return a.launch(cmd.Context(), cmp.Or(a.flags.profile, profile), ui.Invocation{Args: words})
}
