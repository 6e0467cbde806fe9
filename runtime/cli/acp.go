package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) acpCommand() *cobra.Command {
	cmd := a.serving("", &cobra.Command{
		Use:     "acp [flags]",
		Short:   "Serve an editor, by the Agent Client Protocol",
		Long:    "Speak the Agent Client Protocol on stdin and stdout. An editor starts this command, and chooses the workspace of each session.",
		Example: `  dsh acp --preset standard --ask 'tool == "bash"'`,
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		for _, name := range []string{"continue", "resume", "fork"} {
			if cmd.Flags().Changed(name) {
				return usagef("dsh acp does not take --%s; the editor chooses the session to load", name)
			}
		}
		return nil
	}
	return cmd
}
