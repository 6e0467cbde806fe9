package cli

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dsh/dsh/internal/home"
	"github.com/dsh/dsh/internal/visible"
	"github.com/dsh/dsh/runtime/compose"
	"github.com/dsh/dsh/runtime/kernel"
)

// teachCompletion tells cobra what a shell should offer besides commands, flags and files.
func (a *app) teachCompletion(cmd *cobra.Command) {
	teach := func(f *pflag.Flag) {
		if complete := a.valuesOf(f); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, complete) // it refuses a flag that another command shares
		}
	}
	cmd.Flags().VisitAll(teach)
	cmd.PersistentFlags().VisitAll(teach)
	if _, operands, _ := strings.Cut(cmd.Use, " "); strings.Contains(operands, "ID") {
		cmd.ValidArgsFunction = a.sessionIDs
	}
	for _, sub := range cmd.Commands() {
		a.teachCompletion(sub)
	}
}

func (a *app) valuesOf(f *pflag.Flag) cobra.CompletionFunc {
	switch f.Name {
	case "resume", "fork":
		return a.sessionIDs
	case "preset", "profile":
		return a.folders(f.Name + "s")
	case "sandbox":
		return fixed("read-only", "workspace-write", "danger-full-access")
	case "directory":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	}
	// Help names a flag's value by its choices, as in off|low|high|max.
	if name, _ := pflag.UnquoteUsage(f); strings.Contains(name, "|") && name == strings.ToLower(name) {
		return fixed(strings.Split(name, "|")...)
	}
	return nil
}

func fixed(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// folders offers the presets or profiles that are shipped or in the home.
func (a *app) folders(kind string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		shipped, _ := fs.ReadDir(a.distribution.Files, kind)
		own, _ := os.ReadDir(home.Config(kind))
		for _, e := range slices.Concat(shipped, own) {
			names = append(names, e.Name())
		}
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

// sessionIDs offers the latest sessions, with their titles.
func (a *app) sessionIDs(_ *cobra.Command, _ []string, prefix string) (ids []string, _ cobra.ShellCompDirective) {
	const most = 50
	err := a.plant(a.inspected(), func(root *kernel.Scope, tree *compose.Live) error {
		if _, _, err := tree.Reload(); err != nil {
			return err
		}
		sessions, err := sessionsOf(root)
		if err != nil {
			return err
		}
		list, err := sessions.List()
		for _, s := range list {
			if s.Err == nil && !s.IsSubagent() && strings.HasPrefix(s.ID, prefix) && len(ids) < most {
				ids = append(ids, cobra.CompletionWithDesc(s.ID, visible.Line(s.Title)))
			}
		}
		return err
	})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
