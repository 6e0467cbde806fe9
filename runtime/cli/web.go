package cli

import (
	"github.com/spf13/cobra"

	"github.com/dsh/dsh/runtime/compose"
)

const webRow = "webserver"

func (a *app) webCommand() *cobra.Command {
	cmd := a.serving("", &cobra.Command{
		Use:   "web [flags]",
		Short: "Work with your sessions in a browser",
		Long:  "Serve a page and an HTTP API on 127.0.0.1. The first line of stdout is the link, whose token lets anyone run commands as you.",
		Example: `  dsh web
  dsh web --port 0 --no-open --ask 'tool == "bash"'`,
	})
	port := cmd.Flags().Int("port", 3080, "listen on port `N`; 0 picks a free one")
	noOpen := cmd.Flags().Bool("no-open", false, "do not open a browser")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if cmd.Flags().Changed("port") {
			a.flags.settings = append(a.flags.settings, compose.Setting{Source: "--port", ID: webRow, Key: "port", Value: *port})
		}
		if cmd.Flags().Changed("no-open") {
			a.flags.settings = append(a.flags.settings, compose.Setting{Source: "--no-open", ID: webRow, Key: "open", Value: !*noOpen})
		}
	}
	return cmd
}
